import numpy as np
import pytest

from pipelines.renderers.classic import culling as classic_culling
from pipelines.renderers.classic import pixel as classic
from pipelines.runtime.program import Program
from pipelines.scene import ClassicScene
from vecfix import Fix, FixError, Mask, kernel


def random_scene(seed):
    rng = np.random.default_rng(seed)
    reach = rng.choice([2, 8, 40, 110])

    def heading():  # a short one has a badly rounded unit vector
        direction = rng.normal(size=3)
        return (direction / np.linalg.norm(direction) * rng.choice([0.011, 0.05, 1, 30])).tolist()

    centers = rng.uniform(-1, 1, (8, 3)) * reach - (0, 0, reach / 2)
    radii = rng.choice([0.001, 0.02, 0.1, 0.3], 8) * reach
    spheres = [
        {"type": "sphere", "center": at, "radius": size}
        for at, size in zip(centers.tolist(), radii.tolist(), strict=True)
    ]
    wall = {"type": "plane", "point": [0, 0, -float(reach)], "normal": [0, 0, 1]}
    lights = [{"direction": heading(), "intensity": 0.7} for _ in range(4)]
    size = [(96, 64), (200, 30), (30, 120)][seed % 3]
    return ClassicScene(renderer="classic", size=size, object=[*spheres, wall], light=lights)


def outcome(trace_pixel, scene):
    program = Program.of(trace_pixel.bind, scene.size, *map(Fix, scene.size), classic.build_tables(scene))
    try:
        return program.run(*map(range, scene.size), "fused").tolist()
    except FixError as fault:
        return fault.element


@pytest.fixture(scope="module")
def unculled():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classic, "is_between", lambda *_: Mask(True))
        patch.setattr(classic, "_hits_sphere", lambda *ray: classic.intersect_sphere(*ray)[0])
        patch.setattr(classic_culling.ShadowRay, "tests", lambda *_: [])
        traced = kernel(classic.trace_pixel.__wrapped__)
        outcome(traced, random_scene(0))
    return traced


def test_culling_changes_no_pixel_and_hides_no_overflow(unculled):
    pictures = 0
    for scene in map(random_scene, range(300)):
        expected = outcome(unculled, scene)
        assert outcome(classic.trace_pixel, scene) == expected
        pictures += isinstance(expected, list)
    assert 100 < pictures < 280
