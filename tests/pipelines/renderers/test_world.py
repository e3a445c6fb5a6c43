"""The interfaces of materials, textures and lights."""

import numpy as np
import pytest
from PIL import Image

from pipelines import make_scene, render
from pipelines.renderers import raytrace
from pipelines.runtime.finish import NO_FINISH
from pipelines.scene.lowering import lower
from pipelines.world.materials import Pattern


def light(world):
    return raytrace.TRACER.special(world, (), NO_FINISH).run(range(2), range(1), "limbs").ravel() / 65536


@pytest.mark.parametrize("parameter", ["emit", "reflect", "metal", "highlight"])
def test_any_parameter_may_come_from_a_pattern(parameter):
    """Each of two pixels sees one stripe, and is as if the parameter had that stripe's value everywhere."""
    view = {"position": [0, 5, 0], "look_at": [0, 0, 0], "projection": "orthographic", "span": 1}
    sun = {"type": "directional", "direction": [0, -1, 0], "intensity": 1}

    def world_with(value):
        floor = {"type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0], "color": 0.5, parameter: value}
        return lower(make_scene({"size": [2, 1], "camera": view, "object": [floor], "light": [sun], "background": 1}))

    world = world_with(1)
    striped = world.materials[0].textured(parameter, Pattern("stripes", ((0.25,) * 3, (0.75,) * 3), 1))
    expected = [light(world_with(0.75))[0], light(world_with(0.25))[1]]
    assert abs(expected[0] - expected[1]) > 0.05
    assert light(world._replace(materials=(striped,))) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "shape",
    [
        {"type": "plane", "point": [0, -1, 0], "normal": [0, 1, 0]},
        {"type": "sphere", "center": [0, -2, -4], "radius": 2},
        {"type": "box", "center": [0, 0, -3], "size": 3, "rotate": [20, 30, 0]},
    ],
    ids=lambda shape: shape["type"],
)
def test_a_texture_on_any_shape_is_its_mean_from_afar_and_sharp_from_near(tmp_path, shape):
    def seen(side, **camera):
        Image.fromarray(np.indices((side, side)).sum(0) % 2 == 0).save(tmp_path / "squares.png")
        keys = {"size": [24, 24], "ambient": 1, "object": [shape | {"texture": "squares.png"}], "camera": camera}
        frame = render(make_scene(keys, tmp_path), planes=["alpha"], engine="limbs")
        return frame.linear.to_float()[frame.planes["alpha"].raw > 0]

    assert seen(512) == pytest.approx(0.5, abs=0.02)
    assert np.ptp(seen(4, look_at=[0, -1, -2], fov=50)) > 0.8


@pytest.mark.parametrize("keys", [{"color": 1}, {"color": 1, "metal": 1, "roughness": 1}], ids=["matte", "rough"])
def test_a_sky_that_is_sampled_as_a_light_gives_the_analytic_light(keys):
    """The cosine-weighted mean of y is 2/3 over a floor. On a wall, the means of its two signs are each 2 / 3π."""
    zenith, horizon, nadir = (8, 1, 0.25) if "metal" not in keys else (2, 2, 2)
    sky = {"zenith": zenith, "horizon": horizon, "nadir": nadir}
    on_wall = horizon + (zenith + nadir - 2 * horizon) * 2 / (3 * np.pi)
    for normal, expected in ([0, 1, 0], horizon + (zenith - horizon) * 2 / 3), ([0, 0, 1], on_wall):
        plane = {"type": "plane", "point": [0, 0, 0], "normal": normal, **keys}
        view = {"size": [8, 8], "camera": {"position": [0, 1, 1], "look_at": [0, 0, 0], "fov": 10}}
        scene = make_scene({"renderer": "pathtrace", "samples": 512, "sky": sky, "object": [plane], **view})
        assert render(scene).linear.to_float().mean() == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("keys", [{}, {"samples": 4}, {"renderer": "pathtrace", "samples": 1}], ids=str)
def test_the_planes_albedo_and_material_show_each_surfaces_own_colour(keys):
    colors = [[0.5, 0.25, 0], 0.75, [0.5, 0.25, 0]]
    boxes = [{"type": "box", "center": [2 * x, 0, -3], "size": 2, "color": each} for x, each in enumerate(colors, -1)]
    view = {"size": [5, 1], "camera": {"projection": "orthographic", "span": 2}}
    planes = render(make_scene({"object": boxes, **view, **keys}), planes=["albedo", "material"], engine="limbs").planes
    assert planes["material"].raw.tolist() == [[-1, 0, 1, 0, -1]]
    assert planes["albedo"].to_float().tolist() == [[[0] * 3, colors[0], [0.75] * 3, colors[2], [0] * 3]]
