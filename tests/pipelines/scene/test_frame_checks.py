"""A long animation is validated only at the frames that are asked for."""

import pickle
from pathlib import Path

import pytest

from pipelines import SceneError, load_scene, render
from pipelines.assets.meshes.placing import Placement

LONG = """size = [16, 8]
ambient = 1
[[object]]
type = "mesh"
file = "triangle.obj"
position = [0, 0, { 0 = -3, 9999 = -9 }]
scale = [{ 0 = 1, 800 = -1 }, 1, 1]
"""
MESSAGE = "long.toml:7: object[0].scale: at frame 400: cannot be 0"


@pytest.fixture
def checks(vecfix, monkeypatch):
    """Writes `long.toml`, and gives a list that grows with each validation of its mesh."""
    Path("triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    Path("long.toml").write_text(LONG)
    made, complaint = [], Placement.complaint
    monkeypatch.setattr(Placement, "complaint", lambda self: made.append(self) or complaint(self))
    return made


@pytest.mark.parametrize("command", ["render --frames 0", "render --frames 9000", "preview", "profile --frame 7"])
def test_a_command_validates_only_its_frame(vecfix, checks, command):
    assert vecfix(*command.split(), "long.toml").exit_code == 0
    assert 0 < len(checks) < 5


@pytest.mark.parametrize(
    "command", ["check", "render", "render --frames 0,399-401", "preview --frame 400", "profile --frame 400"]
)
def test_a_bad_frame_is_reported_before_any_work(vecfix, checks, command):
    result = vecfix(*command.split(), "long.toml")
    assert (result.exit_code, Path("out").exists()) == (1, False)
    assert MESSAGE in result.stderr


def test_python_validates_a_frame_when_it_is_asked_for(checks):
    scene = pickle.loads(pickle.dumps(load_scene("long.toml")))
    assert render(scene, frame=3).bits.any()
    assert len(checks) < 5
    assert scene == load_scene("long.toml", frames=[range(2)])
    with pytest.raises(SceneError) as caught:
        render(scene, frame=400)
    assert MESSAGE in str(caught.value)


def test_a_frame_after_the_last_keyframe_is_validated(checks):
    scene = load_scene("long.toml", {"object[0].position": {0: [0, 0, 0], 600: [2000, 0, 0]}, "object[0].scale": 5})
    with pytest.raises(SceneError, match="at frame 600"):
        scene.at(600)
    longer = {"object[0].position": {0: [0, 0, 0], 600: [2000, 0, 0]}, "object[0].scale": 5, "frames": 900}
    with pytest.raises(SceneError, match="at frame 899"):
        load_scene("long.toml", longer, frames=[range(899, 900)])
