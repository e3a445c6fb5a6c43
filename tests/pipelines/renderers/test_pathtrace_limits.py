"""Any accepted `pathtrace` scene renders, and to the same bits however the work is shared out."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from pipelines import load_scene, render
from pipelines.geometry import q30
from pipelines.geometry.accel.linear import Linear
from pipelines.geometry.rays import Ray
from pipelines.renderers import program_for
from tests.pipelines.renderers.scene_files import box, camera, cylinder, floor, lamp, sphere, tables_of, write_scene
from tests.pipelines.renderers.test_raytrace_limits import Dice, assert_renders
from vecfix import Fix, Int32, Vec3, kernel

STILL_LIFE = {
    "renderer": "pathtrace",
    "size": [19, 5],
    "samples": 2,
    "bounces": 1,
    "background": [0.1, 0.2, 0.3],
    "camera": camera([0, 1, 4], [0, 0, 0], 25, aperture=0.1),
    "object": [
        floor(-1),
        sphere([-1, 0, 0], 1, glass=1),
        sphere([1, 0, 0], 1, metal=1, roughness=0.4),
        sphere([0, 3, 0], 1, emit=5),
    ],
    "light": [lamp([0, 2, 3], 5)],
}


class PathDice(Dice):
    def material(self):
        return super().material() | {"metal": self.share(), "roughness": self.share()}


@pytest.mark.parametrize("has_mesh", [False, True])
@pytest.mark.parametrize("seed", range(int(os.environ.get("VECFIX_RANDOM_SCENES", "7"))))
def test_a_random_scene_renders(seed, has_mesh, tmp_path):
    dice = PathDice(seed)
    document = dice.scene(materials=True, builds=not has_mesh) | {
        "renderer": "pathtrace",
        "seed": dice.choice([0, 2**31 - 1]),
    }
    document["bounces"] = dice.choice([0, 3, 30])
    document["camera"] |= {"aperture": dice.choice([1e-9, dice.length()])} | dice.choice([{}, {"focus": dice.length()}])
    for thing in document["object"]:
        thing["emit"] = thing["emit"] or 1e-9
    if has_mesh:
        (tmp_path / "m.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
        mesh = {"type": "mesh", "file": "m.obj", "fit": dice.between(0.1, 1000), "position": dice.place() / 2}
        document["object"].append(mesh | dice.material() | {"emit": dice.between(0.001, 32767), "shadow": False})
    assert_renders(document, tmp_path)


@kernel
def hits(origin, direction, limit, world):
    ray = Ray(origin, direction).clamped()
    return *world.intersect(ray)[:2], world.shadow(ray, limit).is_occluded


@pytest.mark.parametrize("seed", range(10))
def test_the_shortlist_finds_what_testing_everything_finds(seed, tmp_path):
    dice, chance, rays = Dice(seed), np.random.default_rng(seed), 20_000
    solids = [dice.shape(kind) for kind in (sphere, box, cylinder) * 12]
    if seed % 2:  # all of a size, so that the cells are small
        places = dice.origin / 2 + chance.uniform(-1, 1, (70, 3)) * min(dice.scale, 500)
        solids = [box(at, chance.choice([0.1, 0.5], 3) * min(dice.scale, 500)) for at in places]
    scene = load_scene(write_scene(tmp_path / "s.toml", {"renderer": "pathtrace", "object": solids}))
    world = tables_of(scene).aggregate
    centers = world.primitives.rows.cells.raw.reshape(len(solids), -1)[:, [0, 1, 2, 3, 5, 6, 7]] / 65536
    rows = centers[chance.integers(len(solids), size=rays)]
    targets = rows[:, :3] + rows[:, 4:] * chance.choice([-1, 0, 0.99, 1], (rays, 3))
    directions = chance.normal(size=(rays, 3)) * chance.choice([1, 1, 0.002, 1e-9], (rays, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    distances = 10 ** chance.uniform(-3, 3.5, rays)
    arguments = Vec3.of(targets - directions * distances[:, None]), q30.vectors(directions), Fix(distances)
    found, expected = (
        hits(*arguments, world),
        hits(*arguments, replace(world, accelerator=Linear(Int32(0), Int32(len(solids))))),
    )
    assert (expected[0].raw >= 0).mean() > 0.3
    assert all(np.array_equal(a.raw, b.raw) for a, b in zip(found, expected, strict=True))


def test_only_the_seed_changes_a_bit(tmp_path, vecfix):
    path = write_scene(tmp_path / "life.toml", STILL_LIFE)
    scene = load_scene(path)
    expected = render(scene, workers=1).linear.raw
    for way in {"engine": "limbs"}, {"tile": 1}, {"tile": 7, "workers": 3}:
        assert np.array_equal(render(scene, **way).linear.raw, expected), way
    assert vecfix("render", path, "-f", "npy", "--scheduler", "processes", "-j", 2, "--tile", 8).exit_code == 0
    assert np.array_equal(np.load(tmp_path / "out" / "life.npy"), expected)
    assert (render(load_scene(path, {"seed": 1})).linear.raw != expected).mean() > 0.3


def test_an_animation_compiles_once_though_things_start_dark_and_smooth(tmp_path):
    ball = sphere([0, 0, 0], 1, emit={0: 0, 2: 500}, metal={0: 0, 2: 1}, roughness={0: 0, 2: 1})
    moving = {"camera": camera([0, 1, 4], [0, 0, 0], 60, aperture={0: 0, 2: 0.1}), "object": [floor(-1), ball]}
    scene = load_scene(write_scene(tmp_path / "s.toml", STILL_LIFE | moving))
    assert len({program_for(scene, frame).graph.digest for frame in range(3)}) == 1
    assert render(scene, frame=0).linear.to_float().max() < 2 < render(scene, frame=2).linear.to_float().max()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_long_frame_shows_progress_and_stops_on_ctrl_c(tmp_path):
    write_scene(tmp_path / "long.toml", STILL_LIFE | {"size": [64, 64], "samples": 32768})
    command = [sys.executable, "-c", "from pipelines.cli import main; main()", "render", "long.toml", "-j", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            progress = next((line for line in process.stderr if "left" in line), "")  # It may be compiling at first.
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert "left" in progress, progress
    assert (process.returncode, errors.splitlines()[-1]) == (130, "Interrupted")
    assert not list(tmp_path.glob("out/*.png"))
