"""The shaders under scenes/, and the code in the manual."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from pipelines import Frame, shade
from pipelines.shaders import load_shader
from vecfix import Fix

ROOT = Path(__file__).parents[3]


def example(name):
    return load_shader(ROOT / "scenes" / f"{name}.py")


@pytest.mark.parametrize(("name", "frame"), [("snowman", 0), ("mandelbrot", 0), ("mandelbrot", 47), ("plasma", 7)])
def test_both_engines_give_the_same_bits(name, frame):
    function = example(name).function
    fused, limbs = (shade(function, (24, 20), frame=frame, engine=engine, workers=1) for engine in ("fused", "limbs"))
    assert np.array_equal(fused.linear.raw, limbs.linear.raw)
    assert 0.05 < fused.bits.mean() < 0.95


def test_the_snowman_matches_float64(monkeypatch):
    monkeypatch.setattr("numba.njit", lambda **options: lambda function: function)  # quicker than compiling
    expected = runpy.run_path(str(ROOT / "benchmarks" / "float_snowman.py"))["float_snowman"](64)
    apart = shade(example("snowman").function, (64, 64)).rgb.astype(int) - Frame(Fix(expected)).rgb
    assert (abs(apart).max(axis=-1) <= 2).mean() > 0.995


def test_the_mandelbrot_set_is_black():
    rows, columns = np.mgrid[:64, :128] + 0.5
    c = (columns / 32 - 2 + 1j * (1 - rows / 32)) * 1.2 - 0.6011
    z = np.zeros_like(c)
    for _ in range(23):
        z = np.where(abs(z) < 2, z * z + c, z)
    black = shade(example("mandelbrot").function, (128, 64)).linear.raw == 0
    assert (black == (abs(z) < 2)).mean() > 0.998


def test_the_plasma_loops():
    plasma = example("plasma")
    first, middle, again = (
        shade(plasma.function, (32, 16), frame=frame).linear.to_float()
        for frame in (0, plasma.frames // 2, plasma.frames)
    )
    assert abs(first - again).max() < 0.001 and abs(first - middle).max() > 0.5


@pytest.mark.parametrize("page", ["tutorial", "sdf"])
def test_each_step_in_the_manual_draws_a_new_picture(page, tmp_path):
    steps = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text("utf-8"), re.DOTALL)
    pictures = set()
    for last in range(len(steps)):
        path = tmp_path / f"step{last}.py"
        path.write_text("\n".join(steps[: last + 1]), "utf-8")
        frame = shade(load_shader(path).function, (48, 48))
        assert 0.05 < frame.bits.mean() < 0.95
        pictures.add(frame.rgb.tobytes())
    assert len(pictures) == len(steps) > 0
