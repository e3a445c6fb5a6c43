"""`camera.fit`, judged by projecting points of the objects in float64."""

import itertools

import numpy as np
import pytest

from pipelines import load_scene
from pipelines.errors import SceneError
from pipelines.scene.staging.clouds import Cloud
from tests.pipelines.renderers.float_tracer import axes_around, turned_axes, unit
from tests.pipelines.renderers.scene_files import box, cone, cylinder, floor, sphere, write_scene

DICE = np.random.default_rng(0)
BALL = unit(DICE.normal(size=(20_000, 3)))
CIRCLE = unit(BALL[:2000] * (1, 0, 1))
CORNERS = DICE.normal(size=(300, 3)) * (1, 2, 0.5)

SUBJECTS = {
    "ball": [sphere([30, -5, 8], 2)],
    "plank": [box([0, 0, 0], [9, 0.2, 1], rotate=[10, 20, 5]), floor()],
    "rods": [cylinder([0, 0, 0], [1, 5, 2], 0.7), cone([4, 0, 0], [3, 1, -3], 1.5, top_radius=0.2)],
    "mesh": [{"type": "mesh", "file": "cloud.obj", "rotate": [0, 0, {0: 0, 5: 80}], "position": [100, 0, 0]}],
    "runner": [sphere({0: [0, 0, 0], 3: [6, 3, 0], 5: [0, 0, -4]}, 1), box([0, 0, 0], 1)],
}
VIEWS = {
    "still": {},
    "wide": {"fov": 110, "up": [0.3, 1, 0]},
    "orbit": {"orbit": 360},
    "keyed": {"position": {0: [3, 2, 5], 5: [-4, 1, 2]}, "fov": {0: 30, 5: 50}},
}


def points_of(shape):
    match shape.type:
        case "sphere":
            return BALL * shape.radius + shape.center
        case "box":
            corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
            return corners * shape.size @ turned_axes(shape.rotate) + shape.center
        case "cylinder" | "cone":
            rim = CIRCLE @ axes_around(unit(np.subtract(shape.top, shape.base)))
            return np.vstack(
                [rim * shape.radius + shape.base, rim * getattr(shape, "top_radius", shape.radius) + shape.top]
            )
        case "mesh":
            return CORNERS @ turned_axes(shape.rotate) + shape.position
    return np.empty((0, 3))


def on_screen(still):
    """From -1 to 1 across and up the frame."""
    camera, (width, height) = still.fitted_camera, still.size
    forward = unit(np.subtract(camera.look_at, camera.position))
    np.testing.assert_allclose(forward, unit(np.subtract(still.camera.look_at, still.camera.position)), atol=1e-9)
    right = unit(np.cross(forward, camera.up))
    points = np.vstack([points_of(each) for each in still.objects]) - camera.position
    depths = points @ forward
    assert depths.min() > 0
    half = camera.span / 2 if camera.projection == "orthographic" else depths * np.tan(np.radians(camera.fov / 2))
    return np.array([points @ right / half * height / width, points @ np.cross(right, forward) / half])


@pytest.fixture
def load(tmp_path):
    lines = [f"v {x} {y} {z}" for x, y, z in CORNERS] + [f"f {n} {n + 1} {n + 2}" for n in range(1, 300, 3)]
    (tmp_path / "cloud.obj").write_text("\n".join(lines) + "\n")
    return lambda **document: load_scene(write_scene(tmp_path / "scene.toml", document))


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("subject", SUBJECTS)
def test_the_objects_of_all_frames_fill_the_share_and_are_centred(load, subject, view, projection):
    camera = {"position": [3, 2, 5], "look_at": [0, 0, 0], "fov": 40, "fit": 0.8, "projection": projection}
    for size in [400, 100], [100, 300]:
        scene = load(size=size, frames=6, camera=camera | VIEWS[view], object=SUBJECTS[subject])
        seen = np.hstack([on_screen(scene.at(frame)) for frame in range(6)])
        assert abs(seen).max() == pytest.approx(0.8, abs=0.004)
        lopsidedness = abs(seen.max(1) + seen.min(1))
        assert (lopsidedness.max() if view in ("still", "wide") else lopsidedness[1]) < 0.06


def test_with_fit_an_orbit_needs_no_look_at(load):
    scene = load(frames=4, camera={"fit": 1, "orbit": 360, "fov": 60}, object=[sphere([5, 0, 0], 1)])
    positions = [scene.at(frame).fitted_camera.position for frame in range(4)]
    np.testing.assert_allclose(positions, [(5, 0, 2), (7, 0, 0), (5, 0, -2), (3, 0, 0)], atol=1e-6)


@pytest.mark.parametrize(
    ("camera", "shape", "cause"),
    [
        ({"fit": 0.9}, floor(), "there is nothing to fit"),
        ({"fit": 0.9, "fov": 1}, sphere([0, 0, 0], 500), "past the limit of 8000; widen fov"),
        ({"fit": {0: 0.5, 9: 1}}, sphere([0, 0, 0], 1), "cannot have keyframes"),
    ],
)
def test_what_cannot_be_fitted_is_an_error(load, camera, shape, cause):
    with pytest.raises(SceneError, match=f"scene.toml:1: camera.fit: .*{cause}"):
        load(camera=camera, object=[shape])


@pytest.mark.parametrize("points", [BALL, BALL * (1, 0, 1e-3) + 1e6, CORNERS[:1], CORNERS[:9]], ids=len)
def test_a_cloud_has_the_support_of_its_points(points):
    directions = unit(np.random.default_rng(1).normal(size=(300, 3)))
    shortfall = (points @ directions.T).max(0) - Cloud(points)(directions)
    assert -1e-9 <= shortfall.min() <= shortfall.max() <= np.ptp(points, axis=0).max() / 2048 + 1e-9
