"""Keyframes and orbits, from the file to the still of each frame."""

import json
import math
import pickle
import re
import tomllib

import pytest
from jsonschema import Draft7Validator
from PIL import Image

from pipelines.errors import SceneError
from pipelines.scene import warnings_for
from pipelines.scene.reading.schema import scene_schema

BALL = '[[object]]\ntype = "sphere"\ncenter = [0, 0, -3]\n'
GROWING = BALL + "radius = { 0 = 1, 4 = 3 }\n"
SUN = '[[light]]\ntype = "directional"\nintensity = 1\n'
CLASSIC = 'renderer = "classic"\n'
CAMERA = "[camera]\nposition = [1, 2, 5]\nlook_at = [1, 0, 1]\n"


def radii(scene):
    return [scene.at(frame).objects[0].radius for frame in range(scene.frames)]


@pytest.mark.parametrize("renderer", ["", CLASSIC])
@pytest.mark.parametrize(
    ("ease", "expected"),
    [
        ("linear", [1, 1.5, 2, 2.5, 3]),
        ("smooth", [1, 1.3125, 2, 2.6875, 3]),
        ("in", [1, 1.125, 1.5, 2.125, 3]),
        ("out", [1, 1.875, 2.5, 2.875, 3]),
        ("step", [1, 1, 1, 1, 3]),
    ],
)
def test_eases_run_through_the_last_keyframe(load, renderer, ease, expected):
    assert radii(load(f'{renderer}{BALL}radius = {{ 4 = 3, 0 = 1, ease = "{ease}" }}')) == expected


def test_values_hold_outside_their_keyframes_and_a_loop_repeats_no_frame(load):
    assert radii(load(f"frames = 6\n{BALL}radius = {{ 2 = 1, 4 = 2 }}")) == [1, 1, 1, 1.5, 2, 2]
    assert radii(load(f"frames = 4\n{BALL}radius = {{ 0 = 1, 2 = 3, 4 = 1 }}")) == [1, 2, 3, 2]


def test_colours_items_and_inner_tables_move_and_fit_the_schema(load):
    text = (
        "fps = 29.97\nexposure = { 0 = -1, 2 = 1 }\nambient = { 0 = 0, 2 = [1, 0.5, 0] }\n"
        '[[object]]\ntype = "box"\ncenter = [0, { 0 = 0, 2 = 4 }, 0]\nsize = { 0 = 1, 2 = [3, 1, 1] }\n'
        "checker = { colors = [{ 0 = 0, 2 = 1 }, [0, 0, { 0 = 1, 2 = 0 }]], size = { 0 = 1, 2 = 2 } }"
    )
    still = load(text).at(1)
    [box] = still.objects
    assert (still.frames, still.fps, still.exposure, still.ambient) == (1, 29.97, 0, (0.5, 0.25, 0))
    assert (box.center, box.size, box.checker.size) == ((0, 2, 0), (2, 1, 1), 1.5)
    assert box.checker.colors == ((0.5, 0.5, 0.5), (0, 0, 0.5))
    assert still.at(0) == still
    schema = Draft7Validator(json.loads(scene_schema()))
    schema.validate(tomllib.loads(text))
    for bad in "fps = { 0 = 1 }", "ambient = { 0 = -1 }", "ambient = { a = 1 }", 'ambient = { 0 = 1, ease = "x" }':
        assert not schema.is_valid(tomllib.loads(bad))


@pytest.mark.parametrize("orbit", ["360", "{ 0 = 0, 12 = 360 }"])
def test_an_orbit_is_anticlockwise_from_above(load, orbit):
    scene = load(f"frames = 12\n{CAMERA}orbit = {orbit}")
    for frame in range(12):
        angle, camera = math.tau * frame / 12, scene.at(frame).at(0).camera
        assert camera.position == pytest.approx((1 + 4 * math.sin(angle), 2, 1 + 4 * math.cos(angle)))


def test_an_orbit_follows_up_and_needs_frames(load):
    assert load(f"frames = 4\n{CAMERA}up = [0, 0, 9]\norbit = 360").at(1).camera.position == (-1, 0, 5)
    assert "set frames" in next(warnings_for(load(f"ambient = 1\n{CAMERA}orbit = 360")))


@pytest.mark.parametrize("frame", [-1, 5])
def test_a_frame_out_of_range_is_refused(load, frame):
    with pytest.raises(IndexError, match=f"no frame {frame}: the scene has 5"):
        load(GROWING).at(frame)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BALL + "radius = { 0 = 1, 9 = 0 }", ":4: object[0].radius.9: should be at least 0.001, not 0"),
        (BALL + "[object.radius]\n0 = 1\n9 = true", ":6: object[0].radius.9: should be a number"),
        ("ambient = { 0 = 1, 9 = [1, -1, 1] }", "ambient.9[1]: should be at least 0"),
        ("ambient = { 0 = 1, 9 = [1, 1] }", "ambient.9[2]: missing"),
        ("ambient = [1, 1, { 0 = nan }]", "ambient[2].0: should be a finite"),
        ('ambient = { 0 = 1, ease = "smoth" }', "did you mean 'smooth'?"),
        ("ambient = {}", "has no keyframes"),
        ("ambient = { -1 = 1 }", "frame numbers from 0"),
        ("ambient = { 1.5 = 1 }", "whole frame number"),
        ("ambient = { 1 = 1, 01 = 2 }", "frame 1 is given twice"),
        ("ambient = { 100001 = 1 }", "past the limit"),
        ("fps = 0", "fps: should be at least 0.01"),
        ('dither = "bayor"', "did you mean 'bayer'?"),
        *((f"{key} = {{ 0 = 1, 2 = 2 }}", f"{key}: cannot have keyframes") for key in ("frames", "fps", "samples")),
        ("size = [{ 0 = 1 }, 2]", "size[0]: cannot have keyframes"),
        (GROWING + 'texture = { 0 = "a.png" }', "texture: cannot have keyframes"),
        ("[camera]\norbit = 90", "camera.orbit: needs a look_at"),
        ("[camera]\norbit = { 0 = 0, 9 = 90 }", "camera.orbit: at frame 1: needs a look_at"),
        (SUN + "direction = { 0 = [1, 0, 0], 8 = [-1, 0, 0] }", ":4: light[0].direction: at frame 4: a direction"),
        (SUN + "direction = [0, { 0 = 1, 8 = -1 }, 0]", "direction: at frame 4: a direction"),
        (CLASSIC + SUN + "direction = { 0 = [1, 0, 0], 8 = [-1, 0.001, 0] }", "at frame 4: too short"),
        (CAMERA + "orbit = 9\nup = { 0 = [0, 1, 0], 2 = [0, -1, 0] }", "camera.up: at frame 1: a direction"),
        ("[camera]\nlook_at = [0, 0, 0]\nposition = [0, 0, { 0 = 1, 2 = -1 }]", "look_at: at frame 1: is the camera"),
        ("frames = 2\n[camera]\nlook_at = [1500, 0, 0]\norbit = 360", "position[0]: at frame 1: should be at most"),
        (
            '[[object]]\ntype = "cylinder"\nradius = 1\ntop = [0, 0, 0]\nbase = [0, { 0 = -1, 6 = 1 }, 0]',
            "top: at frame 3: should be at least 0.001 from base",
        ),
    ],
)
def test_a_mistake_is_reported_once_with_its_place(load, text, message):
    with pytest.raises(SceneError, match=re.escape(message)) as caught:
        load(text)
    assert "\n" not in str(caught.value)


def test_overrides_add_change_and_remove_keyframes(load):
    assert radii(load(GROWING, overrides={"object[0].radius.2": 5})) == [1, 3, 5, 4, 3]
    assert radii(load(GROWING, overrides={"object[0].radius.ease": "step"})) == [1, 1, 1, 1, 3]
    assert radii(load(GROWING, overrides={"object[0].radius": 2})) == [2]
    assert radii(load(GROWING, overrides={"object[0].radius": {0: 2, 2: 4}})) == [2, 3, 4]
    with pytest.raises(SceneError, match=r"radius.4 \(overridden\): should be at least"):
        load(GROWING, overrides={"object[0].radius.4": -1})


def test_the_fingerprint_follows_content_alone(load, tmp_path):
    for name, level in ("a", 9), ("b", 9), ("c", 10):
        Image.new("L", (2, 2), level).save(tmp_path / f"{name}.png")
    text = GROWING + 'texture = "a.png"\n'
    scene = load(text)
    assert scene.assets == (tmp_path / "a.png",)
    alike = "# a note\nfps = 25\n" + BALL + 'texture = "b.png"\n[object.radius]\n4 = 3.0\n0 = 1'
    assert scene.fingerprint == load(alike).fingerprint == pickle.loads(pickle.dumps(scene)).fingerprint
    changes = {"object.0.texture": "c.png", "object.0.radius.4": 2, "object.0.radius.ease": "in", "frames": 6, "fps": 9}
    others = {load(text, overrides={key: value}).fingerprint for key, value in changes.items()}
    assert len(others | {scene.fingerprint}) == len(changes) + 1
