"""The settings that a shader makes at the top of its file."""

from pathlib import Path

import numpy as np
import pytest

from hack_target import screen
from hack_target.compiler import compile_screen
from hack_target.emulator import Computer
from pipelines import ShaderError, load_shader, render_shader, shade
from pipelines.hack_rom import screen_program
from vecfix import FixError, Vec3, Vec4, where


def test_samples_find_the_share_of_a_pixel_that_is_covered():
    frame = shade(lambda p: (p.u < 0.3125, p.py > 0.25, p.x * 30000 - 30000), (2, 2), samples=8, engine="limbs")
    assert frame.linear.tolist() == [[[0.625, 0.75, 0], [0, 0.75, 0]], [[0.625, 0, 0], [0, 0, 0]]]
    assert shade(lambda p: 32767, (1, 1), samples=100, engine="limbs").linear.tolist() == [[32767]]


def test_a_clear_sample_adds_no_colour():
    def function(p):
        return where(p.u < 0.5, Vec4(1, 0, 0.5, 1), Vec4(0, 1, 0, 0))

    frame = shade(function, (1, 1), samples=4, transparent=True, engine="limbs")
    assert (frame.linear.tolist(), frame.alpha.tolist()) == ([[[1, 0, 0.5]]], [[0.5]])
    assert shade(function, (1, 1), samples=4, engine="limbs").linear.tolist() == [[[0.5, 0.5, 0.25]]]


@pytest.mark.parametrize("tile", [None, 1, 5])
def test_large_pixels_show_what_is_at_their_middles(tile):
    def function(p):
        return Vec3(p.x + p.y * 100, p.uv + p.p)

    fine = shade(function, (12, 10), engine="limbs").linear.raw
    coarse = shade(function, (12, 10), pixel_size=3, tile=tile, engine="limbs").linear.raw
    assert np.array_equal(coarse, fine[[1, 1, 1, 4, 4, 4, 7, 7, 7, 9]][:, 1::3].repeat(3, axis=1))


def test_a_glow_saturates_on_the_host_and_on_hack(tmp_path):
    (path := tmp_path / "glow.py").write_text(
        'SIZE, PIXEL_SIZE, SAMPLES, OVERFLOW = (32, 8), 2, 2, "saturate"\n'
        "def shade(p): return 0.5 / abs(p.x - 15) + p.u * p.u"
    )
    shader = load_shader(path)
    frame = render_shader(shader)
    assert frame.linear.raw[0, 14] == 2**31 - 1
    computer = Computer(compile_screen(screen_program(shader.program(), shader.dither)).rom)
    computer.run()
    assert np.array_equal(computer.screen, screen.pack(frame.bits))
    with pytest.raises(FixError, match=r'(?s)pixel \(14, 0\): division by zero.*OVERFLOW = "saturate"'):
        render_shader(load_shader(path, {"overflow": "raise"}), engine="limbs")


@pytest.mark.parametrize("line", ["SAMPLES = 0", "PIXEL_SIZE = 1.5", "OVERFLOW = 'wrap'"])
def test_a_bad_setting_names_its_line(tmp_path, line):
    (path := tmp_path / "s.py").write_text(f"def shade(p): return 1\n{line}")
    with pytest.raises(ShaderError, match=r"s\.py:2: \w+ must be"):
        load_shader(path)


@pytest.mark.parametrize(
    ("name", "value"), [("palette", "gray4"), ("gamma", 2.2), ("transparent", True), ("exposure", 1), ("contrast", 2)]
)
def test_a_setting_in_the_file_does_what_its_option_does(tmp_path, name, value):
    (plain := tmp_path / "plain.py").write_text("SIZE = 16, 8\ndef shade(p): return p.u, p.v\n")
    (path := tmp_path / "s.py").write_text(f"{plain.read_text()}{name.upper()} = {value!r}")
    found, expected, default = (
        render_shader(shader, engine="limbs").pixels.tolist()
        for shader in (load_shader(path), load_shader(plain, {name: value}), load_shader(plain))
    )
    assert found == expected != default


def test_a_palette_file_lies_beside_the_shader_and_a_rom_refuses_it(vecfix):
    Path("art").mkdir()
    Path("art/p.hex").write_text("ff0000\n0000ff")
    Path("art/s.py").write_text('SIZE, PALETTE = (16, 2), "p.hex"\ndef shade(p): return 1')
    assert load_shader("art/s.py").dither.palette == ((255, 0, 0), (0, 0, 255))
    assert "add --set palette=bw" in vecfix("hack", "compile", "art/s.py", "-o", "s.hack").stderr


def test_a_variable_that_is_not_applied_is_named(vecfix):
    Path("s.py").write_text("SIZE, GAMMA, OUTLINE = (4, 4), 2, True\ndef shade(p): return p.u / GAMMA")
    assert load_shader("s.py").settings.gamma == 1
    shown = vecfix("shade", "s.py", "-f", "npy").stderr
    assert "uses GAMMA itself" in shown and "OUTLINE is a setting of scenes" in shown


@pytest.mark.parametrize(
    ("head", "light", "moves"),
    [("", "p.time", True), ("", "p.frame", True), ("", "p.u", False), ("FRAMES = 1", "p.time", False)],
)
def test_a_shader_that_moves_needs_no_frames_but_a_movie_of_it_says_so(vecfix, head, light, moves):
    Path("s.py").write_text(f"SIZE = 4, 4\n{head}\ndef shade(p): return {light}")
    assert ("has no FRAMES" in vecfix("shade", "s.py", "-f", "gif").stderr) == moves
    assert "FRAMES" not in vecfix("shade", "s.py", "-f", "gif", "--count", 1).stderr
    assert set(vecfix("preview", "s.py", "--frame", 25).stdout) == ({"⣿", "\n"} if moves else set())
