"""The light that does not come from a surface: the background or the sky, and fog."""

from typing import NamedTuple

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, WORLD, Ray
from pipelines.geometry.shapes.plane import true_distance
from pipelines.scene import RaytraceScene, atmosphere
from pipelines.shading.spectrum import Spectrum, as_spectrum, modulate, plus, weighted
from vecfix import Fix, clamp, div, exp, maximum, minimum, product, where
from vecfix.numbers import LARGEST

_OPAQUE = 12  # an optical depth that leaves less than half a step


class Background(NamedTuple):
    horizon: Spectrum
    poles: tuple[Spectrum, Spectrum] | None  # the zenith and the nadir; None if it is even

    @classmethod
    def of(cls, scene: RaytraceScene, gain: int) -> "Background":
        def light(color: exact.Triple) -> Spectrum:
            return as_spectrum(exact.scaled(color, gain), scene.is_color)

        if not (sky := scene.sky):
            return cls(light(scene.background), None)
        return cls(light(sky.horizon), (light(sky.zenith), light(sky.nadir or sky.horizon)))

    def along(self, ray: Ray) -> Spectrum:
        if not self.poles:
            return self.horizon
        rise = q30.clamp_abs(ray.direction.y, 16384)
        return plus(weighted(self.horizon, q30.ONE - abs(rise)), weighted(where(rise > 0, *self.poles), abs(rise)))


class Fog(NamedTuple):
    """A length times `scale`, over `divisor`, is its optical depth. Neither exceeds 1, so both keep their precision."""

    color: Spectrum
    scale: Fix  # Q2.30
    divisor: Fix
    top: Fix | None

    @classmethod
    def of(cls, fog: atmosphere.Fog, is_color: bool, zoom: int, gain: int) -> "Fog":
        distance, color = fog.distance * zoom, as_spectrum(exact.scaled(fog.color, gain), is_color)
        top = None if fog.top is None else Fix(max(-2 * WORLD, min(fog.top * zoom, 2 * WORLD)))
        return cls(color, q30.of(min(1 / distance, 1)), Fix(min(distance, 1)), top)

    def transmittance(self, ray: Ray, distance: Fix) -> Fix:
        """Up to a hit's distance, which is `LARGEST` for a miss."""
        length = where(distance == LARGEST, LARGEST, maximum(true_distance(maximum(distance, 0), self.scale), 0))
        if self.top is not None:
            depth, rise = q30.clamp_abs(self.top, 2 * WORLD) - q30.clamp_abs(ray.origin.y, WORLD), ray.direction.y
            to_top = maximum(product(abs(depth), self.scale).over(maximum(abs(rise), EPSILON), saturate=True), 0)
            from_above = where(rise < 0, maximum(length - to_top, 0), 0)
            length = where(depth > 0, where(rise > 0, minimum(length, to_top), length), from_above)
        return clamp(exp(-clamp(div(length, maximum(self.divisor, EPSILON), overflow="saturate"), 0, _OPAQUE)))

    def glow(self, transmittance: Fix) -> Spectrum:
        """The light that it adds in place of what it takes."""
        return modulate(self.color, 1 - transmittance)

    def over(self, background: Spectrum, ray: Ray) -> Spectrum:
        """What a ray that hits nothing sees."""
        transmittance = self.transmittance(ray, LARGEST)
        return plus(modulate(background, transmittance), self.glow(transmittance))
