"""`vecfix init`."""

import sys
from pathlib import Path

import pytest

SCENES = Path(__file__).parents[3] / "scenes"


def test_it_writes_every_example_with_the_files_that_it_needs(vecfix):
    assert vecfix("init", "new/folder").exit_code == 0
    for name in "classic.toml", "textures/planet.png":
        assert Path("new/folder", name).read_bytes() == (SCENES / name).read_bytes()
    assert vecfix("check", "new/folder").stderr.count(": ok") == len(list(SCENES.rglob("*.toml")))


def test_it_keeps_what_is_there_and_adds_the_rest(vecfix):
    Path("glass.toml").write_text("mine")
    result = vecfix("init", ".")
    assert result.exit_code == 0
    assert "glass.toml: already there" in result.stderr
    assert Path("glass.toml").read_text() == "mine"
    assert Path("planet.toml").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_it_does_not_write_through_a_broken_link(vecfix):
    Path("glass.toml").symlink_to("elsewhere")
    assert vecfix("init", ".").exit_code == 0
    assert not Path("elsewhere").exists()


def test_a_file_in_place_of_the_folder_is_an_error(vecfix):
    Path("taken").write_text("mine")
    result = vecfix("init", "taken")
    assert result.exit_code == 1
    assert "taken is not a folder" in result.stderr
