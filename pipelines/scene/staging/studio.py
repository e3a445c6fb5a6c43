"""Chooses a viewpoint, lights and an exposure under which a model reads in one bit."""

from typing import Any, NamedTuple

import numpy as np

from pipelines import exact
from pipelines.scene.staging.surface_samples import SurfaceSamples
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.world.transform import Transform
from pipelines.world.vectors import dot

# Degrees around from the front, and up from level. The first is the usual three-quarter view.
_VIEWPOINTS = (30, 24), (60, 24), (30, 55), (-30, 24), (-60, 24)
_ENOUGH_AREA = 1 / 3  # of the best viewpoint's; the first shows half of a floor tile, and more of a wall

AMBIENT = 0.05
_LIGHT_KEYFRAMES = 72
_QUARTER_STOP = 1.189207115
_MAX_STOPS = 5
_DARK = 0.3  # the luminance of a colour that stands out from a white sky, though that sky lights it
_BRIGHT = 0.8  # and of a glow that is lost on white


class _Lamp(NamedTuple):
    towards: exact.Triple  # the light, along the camera's right, up and forward
    level: float  # that a white surface shows when it faces the light


# A key and a fill. Together they leave white short of the background, and give a box's three faces distinct tones.
_LAMPS = _Lamp((-0.4, 0.8, -0.45), 0.62), _Lamp((-0.05, 0.05, -1), 0.34)


def viewpoint(surface: SurfaceSamples) -> exact.Triple:
    """Returns the unit direction to the camera. It is the same for all models but those that it would barely show."""
    usual = [exact.turned(exact.turned(exact.Z, exact.X, -up), exact.Y, around) for around, up in _VIEWPOINTS]
    opposite, behind = [exact.scaled(each, -1) for each in usual], [(-x, y, -z) for x, y, z in usual]
    areas = {each: surface.mean(surface.facing(np.array(each))) for each in (*usual, *behind, *opposite)}
    best = max(areas[each] for each in (*usual, *opposite))
    return next(each for each, area in areas.items() if area >= _ENOUGH_AREA * best)


def lamps(axes: exact.Axes) -> list[dict[str, Any]]:
    """Returns the tables of the lights, for a camera with these axes."""
    return [
        {
            "type": "directional",
            "direction": [-each for each in Transform(axes).vector(lamp.towards)],
            "intensity": round(lamp.level * np.pi, 3),
        }
        for lamp in _LAMPS
    ]


def lighting(scene: RaytraceScene, seen: SurfaceSamples) -> dict[str, Any]:
    """Returns keys for a scene's document. The lights move with its camera."""
    last = scene.frames - 1 if "camera" in scene.motion else 0
    frames = sorted({last * step // _LIGHT_KEYFRAMES for step in range(_LIGHT_KEYFRAMES + 1)})
    placed = {str(frame): lamps(scene.at(frame).camera.axes) for frame in frames}
    lights, lit = [], np.full(len(seen.normals), AMBIENT)
    for number, lamp in enumerate(_LAMPS):
        directions = {frame: each[number]["direction"] for frame, each in placed.items()}
        lights.append(placed["0"][number] | ({"direction": directions} if last else {}))
        lit += np.maximum(-dot(seen.normals, np.array(directions["0"])), 0) * lamp.level
    keys = {"light": lights, "ambient": AMBIENT, "background": background(seen)}
    if scene.renderer != "pathtrace":
        return keys | {"exposure": _stops(gain_for(seen, seen.colors * lit[:, None] + seen.emit))}
    if seen.mean(luminance(seen.colors)) < _DARK or seen.mean(seen.is_mirror) > 0.5:
        return keys
    return keys | {"background": 0, "ambient": 2 * AMBIENT}


def background(seen: SurfaceSamples) -> int:
    """On white, both dark and light models have an outline. Only one that glows white itself is put on black."""
    return 0 if seen.mean(luminance(seen.emit) > _BRIGHT) > 0.5 else 1


def gain_for(seen: SurfaceSamples, radiance: np.ndarray) -> float:
    """Returns the factor that brings the mean to a middle tone, short of washing out light parts or strong colours."""
    levels = luminance(radiance)
    limits = seen.mean(levels) / 0.5, seen.quantile(levels, 0.96) / 0.92, seen.quantile(radiance.max(1), 0.5) / 0.9
    return 1 / max(*limits, 1e-100)


def luminance(colors: np.ndarray) -> np.ndarray:
    return dot(colors, np.array([0.2126, 0.7152, 0.0722]))


def _stops(gain: float) -> float:
    """Rounds down to a quarter stop, without libm. Under 0, the background would turn grey."""
    stops = 0.0
    while gain >= _QUARTER_STOP and stops < _MAX_STOPS:
        stops, gain = stops + 0.25, gain / _QUARTER_STOP
    return stops
