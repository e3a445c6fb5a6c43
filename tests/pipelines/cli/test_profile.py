import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from pipelines.cli import main

SCENES = Path(__file__).parents[3] / "scenes"
HALVING = """\
from vecfix import loop
SIZE = (32, 4)
def shade(pixel):
    start = pixel.x + pixel.y
    left = loop(lambda n: n > 0.5, lambda n: n - 1, start, limit=99)
    gap = start - 40.25
    return left + 1 / (gap + 0.25)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.py").write_text(HALVING)


def profile(*arguments):
    return CliRunner().invoke(main, ["profile", *map(str, arguments)], catch_exceptions=False)


def test_the_report_leads_with_the_costliest_line():
    result = profile("s.py")
    assert result.exit_code == 0
    assert "of the arithmetic is at s.py:5  left = loop(" in result.stdout
    assert "--pixel 31,3" in result.stdout
    assert "There is no trigonometry or root per pixel." in result.stdout


@pytest.mark.parametrize("engine", ["fused", "limbs"])
def test_json_counts_the_passes(engine):
    report = json.loads(profile("s.py", "--json", "--engine", engine, "--size", "20x3").stdout)
    [loop] = report["controls"]
    assert (loop["line"], loop["passes"]) == ("s.py:5", sum(x + y for x in range(20) for y in range(3)))
    assert list(report["seconds"]) == ["load_and_trace", "compile", "pixels", "dither", "verify", "encode"]
    heat = np.asarray(Image.open(report["heat_map"]))
    assert heat.shape == (3, 20)
    assert heat[2, 19] == 255
    assert (np.diff(heat.astype(int)) > 0).all()


def test_the_raycaster_does_nothing_costly_per_pixel():
    result = profile(SCENES / "maze.toml", "--size", "160x80", "--frame", 1)
    assert "There is no trigonometry, root or division per pixel." in result.stdout


def test_only_an_untouched_heat_map_is_replaced():
    path = Path("out/s.heat.png")
    assert profile("s.py").exit_code == profile("s.py", "--size", "8x2").exit_code == 0
    with Image.open(path) as image:
        assert image.size == (8, 2)
        drawn_on = image.copy()
    drawn_on.putpixel((0, 0), 200)
    for save in drawn_on.save, lambda path: path.write_text("mine"):
        save(path)
        before, result = path.read_bytes(), profile("s.py")
        assert (result.exit_code, path.read_bytes()) == (1, before)
        assert "--overwrite" in result.stderr
        assert "Costliest lines" in result.stdout


def test_a_pixel_shows_decimals_and_folds_its_loop():
    lines = profile("s.py", "--pixel", "29,1").stdout.splitlines()
    assert lines[1] == "  s.py:4  start = pixel.x + pixel.y  -> 30.0"
    assert lines[2].endswith("[30 passes]")
    assert [line.strip("| ") for line in lines if "[pass" in line or "not shown" in line] == [
        "[pass 1]",
        "[pass 2]",
        "[27 passes not shown]",
        "[pass 30]",
    ]
    assert "  s.py:6  gap = start - 40.25  -> -10.25" in lines
    assert lines[-1] == "Light: -0.09999"
    assert not Path("out").exists()


def test_a_fault_names_its_pixel_which_can_be_followed_up_to_it():
    result = profile("s.py", "--size", "64x4")
    assert result.exit_code == 1
    assert "s.py:7" in result.stderr
    assert "--pixel 40,0" in result.stderr
    result = profile("s.py", "--size", "64x4", "--pixel", "40,0")
    assert result.exit_code == 1
    assert "-> -0.25" in result.stdout
    assert "[div faults on]  -> 1.0, 0.0" in result.stdout
    assert "s.py:7: division by zero" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["s.py", "--pixel", "32,0"], 2, "ends at 31,3"),
        (["s.py", "--pixel", "3"], 2, "is not X,Y"),
        (["s.py", "--frame", "1"], 1, "no frame 1"),
        (["missing.toml"], 1, "missing.toml"),
    ],
)
def test_bad_input_is_explained(arguments, status, message):
    result = profile(*arguments)
    assert result.exit_code == status
    assert message in result.stderr
