"""`raytrace` against float64: 99.5% of pixels lie within 2 of 255 square-root encoded levels."""

import numpy as np
import pytest
from PIL import Image

from pipelines import load_scene, render
from tests.pipelines.renderers import float_tracer
from tests.pipelines.renderers.scene_files import (
    box,
    camera,
    checker,
    cylinder,
    floor,
    lamp,
    plane,
    sphere,
    sun,
    write_scene,
)

DAYLIGHT = {"size": [192, 128], "background": 0.35, "ambient": 0.08, "light": [sun()]}
VIEW = camera([0.3, 2.5, 6], [0, 0.7, 0], 38)


def spheres(scale=1, at=(0, 0, 0), eye=(0.3, 2.5, 6), fov=38):
    """A plain, a mirrored and a checkered sphere on a checkered floor, at any scale and place."""

    def place(*point):
        return np.add(at, np.multiply(point, scale))

    return {
        "camera": camera(place(*eye), place(0, 0.7, 0), fov),
        "object": [
            sphere(place(-2.1, 1, 0), scale),
            sphere(place(0, 1, -0.6), scale, reflect=0.7),
            sphere(place(2, 1, 0.5), scale, checker=checker(0.7 * scale)),
            plane(place(0, 0, 0), [0, 1, 0], checker=checker(1.5 * scale)),
        ],
    }


def solids(*, ground=None, **material):
    """One of every shape, the solids tilted and clear of the floor."""
    return {
        "camera": VIEW,
        "object": [
            sphere([-2.1, 1, 0], 0.95, rotate=[20, 50, -30], **material),
            box([0, 1.1, 0], [1.3, 1.1, 1.5], rotate=[25, 40, 10], **material),
            cylinder([2.3, 0.6, -0.5], [1.8, 1.4, 0.7], 0.65, **material),
            floor(**ground or {"checker": checker(1.5)}),
        ],
    }


# The oracle does not filter, so it is compared only where a floor's texels are larger than pixels.
FROM_ABOVE = {"camera": camera([0.3, 6, 5], [0, 0.7, 0], 38)}


def from_behind(scene):
    return scene | {"camera": camera([-1, -2.5, -5], [0, 1, 0], 38), "object": scene["object"][:3], "ambient": 0.7}


LAMPS = [lamp([-1, 3, 2], 25), lamp([1, 0.3, 1.8], 1.5)]
CASES = {
    "spheres": spheres(),
    "spheres 1,000 away through a 3° lens": spheres(12, at=(0, -380, -925), eye=(0, 32, 77), fov=3),
    "unit spheres 1,000 away through a 0.25° lens": spheres(at=(0, -380, -925), eye=(0, 380, 925), fov=0.25),
    "a ground sphere of radius 1,000": {
        "camera": camera([0.3, 1.8, 6], [0, 0.9, 0], 38),
        "object": [*spheres()["object"][:3], sphere([0, -1000, 0], 1000, reflect=0.2)],
    },
    "spheres of radius 0.02": spheres(0.02),
    "1,000 from the origin": spheres(at=(1000, 1000, -1000)),
    "a camera inside a sphere": {
        "camera": camera([0.3, 1, 5], [0, 0, 0], 70),
        "object": [
            sphere([0, 0, 0], 7, checker=checker(3), reflect=0.2),
            sphere([-1.5, 0, 0], 1.2, reflect=0.7),
            sphere([1.5, -1, 1], 1),
        ],
        "light": [lamp([1, 2, 3], 90), sun()],
    },
    "facing mirrors": {
        "bounces": 12,
        "camera": camera([1.2, 1.8, 2.5], [0, 1, -3], 50),
        "object": [
            plane([0, 0, -3], [0, 0, 1], reflect=0.9),
            plane([0, 0, 3], [0, 0, -1], reflect=0.9),
            sphere([-0.8, 0.8, -1], 0.8),
            floor(checker=checker(1.3)),
        ],
        "light": [lamp([1, 4, 0], 50)],
    },
    "a portrait frame of odd size": spheres(fov=60) | {"size": [101, 203]},
    "a rolled wide camera": spheres() | {"camera": camera([0.3, 1.5, 2], [0, 0.7, 0], 120, up=[1, 2, 0])},
    "straight down": spheres() | {"camera": camera([0.1, 7, 0.2], [0.1, 0, 0.2], 40)},
    "straight up": spheres() | {"camera": camera([0.1, 0.1, 1], [0.1, 5, 1], 140)},
    "up along a level view": spheres() | {"camera": camera([0.1, 1, 5], [0.1, 1, 0], 50, up=[0, 0, 1])},
    "no bounces": spheres() | {"bounces": 0},
    "point lights": spheres() | {"light": LAMPS},
    "a bright lamp far away": spheres() | {"light": [lamp([60, 80, 50], 30000)]},
    "a faint lamp close by": spheres(0.02) | {"light": [lamp([-0.02, 0.06, 0.04], 0.01)]},
    "samples": spheres() | {"samples": 5, "size": [96, 64]},
    "samples brighter than white": spheres() | {"samples": 5, "size": [96, 64], "light": [sun(intensity=12)]},
    "boxes and cylinders": solids(checker=checker(0.5), reflect=0.3),
    "boxes and cylinders from behind": from_behind(solids(checker=checker(0.5), reflect=0.3)),
    "upright solids whose faces lie on checker lines": {
        "camera": VIEW,
        "object": [
            box([-1.5, 1, 0], 2, checker=checker(0.5)),
            cylinder([1.5, 0, 0], [1.5, 1, 0], 1, checker=checker(0.5)),
            sphere([1.5, 1.5, 0], 0.5, reflect=0.8),
            plane([0, 0, -3], [0.4, 0.3, 1], checker=checker()),
            floor(),
        ],
    },
    "glass": solids(glass=1) | {"bounces": 6},
    "tinted, cloudy, mirrored glass": solids(glass=0.7, color=0.6, reflect=0.2, ior=2.4),
    "a glass floor": solids(ground={"glass": 1, "ior": 1.33}, checker=checker(0.5))
    | {"camera": camera([0.3, -2, 1.5], [0, 0, 0.3], 50)},
    "textures": solids(texture="grey.png", ground={"texture": {"file": "grey.png", "size": 3}}) | FROM_ABOVE,
    "textures from behind": from_behind(solids(texture="grey.png")),
    "colour": solids(
        checker=checker(0.5, [[0.9, 0.2, 0.1], [0.1, 0.3, 0.8]]),
        emit=[0, 0.05, 0.1],
        ground={"texture": {"file": "colour.png", "size": 3}, "reflect": 0.3},
    )
    | FROM_ABOVE
    | {
        "background": [0.2, 0.4, 0.7],
        "ambient": [0.1, 0.05, 0],
        "light": [sun(intensity=[2, 1.5, 1]), lamp([-1, 3, 2], [2, 8, 20])],
    },
}


def levels(light):
    return 255 * np.sqrt(np.atleast_3d(light).clip(0, 1))


@pytest.mark.parametrize("name", CASES)
def test_the_picture_matches_float64(name, tmp_path):
    texels = np.random.default_rng(1).integers(0, 256, (5, 8, 3), dtype=np.uint8)
    Image.fromarray(texels).save(tmp_path / "colour.png")
    Image.fromarray(texels[..., 0]).save(tmp_path / "grey.png")
    path = write_scene(tmp_path / "scene.toml", DAYLIGHT | CASES[name])
    expected = levels(float_tracer.trace(path))
    # A frame of mostly one tone would pass with little traced.
    assert np.bincount(expected.round().astype(int).ravel()).max() < 0.75 * expected.size
    error = abs(levels(render(load_scene(path)).linear.to_float()) - expected).max(axis=2)
    assert (error <= 2).mean() >= 0.995
