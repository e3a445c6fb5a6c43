"""A ratio means something only if the peer draws the same picture, and a missing peer costs only its own rows."""

import shutil
import sys

import pytest

from benchmarks import arithmetic, folder
from benchmarks.baseline import run_baseline
from benchmarks.difference import difference, srgb
from benchmarks.harness import SCENES, Figure
from benchmarks.povray_scene import run_povray
from pipelines import load_scene, make_scene, render
from tests.pipelines.renderers.float_solids import trace


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@needs("cc")
def test_the_baseline_draws_the_same_picture():
    ours = render(load_scene(SCENES / "spheres.toml")).rgb
    assert difference("C", ours, srgb(run_baseline(repeats=1).light)).value > 99.5


@needs("povray")
def test_povray_draws_the_same_picture():
    scene = load_scene(SCENES / "spheres.toml", {"size": [128, 96], "camera.position": [0.3, 1, 2]})
    assert difference("POV-Ray", render(scene).rgb, run_povray(scene).picture).value > 99.5


@needs("povray")
def test_povray_draws_the_same_lights_mirrors_and_patterns():
    keys = folder.mixed("sun lamp spot", "stripes", "difference mirror, torus checker, cone red") | {"size": [128, 64]}
    assert difference("POV-Ray", srgb(trace(keys)), run_povray(make_scene(keys)).picture).value > 99.5


def test_a_missing_peer_says_how_to_install_it_and_the_other_rows_stay(monkeypatch):
    monkeypatch.setitem(sys.modules, "apytypes", None)
    monkeypatch.setattr(arithmetic, "ELEMENTS", 100)
    rows = list(arithmetic.figures())
    assert sum("pip install apytypes" in str(row) for row in rows) == 2
    assert sum(isinstance(row, Figure) and "numpy" in row.name for row in rows) == 2
