"""The table of a world's materials, and a material at one point of a surface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, flag
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.primitives import Primitives
from pipelines.geometry.rays import Hit, TriangleHit
from pipelines.limits import MAX_LIGHT
from pipelines.shading.faces import PLAIN, Face, Faces
from pipelines.shading.normal_maps import Tangents, mapped_normal
from pipelines.shading.spectrum import Spectrum, modulate, plus
from pipelines.shading.textures import Subset, Textures
from pipelines.shading.textures.footprint import Footprint
from pipelines.shading.textures.texture import Context
from pipelines.shading.units import Units
from pipelines.world import World, materials
from pipelines.world.surface import Sides
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, clamp, maximum, where
from vecfix.tables import Between

_LEAST_ALPHA = 0.001  # any smoother, and the peak of the GGX lobe would not fit
_HIGHLIGHT_TAIL = 16384 / 1024  # of its peak, in Q2.30; cut off, so that most of a glass surface needs no shadow ray
_HIGHLIGHT_WIDTHS = 0.06 * 16384, 0.25 * 16384  # as GGX's alpha, in Q2.30: wide enough to see, and no mere sheen
_TEXTURED = "color", "emit", "reflect", "metal", "roughness", "glass", "ior", "highlight", "highlight_tint"
_RANGES = {"emit": (0, MAX_LIGHT), "ior": (1, 4), "cutoff": (0, 2), "cdf": (0, 16384), "alpha": (0, 16384)}
_RANGES |= {"normal_scale": (-materials.MAX_NORMAL_SCALE, materials.MAX_NORMAL_SCALE)}
_SPECULAR = 16384 / 8  # where this Q2.30 share is mirrored or clear, a normal map may not mirror a ray into its face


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
    attenuation: Spectrum
    normal_scale: Fix
    cutoff: Fix
    is_blended: Mask
    is_unlit: Mask
    is_single_sided: Mask
    is_thin: Mask
    is_light: Mask
    cdf: LobeCdf
    alpha: Fix  # GGX's, in Q2.30
    number: Int32  # of the first of the world's materials that is equal to it

    @property
    def albedo(self) -> Spectrum:
        return where(self.is_unlit, clamp(self.emit, 0, 1), self.color)

    def hides(self, face: Face, is_back: Mask) -> Mask:
        """True if this side of a face is neither seen nor glows."""
        is_behind = (is_back ^ (face.sides & Sides.TURNED.value != 0)) & (face.sides & Sides.DOUBLED.value == 0)
        return is_behind & self.is_single_sided & ((self.glass == 0) | self.is_thin)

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
    single_sided: bool

    @classmethod
    def of(cls, world: World) -> "Features":
        highlights = flag(world.uses("highlight"), world.is_general)
        if world.is_general:
            return cls(True, True, True, True, highlights, True, True)
        mirrors = world.uses("metal") or world.uses("reflect")
        rough = mirrors and world.uses("roughness")
        metal, glass, unlit, single_sided = map(world.uses, ("metal", "glass", "is_unlit", "is_single_sided"))
        return cls(mirrors, metal, rough, glass, highlights, unlit, single_sided)


@dataclass(frozen=True)
class Materials:
    table: Table[Material]
    has: Features
    faces: Faces | None
    textures: Textures | None
    opacity_textures: Textures | None
    tangents: Table[Tangents] | None  # of the painted faces
    has_holes: Flag  # or blended faces
    has_blending: bool
    has_backed_faces: bool
    footprint: Footprint | None = None  # if a texture needs one

    @classmethod
    def of(cls, world: World, units: Units) -> "Materials":
        faces, painted = Faces.of(world)
        is_mapped = world.is_general or any("tangent" in each.surface.attributes for each in painted)
        return cls(
            world.memo.get("material table", (world.materials, units), lambda: _table(world.materials, units)),
            Features.of(world),
            faces,
            Textures.of(world, (*_TEXTURED, "normal"), painted, units.zoom),
            Textures.of(world, ["opacity"], painted, units.zoom),
            world.memo.get("tangents", painted, lambda: Tangents.table(painted), is_shared=True) if is_mapped else None,
            has_holes=flag(world.uses("cutoff") or world.uses("is_blended"), world.is_general),
            has_blending=world.is_general or world.uses("is_blended"),
            has_backed_faces=world.is_general or any("is_backed" in each.surface.attributes for each in painted),
        )

    def row_of(self, primitives: Primitives, hit: Hit) -> tuple[Int32, Int32, Face]:
        """Returns the row of a hit's material, the number of its face or -1, and that face."""
        number, face = self.faces.at(hit) if self.faces else (Int32(-1), PLAIN)
        return primitives[hit.primitive].material + face.material, number, face

    def untextured(self, primitives: Primitives, hit: Hit) -> Material:
        return self.table[self.row_of(primitives, hit)[0]]

    def glow(self, primitives: Primitives, hit: Hit) -> Spectrum:
        """Returns the even glow of the side that was hit."""
        row, _, face = self.row_of(primitives, hit)
        material = self.table[row]
        return where(material.hides(face, hit.is_back) & self.has.single_sided, 0, material.emit)

    def at(self, interaction: SurfaceInteraction) -> tuple[SurfaceInteraction, Material]:
        """Returns the interaction as a normal map leaves it, and its material."""
        row, number, face = self.row_of(interaction.primitives, interaction.hit)
        material = self.table[row]
        if self.textures:
            weights = (interaction.hit.triangle or TriangleHit()).barycentrics
            context = Context(interaction.primitives, interaction, number, weights, self.footprint)
            values = {name: getattr(material, name, Vec3(1, 1, 1)) for name in self.textures.parameters}
            values = self.textures.applied(values, row, context)
            texel = values.pop("normal", None)
            material = material.changed(values)
            if self.tangents and texel is not None:
                place = self.tangents, number, interaction, texel, material.normal_scale, material.cdf.glass > _SPECULAR
                tilted = partial(interaction.primitives.call, mapped_normal, *place)
                normal = branch(material.normal_scale != 0, tilted, interaction.shading_normal)
                interaction = replace(interaction, shading_normal=q30.clamp_abs(normal))
        if self.has.unlit:
            color, emit = where(material.is_unlit, (0, plus(material.emit, material.color)), material[:2])
            material = material._replace(color=color, emit=emit)
        if self.has.single_sided:
            material = material._replace(emit=where(material.hides(face, interaction.hit.is_back), 0, material.emit))
        return interaction, material._replace(is_light=material.is_light & ~face.is_backed)

    def for_only(self, subset: Subset) -> "Materials":
        """Returns a copy without the code that other textures need."""
        return replace(self, textures=self.textures and self.textures.for_only(subset))


def _range(name: str) -> tuple[float, float]:
    return _RANGES.get(name, (0, 1))


def _table(rows: Sequence[materials.Material], units: Units) -> Table[Material]:
    given = {name: np.array([getattr(each, name) for each in rows], np.float64) for name in Material._fields[:-3]}
    columns: dict[str, Any] = {
        name: Mask(values != 0) if name.startswith("is_") else Fix(values)
        for name, values in given.items()
        if name not in ("color", "emit", "attenuation")
    }
    reflect, roughness = given["reflect"], given["roughness"]
    dielectric = (1 - reflect) * (1 - given["metal"])
    firsts: dict[materials.Material, int] = {}
    table = Material(
        color=units.color(given["color"]),
        attenuation=units.color(given["attenuation"]),
        emit=units.light(given["emit"]),
        cdf=LobeCdf(q30.of(reflect), q30.of(1 - dielectric), q30.of(1 - dielectric * (1 - given["glass"]))),
        alpha=q30.of(np.where(roughness, np.maximum(roughness * roughness, _LEAST_ALPHA), 0)),
        number=Int32([firsts.setdefault(each, number) for number, each in enumerate(rows)]),
        **columns,
    )
    bounds = (None if name.startswith("is_") or name == "number" else Between(*_range(name)) for name in table._fields)
    return Table.of(table, tuple(bounds))
