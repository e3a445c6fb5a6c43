"""Three scenes in which light is hard to find, and the sky picture that lights one of them."""

from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from benchmarks.harness import SCENES
from pipelines import load_scene, make_scene
from pipelines.scene import Scene

NAMES = "room", "still life", "Cornell box"


def lit_scene(name: str, folder: Path, **keys: Any) -> Scene:
    """The sky picture is written to the folder, unless it is there."""
    if name == "Cornell box":
        return load_scene(SCENES / "cornell.toml", keys)
    if not (sky := folder / "sky.hdr").exists():
        sky.write_bytes(imagecodecs.rgbe_encode(sky_pixels()))
    return make_scene(
        {"renderer": "pathtrace", "bounces": 6} | (_ROOM if name == "room" else _STILL_LIFE) | keys, folder
    )


def matte_still_life(folder: Path, **keys: Any) -> Scene:
    """Its sky is turned, and its surfaces are ones that every renderer agrees on."""
    objects = [each | {"metal": 0, "reflect": 0} for each in _STILL_LIFE["object"]]
    return lit_scene("still life", folder, object=objects, sky={"file": "sky.hdr", "rotate": 40}, **keys)


def under_lamps(count: int, **keys: Any) -> Scene:
    """Returns the still life at night, among lamps."""
    places = np.random.default_rng(0).uniform([-10, 1.5, -10], [10, 3, 10], (count, 3)).tolist()
    lamps = [{"type": "point", "position": each, "intensity": 200 / count} for each in places]
    night = {key: _STILL_LIFE[key] for key in ("camera", "object")}
    return make_scene({"renderer": "pathtrace", "light": lamps, **night, **keys})


def displayed(light: np.ndarray, scene: Any) -> np.ndarray:
    """Applies the scene's exposure, clips, and encodes as sRGB from 0 to 1."""
    light = (light * 2**scene.exposure).clip(0, 1)
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def sky_pixels(height: int = 256) -> np.ndarray:
    """Returns a blue sky over brown ground, with a bright cloud, and a sun that is too bright for Q16.16."""
    down, across = np.meshgrid(*((np.arange(n) + 0.5) / n for n in (height, 2 * height)), indexing="ij")
    rise = np.cos(np.pi * down)[..., None]
    pixels = np.where(rise > 0, np.multiply([0.4, 0.42, 0.45], 1 - rise) + rise * [0.08, 0.16, 0.4], [0.1, 0.08, 0.06])
    pixels += 4 * np.exp(-(((across - 0.3) / 0.04) ** 2) - ((down - 0.3) / 0.05) ** 2)[..., None]
    pixels[height * 2 // 7, height * 4 // 3] = np.multiply([1, 0.9, 0.75], height**2 / 3)
    return pixels.astype(np.float32)


def _box(center: list[float], size: list[float], color: Any = 0.75, **rest: Any) -> dict[str, Any]:
    return {"type": "box", "center": center, "size": size, "color": color, **rest}


def _ball(x: float, z: float, radius: float, **rest: Any) -> dict[str, Any]:
    return {"type": "sphere", "center": [x, radius, z], "radius": radius, **rest}


_ROOM: dict[str, Any] = {
    "background": [2.4, 3, 4],
    "light": [{"type": "directional", "direction": [-1, -0.8, -0.3], "intensity": [12, 11, 9]}],
    "camera": {"position": [-1.2, 1.5, 2.8], "look_at": [0.3, 1.1, -1], "fov": 65},
    "object": [
        _box([0, -0.1, 0], [4.4, 0.2, 6.4], [0.6, 0.45, 0.3]),
        _box([0, 3.1, 0], [4.4, 0.2, 6.4]),
        _box([-2.1, 1.5, 0], [0.2, 3.2, 6.4]),
        *(_box([0, 1.5, z], [4.4, 3.2, 0.2]) for z in (-3.1, 3.1)),
        # The wall around the window.
        *(_box([2.1, y, 0], [0.2, height, 6.4]) for y, height in ((0.4, 1), (2.8, 0.8))),
        *(_box([2.1, 1.5, z], [0.2, 3.2, 2.2]) for z in (-2.1, 2.1)),
        _box([-0.6, 0.4, -1.6], [1.2, 0.8, 0.8], [0.2, 0.35, 0.6], rotate=[0, 20, 0]),
        _ball(0.7, -0.6, 0.35, color=[0.7, 0.2, 0.15]),
    ],
}
_STILL_LIFE: dict[str, Any] = {
    "sky": {"file": "sky.hdr"},
    "camera": {"position": [0, 2.2, 5], "look_at": [0, 0.5, 0], "fov": 40},
    "object": [
        {"type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0], "checker": {"colors": [0.7, 0.3], "size": 0.8}},
        _ball(-1, 0, 0.65, color=[1, 0.75, 0.35], metal=1, roughness=0.3),
        _ball(0.2, 1.1, 0.45, color=[0.7, 0.1, 0.08], reflect=0.15, roughness=0.2),
        _ball(1.25, 0.5, 0.35, color=0.9, metal=1, roughness=0.4),
        _box([0.7, 0.6, -0.9], [1, 1.2, 1], [0.15, 0.35, 0.6], rotate=[0, 35, 0], reflect=0.2, roughness=0.3),
    ],
}
