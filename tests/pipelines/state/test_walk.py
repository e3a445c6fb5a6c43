"""Walking in a raycast scene."""

from pathlib import Path

import numpy as np
import pytest

from pipelines import load_scene, render
from pipelines.api.playing import Playable
from pipelines.api.rendering import render_program
from pipelines.examples import ROOT
from pipelines.renderers.raycast.walk import ARROWS, DOWN, LEFT, RIGHT, UP
from pipelines.state import Timeline
from tests.pipelines.renderers.scene_files import write_scene

ROOM = "######\n" + "#....#\n" * 4 + "######"


@pytest.fixture
def walk(tmp_path):
    def path_of(keys, map=ROOM, fps=10, **camera):
        scene = {"renderer": "raycast", "map": map, "fps": fps, "camera": camera}
        timeline = Timeline(Playable(load_scene(write_scene(tmp_path / "s.toml", scene))).update, keys)
        return np.array([timeline.state_at(frame)[:3] for frame in range(len(keys) + 1)]) / 65536

    return path_of


def test_the_arrows_walk_and_turn(walk):
    assert walk([UP] * 10 + [RIGHT] * 10 + [UP] * 5 + [65, DOWN, LEFT])[-1] == pytest.approx([3.5, 2.3, 279], abs=1e-3)


def test_a_walker_slides_along_a_wall_into_the_corner(walk):
    path = walk([UP] * 30, angle=30)
    assert path[10] == pytest.approx([1.5 + 3**0.5, 1.2, 30], abs=1e-3)
    assert path[-1] == pytest.approx([4.8, 1.2, 30], abs=1e-3)


def test_a_walker_that_starts_against_a_wall_or_in_one_is_not_stuck(walk):
    assert walk([UP] * 10, position=[1.5, 1], angle=10)[-1, :2] == pytest.approx([3.47, 1], abs=0.01)
    assert walk([UP] * 10, position=[0.5, 2.5])[-1, :2] == pytest.approx([2.5, 2.5], abs=0.01)


@pytest.mark.parametrize("fps", [25, 4, 0.3])
def test_no_walk_gets_through_a_wall_or_between_corners(walk, fps):
    rows = ["...#...", "..#.#..", ".#...#.", "#..#..#", ".#...#.", "..#.#..", "...#..."]
    keys = np.random.default_rng(0).choice([*ARROWS, UP, UP], 60).repeat(9).tolist()
    x, y, _ = walk(keys, "\n".join(rows), fps, position=[2.5, 2.5], angle=45, speed=5, turn_speed=77).T
    assert (abs(x // 1 - 3) + abs(y // 1 - 3)).max() == 2
    for dx, dy in (-0.199, -0.199), (-0.199, 0.199), (0.199, -0.199), (0.199, 0.199):
        assert {rows[int(b + dy)][int(a + dx)] for a, b in zip(x, y, strict=True)} == {"."}


def test_a_walk_shows_what_a_camera_there_sees(vecfix):
    maze, small = ROOT / "maze.toml", {"size": [48, 24]}
    Path("k").write_text("none 100\nup 9\nleft 2")
    result = vecfix("render", maze, "--keys", "k", "--size", "48x24", "-f", "npy", "--frames", "50,100,111")
    assert result.exit_code == 0
    for frame in 50, 100:  # until a key is pressed, the keyframes play, and repeat
        expected = render(load_scene(maze, small), frame=frame % 96).linear.raw
        assert np.array_equal(np.load(f"out/maze/{frame:04}.npy"), expected)
    playable = Playable(load_scene(maze, small))
    state = Timeline(playable.update, [0] * 100 + [UP] * 9 + [LEFT] * 2).state_at(111)
    x, y, heading = (raw / 65536 for raw in state[:3])
    assert x == pytest.approx(1.3 + 3.4 * 4 / 20 + 9 / 8, abs=0.01)
    walked = render_program(playable.program(111, state), playable.dither()).linear.raw
    assert np.array_equal(np.load("out/maze/0111.npy"), walked)
    placed = render(load_scene(maze, small | {"camera.position": [x, y], "camera.angle": heading})).linear.raw
    assert (abs(walked - placed) > 16).mean() < 0.01
