import itertools

import numpy as np
import pytest

from hack_target import screen
from hack_target.compiler import compile_screen
from hack_target.emulator import Computer
from pipelines import render
from pipelines.dither.classic import classic_dither
from pipelines.hack_rom import screen_program
from pipelines.renderers import program_for
from pipelines.scene import ClassicScene
from tests.pipelines.renderers import classic_model
from vecfix import ENGINES, FixError

SUN = {"direction": [-0.3, -1, -0.5], "intensity": 2}


def plane(point, normal, **finish):
    return {"type": "plane", "point": point, "normal": normal, **(finish or {"color": 0.8})}


def sphere(center, radius):
    return {"type": "sphere", "center": center, "radius": radius, "color": 0.7}


WALL, BALL = plane([0, 0, -20], [0, 0, 1]), sphere([0, 0, -5], 1)


def scene_of(objects, lights=(SUN,), size=(24, 12)):
    return {"renderer": "classic", "size": size, "object": objects, "light": list(lights)}


def modelled(scene):
    """The frame, or the first pixel that overflows."""
    light = np.zeros(scene["size"][::-1], int)
    for y, x in itertools.product(*map(range, light.shape)):
        try:
            light[y, x] = classic_model.pixel(scene, x, y)
        except ArithmeticError:
            return y, x
    return light.tolist()


def rendered(scene, engine="fused"):
    try:
        return render(ClassicScene(**scene), engine, workers=1).linear.raw.tolist()
    except FixError as fault:
        assert "object[" in fault.reason
        return fault.element


def random_scene(seed):
    """Its floor runs almost along one pixel's ray."""
    rng = np.random.default_rng(seed)
    across, up = (rng.integers(16) + 0.5) / 4 - 2, 1 - (rng.integers(3, 5) + 0.5) / 4
    tilt = rng.uniform(-0.2, 0.2)
    floor = plane([0, -2, 0], [tilt, 1, tilt * across + up + rng.uniform(0, 1e-4)], checker={"colors": [0.2, 0.9]})
    wall = plane([0, 0, -rng.uniform(8, 60)], [*rng.uniform(-0.2, 0.2, 2).tolist(), 1])
    balls = [
        sphere(rng.uniform((-4, -2, -9), (4, 2, -2)).tolist(), rng.uniform(0.2, 2)) for _ in range(rng.integers(3))
    ]
    lights = [{"direction": rng.uniform(-1, (1, 0, 0)).tolist(), "intensity": 1.4} for _ in range(2)]
    return scene_of([floor, *balls, *[wall] * (seed % 4 > 0)], lights, (16, 8))


def test_tilted_planes_give_the_frame_or_the_overflow_of_the_model():
    pictures = 0
    for seed in range(40):
        expected = modelled(scene := random_scene(seed))
        assert rendered(scene, ENGINES[seed % 5 == 1]) == expected, seed
        pictures += isinstance(expected, list)
    assert 28 < pictures < 40


@pytest.mark.parametrize("engine", ENGINES)
def test_a_ray_along_the_floor_meets_the_wall(engine):
    scene = scene_of([plane([0, -2, 0], [0.03, 1, 0]), WALL, BALL], size=(512, 256))
    rows = range(120, 136)
    light = program_for(ClassicScene(**scene)).run(range(512), rows, engine)
    for y in rows:  # near the floor's horizon
        for x in range(512):
            if abs(0.03 * (x - 255.5) - (y - 127.5)) < 0.1:
                assert light[y - 120, x] == classic_model.pixel(scene, x, y)


def test_the_hack_computer_saturates_too():
    scene = ClassicScene(**scene_of([plane([0, -2, 0], [0, 1, -0.12496]), WALL], size=(16, 8)))
    computer = Computer(compile_screen(screen_program(program_for(scene), classic_dither)).rom)
    assert computer.run(10**9)
    assert np.array_equal(computer.screen, screen.pack(render(scene).bits))


@pytest.mark.parametrize(
    ("scene", "advice"),
    [
        (scene_of([BALL, plane([0, -20, 0], [0, 1, 0])]), r"object\[1\], a plane, is seen \d+ units away.*a wall"),
        (scene_of([WALL, sphere([0, 0, -300], 1)]), r"object\[1\], a sphere, is 300 units from the camera.*nearer"),
        (scene_of([sphere([0, 0, 175], 1), WALL]), r"object\[0\], a sphere, is \d+ units from object\[1\]"),
        (scene_of([sphere([0, -1002, 0], 1000)]), r"object\[0\], a sphere of radius 1000.*a plane for a floor"),
        (scene_of([{**WALL, "color": 900}], [{**SUN, "intensity": 900}]), "lower the lights' intensity"),
        (scene_of([WALL], [{**SUN, "intensity": 900}]), "too bright.*lower the lights' intensity, or write dither"),
        (scene_of([WALL], size=(100, 2)), "too wide"),
    ],
)
def test_a_refusal_speaks_of_the_scene(scene, advice):
    with pytest.raises(FixError, match=advice) as fault:
        render(ClassicScene(**scene)).bits  # noqa: B018
    assert "pixel (" in str(fault.value) and ".py" not in str(fault.value)
