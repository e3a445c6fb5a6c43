"""`raytrace` on scenes whose pictures are known without a tracer, and what it promises of engines and graphs."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from pipelines import load_scene, render
from pipelines.renderers import program_for
from tests.pipelines.renderers.float_tracer import Y, Z
from tests.pipelines.renderers.scene_files import box, camera, cylinder, floor, lamp, plane, sphere, sun, write_scene

SHIPPED = Path(__file__).parents[3] / "scenes"


@pytest.fixture
def load(tmp_path):
    return lambda **document: load_scene(write_scene(tmp_path / "scene.toml", {"size": [96, 64]} | document))


@pytest.fixture
def picture(load):
    return lambda **document: render(load(**document)).linear.to_float()


@pytest.mark.parametrize("at", [0, 1000])
@pytest.mark.parametrize("radius", [0.02, 1, 300])
@pytest.mark.parametrize("shape", ["sphere", "box", "cylinder"])
def test_a_solid_never_shadows_its_own_lit_side(picture, shape, radius, at):
    center, reach = np.full(3, float(at)), np.array([0.6, 0.5, 0.3]) * radius
    solid = {
        "sphere": sphere(center, radius),
        "box": box(center, 1.3 * radius, rotate=[25, 40, 10]),
        "cylinder": cylinder(center - reach, center + reach, 0.7 * radius),
    }[shape]
    # So narrow a view lies wholly on the solid, and the sun is behind the camera.
    light = picture(camera=camera(center + 3 * radius * Z, center, 14), object=[solid], light=[sun([0, 0, -1])])
    assert light.min() > 0.05


@pytest.mark.parametrize("at", [0, 1000])
@pytest.mark.parametrize("slope", [1, 0.01])
def test_a_tilted_plane_is_evenly_lit_even_at_a_grazing_angle(picture, slope, at):
    normal, along = np.array([2, 6, 3]) / 7, np.array([3, 2, -6]) / 7
    light = picture(
        camera=camera(at + 3 * normal, at + along, 70),
        object=[plane([at] * 3, normal, color=1)],
        light=[sun(along - slope * normal, 3 / slope)],
    )
    assert light == pytest.approx(3 / np.pi / np.hypot(1, slope), rel=0.005)


def room(kind, center):
    """Something closed that reaches about 2 from its centre."""
    sides = [sign * axis for axis in np.eye(3) for sign in (1, -1)]
    return {
        "planes": [plane(center + 2 * side, -side) for side in sides],
        "slabs": [box(center + 2.05 * side, 4.2 - 4.1 * abs(side)) for side in sides],
        "box": [box(center, 4)],
        "tilted box": [box(center, 4, rotate=[2, 3, 1])],
        "cylinder": [cylinder(center - 2 * Y, center + 2 * Y, 8**0.5)],
        "dome": [sphere(center - 2 * Y, 8**0.5), floor(center[1] - 2)],
    }[kind]


@pytest.mark.parametrize("at", [0, 1000])
@pytest.mark.parametrize("kind", ["planes", "slabs", "box", "tilted box", "cylinder", "dome"])
def test_a_closed_room_lit_from_outside_is_black(picture, kind, at):
    center = np.full(3, float(at))
    outside = [(5, 6, 7), (-5, 6, -7), (-7, -5, 6), (6, -7, -5), (9, 0.5, 9), (0, 9, 0)]
    lights = [sun(way, 100) for way in outside] + [lamp(center + way, 10000) for way in outside]
    # Odd sizes and a narrow lens send rays exactly into the corners and along the seams.
    views = [(target, fov) for target in [(2, -2, 2), (-2, 2, -2), (2, -2, 0), (-2, -1, 2)] for fov in (120, 1, 0.02)]
    leaks = {
        (target, fov): np.count_nonzero(
            picture(
                size=[65, 65],
                background=1,
                camera=camera(center - Y, center + target, fov),
                object=room(kind, center),
                light=lights,
            )
        )
        for target, fov in views
    }
    assert {view: count for view, count in leaks.items() if count} == {}


@pytest.mark.parametrize("height", [0.01, 1, 100, 2000])
@pytest.mark.parametrize("fov", [3, 90])
def test_the_horizon_is_a_straight_line_between_two_even_tones(picture, height, fov):
    light = picture(
        size=[64, 256],
        background=0.25,
        camera={"position": [0, height, 0], "fov": fov},
        object=[floor(color=1)],
        light=[sun([0, -1, 0], 3)],
    )
    assert (light[:128] == 0.25).all()
    assert light[128:] == pytest.approx(3 / np.pi, abs=0.001)


@pytest.mark.parametrize(("look_at", "marker"), [([0, -1, 0], [3, -5, -3]), ([0, 1, 0], [3, 5, 3])])
def test_a_vertical_view_needs_no_up(picture, look_at, marker):
    rows, columns = picture(camera={"look_at": look_at}, ambient=1, object=[sphere(marker, 1)]).nonzero()
    assert len(rows) > 100
    assert rows.max() < 32
    assert columns.min() > 48


def test_only_a_scene_with_colour_has_three_channels(picture):
    grey = picture(object=[sphere([0, 0, -2], 1, color=[0.5, 0.5, 0.5])], light=[sun()])
    colour = picture(object=[sphere([0, 0, -2], 1, color=[0.5, 0.2, 0.5])], light=[sun()])
    assert (grey.shape, colour.shape) == ((64, 96), (64, 96, 3))
    assert np.array_equal(colour[..., 0], grey)


@pytest.mark.parametrize("samples", [1, 4])
def test_light_too_bright_to_hold_saturates(picture, samples):
    light = picture(
        samples=samples,
        ambient=32767,
        object=[sphere([0, 0, 0], 1, color=1, emit=32767)],
        light=[lamp([0, 0, -0.999], 32767)] * 3,
    )
    assert light.min() > 32000


def test_one_graph_serves_50_objects_or_500(load):
    def graph(count):
        objects = [sphere([i % 25, i // 25, -20], 0.4) for i in range(count)]
        return program_for(load(object=objects, light=[sun([i, -9, -9], 0.2) for i in range(count // 25)])).graph

    assert graph(50) == graph(500)


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_both_engines_give_the_same_bits_on_a_shipped_scene(path, tmp_path):
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    document = tomllib.loads(path.read_text(encoding="utf-8")) | {"size": [16, 8]}
    if "samples" in document:
        document["samples"] = 2
    document.pop("pixel_size", None)
    if "glass = " in path.read_text(encoding="utf-8"):  # each bounce nearly doubles its rays, and `limbs` is slow
        document |= {"bounces": 1, "size": [8, 4]}
    scene = load_scene(write_scene(tmp_path / path.name, document))
    fused, limbs = (render(scene, engine=engine).linear.raw for engine in ("fused", "limbs"))
    assert len(np.unique(fused)) > 8
    assert np.array_equal(fused, limbs)
