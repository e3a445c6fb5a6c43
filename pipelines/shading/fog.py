"""Fog, which fades what is far away to one colour."""

from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, flag, when
from pipelines.geometry.rays import EPSILON, WORLD, Ray
from pipelines.geometry.shapes.plane import true_distance
from pipelines.shading.spectrum import Spectrum, modulate
from pipelines.shading.units import Units
from pipelines.world import World, lights
from vecfix import Fix, clamp, div, exp, maximum, minimum, product, where
from vecfix.numbers import LARGEST

_OPAQUE = 12  # an optical depth that leaves less than half a step


class Fog(NamedTuple):
    """A length times `scale`, over `divisor`, is its optical depth. Neither exceeds 1, so both keep their precision."""

    color: Spectrum
    scale: Fix  # Q2.30
    divisor: Fix
    top: Fix
    has_top: Flag
    is_used: Flag

    @classmethod
    def of(cls, world: World, units: Units) -> "Fog | None":
        if not (world.fog or world.is_general):
            return None
        fog = world.fog or lights.Fog((0, 0, 0), 1, None)
        distance, top = fog.distance * units.zoom, Fix(max(-2 * WORLD, min((fog.top or 0) * units.zoom, 2 * WORLD)))
        flags = flag(fog.top is not None, world.is_general), flag(world.fog, world.is_general)
        return cls(units.light(fog.color), q30.of(min(1 / distance, 1)), Fix(min(distance, 1)), top, *flags)

    def transmittance(self, ray: Ray, distance: Fix) -> Fix:
        """Returns the share of light that comes from a hit's distance, which is `LARGEST` for a miss."""
        length = where(distance == LARGEST, LARGEST, maximum(true_distance(maximum(distance, 0), self.scale), 0))

        def below_top() -> Fix:
            depth, rise = q30.clamp_abs(self.top, 2 * WORLD) - q30.clamp_abs(ray.origin.y, WORLD), ray.direction.y
            to_top = maximum(product(abs(depth), self.scale).over(maximum(abs(rise), EPSILON), saturate=True), 0)
            from_above = where(rise < 0, maximum(length - to_top, 0), 0)
            return where(depth > 0, where(rise > 0, minimum(length, to_top), length), from_above)

        inside = when(self.has_top, below_top, length)
        return clamp(exp(-clamp(div(inside, maximum(self.divisor, EPSILON), overflow="saturate"), 0, _OPAQUE)))

    def glow(self, transmittance: Fix) -> Spectrum:
        """Returns the light that the fog adds in place of what it takes."""
        return modulate(self.color, 1 - transmittance)
