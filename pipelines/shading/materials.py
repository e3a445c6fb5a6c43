"""The table of a world's materials, and a material at one point of a surface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, flag, may
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.primitives import Primitives
from pipelines.geometry.rays import Hit, Ray, TriangleHit
from pipelines.limits import MAX_LIGHT
from pipelines.shading.faces import Face, Faces
from pipelines.shading.spectrum import Spectrum, modulate, plus
from pipelines.shading.textures import Subset, Textures
from pipelines.shading.textures.footprint import Footprint
from pipelines.shading.textures.texture import Context
from pipelines.shading.units import Units
from pipelines.world import World, materials
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, clamp, maximum, where
from vecfix.tables import Between

_LEAST_ALPHA = 0.001  # any smoother, and the peak of the GGX lobe would not fit
_HIGHLIGHT_TAIL = 16384 / 1024  # of its peak, in Q2.30; cut off, so that most of a glass surface needs no shadow ray
_HIGHLIGHT_WIDTHS = 0.06 * 16384, 0.25 * 16384  # as GGX's alpha, in Q2.30: wide enough to see, and no mere sheen
_TEXTURED = "color", "emit", "reflect", "metal", "roughness", "glass", "ior", "highlight", "highlight_tint"
_RANGES = {"emit": (0, MAX_LIGHT), "ior": (1, 4), "cutoff": (0, 2), "cdf": (0, 16384), "alpha": (0, 16384)}


class LobeCdf(NamedTuple):
    """This is the running total of the lobes' shares, in Q2.30. The matte lobe has the rest."""

    coat: Fix
    metal: Fix
    glass: Fix


class Material(NamedTuple):
    """All but the last three fields are a world `Material`'s. A number runs from 0 to 1, unless `_RANGES` says."""

    color: Spectrum
    emit: Spectrum
    reflect: Fix
    metal: Fix
    roughness: Fix
    glass: Fix
    ior: Fix
    highlight: Fix
    highlight_tint: Fix
    opacity: Fix
    cutoff: Fix
    is_blended: Mask
    is_unlit: Mask
    is_light: Mask
    cdf: LobeCdf
    alpha: Fix  # GGX's, in Q2.30
    number: Int32  # of the first of the world's materials that is equal to it

    @property
    def albedo(self) -> Spectrum:
        return where(self.is_unlit, clamp(self.emit, 0, 1), self.color)

    def glint(self, interaction: SurfaceInteraction, to_light: Vec3) -> Spectrum:
        """Returns what the highlight adds to the colour under one light: GGX's distribution, peaking at `highlight`."""
        half_vector = q30.normalize(q30.shift_right(to_light, 2) - q30.shift_right(interaction.ray.direction, 2))
        cosine = q30.clamp_abs(q30.cosine(half_vector, interaction.shading_normal), 16384)
        width = clamp(self.alpha, *_HIGHLIGHT_WIDTHS)
        square, cos_square = q30.mul(width, width), q30.mul(cosine, cosine)
        root = q30.div(square, maximum(q30.ONE - cos_square + q30.mul(square, cos_square), square))
        strength = q30.mul(self.highlight, maximum(q30.mul(root, root) - _HIGHLIGHT_TAIL, 0))
        return modulate(plus(1 - self.highlight_tint, modulate(self.color, self.highlight_tint)), strength)

    def changed(self, values: dict[str, Any]) -> "Material":
        """Returns a copy with other parameters. What follows from them is worked out again only where they differ."""
        values = {name: clamp(each, *_range(name)) for name, each in values.items()}
        new = self._replace(**values)
        if "roughness" in values:
            alpha = maximum((new.roughness << 14) * new.roughness, q30.of(_LEAST_ALPHA))
            new = new._replace(alpha=where(new.roughness == self.roughness, self.alpha, alpha))
        if values.keys() & {"reflect", "metal", "glass"}:
            dielectric = (q30.ONE - (new.reflect << 14)) * (1 - new.metal)
            cdf = LobeCdf(new.reflect << 14, q30.ONE - dielectric, q30.ONE - dielectric * (1 - new.glass))
            is_same = (new.reflect == self.reflect) & (new.metal == self.metal) & (new.glass == self.glass)
            new = new._replace(cdf=where(is_same, self.cdf, cdf))
        return new


class Features(NamedTuple):
    """These are what a world's materials have in any frame. What they lack adds no code."""

    mirrors: bool
    metal: bool
    rough: bool
    glass: bool
    highlights: Flag
    unlit: bool

    @classmethod
    def of(cls, world: World) -> "Features":
        highlights = flag(world.uses("highlight"), world.is_general)
        if world.is_general:
            return cls(True, True, True, True, highlights, True)
        mirrors = world.uses("metal") or world.uses("reflect")
        rough = mirrors and world.uses("roughness")
        return cls(mirrors, world.uses("metal"), rough, world.uses("glass"), highlights, world.uses("is_unlit"))


@dataclass(frozen=True)
class Materials:
    table: Table[Material]
    has: Features
    faces: Faces | None
    textures: Textures | None
    opacity_textures: Textures | None
    cuts_shadows: Flag  # some have holes, or are blended
    has_blending: bool
    has_backed_faces: bool
    footprint: Footprint | None = None  # if a texture needs one

    @classmethod
    def of(cls, world: World, units: Units) -> "Materials":
        faces, painted = Faces.of(world)
        return cls(
            world.memo.get("material table", (world.materials, units), lambda: _table(world.materials, units)),
            Features.of(world),
            faces,
            Textures.of(world, _TEXTURED, painted, units.zoom),
            Textures.of(world, ["opacity"], painted, units.zoom),
            cuts_shadows=flag(world.uses("cutoff") or world.uses("is_blended"), world.is_general),
            has_blending=world.is_general or world.uses("is_blended"),
            has_backed_faces=world.is_general or any("is_backed" in each.surface.attributes for each in painted),
        )

    def row_of(self, primitives: Primitives, hit: Hit) -> tuple[Int32, Int32, Mask]:
        """Returns the row of a hit's material, the number of its face or -1, and whether that face is backed."""
        number, face = self.faces.at(hit) if self.faces else (Int32(-1), Face(Int32(0), Mask(False)))
        return primitives[hit.primitive].material + face.material, number, face.is_backed

    def untextured(self, primitives: Primitives, hit: Hit) -> Material:
        return self.table[self.row_of(primitives, hit)[0]]

    def at(self, interaction: SurfaceInteraction) -> Material:
        row, face, is_backed = self.row_of(interaction.primitives, interaction.hit)
        material = self.table[row]
        if self.textures:
            weights = (interaction.hit.triangle or TriangleHit()).barycentrics
            context = Context(interaction.primitives, interaction, face, weights, self.footprint)
            values = {name: getattr(material, name) for name in self.textures.parameters}
            material = material.changed(self.textures.applied(values, row, context))
        if self.has.unlit:
            color, emit = where(material.is_unlit, (0, plus(material.emit, material.color)), material[:2])
            material = material._replace(color=color, emit=emit)
        return material._replace(is_light=material.is_light & ~is_backed)

    def alpha_test(self, primitives: Primitives) -> "AlphaTest | None":
        return AlphaTest(self, primitives) if may(self.cuts_shadows) or self.has_backed_faces else None

    def for_only(self, subset: Subset) -> "Materials":
        """Returns a copy without the code that other textures need."""
        return replace(self, textures=self.textures and self.textures.for_only(subset))


class AlphaTest(NamedTuple):
    """This lets rays through holes, and through a face to the one that lies on its back."""

    materials: Materials
    primitives: Primitives

    @property
    def cuts_shadows(self) -> Flag:
        return self.materials.cuts_shadows

    @property
    def has_blending(self) -> bool:
        return self.materials.has_blending

    def opacity(self, ray: Ray, hit: Hit) -> Fix:
        return self.primitives.call(AlphaTest._opacity, self, ray, hit)

    def _opacity(self, ray: Ray, hit: Hit) -> Fix:
        row, face, is_backed = self.materials.row_of(self.primitives, hit)
        material, textures = self.materials.table[row], self.materials.opacity_textures

        def covered() -> Fix:
            assert hit.triangle
            opacity, weights = material.opacity, hit.triangle.barycentrics
            if textures:
                context = Context(self.primitives, (ray, hit), face, weights, None)
                opacity = textures.applied({"opacity": opacity}, row, context)["opacity"]
            return where(opacity < material.cutoff, Fix(0), where(material.is_blended, opacity, 1))

        may_be_clear = ((material.cutoff > 0) | material.is_blended) & self.cuts_shadows
        return where(is_backed & hit.is_back & (material.glass == 0), Fix(0), branch(may_be_clear, covered, Fix(1)))


def _range(name: str) -> tuple[float, float]:
    return _RANGES.get(name, (0, 1))


def _table(rows: Sequence[materials.Material], units: Units) -> Table[Material]:
    given = {name: np.array([getattr(each, name) for each in rows], np.float64) for name in Material._fields[:-3]}
    columns: dict[str, Any] = {
        name: Mask(values != 0) if name.startswith("is_") else Fix(values)
        for name, values in given.items()
        if name not in ("color", "emit")
    }
    reflect, roughness = given["reflect"], given["roughness"]
    dielectric = (1 - reflect) * (1 - given["metal"])
    firsts: dict[materials.Material, int] = {}
    table = Material(
        color=units.color(given["color"]),
        emit=units.light(given["emit"]),
        cdf=LobeCdf(q30.of(reflect), q30.of(1 - dielectric), q30.of(1 - dielectric * (1 - given["glass"]))),
        alpha=q30.of(np.where(roughness, np.maximum(roughness * roughness, _LEAST_ALPHA), 0)),
        number=Int32([firsts.setdefault(each, number) for number, each in enumerate(rows)]),
        **columns,
    )
    bounds = (None if name.startswith("is_") or name == "number" else Between(*_range(name)) for name in table._fields)
    return Table.of(table, tuple(bounds))
