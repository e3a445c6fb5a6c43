"""Light from all around: the sky, and ambient light."""

from dataclasses import dataclass
from typing import Self

from pipelines.geometry import q30
from pipelines.geometry.rays import Ray
from pipelines.shading.lights.light import Light, LightSample, Reference
from pipelines.shading.spectrum import Spectrum, plus, weighted
from pipelines.shading.units import Units
from pipelines.world import World, lights
from vecfix import Int32, where


@dataclass(frozen=True)
class Ambient(Light):
    is_delta = True

    radiance: Spectrum

    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        found = (each for each in world.lights if isinstance(each, lights.AmbientLight))
        return next((cls(units.light(each.intensity)) for each in found), None)

    def sample(self, number: Int32, reference: Reference) -> LightSample:
        return LightSample(None, self.radiance)


@dataclass(frozen=True)
class Sky(Light):
    horizon: Spectrum
    poles: tuple[Spectrum, Spectrum] | None  # the zenith and the nadir; None if it is even

    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        if not (sky := next((each for each in world.lights if isinstance(each, lights.Sky)), None)):
            return None
        return cls(units.light(sky.horizon), sky.poles and (units.light(sky.poles[0]), units.light(sky.poles[1])))

    def sample(self, number: Int32, reference: Reference) -> None:
        return None

    def along(self, ray: Ray) -> Spectrum:
        if not self.poles:
            return self.horizon
        rise = q30.clamp_abs(ray.direction.y, 16384)
        return plus(weighted(self.horizon, q30.ONE - abs(rise)), weighted(where(rise > 0, *self.poles), abs(rise)))
