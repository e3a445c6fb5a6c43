"""The planes of a frame, against analytic answers in float64."""

import numpy as np
import pytest

from pipelines import load_scene, render
from pipelines.image.planes import PLANES
from pipelines.renderers import program_for
from tests.pipelines.renderers.scene_files import floor, sphere, sun, write_scene

WIDTH, HEIGHT = 24, 16
MISS = 32768 - 2**-16
CENTER, RADIUS, FLOOR = np.array([0.4, 0.3, -3]), 1.2, -1.5


@pytest.fixture
def load(tmp_path):
    """The floor comes second in the file, though planes come first in the tables."""

    def load(scale=1, material=(), **keys):
        objects = [sphere(CENTER * scale, RADIUS * scale, **dict(material)), floor(FLOOR * scale)]
        document = {"size": [WIDTH, HEIGHT], "object": objects, "light": [sun()], **keys}
        return load_scene(write_scene(tmp_path / "scene.toml", document))

    return load


def expected(across=0.5, down=0.5):
    """Depth, normal and object, through one place in each pixel of the default camera."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    ray = np.dstack([2 * (x + across) - WIDTH, HEIGHT - 2 * (y + down), np.full(x.shape, -HEIGHT)])
    ray /= np.linalg.norm(ray, axis=2, keepdims=True)
    square = RADIUS**2 - CENTER @ CENTER + (ray @ CENTER) ** 2
    cases = [square > 0, ray[..., 1] < 0]
    depth = np.select(cases, [ray @ CENTER - np.sqrt(abs(square)), FLOOR / ray[..., 1]], MISS)
    normal = np.select([case[..., None] for case in cases], [(ray * depth[..., None] - CENTER) / RADIUS, [0, 1, 0]])
    return depth, normal, np.select(cases, [0, 1], -1)


def check(planes, scale=1):
    depth, normal, number = expected()
    np.testing.assert_array_equal(planes["object"].raw, number)
    np.testing.assert_allclose(planes["depth"].to_float(), np.where(number < 0, MISS, depth * scale), rtol=3e-4)
    np.testing.assert_allclose(planes["normal"].to_float(), normal, atol=3e-4)


@pytest.mark.parametrize("material", [{}, {"reflect": 0.5}, {"glass": 1}], ids=str)
@pytest.mark.parametrize("scale", [1, 1 / 16])
def test_one_sample_gives_the_first_hit_in_scene_units(load, material, scale):
    scene = load(scale, material)
    frame = render(scene, "limbs", planes=PLANES)
    check(frame.planes, scale)
    np.testing.assert_array_equal(frame.planes["alpha"].to_float(), expected()[2] >= 0)
    np.testing.assert_array_equal(frame.linear.raw, render(scene, "limbs").linear.raw)


@pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
def test_many_samples_give_coverage_and_the_centre_ray(load, renderer):
    scene = load(renderer=renderer, samples=256, bounces=1)
    frame, places = render(scene, planes=PLANES), (np.arange(16) + 0.5) / 16
    check(frame.planes)
    coverage = np.mean([expected(across, down)[2] >= 0 for across in places for down in places], axis=0)
    np.testing.assert_allclose(frame.planes["alpha"].to_float(), coverage, atol=0.04)
    np.testing.assert_array_equal(frame.linear.raw, render(scene).linear.raw)


def test_one_path_gives_the_planes_of_its_own_hit(load):
    scene = load(material={"emit": 1}, renderer="pathtrace", samples=1, bounces=0, light=[])
    frame = render(scene, "limbs", planes=("object", "alpha"))
    number = frame.planes["object"].raw
    assert (number != expected()[2]).any()
    np.testing.assert_array_equal(frame.linear.to_float() > 0.99, number == 0)
    np.testing.assert_array_equal(frame.planes["alpha"].to_float(), number >= 0)


def test_depth_holds_to_the_horizon(load):
    keys = {"size": [1, 64], "camera": {"fov": 0.02}, "object": [sphere([0, 0, 1], 0.01), floor(-0.02)]}
    depth = render(load(**keys), "limbs", planes="depth").planes["depth"].to_float()[32:, 0]
    np.testing.assert_allclose(depth, 0.02 / (np.tan(np.radians(0.01)) * (np.arange(32) + 0.5) / 32), rtol=0.005)


@pytest.mark.parametrize("keys", [{}, {"samples": 2}, {"renderer": "pathtrace", "samples": 2}], ids=str)
def test_an_empty_scene_is_all_misses(load, keys):
    planes = render(load(object=[], **keys), "limbs", planes=PLANES).planes
    values = {name: np.unique(plane.raw).tolist() for name, plane in planes.items()}
    assert values == {"alpha": [0], "depth": [2**31 - 1], "normal": [0], "object": [-1]}


def test_classic_gives_them_to_its_own_precision(load):
    frame = render(load(renderer="classic"), planes=PLANES)
    depth, normal, number = expected()
    agrees = frame.planes["object"].raw == number
    assert agrees.mean() > 0.99  # its spheres are a little too large
    np.testing.assert_allclose(frame.planes["depth"].to_float()[agrees], depth[agrees], rtol=0.02)
    np.testing.assert_allclose(frame.planes["normal"].to_float()[agrees], normal[agrees], atol=0.05)
    np.testing.assert_array_equal(frame.bits, render(load(renderer="classic")).bits)


def test_engine_tiles_and_the_other_planes_change_no_bit(load):
    scene = load(material={"color": [1, 0, 0]})
    whole = render(scene, planes=PLANES)
    assert whole.linear.shape == whole.planes["normal"].shape == (HEIGHT, WIDTH, 3)
    for name in PLANES:
        frame = render(scene, "limbs", 2, 13, planes=[name])
        assert list(frame.planes) == [name]
        np.testing.assert_array_equal(frame.planes[name].raw, whole.planes[name].raw)
    assert program_for(scene).channels == 3


def test_a_plane_that_is_not_there_is_named(load, tmp_path):
    with pytest.raises(ValueError, match="no plane 'motion'; it has alpha, depth, normal, object"):
        render(load(), planes=["motion"])
    with pytest.raises(ValueError, match="the raycast renderer has no plane 'depth'; it has alpha"):
        render(load_scene(write_scene(tmp_path / "maze.toml", {"renderer": "raycast", "map": "."})), planes=["depth"])
