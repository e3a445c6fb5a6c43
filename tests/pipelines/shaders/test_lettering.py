"""Text in a shader shows what Python's `format` gives, as a caption would set it."""

import numpy as np
import pytest

from pipelines import ShaderError, load_shader, render_shader, shade, text
from pipelines.assets.fonts.built_in import built_in_font
from tests.conformance.hack import run_on_hack
from tests.pipelines.assets.test_fonts import BDF, drawn, opened
from vecfix import Fix, Int32, kernel

X, Y = Int32(np.arange(-2, 70)), Int32(np.arange(-1, 29)[:, None])


def expected(characters):
    return drawn(built_in_font(), characters, (72, 30), (2, 1))


@pytest.mark.parametrize("spec", ["4", "04", "4d", "6.2f", "07.1f", "4.0f"])
def test_numbers_are_formatted_as_in_python(spec):
    numbers = [0, 7, -7, 10, -10, 99, -99, 100] + [0.125, -3.75, 9.998046875, 2.5] * spec.endswith("f")
    for number in numbers:
        ink = text(X, Y, f"a{{:{spec}}}!", Int32(number) if isinstance(number, int) else Fix(number))
        assert np.array_equal(ink.to_bool(), expected(f"a{number:{spec}}!")), number


def test_a_number_stops_at_the_largest_that_fits():
    ink = text(X, Y, "{:3} {:3} {:1}", *Int32([2**31 - 1, -(2**31), -5]))
    assert np.array_equal(ink.to_bool(), expected("999 -99 0"))


def test_lines_and_python_values_on_hack():
    lines = kernel(lambda x, y, score: text(x, y, "{}:\n{{{:03}}}\n{:.1f}", "Zoë", score, 2.25))
    assert np.array_equal(run_on_hack(lines, X, Y, Int32(42)).to_bool(), expected("Zoë:\n{042}\n2.2"))


def test_a_font_s_file_lies_beside_the_shader(tmp_path):
    font = opened(tmp_path, BDF).font("á")
    source = "from pipelines import text\nSIZE = 24, 4\nshade = lambda p: text(p.x - 1, p.y, 'áá', font='font')"
    (tmp_path / "s.py").write_text(source, "utf-8")
    assert np.array_equal(render_shader(load_shader(tmp_path / "s.py")).bits, drawn(font, "áá", (24, 4), (1, 0)))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p: text(p.x, p.y, "{}", p.frame), "needs a width"),
        (lambda p: text(p.x, p.y, "{:3.2f}", p.frame), "needs a width"),
        (lambda p: text(p.x, p.y, "{:3} {:3}", p.frame), "one number for each field"),
        (lambda p: text(p.x, p.y, f"{p.frame}"), "with no f"),
        (lambda p: text("A", p.x, p.y), "text takes x, y"),
        (lambda p: text(p.x, p.y, "字"), "U\\+5B57.*font="),
        (lambda p: text(p.x, p.y, "A", size=20), "divide x and y"),
    ],
)
def test_mistakes(function, message):
    with pytest.raises(ShaderError, match=message):
        shade(function, size=(1, 1))
