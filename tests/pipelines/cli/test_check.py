"""`vecfix check`, and the `--set` option and warnings that it shares with `render`."""

from pathlib import Path

import numpy as np
import pytest


def test_every_mistake_of_every_file_is_reported_and_nothing_is_written(vecfix):
    Path("bad.toml").write_text("samples = 0\nbounce = 1")
    Path("good.toml").write_text("ambient = 1")
    result = vecfix("check", ".", "absent.toml")
    assert (result.exit_code, result.stdout, Path("out").exists()) == (1, "", False)
    assert result.stderr.splitlines() == [
        "Error: bad.toml:1: samples: should be at least 1, not 0",
        "Error: bad.toml:2: bounce: unknown key; did you mean 'bounces'?",
        "good.toml: ok",
        "Error: absent.toml: No such file or directory",
    ]


@pytest.mark.parametrize("command", ["check", "render"])
def test_a_dark_scene_gets_a_warning(vecfix, command):
    Path("dark.toml").write_text("size = [4, 4]")
    result = vecfix(command, "dark.toml", "--set", "renderer=classic")
    assert result.exit_code == 0
    assert "Warning: dark.toml: the scene has no light" in result.stderr


def test_set_gives_the_picture_of_an_edited_file(vecfix, data):
    original = data / "tilted.toml"
    Path("edited.toml").write_text(original.read_text().replace("intensity = 1.06", "intensity = 0.5"))
    assert vecfix("render", original, "edited.toml", "-f", "npy", "--size", "32x16").exit_code == 0
    index = original.read_text().split("intensity = 1.06")[0].count("[[light]]") - 1
    settings = "--set", f"light[{index}].intensity = 0.5", "--set", "size=[32, 16]"
    assert vecfix("render", original, "-o", "set", "-f", "npy", *settings).exit_code == 0
    assert np.array_equal(np.load("set/tilted.npy"), np.load("out/edited.npy"))
    assert not np.array_equal(np.load("set/tilted.npy"), np.load("out/tilted.npy"))


@pytest.mark.parametrize(
    ("setting", "status"), [("size", 2), ("size=", 2), ("a b=1", 2), ("size=[0,1]", 1), ("frames=1\nsize=[1,1]", 1)]
)
def test_a_bad_setting_is_refused(vecfix, data, setting, status):
    assert vecfix("check", data / "tilted.toml", "--set", setting).exit_code == status
