import subprocess
import sys

import numpy as np
import pytest

from hack_target.errors import HackError
from hack_target.jack import class_name, jack_class
from tests.hack_target.jack_compiler import compile_jack
from tests.hack_target.jack_vm import Machine


def noise(height, width, seed=0):
    return np.random.default_rng([height, width, seed]).random((height, width)) < 0.5


class Drawing:
    """A class running over a dirty screen, beside a plain array of the pixels that should be there."""

    def __init__(self, frames, at=(0, 0)):
        self.made = jack_class("Art", frames, at)
        code = compile_jack(self.made.text)
        assert self.made.vm_commands == len(code)
        self.expected = noise(256, 512, seed=99)
        self.machine = Machine(code, self.expected_words())

    def expected_words(self):
        return (~self.expected.reshape(-1, 16) @ (1 << np.arange(16))).tolist()

    def check(self, picture, x, y, function, *arguments):
        self.machine.call(f"Art.{function}", *arguments)
        rows, columns = np.indices(picture.shape)
        seen = (rows + y >= 0) & (rows + y < 256) & (columns + x >= 0) & (columns + x < 512)
        self.expected[rows[seen] + y, columns[seen] + x] = picture[seen]
        assert [word % 65536 for word in self.machine.screen] == self.expected_words()


def test_the_reference_has_no_precedence_and_16_bits():
    def value(expression):
        return Machine(compile_jack(f"class T {{ function int f() {{ return {expression}; }} }}"), []).call("T.f")

    assert [value("1 | 2 + 1"), value("32767 + 1"), value("~32767"), value("1 < 2")] == [4, -32768, -32768, -1]
    with pytest.raises(AssertionError):
        value("-32768")


def test_a_screen_of_noise_is_drawn_and_fits_the_vm_emulator():
    picture = noise(256, 512)
    drawing = Drawing([picture])
    drawing.check(picture, 0, 0, "draw")
    assert drawing.made.vm_commands < 14000
    assert not drawing.made.warnings


@pytest.mark.parametrize("width", [1, 7, 15, 16, 17, 33, 100, 497])
def test_only_the_rectangle_changes_at_every_shift(width):
    for x in range(16):
        picture = noise(3, width, x)
        drawing = Drawing([picture], (x, 253))
        drawing.check(picture, x, 253, "draw")
        drawing.check(picture, 0, 9, "drawAt", 0, 9)
        drawing.check(picture, 0, 20, "drawTo", 640)
        assert not drawing.made.warnings


@pytest.mark.parametrize("word", [0x8000, 0x7FFF, 0x8001, 0xFFFF, 0])
@pytest.mark.parametrize("x", [0, 1, 15])
def test_extreme_words(word, x):
    picture = np.tile([not word >> bit & 1 for bit in range(16)], (3, 2))
    Drawing([picture], (x, 0)).check(picture, x, 0, "draw")


@pytest.mark.parametrize("width", [16, 40, 80, 300])
def test_what_falls_off_the_screen_is_left_out(width):
    picture = noise(4, width)
    drawing = Drawing([picture])
    for column in -32768, -32, -3, -1, 0, 27, 28, 29, 30, 31, 32, 32767:
        for row in -32768, -2048, -257, -4, -1, 0, 252, 253, 256, 2048, 32767:
            drawing.check(picture, 16 * column, row, "drawAt", column, row)
    for location in -32768, -129, -33, -1, 0, 27, 28, 29, 30, 31, 32 * 252 + 29, 32 * 253 - 1, 32 * 253, 8192, 32767:
        drawing.machine.screen[:] = [0] * 8192
        drawing.expected[:] = True
        drawing.check(picture, location % 32 * 16, location // 32, "drawTo", location)


@pytest.mark.parametrize("width", [9, 16, 32])
@pytest.mark.parametrize("order", [(0, 0), (0, 1, 2, 3), (0, 1, 0, 2, 2, 3, 4, 5, 6, 7, 6, 8)])
def test_small_animations(width, order):
    frames = [noise(16, width, pose) for pose in order]
    frames[-1][:, -1] = False
    drawing = Drawing(frames, (32, 7))
    for i, frame in enumerate(frames):
        drawing.check(frame, 32, 7, "draw", i)
        drawing.check(frame, 64, 240, "drawFrame", i, 4, 240)
        drawing.check(frame, 496, 1, "drawFrameTo", i, 63)
    for i in -32768, -1, len(frames), 32767:
        drawing.check(np.ones((0, 0), bool), 0, 0, "drawFrame", i, 0, 0)


def test_speed_does_not_cost_a_class_its_place_in_a_rom():
    frames = [noise(16, 16, seed) for seed in range(30)]
    drawing = Drawing(frames)
    drawing.check(frames[29], 0, 0, "draw", 29)
    assert not drawing.made.warnings


@pytest.mark.parametrize("at", [(-5, -1), (-39, 0), (505, 254)])
def test_a_home_across_the_edge_is_cut_with_a_warning(at):
    picture = noise(4, 40)
    drawing = Drawing([picture], at)
    drawing.check(picture, *at, "draw")
    assert "edge of the screen" in drawing.made.warnings[0]


def test_frames_draw_in_any_order():
    backdrop = noise(10, 150)
    poses = [np.vstack([backdrop[:top], noise(2, 150, top), backdrop[top + 2 :]]) for top in range(5)]
    frames = [poses[pose] for pose in (0, 0, 1, 2, 3, 3, 3, 4, 1, 0)]
    drawing = Drawing(frames, (21, 7))
    assert drawing.machine.call("Art.frameCount") == 10
    for i in np.random.default_rng(1).permutation(10).tolist():
        drawing.check(frames[i], 48, 5, "drawFrame", i, 3, 5)
        drawing.check(frames[i], 21, 7, "draw", i)
    for i in -1, 10:
        drawing.check(np.ones((0, 0), bool), 0, 0, "drawFrame", i, 0, 0)


@pytest.mark.parametrize("seed", range(8))
def test_mixed_runs_and_repeated_rows(seed):
    random = np.random.default_rng(seed)
    words = np.vstack([noise(2, 16, seed), np.ones((3, 16), bool)])
    rows = words[random.integers(5, size=(4, 20)).repeat(random.integers(1, 5, 20), axis=1)].reshape(4, -1)
    picture = rows[random.integers(4, size=8).repeat(random.integers(1, 4, 8)), : random.integers(200, 480)]
    Drawing([picture], (seed, 3)).check(picture, seed, 3, "draw")


def test_repeats_cost_little():
    sprite = noise(64, 64)
    assert jack_class("A", [np.ones((256, 512), bool)]).vm_commands < 200
    assert jack_class("A", [noise(1, 512).repeat(256, axis=0)]).vm_commands < 300
    assert jack_class("A", [sprite] * 50).vm_commands < jack_class("A", [sprite]).vm_commands + 30


def test_a_class_that_fits_leaves_room_for_the_os():
    made = jack_class("A", [noise(256, 420, seed) for seed in range(2)] + [noise(256, 420, 2) | (np.arange(420) > 300)])
    assert 32767 - 3947 < made.vm_commands < 32767 and "does not fit the VM emulator" in made.warnings[0]
    made = jack_class("A", [noise(128, 128)])
    assert 32768 - 21700 < made.rom_words < 32768 and not made.warnings


def test_too_much_for_the_vm_emulator_is_said():
    (warning,) = jack_class("A", [noise(256, 512, seed) for seed in range(3)]).warnings
    assert "does not fit the VM emulator" in warning and "fewer frames" in warning


@pytest.mark.parametrize(
    ("frames", "at"),
    [
        ([], (0, 0)),
        ([noise(0, 4)], (0, 0)),
        ([noise(2, 2), noise(2, 3)], (0, 0)),
        ([noise(1, 513)], (0, 0)),
        ([noise(2, 2)], (512, 0)),
    ],
)
def test_bad_frames_are_refused(frames, at):
    with pytest.raises(HackError):
        jack_class("A", frames, at)


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("my-title", "MyTitle"),
        ("", "Picture"),
        ("3d logo", "Picture3dLogo"),
        ("café", "Cafe"),
        ("猫", "U732B"),
        ("main", "PictureMain"),
        ("SCREEN", "PictureSCREEN"),
        ("s-y-s", "PictureSYS"),
        ("nul", "PictureNul"),
        ("class", "Class"),
        ("take-1-12", "Take1_12"),
        ("*/ do Sys.halt(); //\n", "DoSysHalt"),
    ],
)
def test_class_names(stem, name):
    assert class_name(stem) == class_name(name) == name
    code = compile_jack(jack_class(stem, [noise(1, 1)]).text)
    assert code[0][1] == f"{name}.draw"


def test_long_names_stay_short_and_distinct():
    names = {class_name("猫" * 80 + ending) for ending in "ab"}
    assert [len(name) for name in names] == [100, 100]


def test_naming_does_not_load_numpy():
    subprocess.run(
        [sys.executable, "-c", "import sys, hack_target.jack; assert 'numpy' not in sys.modules"], check=True
    )
