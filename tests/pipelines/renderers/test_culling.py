"""`raytrace` rules out solids for whole pixels, and planes for whole lamps. Neither may change a picture."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from pipelines import load_scene, render
from pipelines.geometry.accel.linear import ALL, Linear
from pipelines.renderers import program_for, raytrace
from pipelines.scene.tables.camera import Camera
from tests.pipelines.renderers.scene_files import box, camera, cylinder, floor, lamp, plane, sphere, sun, write_scene
from tests.pipelines.renderers.test_raytrace_limits import Dice
from vecfix import kernel

RENDERERS = ["raytrace", "pathtrace"]


@pytest.fixture
def load(tmp_path):
    return lambda **document: load_scene(write_scene(tmp_path / "scene.toml", {"size": [24, 16]} | document))


@pytest.fixture
def picture(load):
    return lambda **document: render(load(**document)).linear.to_float()


# A kernel of its own, so that it is traced while every solid is a candidate, and the real one never is.
@kernel
def trace_unculled(*arguments, trace_pixel=raytrace.trace_pixel):
    return trace_pixel(*arguments)


def assert_culling_changes_nothing(scene, monkeypatch):
    culled = program_for(scene)
    with monkeypatch.context() as patch:
        patch.setattr(Linear, "cull", lambda *_: ALL)
        patch.setattr(raytrace, "TRACER", replace(raytrace.TRACER, kernel=trace_unculled))
        unculled = program_for(scene)
    assert culled.graph.digest != unculled.graph.digest
    found, expected = (each.run(*map(range, scene.size), "fused") for each in (culled, unculled))
    np.testing.assert_array_equal(found, expected)
    return expected


def specks_on_pixel_edges(seed, size, fov):
    """Glowing solids, most about a pixel wide, whose outlines fall near the planes between rows and columns."""
    dice = Random(seed)
    width, height = size
    position = np.array([dice.uniform(-900, 900) for _ in range(3)])
    look_at = position + [dice.uniform(-1, 1) for _ in range(3)]
    axes = np.array(Camera(position=tuple(position), look_at=tuple(look_at)).axes)
    pixel, solids = 2 * np.tan(np.radians(fov / 2)) / height, []
    for index in range(18):
        column, row = dice.randint(0, width), dice.randint(0, height)
        heading = np.array([(column - width / 2) * pixel, (height / 2 - row) * pixel, 1])
        depth = dice.choice([0.1, 10, 1000]) / np.linalg.norm(heading)
        radius = float(np.clip(depth * pixel * dice.uniform(0.1, 1), 0.001, 50))
        center = position + (heading * depth + [0, dice.uniform(-1, 1) * radius, 0]) @ axes
        kinds = sphere(center, radius), box(center, 2 * radius), cylinder(center - radius, center + radius, radius)
        solids.append(kinds[index % 3] | {"emit": index + 1})
    view = camera(position, look_at, fov)
    return {
        "size": [width, height],
        "samples": dice.choice([2, 5, 16]),
        "camera": view,
        "object": solids,
        "light": [sun()],
    }


@pytest.mark.parametrize("fov", [0.01, 60, 179])
@pytest.mark.parametrize("size", [(24, 16), (15, 15), (8192, 2), (2, 4096)], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_culling_keeps_specks_on_the_edges_of_pixels(seed, size, fov, load, monkeypatch):
    assert assert_culling_changes_nothing(load(**specks_on_pixel_edges(seed, size, fov)), monkeypatch).any()


def test_culling_keeps_specks_at_the_far_ends_of_the_widest_view(load, monkeypatch):
    assert_culling_changes_nothing(load(**specks_on_pixel_edges(12, (16384, 2), 179)), monkeypatch)


@pytest.mark.parametrize("seed", range(20))
def test_culling_keeps_scenes_at_the_limits(seed, load, monkeypatch):
    assert_culling_changes_nothing(load(**Dice(seed).scene(materials=False)), monkeypatch)


PANES = pytest.mark.parametrize("pane", [[], [plane([0, 0, -50], [0, 0, 1], glass=1)]], ids=["no glass", "glass"])
WALL = plane([0, 0, -4], [0, 0, 1], color=1)


@PANES
@pytest.mark.parametrize("light", [lamp([0, 2, -2], 9), sun([0, -1, -1])], ids=["point", "sun"])
def test_a_camera_on_a_plane_sees_both_sides_and_only_one_is_lit(picture, light, pane):
    divided, whole = (picture(object=[WALL, *pane, *more], light=[light]) for more in ([floor(0)], []))
    assert whole.min() > 0
    np.testing.assert_allclose(divided[:8], whole[:8], atol=1e-4)
    assert not divided[8:].any()


@PANES
@pytest.mark.parametrize("light", [lamp([0, -3, -2], 9), sun([0, 1, -1])], ids=["point", "sun"])
def test_a_lamp_behind_a_plane_lights_nothing_before_it(picture, light, pane):
    assert picture(object=[WALL, *pane], light=[light]).min() > 0
    assert not picture(object=[WALL, *pane, floor(-1)], light=[light]).any()


def test_a_lamp_behind_a_glass_plane_lights_what_is_seen_through_it(picture):
    pane, light = plane([0, 0, -1], [0, 0, 1], glass=1, ior=1), [lamp([0, 0, -2], 9)]
    np.testing.assert_allclose(
        picture(object=[WALL, pane], light=light), picture(object=[WALL], light=light), atol=2e-3
    )


@pytest.mark.parametrize("renderer", RENDERERS)
@PANES
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("x, y", [(1, 2), (3, 1), (2, 7)])
def test_a_plane_along_the_sun_casts_no_shadow(picture, x, y, side, pane, renderer):
    alongside = plane([100 * side * y, -100 * side * x, 0], [y, -x, 0])
    pane = [each | {"normal": [y, -x, 0], "point": np.multiply(alongside["point"], 2)} for each in pane]
    light = picture(
        renderer=renderer, samples=1, bounces=0, object=[WALL, alongside, *pane], light=[sun([x, y, -5], 3)]
    )
    np.testing.assert_allclose(light, 3 / np.pi * 5 / np.linalg.norm([x, y, 5]), atol=1e-3)


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize("height", [0, -1, 0.3])
@pytest.mark.parametrize("shape", ["box", "cylinder"])
def test_the_floor_shows_through_glass_that_stands_on_it(picture, shape, height, renderer):
    def seen(sunk):
        solids = {"box": box([0, height + 0.5 - sunk / 2, 0], [8, 1 + sunk, 8])}
        solids["cylinder"] = cylinder([0, height - sunk, 0], [0, height + 1, 0], 4)
        objects = [floor(height, emit=1, color=0), solids[shape] | {"glass": 1}]
        view = camera([0.3, height + 3, 1], [0, height, 0], 40)
        return picture(renderer=renderer, samples=4, camera=view, object=objects)

    assert seen(0).mean() > 0.9
    np.testing.assert_allclose(seen(0), seen(0.25), atol=1e-3)
