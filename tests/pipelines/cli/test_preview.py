"""`vecfix preview`, once and watching."""

import itertools
import os
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from pipelines import load_scene, render
from pipelines.cli import watching

BALL = '[[object]]\ntype = "sphere"\ncenter = [0, 0, -2]\nradius = 1\n'
PLACES = dict(zip("12374568", itertools.product(range(2), range(4)), strict=True))  # (x, y) of each numbered dot


def dots(text):
    """Reads the picture back through the characters' Unicode names."""
    lines = text.splitlines()
    bits = np.zeros((4 * len(lines), 2 * len(lines[0])), bool)
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            for dot in unicodedata.name(character).partition("DOTS-")[2]:
                bits[4 * row + PLACES[dot][1], 2 * column + PLACES[dot][0]] = True
    return bits


@pytest.fixture
def preview(vecfix, monkeypatch):
    def run(*arguments, scene=None, window=(40, 12)):
        monkeypatch.setenv("COLUMNS", str(window[0]))
        monkeypatch.setenv("LINES", str(window[1]))
        if scene:
            Path("s.toml").write_text(scene)
        return vecfix("preview", "s.toml", *arguments)

    return run


def test_it_shows_the_dithered_frame_and_writes_nothing(preview, data):
    result = preview(scene=(data / "classic.toml").read_text())
    assert np.array_equal(dots(result.stdout), render(load_scene("s.toml", {"size": [80, 40]})).bits)
    assert list(Path().iterdir()) == [Path("s.toml")]


@pytest.mark.parametrize(
    ("size", "window", "shape"),
    [
        ("[512,256]", (40, 50), (40, 80)),
        ("[512,256]", (200, 7), (20, 40)),
        ("[100,400]", (40, 12), (40, 10)),
        ("[7,5]", (40, 12), (40, 56)),
        ("[9999,1]", (40, 12), (1, 80)),
        ("[512,256]", (1, 1), (1, 2)),
    ],
)
def test_it_fits_the_window_and_keeps_its_shape(preview, size, window, shape):
    lit = dots(preview("--set", f"size={size}", scene="background = 1", window=window).stdout)
    assert (lit.any(1).sum(), lit.any(0).sum()) == shape


def test_it_takes_a_frame_and_a_dither(preview):
    scene = "background = { 0 = 0, 4 = 1 }"
    assert dots(preview("--frame", 1, "--dither", "bayer", scene=scene).stdout).mean() == 0.25
    assert dots(preview("--frame", 3, "--dither", "threshold").stdout).all()
    result = preview("--frame", 5)
    assert result.exit_code == 1
    assert "s.toml: there is no frame 5" in result.stderr


def test_a_name_that_is_too_long_is_not_watched(vecfix):
    assert vecfix("preview", "--watch", "n" * 300 + ".toml").exit_code == 1


@pytest.mark.parametrize("options", [(), ("--watch",)])
def test_a_missing_scene_is_an_error(preview, options):
    result = preview(*options)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "s.toml: No such file" in result.stderr


def watch(preview, monkeypatch, scene, *edits):
    """Makes an edit every three seconds of a pretended clock, then presses Ctrl-C."""
    clock, remaining = [0], list(edits)

    def sleep(_seconds):
        clock[0] += 1
        if clock[0] % 30 == 0:
            if not remaining:
                raise KeyboardInterrupt
            remaining.pop(0)()

    monkeypatch.setattr(watching, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: clock[0] / 10))
    result = preview("--watch", scene=scene)
    assert result.exit_code == 130
    return dots(result.stdout).reshape(-1, 40, 80).mean((1, 2)).tolist(), result.stderr


def save(text):
    """By rename, with the same time on every version."""
    Path("new").write_text(text)
    os.utime("new", (0, 0))
    Path("new").replace("s.toml")


def test_watching_redraws_on_each_save_and_survives_broken_ones(preview, monkeypatch):
    edits = [lambda text=text: save(text) for text in ("background = 0", "background = 1", "background = ")]
    edits += [Path("s.toml").unlink, lambda: save("background = 1")]
    pictures, messages = watch(preview, monkeypatch, "background = 1", *edits)
    assert pictures == [1, 0, 1, 1]
    assert messages.count("not valid TOML") == messages.count("No such file") == 1


def test_watching_follows_a_texture_even_one_that_is_missing_at_first(preview, monkeypatch):
    edits = [lambda level=level: Image.new("L", (2, 2), level).save("t.png") for level in (255, 0)]
    pictures, messages = watch(preview, monkeypatch, f'ambient = 1\n{BALL}texture = "t.png"', *edits)
    assert pictures == [pytest.approx(np.pi / 3 / 8, abs=0.01), 0]  # a disc of radius tan 30°, in a 4×2 view
    assert messages.count("t.png") == 1
