"""Light from all around: the sky, and ambient light."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, flag, may, when
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import sample_circle
from pipelines.geometry.shapes.shape import View
from pipelines.shading.lights.light import Light, LightSample, Pdf, Reference
from pipelines.shading.spectrum import Spectrum, plus, weighted
from pipelines.shading.units import Units
from pipelines.world import World, lights
from vecfix import Fix, Int32, Vec3, maximum, sqrt, where

_PEAK = 4096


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


class _Density(NamedTuple):
    """This is in proportion to the sky's brightest channel, which is linear in y from the horizon to each pole."""

    horizon: Fix  # each of these three is at most _PEAK
    zenith: Fix
    nadir: Fix
    radius: Fix  # the root of zenith + nadir + 2 × horizon, which is the sum over all directions, over π
    cdf: tuple[Fix, Fix, Fix]  # Q2.30: of the parts that peak at the zenith, the nadir, and above and below the horizon

    @classmethod
    def of(cls, sky: lights.Sky) -> "_Density":
        levels = np.max([sky.horizon, *sky.poles], axis=1) if sky.poles else np.zeros(3)
        horizon, zenith, nadir = levels / (levels.max() or 1) * _PEAK
        totals = np.cumsum([zenith, nadir, horizon, horizon])
        first, second, third, _ = q30.of(totals / (totals[-1] or 1))
        return cls(Fix(horizon), Fix(zenith), Fix(nadir), Fix(math.sqrt(totals[-1])), (first, second, third))

    def sample(self, choice: Fix, u: Fix, v: Fix) -> Vec3:
        zenith, nadir, above = (choice < each for each in self.cdf)
        height = where(nadir, q30.sqrt(u), q30.ONE - q30.sqrt(u))
        x, z = sample_circle(v, q30.sin_from_cos(height))
        return q30.normalize(q30.shift_right(Vec3(x, where(zenith | (above & ~nadir), height, -height), z)))

    def pdf(self, direction: Vec3) -> Pdf:
        level = _between(self.horizon, (self.zenith, self.nadir), direction)
        return Pdf(self.radius, View(sqrt(maximum(level, 0)), q30.ONE))


@dataclass(frozen=True)
class Sky(Light):
    """An even sky is not sampled, since sampling a surface's own lobe is then the better way."""

    horizon: Spectrum
    poles: tuple[Spectrum, Spectrum]  # the zenith and the nadir
    is_gradient: Flag
    density: _Density | None

    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        if not (sky := next((each for each in world.lights if isinstance(each, lights.Sky)), None)):
            return None
        horizon, zenith, nadir = map(units.light, (sky.horizon, *(sky.poles or [sky.horizon] * 2)))
        is_gradient = flag(sky.poles, world.is_general)
        is_sampled = world.sampling.is_path_traced and may(is_gradient)
        return cls(horizon, (zenith, nadir), is_gradient, _Density.of(sky) if is_sampled else None)

    def sample(self, number: Int32, reference: Reference) -> LightSample | None:
        if not (self.density and (sampler := reference.sampler)):
            return None
        ray = Ray(reference.origin, self.density.sample(sampler.get_1d("emitter"), *sampler.get_2d("light")))
        return LightSample(ray.direction, self.along(ray), pdf=self.density.pdf(ray.direction))

    def pdf(self, ray: Ray, interaction: SurfaceInteraction | None) -> Pdf | None:
        return self.density.pdf(ray.direction) if self.density and not interaction else None

    def along(self, ray: Ray) -> Spectrum:
        return when(self.is_gradient, lambda: _between(self.horizon, self.poles, ray.direction), self.horizon)


def _between(horizon: Spectrum, poles: tuple[Spectrum, Spectrum], direction: Vec3) -> Spectrum:
    rise = q30.clamp_abs(direction.y, 16384)
    return plus(weighted(horizon, q30.ONE - abs(rise)), weighted(where(rise > 0, *poles), abs(rise)))
