"""Small things are enlarged and dim light is brightened, by powers of two, so that Q16.16 resolves them better."""

from typing import Any, NamedTuple

import numpy as np

from pipelines.limits import MAX_COORDINATE, MAX_LIGHT
from pipelines.shading.spectrum import Spectrum, as_spectrum
from pipelines.world import World
from pipelines.world.lights import PointLight
from pipelines.world.materials import VertexColors

_AMPLE_SIZE = 0.5
_MAX_EXTENT = 256  # leaves the world 32 times as wide as the scene, for long shadows
_MAX_GAIN = 256


class Units(NamedTuple):
    zoom: int  # multiplies lengths
    gain: int  # multiplies light, until it is in the pixel
    is_color: bool

    @classmethod
    def of(cls, world: World) -> "Units":
        inputs = world.primitives, world.materials, world.lights, world.fog
        gain = world.memo.get("gain", inputs, lambda: _gain(world)) if world.sampling.is_path_traced else 1
        return cls(_zoom(world), gain, world.animation.is_color)

    def color(self, colors: Any) -> Spectrum:
        return as_spectrum(colors, self.is_color)

    def light(self, colors: Any) -> Spectrum:
        return self.color(np.multiply(colors, self.gain))


def _zoom(world: World) -> int:
    camera = world.camera
    film = min(camera.half_film[1] or _AMPLE_SIZE, _AMPLE_SIZE)  # orthographic rays start at whole steps
    inputs = world.primitives, world.materials, world.lights, film
    smallest, extent, intensity = world.memo.get("extremes", inputs, lambda: _extremes(world, film))
    zoom, extent = 1, max(extent, camera.extent)
    while smallest * zoom < _AMPLE_SIZE and extent * zoom * 2 <= _MAX_EXTENT:
        if intensity * (zoom * 2) ** 2 > MAX_LIGHT or camera.aperture * zoom * 2 > MAX_COORDINATE:
            break
        zoom *= 2
    return zoom


def _extremes(world: World, film: float) -> tuple[float, float, float]:
    """Returns the smallest feature, and the extent and the brightest point light that limit its enlargement."""
    primitives = world.visible_primitives
    smallest = min([film, *(each.shape.feature_size() for each in primitives)])
    if smallest >= _AMPLE_SIZE:
        return smallest, 0, 0
    points = [light for light in world.lights if isinstance(light, PointLight)]
    textures = (each.texture for own in primitives for each in world.materials[own.materials.start].bindings)
    extents = [each.shape.extent() for each in primitives]
    extents += [abs(each) for light in points for each in light.position]
    extents += [each.size for each in textures if not isinstance(each, VertexColors)]
    return smallest, max(extents, default=0), max((max(light.intensity) for light in points), default=0)


def _gain(world: World) -> int:
    rows = {row for own in {each.materials for each in world.visible_primitives} for row in own}
    sources = [*(light.intensity for light in world.lights), *(world.materials[row].emit for row in rows)]
    brightest = max(world.uses("is_unlit"), *map(max, sources), *(world.fog.color if world.fog else ()), 0)
    gain = 1
    while brightest * gain * 2 <= 1 and gain < _MAX_GAIN:
        gain *= 2
    return gain
