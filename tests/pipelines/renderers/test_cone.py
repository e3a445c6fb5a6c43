import numpy as np
import pytest
from PIL import Image

from pipelines import SceneError, load_scene, render
from tests.pipelines.renderers.float_tracer import trace
from tests.pipelines.renderers.scene_files import camera, checker, cone, floor, lamp, sun, write_scene


def levels(light):
    light = np.clip(light, 0, 1)
    return 255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize(("scale", "at"), [(1, 0), (0.01, 0), (250, 0), (1, 1900)])
@pytest.mark.parametrize("eye", [[0, 3, 7], [0, 7.5, 0.001], [4, 0.5, 0.1]], ids=str)
def test_cones_match_float64(tmp_path, scale, at, eye):
    def place(*point):
        return np.multiply(point, scale) + at

    Image.fromarray(np.uint8(np.add.outer(np.arange(8), np.arange(8) % 5) * 20)).save(tmp_path / "t.png")
    objects = [
        floor(at),
        cone(place(0, 0, 0), place(0, 2, 0), scale, reflect=0.3),
        cone(place(-2.5, 0.8, 1), place(-1.5, 1.5, -1), 0.7 * scale, top_radius=0.3 * scale, texture="t.png"),
        cone(place(2, 0.1, -1), place(2, 1.6, -1), 0, top_radius=0.8 * scale, checker=checker(0.4 * scale)),
        cone(place(1.5, 0.2, 2), place(1.5, 0.3, 2), 0.9 * scale),
        cone(place(-1, 0.1, 2), place(-1, 1, 2), 0.4 * scale, top_radius=0.4 * scale, glass=1),
        cone(place(-3, 2, -2), place(3, 2.5, -2), 0.1 * scale),
    ]
    keys = {"size": [128, 96], "ambient": 0.1, "camera": camera(place(*eye), place(0, 0.7, 0), 50), "light": [sun()]}
    path = write_scene(tmp_path / "s.toml", keys | {"object": objects})
    difference = abs(levels(render(load_scene(path)).linear.to_float()) - levels(trace(path)[..., 0]))
    assert (difference <= 2).mean() > 0.995


@pytest.mark.parametrize("radii", [(1, 0), (0.5, 1), (0.7, 0.7)])
def test_a_glowing_cone_lights_a_floor_by_the_solid_angle_that_it_covers(tmp_path, radii):
    """From the floor's point, the float64 tracer sees the cone in its cosine-weighted share of directions."""
    glow = cone([0.5, 1, 0], [1.5, 2, 0.5], radii[0], top_radius=radii[1], emit=1, color=0)
    up = {"size": [400, 400], "camera": camera([0, 0, 0], [0, 1, 0], 150), "object": [glow]}
    reach = np.tan(np.radians(75))
    x, y = (np.indices((400, 400)) + 0.5) / 200 * reach - reach
    weights = (reach / 200) ** 2 / (1 + x * x + y * y) ** 2 / np.pi
    expected = (trace(write_scene(tmp_path / "up.toml", up))[..., 0] * weights).sum()
    down = {"renderer": "pathtrace", "size": [4, 4], "samples": 4096, "bounces": 0, "object": [floor(color=1), glow]}
    scene = load_scene(write_scene(tmp_path / "s.toml", down | {"camera": camera([-1, 0.3, 0], [0, 0, 0], 0.01)}))
    assert render(scene).linear.to_float().mean() == pytest.approx(expected, rel=0.015)


def test_both_engines_agree(tmp_path):
    keys = {"size": [16, 12], "object": [cone([0, -1, -3], [0.5, 1, -3], 1, glass=0.5)], "light": [lamp([2, 2, 0], 30)]}
    scene = load_scene(write_scene(tmp_path / "s.toml", keys))
    fused, limbs = (render(scene, engine=engine).linear.raw for engine in ("fused", "limbs"))
    assert fused.any() and np.array_equal(fused, limbs)


@pytest.mark.parametrize("keys", [{"radius": 0}, {"top_radius": -1}, {"top": [0, 0, 0]}], ids=str)
def test_a_cone_needs_a_size(tmp_path, keys):
    with pytest.raises(SceneError, match=rf"object\[0\]\.{next(iter(keys))}: should be at least"):
        load_scene(write_scene(tmp_path / "s.toml", {"object": [cone([0, 0, 0], [0, 1, 0], 1) | keys]}))
