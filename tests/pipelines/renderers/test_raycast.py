"""The raycaster against float64 geometry, and at the edges of what a scene may ask."""

import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pipelines import load_scene, render
from pipelines.renderers import program_for
from tests.pipelines.renderers.scene_files import write_scene
from vecfix.graph import Node
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist

MAZE = Path(__file__).parents[3] / "scenes" / "maze.toml"
ROOM = "#########\n" + "#.......#\n" * 7 + "#########"
FLAT = {"renderer": "raycast", "map": ROOM, "fade": 0, "side_light": 1, "floor": {"color": 0}, "size": [64, 64]}
CENTRE = {"position": [4.5, 4.5], "fov": 90}


@pytest.fixture
def load(tmp_path):
    return lambda **keys: load_scene(write_scene(tmp_path / "scene.toml", FLAT | {"camera": CENTRE} | keys))


@pytest.fixture
def draw(load):
    return lambda **keys: render(load(**keys), workers=1).linear.to_float()


@pytest.fixture
def picture(tmp_path):
    def save(name, levels):
        Image.fromarray(np.array(levels, np.uint8)).save(tmp_path / f"{name}.png")
        return f"{name}.png"

    return save


def float_dda(rows, position, angle, across):
    """The depth, symbol and side of the first wall."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    direction, cell = (cos + sin * across, -sin + cos * across), [math.floor(each) for each in position]
    while True:
        times = [(c + (d > 0) - p) / d if d else math.inf for c, d, p in zip(cell, direction, position, strict=True)]
        side = int(times[1] < times[0])
        cell[side] += 1 if direction[side] > 0 else -1
        if times[side] > 120:
            return math.inf, ".", 0
        if 0 <= cell[1] < len(rows) and 0 <= cell[0] < len(rows[0]) and rows[cell[1]][cell[0]] != ".":
            return times[side], rows[cell[1]][cell[0]], side


@pytest.mark.parametrize("seed", range(12))
def test_walls_match_a_float_dda(draw, seed):
    random, (width, height) = np.random.default_rng(seed), (320, 241)
    cells = random.choice(list(".AB"), (24, 30), p=[0.88, 0.06, 0.06])
    position = [int(each * 65536) / 65536 for each in random.uniform(-3, 14, 2)]
    cells[max(int(position[1]), 0), max(int(position[0]), 0)] = "."
    rows, (angle, fov, eye) = ["".join(row) for row in cells], random.uniform((-90, 30, 0.1), (20, 150, 0.9))
    seen = draw(
        map="\n".join(rows),
        size=[width, height],
        wall=[{"symbol": "A", "color": 1}, {"symbol": "B", "color": 0.5}],
        side_light=0.75,
        camera={"position": position, "angle": angle, "fov": fov, "height": eye},
    )
    focal, ys = width / 2 / math.tan(math.radians(fov / 2)), np.arange(height) + 0.5 - height / 2
    for x in range(width):
        depth, symbol, side = float_dda(rows, position, angle, (x + 0.5 - width / 2) / focal)
        margin = np.minimum(ys + (1 - eye) * focal / depth, eye * focal / depth - ys)
        assert (seen[margin > 0.1, x] == (1 if symbol == "A" else 0.5) * (0.75 if side else 1)).all()
        assert not seen[margin < -0.1, x].any()
    assert seen.any()


def test_a_wall_seen_square_on_is_a_rectangle(draw):
    heights = (draw(camera={"position": [6, 4.5], "fov": 90}) > 0).sum(axis=0)
    assert set(heights) == {16}


@pytest.mark.parametrize("angle", [45, 135, 225, 315])
@pytest.mark.parametrize("position", [[2.5, 2.5], [2, 2], [3, 3]])
def test_no_ray_slips_between_walls_that_meet_at_a_corner(draw, angle, position):
    diamond = "..#..\n.#.#.\n#...#\n.#.#.\n..#.."
    assert draw(map=diamond, size=[33, 33], camera={"position": position, "angle": angle})[16].all()


@pytest.mark.parametrize(("position", "angle"), [([1, 4], 180), ([8, 4], 0), ([4, 1], 90), ([4, 8], 270)])
def test_a_camera_that_touches_a_wall_sees_only_that(draw, position, angle):
    assert draw(camera={"position": position, "angle": angle}).all()


def test_a_camera_in_a_wall_sees_out_of_it(draw):
    inside = {"position": [0.5, 0.5]}
    assert np.array_equal(draw(map="##..#", camera=inside), draw(map="....#", camera=inside))


def test_a_ray_crosses_the_largest_distance_and_ends(draw):
    corner = {"position": [-1024, -1024], "angle": -45, "fov": 30}
    assert draw(map=("." * 512 + "\n") * 511 + "." * 511 + "#", size=[1, 1], camera=corner, floor={"color": 0})[0, 0]
    assert (draw(map=".", camera=corner, background=0.5)[:32] == 0.5).all()


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_a_wall_texture_is_upright_and_unmirrored(draw, picture, angle):
    wall = {"symbol": "#", "texture": picture("corner", [[255, 0, 0], [0, 0, 0]])}
    seen = draw(
        map="###\n#.#\n###", size=[60, 60], wall=[wall], camera={"position": [1.5, 1.5], "angle": angle, "fov": 90}
    )
    assert np.array_equal(seen, np.kron([[1, 0, 0], [0, 0, 0]], np.ones((30, 20))))


def test_floor_and_ceiling_lie_as_the_map_does(draw, picture):
    finish, eye = {"texture": picture("corner", [[255, 0], [0, 0]])}, 0.3
    camera = {"position": [-0.2, 0.7], "angle": 90, "fov": 90, "height": eye}
    seen = draw(map=".", size=[256, 256], floor=finish, ceiling=finish, camera=camera)
    down, across = np.indices(seen.shape) - 127.5
    depth = np.where(down > 0, eye, 1 - eye) * 128 / abs(down)
    expected = ((-0.2 + across / 128 * depth) % 1 < 0.5) & ((0.7 - depth) % 1 < 0.5)
    assert (seen != expected)[depth < 3].mean() < 0.002


def test_a_distant_texture_is_its_average(draw, picture):
    wall = {"symbol": "#", "texture": picture("fine", np.indices((64, 64)).sum(axis=0) % 2 * 255)}
    assert set(draw(wall=[wall])[32]) == {0.5}


def test_things_fade_into_the_background(draw):
    seen = draw(fade=3.5, background=[0, 0.2, 1])
    assert seen[32, 32] == pytest.approx([0.4, 0.5, 0.9], abs=1e-4)
    assert seen[0, 0] == pytest.approx([0, 0.2, 1], abs=1e-4)


def test_large_pixels_show_what_is_at_their_middles(draw):
    keys = {"camera": CENTRE | {"angle": 25}, "fade": 4, "size": [63, 45], "sprite": [{"position": [6.5, 4.1]}]}
    assert np.array_equal(draw(pixel_size=3, **keys), np.kron(draw(**keys)[1::3, 1::3], np.ones((3, 3))))


@pytest.mark.parametrize("order", [1, -1])
def test_sprites_show_what_is_behind_where_they_are_clear(draw, picture, order):
    near = {"position": [5.5, 4.5], "texture": picture("veil", [[[0, 255], [0, 51]], [[255, 0], [255, 255]]])}
    far = {"position": [6.5, 4.5], "color": 0.5}
    expected = draw()
    expected[24:40, 24:40] = 0.5
    expected[16:32, 16:32], expected[32:48, 32:48] = 0, 1
    expected[16:32, 32:48] *= 0.8
    assert draw(sprite=[near, far][::order]) == pytest.approx(expected, abs=1e-4)


def test_walls_hide_sprites_but_not_what_rises_above_them(draw):
    keys = {"map": "..#\n...", "camera": {"position": [0, 1], "fov": 90}}
    expected = draw(**keys)
    assert np.array_equal(draw(sprite=[{"position": [-2, 1]}, {"position": [0, 1]}], **keys), expected)
    expected[12:36, 32:36], expected[12:24, 28:32], expected[12:36, 36:44], expected[12:24, 20:28] = 1, 1, 1, 1
    assert np.array_equal(draw(sprite=[{"position": [4, 1], "size": 3, "color": 1}], **keys), expected)
    assert not draw(sprite=[{"position": [4, 1], "size": 3}], ceiling={"color": 0}, **keys)[:24].any()


@pytest.mark.parametrize("seed", range(60))
def test_any_scene_renders_to_the_same_bits_in_any_way(load, picture, seed):
    random = np.random.default_rng(seed)

    def among(*choices):
        return choices[random.integers(len(choices))]

    def place():
        return [among(-1024, 1024, 0, 1, 2, 1e-5, *random.uniform(-1, 5, 8)) for _ in "xy"]

    def finish():
        texels = random.integers(0, 256, (*among((1, 1), (5, 3), (1, 16384), (16384, 1)), among(2, 4)))
        return among({"color": among(0, 1, [1, 0, 0.5])}, {"texture": picture(random.integers(1 << 30), texels)})

    scene = load(
        map="\n".join(map("".join, random.choice(list("..#A"), random.integers(1, 6, 2)))),
        size=among([1, 1], [16384, 1], [1, 16384], [37, 21], [37, 21], [20, 50]),
        wall=[finish() | {"symbol": "A"}],
        floor=finish(),
        fade=among(0, 1e-300, 1e-3, 3, 1000),
        background=among(0, 1),
        pixel_size=among(1, 1, 1, 4, 16384),
        camera={
            "position": place(),
            "angle": among(0, 45, 90, 180, 1e-4, -32768, *random.uniform(0, 360, 4)),
            "height": among(0.01, 0.5, 0.99),
            "fov": among(30, 90, 150),
        },
        sprite=[
            finish() | {"position": place(), "size": among(0.001, 1, 1, 64), "elevation": among(-64, 0, 0, 0, 64)}
            for _ in range(among(0, 6))
        ],
        **among({}, {"ceiling": finish()}),
    )
    light = render(scene).linear.raw
    assert 0 <= light.min() <= light.max() <= 65536
    if seed < 12 and max(scene.size) < 99 and max(map(abs, scene.camera.position)) < 99:
        assert np.array_equal(light, render(scene, "limbs").linear.raw)
        assert np.array_equal(light, render(scene, tile=7).linear.raw)


@pytest.mark.parametrize("overrides", [{}, {"sprite": []}, {"background": [0, 0, 1], "pixel_size": 3}])
def test_a_pixel_does_no_root_or_division(overrides):
    graph = program_for(load_scene(MAZE, overrides)).graph
    axes = dict.fromkeys(graph.lane_slots, Axes.FRAME) | {0: Axes.COLUMN, 1: Axes.ROW}
    stages = hoist(fold(graph), axes).stages
    ops = {stage: {each.op for each in block.walk() if isinstance(each, Node)} for stage, block in stages.items()}
    assert "divide" in ops[Axes.COLUMN] & ops[Axes.ROW]
    assert not ops[Axes.ELEMENT] & {"divide", "root"}


def test_the_maze_compiles_once_and_both_engines_agree_on_it():
    scene = load_scene(MAZE, {"size": [48, 24]})
    assert len({program_for(scene, frame).graph for frame in range(scene.frames)}) == 1
    for frame in 16, 95:
        assert np.array_equal(*(render(scene, engine, frame=frame).linear.raw for engine in ("fused", "limbs")))
