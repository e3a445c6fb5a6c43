"""What the tests of glass and of light share."""

import itertools

import numpy as np

from pipelines import load_scene, render
from tests.pipelines.renderers import float_solids
from tests.pipelines.renderers.scene_files import box, write_scene

CUBE = "".join(f"v {x} {y} {z}\n" for x, y, z in itertools.product([-0.5, 0.5], repeat=3))
CUBE += "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"


def cube(center, size, **rest):
    """The mesh of a box."""
    return {"type": "mesh", "file": "cube.obj", "position": center, "scale": size, **rest}


def drawn(folder, document, engine="fused"):
    (folder / "cube.obj").write_text(CUBE)
    return render(load_scene(write_scene(folder / "scene.toml", document)), engine=engine).linear.to_float()


def agreement(light, expected):
    """The share of the pixels that lie within 2 of 255 square-root encoded levels."""
    ours, theirs = (255 * np.sqrt(np.atleast_3d(each).clip(0, 1)) for each in (light, expected))
    return (abs(ours - theirs).max(axis=2) <= 2).mean()


def in_float64(document):
    """A cube is traced as the box that it is."""
    things = [
        each | box(each["position"], each["scale"]) if each["type"] == "mesh" else each for each in document["object"]
    ]
    return float_solids.trace(document | {"object": things})
