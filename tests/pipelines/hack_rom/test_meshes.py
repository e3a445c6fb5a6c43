"""Small meshes fit the ROM, and draw the host's frame."""

import itertools

import numpy as np
import pytest

from hack_target import screen
from hack_target.compiler import compile_screen
from hack_target.emulator import Computer
from pipelines import load_scene, render
from pipelines.dither import dither_for
from pipelines.hack_rom import meshes, screen_program
from pipelines.renderers import program_for

CUBE = [f"v {x} {y} {z}" for x, y, z in itertools.product((-1, 1), repeat=3)]
CUBE += ["f 1 2 4 3", "f 5 7 8 6", "f 1 5 6 2", "f 3 4 8 7", "f 1 3 7 5", "f 2 6 8 4"]
RING = [f"v {np.cos(turn):.4f} 0 {np.sin(turn):.4f}" for turn in np.arange(10) * np.pi / 5]
GEM = [*RING, "v 0 1 0", "v 0 -1 0"]
GEM += [f"f {a} {b} {c}" for n in range(1, 11) for a, b, c in ((n, 11, n % 10 + 1), (n, n % 10 + 1, 12))]

FLOOR = '{type = "plane", point = [0, 0, 0], normal = [0, 1, 0], checker = {colors = [0.9, 0.1]}}'
LEFT_CUBE = '{type = "mesh", file = "cube.obj", position = [-1, 1, 0], rotate = [0, 30, 0]}'
RIGHT_CUBE = '{type = "mesh", file = "cube.obj", position = [2, 1, 0], scale = 0.6, color = 0.3}'
RIGHT_GEM = '{type = "mesh", file = "gem.obj", position = [2, 1, 0], rotate = [10, 30, 0]}'
SUN = '{type = "directional", direction = [-1, -1, -1], intensity = 2}'
LAMP = '{type = "point", position = [3, 4, 3], intensity = 30}'


def check(folder, objects, lights, keys=""):
    (folder / "cube.obj").write_text("\n".join(CUBE))
    (folder / "gem.obj").write_text("\n".join(GEM))
    (folder / "scene.toml").write_text(
        f"size = [16, 8]\nambient = 0.1\ncamera = {{position = [0, 2.5, 6], look_at = [0, 1, 0], fov = 40}}\n{keys}\n"
        f"object = [{', '.join(objects)}]\nlight = [{', '.join(lights)}]"
    )
    scene = load_scene(folder / "scene.toml")
    computer = Computer(compile_screen(screen_program(program_for(scene), dither_for(scene))).rom)
    assert computer.run(10**9)
    assert np.array_equal(computer.screen, screen.pack(render(scene, engine="limbs").bits))


@pytest.mark.parametrize(
    ("objects", "lights", "keys"),
    [
        ([FLOOR, LEFT_CUBE, RIGHT_GEM], [SUN, LAMP], ""),
        ([FLOOR, LEFT_CUBE, RIGHT_CUBE], [SUN], ""),
        ([FLOOR, LEFT_CUBE], [SUN], 'renderer = "pathtrace"\nsamples = 1'),
    ],
    ids=["two meshes and two lights", "two instances", "path traced"],
)
def test_a_small_scene_fits(tmp_path, objects, lights, keys):
    check(tmp_path, objects, lights, keys)


def test_many_instances_share_their_triangles(tmp_path, monkeypatch):
    monkeypatch.setattr(meshes, "_MOST_COPIES", 0)
    check(tmp_path, [LEFT_CUBE, RIGHT_CUBE], [], 'dither = "bayer"')
