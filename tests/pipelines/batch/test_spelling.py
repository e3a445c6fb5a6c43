"""Disks that ignore letter case, or how accents are encoded. On any other disk, links give a file its second name."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.parametrize(("first", "second"), [("Ball", "ball"), ("caf\xe9", "cafe\u0301")])


def respell(first, second):
    for path in list(Path().rglob(f"{first}*")):
        if not (other := path.with_name(path.name.replace(first, second))).exists():
            other.symlink_to(path.name) if path.is_dir() else other.hardlink_to(path)


def test_one_input_under_two_spellings_keeps_its_files(ball, render, first, second):
    render(ball(f"{first}.toml", frames=1))
    respell(first, second)
    assert render(f"{second}.toml")[0]["status"] == "skipped"
    assert len(render(f"{first}.toml", f"{second}.toml")) == 1
    assert render(f"{second}.toml", "--size", "8x8")[0]["status"] == "rendered"


def test_another_input_is_named_as_the_owner(ball, render, first, second):
    render(ball(f"{first}.toml", frames=1))
    respell(first, second)
    assert "another input" in render(ball(f"x/{second}.toml", frames=2), "--set", "frames=1", status=1)[0]["error"]


def test_two_such_inputs_in_one_run_are_refused(ball, vecfix, first, second):
    assert "would both write" in vecfix("render", ball(f"x/{first}.toml"), ball(f"y/{second}.toml")).stderr


def test_a_disk_that_tells_them_apart_keeps_both(ball, render, contents, first, second):
    render(ball(f"{first}.toml", frames=4), "-f", "png")
    if Path(f"{second}.toml").exists():
        pytest.skip("this disk takes them for one")
    Path(f"{first}.toml").rename(f"{second}.toml")
    render(f"{second}.toml", "-f", "png", "--set", "frames=2")
    assert (len(contents(f"out/{first}")), len(contents(f"out/{second}"))) == (4, 2)
