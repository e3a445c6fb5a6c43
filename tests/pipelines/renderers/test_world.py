"""A world that is changed by hand, in ways that no scene's keys can."""

import pytest

from pipelines import make_scene
from pipelines.renderers import raytrace
from pipelines.runtime.finish import NO_FINISH
from pipelines.scene.lowering import lower
from pipelines.world.materials import Pattern


def light(world):
    return raytrace.program(world, (), NO_FINISH).run(range(2), range(1), "limbs").ravel() / 65536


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
