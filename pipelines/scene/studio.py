"""A viewpoint, lights and an exposure under which a model reads in one bit."""

from typing import Any, NamedTuple

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.vectors import dot
from pipelines.scene.raytrace import RaytraceScene
from pipelines.scene.surface_samples import SurfaceSamples

# Degrees around from the front, and up from level. The first is the usual three-quarter view.
_VIEWPOINTS = (30, 24), (60, 24), (30, 55), (-30, 24), (-60, 24)
_ENOUGH_AREA = 0.62  # of the best viewpoint's

_AMBIENT = 0.05
_LIGHT_KEYFRAMES = 72
_QUARTER_STOP = 1.189207115
_MAX_STOPS = 5
_DARK = 0.3  # the luminance of a colour that stands out from a white sky, though that sky lights it


class _Lamp(NamedTuple):
    towards: exact.Triple  # the light, along the camera's right, up and forward
    level: float  # that a white surface shows when it faces the light


# A key and a fill. Together they leave white short of the background, and give a box's three faces distinct tones.
_LAMPS = _Lamp((-0.4, 0.74, -0.54), 0.72), _Lamp((0.25, 0.05, -0.97), 0.18)


def viewpoint(surface: SurfaceSamples) -> exact.Triple:
    """The unit direction to the camera. A flat or long model is not seen edge on."""
    directions = [exact.turned(exact.turned(exact.Z, exact.X, -up), exact.Y, around) for around, up in _VIEWPOINTS]
    areas = [surface.mean(np.abs(dot(surface.normals, np.array(each)))) for each in directions]
    return next(each for each, area in zip(directions, areas, strict=True) if area >= _ENOUGH_AREA * max(areas))


def lighting(scene: RaytraceScene, surface: SurfaceSamples) -> dict[str, Any]:
    """Keys for a scene's document. The lights move with its camera.

    On white, both dark and light models have an outline. Only a model that would be white itself is put on black.
    """
    last = scene.frames - 1 if "camera" in scene.motion else 0
    frames = sorted({last * step // _LIGHT_KEYFRAMES for step in range(_LIGHT_KEYFRAMES + 1)})
    axes = {frame: scene.at(frame).camera.axes for frame in frames}
    lights = []
    for lamp in _LAMPS:
        directions = {str(frame): [-each for each in _in_world(lamp.towards, axes[frame])] for frame in frames}
        direction = directions if last else directions["0"]
        lights.append({"type": "directional", "direction": direction, "intensity": round(lamp.level * np.pi, 3)})

    normals = surface.normals_facing(exact.scaled(axes[0][2], -1))
    lit = _AMBIENT + sum(
        np.maximum(dot(normals, np.array(_in_world(lamp.towards, axes[0]))), 0) * lamp.level for lamp in _LAMPS
    )
    keys = {"light": lights, "ambient": _AMBIENT, "background": 1}
    if surface.mean(luminance(surface.emit) > 0.8) > 0.5:
        return keys | {"background": 0}
    if scene.renderer == "pathtrace":
        if surface.mean(luminance(surface.colors)) < _DARK:
            return keys
        return keys | {"background": 0, "ambient": 2 * _AMBIENT}
    gain = gain_for(surface, surface.colors * lit[:, None] + surface.emit, -np.array(axes[0][2]))
    return keys | {"exposure": _stops(gain)}


def gain_for(surface: SurfaceSamples, radiance: np.ndarray, to_camera: np.ndarray) -> float:
    """The factor that brings the mean to a middle tone, short of washing out the lighter parts or a strong colour."""
    weights, levels = np.abs(dot(surface.normals, to_camera)) + 1e-6, luminance(radiance)
    limits = (
        surface.mean(levels * weights) / surface.mean(weights) / 0.45,
        _quantile(levels, weights, 0.95) / 0.85,
        _quantile(radiance.max(1), weights, 0.5) / 0.9,
    )
    return 1 / max(*limits, 1e-30)


def luminance(colors: np.ndarray) -> np.ndarray:
    return dot(colors, np.array([0.2126, 0.7152, 0.0722]))


def _quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    order = np.argsort(values, kind="stable")
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, share * totals[-1])]])


def _stops(gain: float) -> float:
    """Rounded down to a quarter, without libm. Under 0, the background would turn grey."""
    stops = 0.0
    while gain >= _QUARTER_STOP and stops < _MAX_STOPS:
        stops, gain = stops + 0.25, gain / _QUARTER_STOP
    return stops


def _in_world(vector: exact.Triple, axes: exact.Axes) -> exact.Triple:
    x, y, z = (exact.dot(vector, row) for row in zip(*axes, strict=True))
    return x, y, z
