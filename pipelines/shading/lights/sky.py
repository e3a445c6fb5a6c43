"""Light from all around: the sky, and ambient light."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, flag, may, when
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import sample_circle
from pipelines.geometry.shapes.shape import View
from pipelines.shading.lights.environment import EnvironmentMap, irradiance_map, radiance_map
from pipelines.shading.lights.light import Light, LightSample, Pdf, Reference
from pipelines.shading.spectrum import Spectrum, filled, plus, weighted
from pipelines.shading.units import Units
from pipelines.world import World, lights
from vecfix import Fix, Int32, Vec3, call, clamp, maximum, mul, sqrt, where

_PEAK = 4096
_BLACK = lights.PictureSky(lights.Panorama.of(np.zeros((1, 1, 1), np.float32)), (0, 0, 0), 0)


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
    picture: EnvironmentMap | None
    is_picture: Flag
    is_general: bool

    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        sky = next((each for each in world.lights if isinstance(each, lights.Sky)), lights.Sky((0, 0, 0)))
        horizon, zenith, nadir = map(units.light, (sky.horizon, *(sky.poles or [sky.horizon] * 2)))
        is_gradient, (picture, is_picture) = flag(sky.poles, world.is_general), _picture_in(world)
        is_sampled = world.sampling.is_path_traced and (may(is_gradient) or may(is_picture))
        texels = radiance_map(picture, units, is_sampled, world.memo) if may(is_picture) else None
        density = _Density.of(sky) if is_sampled else None
        return cls(horizon, (zenith, nadir), is_gradient, density, texels, is_picture, world.is_general)

    def sample(self, number: Int32, reference: Reference) -> LightSample | None:
        if not ((density := self.density) and (sampler := reference.sampler)):
            return None
        u, v = sampler.get_2d("sky", is_fine=True)
        return self._either(
            EnvironmentMap.sample, (u, v), lambda: self._gradient(density.sample(sampler.get_third("sky"), u, v))
        )

    def along(self, ray: Ray) -> LightSample:
        look_up = EnvironmentMap.towards if self.density else EnvironmentMap.seen
        return self._either(look_up, (ray.direction,), lambda: self._gradient(ray.direction))

    def _either(
        self, of_picture: Callable[..., LightSample], args: tuple[object, ...], otherwise: Callable[[], LightSample]
    ) -> LightSample:
        function = partial(call, of_picture) if self.is_general else of_picture
        return when(self.is_picture, lambda: function(self.picture, *args), otherwise)

    def _gradient(self, direction: Vec3) -> LightSample:
        radiance = when(self.is_gradient, lambda: _between(self.horizon, self.poles, direction), self.horizon)
        halvings = Int32(0) if self.picture else None
        if not self.density:
            return LightSample(None, radiance, halvings=halvings)
        return LightSample(direction, radiance, pdf=self.density.pdf(direction), halvings=halvings)


@dataclass(frozen=True)
class SkyAmbient(Light):
    """Under `raytrace`, a matte surface takes all the light of a sky picture that it faces, even in shadow."""

    is_delta = True

    irradiance: EnvironmentMap
    is_used: Flag

    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        picture, is_used = _picture_in(world)
        if world.sampling.is_path_traced or not may(is_used):
            return None
        return cls(irradiance_map(picture, units, world.memo), is_used)

    def sample(self, number: Int32, reference: Reference) -> LightSample:
        interaction = reference.interaction

        def look_up() -> Spectrum:
            light = interaction.primitives.call(EnvironmentMap.seen, self.irradiance, interaction.shading_normal)
            return mul(light.radiance, 1 << clamp(light.halvings, 0, 30), overflow="saturate")

        return LightSample(None, when(self.is_used, look_up, filled(self.irradiance.tint, 0)))


def _picture_in(world: World) -> tuple[lights.PictureSky, Flag]:
    """Returns the sky picture or else a black one, and whether there is one."""
    found = next((each for each in world.lights if isinstance(each, lights.PictureSky)), None)
    return found or _BLACK, flag(found, world.is_general)


def _between(horizon: Spectrum, poles: tuple[Spectrum, Spectrum], direction: Vec3) -> Spectrum:
    rise = q30.clamp_abs(direction.y, 16384)
    return plus(weighted(horizon, q30.ONE - abs(rise)), weighted(where(rise > 0, *poles), abs(rise)))
