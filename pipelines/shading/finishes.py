"""What a path tracer makes of a material: it picks one of the surface's shares by chance, and follows only that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipelines.geometry import optics
from pipelines.geometry.directions import FINE_ONE, along, bounded, fine, limited
from pipelines.geometry.rays import Ray
from pipelines.geometry.surfaces import Surface, passage
from pipelines.geometry.world import World
from pipelines.shading import scattering
from pipelines.shading.light import Light, as_light, filled
from pipelines.shading.materials import Material
from pipelines.shading.scattering import MIRRORED, PULL_BITS, Lobe
from vecfix import Fix, Mask, Table, Vec3, branch, maximum, product, tree, where
from vecfix.tables import Between

_LEAST_ALPHA = 0.001  # any smoother, and the peak of the lobe would not fit


class Finish(NamedTuple):
    """A fine draw below `coat` is mirrored, then below `metal` mirrored in colour, then below `glass` refracted."""

    coat: Fix
    metal: Fix
    glass: Fix
    alpha: Fix  # fine


def finish_table(things: Sequence[Any]) -> Table[Finish]:
    rows = []
    for thing in things:
        bare = 1 - thing.reflect
        alpha = thing.roughness and max(thing.roughness * thing.roughness, _LEAST_ALPHA)
        clear = bare * (1 - thing.metal)
        rows.append((thing.reflect, 1 - clear, 1 - clear * (1 - thing.glass), alpha))
    return Table.of(Finish(*(fine([row[column] for row in rows]) for column in range(4))), Between(0, 16384))


def emit_table(things: Sequence[Any], is_color: bool, gain: int) -> Table[Light]:
    return Table.of(as_light([[each * gain for each in thing.emit] for thing in things], is_color), Between(0, 32767))


class Features(NamedTuple):
    """What a scene has in any frame. What it lacks adds no code."""

    mirrors: bool
    rough: bool
    glass: bool


class Onward(NamedTuple):
    ray: Ray
    lobe: Lobe
    tint: Light


@dataclass(frozen=True)
class Scatterer:
    """The share that was picked at one hit."""

    surface: Surface
    material: Material
    has: Features
    alpha: Fix
    is_mirror: Mask
    is_rough: Mask
    is_glass: Mask
    tint: Light
    fresnel_draw: Callable[[], Fix]

    @classmethod
    def picked(cls, surface: Surface, material: Material, finish: Finish, has: Features, draw: Fix) -> "Scatterer":
        reflects = (draw < finish.metal) & has.mirrors
        is_rough = reflects & (finish.alpha > 0) & has.rough
        is_glass = ~reflects & (draw < finish.glass) & has.glass
        tint = where((draw < finish.coat) & has.mirrors, filled(material.color, 1), material.color)

        def fresnel_draw() -> Fix:
            """Where the draw fell within the glass's share, as an ordinary number."""
            return (draw - finish.metal) / maximum(finish.glass - finish.metal, 1)

        return cls(surface, material, has, finish.alpha, reflects & ~is_rough, is_rough, is_glass, tint, fresnel_draw)

    @property
    def spreads(self) -> Mask:
        """Whether light from any direction counts, and not from just one."""
        return ~(self.is_mirror | self.is_glass)

    def lobe(self, direction: Vec3) -> Lobe:
        """For a surface that spreads light."""
        matt = scattering.matt_lobe(limited(along(direction, self.surface.normal)))
        return branch(self.is_rough, lambda: self._rough_lobe(direction), matt) if self.has.rough else matt

    def lit(self, towards: Vec3, cosine: Fix, cast: Callable[[Fix], Light]) -> Light:
        """What it shows, before its tint, by a lamp that casts this on a matt surface at a given cosine."""

        def gleam() -> Light:
            pull, kept = self._rough_lobe(towards)

            def pulled(light: Fix) -> Fix:
                return product(light, pull).narrow(PULL_BITS, rounding="nearest", overflow="saturate")

            return tree.map_leaves(lambda light: pulled(pulled(light)), cast(kept))

        return branch(self.is_rough, gleam, lambda: cast(cosine)) if self.has.rough else cast(cosine)

    def onward(self, world: World, start: Ray, u: Fix, v: Fix) -> Onward:
        arriving, normal, certain = self.surface.ray.direction, self.surface.normal, Lobe(MIRRORED, FINE_ONE)

        def blurred() -> Vec3:
            return scattering.rough_direction(arriving, normal, self.alpha, u, v)

        def spread() -> tuple[Vec3, Lobe]:
            direction = scattering.matt_direction(normal, u, v)
            if self.has.rough:
                direction = bounded(branch(self.is_rough, blurred, direction))
            return direction, self.lobe(direction)

        if self.has.mirrors or self.has.glass:
            direction, lobe = branch(self.spreads, spread, lambda: (optics.reflected(arriving, normal), certain))
        else:
            direction, lobe = spread()
        back = Onward(start._replace(direction=direction), lobe, self.tint)

        def at_glass() -> Onward:
            indices = where(self.surface.hit.is_behind, (self.material.ior, Fix(1)), (1, self.material.ior))
            bent, reflectance = optics.refracted(arriving, normal, *indices)
            through = Onward(passage(world, self.surface, bent), certain, self.tint)
            return where(self.fresnel_draw() < reflectance, back._replace(tint=filled(self.tint, 1)), through)

        return branch(self.is_glass, at_glass, back) if self.has.glass else back

    def _rough_lobe(self, direction: Vec3) -> Lobe:
        return scattering.rough_lobe(self.surface.ray.direction, self.surface.normal, self.alpha, direction)
