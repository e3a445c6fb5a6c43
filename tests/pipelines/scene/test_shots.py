"""Films: `visible`, splines, cuts and sequences of clips, each on one kernel."""

import pickle

import numpy as np
import pytest

from pipelines import SceneError, make_scene, render
from pipelines.examples import ROOT
from pipelines.renderers import program_for
from tests.pipelines.renderers.scene_files import sphere

SIZE = 12, 8
BLINK = {0: False, 1: True, 2: False}
FLOOR = {"type": "plane", "point": [0, -1, 0], "normal": [0, 1, 0]}
BOX = {"type": "box", "center": [0, 0, -3], "size": 1.6}
SUN = {"type": "directional", "direction": [1, -2, -1], "intensity": 0.4}
PENGUIN = {"type": "mesh", "file": ROOT / "meshes/penguin.glb", "fit": 2, "position": [0, 0, -2]}
BALL = sphere([0, 0, -2], 0.9)
CUTTER = sphere([0.4, 0.4, -2.3], 0.8)


def film(*objects, **keys):
    return make_scene({"size": SIZE, "ambient": 0.1, "samples": 1, "bounces": 2, "object": objects, **keys})


def drawn(scene, frame=0):
    """Gives the light and then each pixel's object, by the special kernel."""
    return program_for(scene, frame, ["object"]).run(*map(range, SIZE), "limbs")


def has_one_graph(scene):
    return len({program_for(scene, frame, ["object"]).graph for frame in range(scene.frames)}) == 1


@pytest.mark.parametrize(
    ("renderer", "thing"),
    [
        ("raytrace", BALL | {"radius": 0.3}),
        ("raytrace", PENGUIN | {"animation": "Wave", "time": 0.3, "color": 0.5}),
        ("raytrace", BALL | {"glass": 1, "center": [0, 0, -0.5]}),
        ("raytrace", {"type": "plane", "point": [0, 0, 1], "normal": [0, 0.5, 1], "glass": 1, "color": 0.5}),
        ("raytrace", {"type": "group", "object": [BALL, {"type": "instance", "part": "box"}]}),
        ("raytrace", {"type": "difference", "object": [BOX, CUTTER]}),
        ("pathtrace", BALL | {"emit": 5}),
        ("pathtrace", {"type": "mesh", "vertices": np.eye(3) - [0, 0, 2], "faces": [[0, 1, 2]], "emit": 5}),
    ],
)
def test_a_hidden_object_might_as_well_not_be_there(renderer, thing):
    keys = {"renderer": renderer, "light": [SUN], "part": {"box": BOX}}
    scene = film(thing | {"visible": BLINK}, FLOOR, **keys)
    shown, hidden = drawn(film(thing, FLOOR, **keys)), drawn(film(FLOOR, **keys))
    hidden[..., -1] += hidden[..., -1] == 0  # The floor keeps its number.
    assert has_one_graph(scene) and not np.array_equal(shown[..., 0], hidden[..., 0])
    assert np.array_equal(drawn(scene, 1), shown) and np.array_equal(drawn(scene, 2), hidden)
    assert np.array_equal(drawn(film(thing | {"visible": False}, FLOOR, **keys)), hidden)


@pytest.mark.parametrize(
    ("operation", "hidden", "left"),
    [("difference", 1, [BOX]), ("difference", 0, None), ("intersection", 0, [CUTTER])],
)
def test_a_hidden_operand_is_left_out(operation, hidden, left):
    operands = [each | {"visible": BLINK if number == hidden else True} for number, each in enumerate([BOX, CUTTER])]
    scene = film(FLOOR, {"type": operation, "object": operands}, light=[SUN])
    expected = film(FLOOR, *[{"type": "union", "object": left}] * bool(left), light=[SUN])
    assert has_one_graph(scene) and np.array_equal(drawn(scene), drawn(expected))


def test_hiding_some_of_many_solids_keeps_the_kernel():
    assert has_one_graph(film(BALL, BALL | {"repeat": {"count": 30, "step": [2, 0, 0]}, "visible": BLINK}))


@pytest.mark.parametrize("lamp", [SUN, {"type": "spot", "position": [0, 2, -3], "look_at": [0, 0, -3], "angle": 50}])
def test_a_hidden_lamp_gives_no_light(lamp):
    lamp = lamp | {"intensity": [5, 1, 1]}
    scene = film(FLOOR, light=[lamp | {"visible": BLINK}])
    assert has_one_graph(scene) and np.array_equal(drawn(scene, 1), drawn(film(FLOOR, light=[lamp])))
    assert (drawn(scene, 0)[..., :3] == drawn(film(FLOOR))[..., :1]).all()
    assert program_for(film(FLOOR, light=[lamp | {"visible": False}])).graph is program_for(film(FLOOR)).graph


def test_a_cut_into_glass_keeps_the_kernel():
    objects, inside = (BALL | {"glass": 1}, FLOOR), [0.3, 0.3, -1.6]
    scene = film(*objects, camera={"position": {0: [0, 0, 0], 2: {"cut": inside}}}, light=[SUN])
    assert has_one_graph(scene) and scene.at(1).camera.position == (0, 0, 0)
    assert np.array_equal(drawn(scene, 2), drawn(film(*objects, camera={"position": inside}, light=[SUN])))
    assert has_one_graph(
        film(objects[0], camera={"position": [0, 0, -2], "look_at": [0, 0, 0], "orbit": 360}, frames=2)
    )


def test_the_camera_fits_what_any_frame_shows():
    left, right, far = (sphere([x, 0, 0], 1) for x in (-4, 4, 90))
    cameras = (
        film(*objects, camera={"fit": 1}).fitted_camera
        for objects in [(left, right), (left, right | {"visible": BLINK}, far | {"visible": False})]
    )
    assert np.allclose(*(each.position for each in cameras))


def path_of(key, keyframes):
    scene = film(BALL | {key: keyframes | {"ease": "spline"}})
    return np.array([getattr(scene.at(frame).objects[0], key) for frame in range(scene.frames)])


def test_a_spline_is_catmull_and_rom_s():
    points = np.array([[0, 0, 0], [4, 0, 0], [4, 4, 1], [0, 5, 3]])
    path, t = path_of("center", dict(zip(range(0, 40, 10), points, strict=True))), np.arange(11)[:, None] / 10
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    assert np.allclose(path[10:21], t ** np.arange(4) @ basis @ points) and np.array_equal(path[::10], points)


def test_a_spline_keeps_its_speed_through_uneven_keys_and_round_a_loop():
    path = path_of("center", {0: [0, 0, 0], 100: [4, 0, 0], 400: [4, 4, 0], 600: [0, 0, 0]})
    steps = np.diff(path, axis=0)
    for key in 0, 100, 400:
        assert np.linalg.norm(steps[key] - steps[key - 1]) < 0.25 * np.linalg.norm(steps[key])


def test_a_spline_holds_between_equal_keys_keeps_to_limits_and_stops_at_a_cut():
    assert (path_of("radius", {0: 1, 4: 3, 8: 3, 12: 1})[4:9] == 3).all()
    scene = film({"type": "group", "object": [BALL], "scale": {0: 1, 8: 0.05, 16: 3, "ease": "spline"}})
    assert min(scene.at(frame).objects[0].scale[0] for frame in range(17)) == 0.05
    colors = path_of("color", {0: 0.9, 8: [1, 0, 0.99], 16: 0})
    assert colors.min() == 0 and colors.max() == 1
    assert np.allclose(path_of("radius", {0: 1, 2: 2, 4: {"cut": 9}, 6: 8}), [1, 1.5, 2, 2, 9, 8.5, 8])


def test_a_cross_fade_has_one_kernel_and_the_same_bits_on_both_engines():
    scene = film(PENGUIN | {"animation": {0: "Wave", 2: "Waddle"}, "blend": 0.6}, fps=5, light=[SUN])
    assert scene.frames == 2 + 5 and has_one_graph(scene)
    fused, limbs = (render(pickle.loads(pickle.dumps(scene)), each, frame=3).linear.raw for each in ("fused", "limbs"))
    assert np.array_equal(fused, limbs)
    others = (
        {"animation": {0: "Wave", 2: "Waddle"}, "blend": 0.5},
        {"animation": {0: "Wave", 1: "Waddle"}, "blend": 0.6},
    )
    assert scene.fingerprint not in [film(PENGUIN | each, fps=5, frames=7, light=[SUN]).fingerprint for each in others]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"animation": {0: "Wave", 9: "Wadle"}}, "animation: at frame 9: .*did you mean 'Waddle'"),
        ({"animation": {0: "Wave", "ease": "smooth"}}, "animation.ease: .*blend"),
        ({"animation": {"start": "Wave"}}, "animation.start: unknown key"),
        ({"animation": {}}, "has no keyframes"),
        ({"blend": {0: 1}}, "blend: cannot have keyframes"),
        ({"visible": {0: 1}}, "visible.0: should be true or false"),
        ({"scale": {0: 1, 4: {"cutt": 2}}}, "24 = { cut = 1.5 }"),
    ],
)
def test_mistakes_are_explained_once(keys, cause):
    with pytest.raises(SceneError, match=cause) as caught:
        film(PENGUIN | keys)
    assert "\n" not in str(caught.value)
