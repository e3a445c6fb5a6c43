"""The frames of an animation share one graph and their large tables, and yet do not affect each other."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from pipelines.renderers import program_for
from pipelines.scene import load_scene

ROOT = Path(__file__).parents[3]


def load(name, overrides):
    return load_scene(ROOT / "scenes" / f"{name}.toml", {"size": [32, 16], **overrides})


def picture(scene, frame=0):
    return program_for(scene, frame).run(range(32), range(16), "limbs")


@pytest.mark.parametrize(
    ("name", "key", "start", "middle", "end"),
    [
        ("spheres", "object[2].reflect", 0, 0.5, 1),
        ("spheres", "object[2].glass", 0, 0.5, 1),
        ("spheres", "object[2].color", 0.5, [0.75, 0.5, 0.25], [1, 0.5, 0]),
        ("spheres", "object[2].radius", 0.25, 1.125, 2),
        ("spheres", "object[4].checker.colors[0]", 0.5, [0.75, 0.5, 0.25], [1, 0.5, 0]),
        ("spheres", "light[1].intensity", 0, [1, 0, 0], [2, 0, 0]),
        ("spheres", "ambient", 0, [0.5, 0, 0], [1, 0, 0]),
        ("spheres", "camera.fov", 90, 60, 30),
        ("classic", "light[1].intensity", 0, 0.5, 1),
    ],
)
def test_a_frame_is_the_still_of_its_values_on_the_graph_of_all(name, key, start, middle, end):
    scene = load(name, {key: {0: start, 2: end}})
    graphs = [program_for(scene, frame).graph for frame in (2, 0, 1)] + [program_for(scene.at(0)).graph]
    assert all(graph is graphs[0] for graph in graphs)
    for frame, value in (1, middle), (0, start):
        animated, still = picture(scene, frame), picture(load(name, {key: value}))
        assert (np.atleast_3d(animated) == np.atleast_3d(still)).all()


def test_a_hue_that_appears_only_between_keyframes_is_drawn():
    rise = {0: 0, 4: 1}
    assert program_for(load("spheres", {"ambient": [rise, rise, {**rise, "ease": "in"}]})).channels == 3


def test_texels_are_one_array_for_all_frames_and_threads():
    moves = {"object[0].radius": {0: 0.01, 7: 2}, "object[0].reflect": {0: 0, 7: 1}, "camera.orbit": 90}
    scenes = [load("planet", moves) for _ in range(4)]

    def texels(job):
        return max(program_for(scenes[job % 4], job // 4).values, key=np.size)

    with ThreadPoolExecutor(4) as pool:
        arrays = list(pool.map(texels, range(32)))
    assert arrays[0].size > 10_000 and all(array is arrays[job % 4] for job, array in enumerate(arrays))


@pytest.mark.parametrize("name", ["carousel", "cradle"])
def test_the_shipped_animations_loop(name):
    scene = load(name, {})
    assert scene.tracks
    for path, keyframes in scene.tracks.items():
        assert keyframes.at(scene.frames) == (360 if "orbit" in path else keyframes.at(0))


def test_the_manual_s_example_moves(tmp_path):
    text = (ROOT / "docs" / "animation.md").read_text(encoding="utf-8")
    (tmp_path / "a.toml").write_text(re.search("```toml\n(.*?)```", text, re.DOTALL)[1], encoding="utf-8")
    scene = load_scene(tmp_path / "a.toml", {"size": [32, 16]})
    assert not np.array_equal(picture(scene, 0), picture(scene, 24))
