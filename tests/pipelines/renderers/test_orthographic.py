"""The orthographic camera, against the float64 tracer and analytic answers."""

import numpy as np
import pytest

from pipelines import load_scene, render
from pipelines.errors import SceneError
from tests.pipelines.renderers import float_tracer
from tests.pipelines.renderers.scene_files import box, cylinder, floor, lamp, sphere, sun, write_scene

SIZE = [60, 40]


def orthographic(position, look_at, span, **rest):
    return {"projection": "orthographic", "position": position, "look_at": look_at, "span": span, **rest}


def still_life(scale=1, at=(0, 0, 0), eye=(3, 4, 6), span=5.3):
    def place(*point):
        return np.add(at, np.multiply(point, scale))

    return {
        "size": SIZE,
        "background": 0.3,
        "ambient": 0.1,
        "camera": orthographic(place(*eye), place(0, 0.7, 0), span * scale),
        "object": [
            sphere(place(-2, 1, 0), 0.95 * scale),
            box(place(0, 1.1, 0), 1.2 * scale, rotate=[25, 40, 10]),
            cylinder(place(2.3, 0.6, -0.5), place(1.8, 1.4, 0.7), 0.5 * scale),
            floor(at[1]),
        ],
        "light": [sun(), lamp(place(-1, 3, 2), 2 * scale**2), lamp(place(0, -2, 1), scale**2)],
    }


CASES = {
    "plain": still_life(),
    "tiny": still_life(0.01),
    "far from the origin": still_life(100, at=(1000, -1000, 1000)),
    "from far away": still_life(eye=(900, 1200, 1800)),
    "a film that reaches under the floor": still_life(eye=(0.5, -0.1, 4)),
    "a film that cuts the objects": still_life(eye=(0.01, 0.71, 0.1)),
    "a speck of a large thing": still_life() | {"camera": orthographic([-2, 1.95, 3], [-2, 1.95, 0], 0.002)},
}


@pytest.fixture
def write(tmp_path):
    return lambda document: write_scene(tmp_path / "scene.toml", document)


@pytest.mark.parametrize("name", CASES)
def test_it_agrees_with_float64(write, name):
    path = write(CASES[name])
    found, expected = render(load_scene(path)).linear.to_float(), float_tracer.trace(path)[..., 0]
    assert expected.std() > 0.01
    assert np.mean(abs(np.sqrt(found) - np.sqrt(expected)) < 2 / 255) > 0.995


def test_the_engines_agree(write):
    scene = load_scene(write(still_life()))
    np.testing.assert_array_equal(render(scene).linear.raw, render(scene, "limbs").linear.raw)


@pytest.mark.parametrize("renderer", ["raytrace", "pathtrace"])
def test_depth_is_from_the_film_and_size_does_not_depend_on_it(write, renderer):
    balls = [sphere([-1.5, 0, -2], 1), sphere([1.5, 0, -900], 1)]
    document = {"size": SIZE, "renderer": renderer, "samples": 2, "bounces": 0, "ambient": 1, "object": balls}
    scene = load_scene(write(document | {"camera": {"projection": "orthographic", "span": 4}}))
    planes = render(scene, "limbs", planes=("depth", "object")).planes
    y, x = (np.mgrid[-20:20, -30:30] + 0.5) / 10
    square = 1 - (abs(x) - 1.5) ** 2 - y**2
    np.testing.assert_array_equal(planes["object"].raw, np.where(square > 0, x > 0, -1))
    expected = np.where(x > 0, 900, 2) - np.sqrt(abs(square))
    np.testing.assert_allclose(planes["depth"].to_float()[square > 0], expected[square > 0], atol=2e-3)


@pytest.mark.parametrize(("depth", "blur"), [(4, 0), (8, 0.5)])
def test_a_lens_blurs_by_the_distance_from_focus(write, depth, blur):
    card = box([-5, 0, -depth], [10, 10, 0.002], emit=1)
    view = {"projection": "orthographic", "span": 0.1, "aperture": 0.5, "focus": 4}
    document = {"size": [20, 1], "renderer": "pathtrace", "samples": 256, "bounces": 0, "camera": view}
    found = render(load_scene(write(document | {"object": [card]}))).linear.to_float()[0]
    edge = np.clip((np.arange(20) - 9.5) / 10 / max(blur, 1e-9), -1, 1)
    np.testing.assert_allclose(found, (np.arccos(edge) - edge * np.sqrt(1 - edge**2)) / np.pi, atol=0.04)


def test_without_a_span_it_takes_in_what_fov_does_at_look_at(write):
    view = {"projection": "orthographic", "position": [0, 3, 4], "look_at": [0, 0, 0], "fov": 90}
    found, expected = (
        render(load_scene(write(still_life() | {"camera": view | more}))).linear.raw for more in ({}, {"span": 10})
    )
    np.testing.assert_array_equal(found, expected)


def test_a_film_past_the_world_is_refused(write):
    path = write({"size": [1000, 10], "camera": {"projection": "orthographic", "span": {0: 1, 9: 200}}})
    with pytest.raises(SceneError, match=r"scene.toml:2: camera.span: .* past the limit of 8000"):
        load_scene(path)
