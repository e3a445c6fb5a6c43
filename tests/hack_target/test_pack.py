"""`vecfix hack pack`: its classes on the tests' Jack compiler and VM, against compositing in numpy."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from hack_target.jack import commands_in
from pipelines.assets.fonts.built_in import built_in_font
from pipelines.cli import main
from pipelines.examples import ROOT
from tests.hack_target.jack_compiler import compile_jack
from tests.hack_target.jack_vm import Machine, signed
from tests.hack_target.test_jack_sprites import BACKGROUND, art, words


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("art").mkdir()


def save(name, white, opaque):
    Image.fromarray(np.dstack([white, opaque]).astype(np.uint8) * 255).save(f"art/{name}.png")


def pack(*options):
    return CliRunner().invoke(main, ["hack", "pack", "art", *options])


def started():
    """Packs the folder, and returns a machine with its classes. A string is a list, in a list of them."""
    result, code, strings = pack(), [], []
    assert result.exit_code == 0, result.output
    for path in Path("out").glob("*.jack"):
        code += (own := compile_jack(path.read_text()))
        assert commands_in(path.read_text()) == len(own)
    assert f"take {len(code):,} VM commands, or {len(code) + 3947:,} with the OS" in result.stderr
    system = {
        "Math.multiply": lambda a, b: signed(a * b),
        "Math.divide": lambda a, b: int(a / b),
        "Math.min": min,
        "Math.max": max,
        "String.new": lambda _: strings.append([]) or len(strings) - 1,
        "String.setInt": lambda at, number: strings[at].extend(str(number)),
        "String.length": lambda at: len(strings[at]),
        "String.charAt": lambda at, index: ord(strings[at][index]),
        "String.dispose": lambda _: 0,
    }
    machine = Machine(code, words(BACKGROUND), has_heap=True, os=system)
    machine.string = lambda text: strings.append(text) or len(strings) - 1
    return machine


def laid(screen, white, opaque, x, y):
    rows, columns = np.indices(white.shape)
    seen = opaque & (rows + y >= 0) & (rows + y < 256) & (columns + x >= 0) & (columns + x < 512)
    screen = screen.copy()
    screen[rows[seen] + y, columns[seen] + x] = white[seen]
    return screen


@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize("width", [1, 8, 16, 17, 37])
def test_numbered_frames_show_flipped_anywhere(width, is_masked):
    frames, masks = art(width, 5, 3, is_masked)
    for number, frame, mask in zip((2, 9, 10), frames, masks, strict=True):
        save(f"my art-{number}", frame, mask)
    machine, random = started(), np.random.default_rng(width)
    sprite = machine.call("MyArt.new")
    for _ in range(40):
        i, across, down = random.integers((3, 2, 2)).tolist()
        x, y = (
            int(random.choice(ends) - random.integers(-2, side + 2))
            for ends, side in (((0, 99, 512), width), ((0, 99, 256), 5))
        )
        machine.call("PackSprite.flip", sprite, -across, down)
        machine.call("PackSprite.show", sprite, i, x, y)
        order = np.s_[i, :: 1 - 2 * down, :: 1 - 2 * across]
        assert machine.screen == words(laid(BACKGROUND, frames[order], masks[order], x, y))
    machine.call("PackSprite.show", sprite, 3, 9, 9)
    assert machine.screen == words(BACKGROUND)
    machine.call("PackSprite.dispose", machine.call("PackSprite.copy", sprite))
    machine.call("PackSprite.dispose", sprite)
    assert not machine.heap


def test_sprites_overlap_where_opaque_pixels_meet():
    random, outcomes = np.random.default_rng(1), set()
    masks = {"A": random.random((6, 20)) < 0.2, "B": random.random((4, 9)) < 0.3}
    for name, mask in masks.items():
        save(name, mask, mask)
    machine, blank = started(), np.zeros((256, 512), bool)
    a, b = (machine.call(f"{name}.new") for name in masks)
    for x, y, other_x, other_y, flips in random.integers((20, 20, 8, 16, 0), (40, 22, 60, 28, 2), (80, 5)).tolist():
        machine.call("PackSprite.flip", b, flips, 0)
        machine.call("PackSprite.show", a, 0, x, y)
        machine.call("PackSprite.show", b, 0, other_x, other_y)
        first, second = masks["A"], masks["B"][:, :: 1 - 2 * flips]
        meet = (laid(blank, first, first, x, y) & laid(blank, second, second, other_x, other_y)).any()
        assert machine.call("PackSprite.overlaps", a, b) == machine.call("PackSprite.overlaps", b, a) == -int(meet)
        outcomes.add(meet)
        machine.call("PackSprite.hide", b)
        assert machine.call("PackSprite.overlaps", a, b) == machine.call("PackSprite.overlaps", b, a) == 0
    assert len(outcomes) == 2


def test_the_built_in_font_prints_text_and_numbers():
    save("dot", *np.ones((2, 1, 1)))
    machine = started()
    font = machine.call("Font.new")
    x = machine.call("PackFont.print", font, machine.string("Hi,\x80 g~"), -3, 250)
    assert machine.call("PackFont.printInt", font, -907, x, 250) == 57
    ink = np.hstack([np.pad(built_in_font().glyphs[each].bitmap, ((0, 0), (0, 1))) for each in "Hi, g~-907"])
    assert machine.screen == words(laid(BACKGROUND, ~ink, np.ones_like(ink), -3, 250))


def write_bdf(glyphs, left, advance):
    lines = ["STARTFONT 2.1", "FONTBOUNDINGBOX 8 8 0 0", "FONT_ASCENT 8", "FONT_DESCENT 0", f"CHARS {len(glyphs)}"]
    for code, bitmap in glyphs.items():
        lines += ["STARTCHAR c", f"ENCODING {code}", f"DWIDTH {advance} 0", f"BBX 8 8 {left} 0", "BITMAP"]
        lines += [*(f"{row:02X}" for row in np.packbits(bitmap)), "ENDCHAR"]
    Path("art/small.bdf").write_text("\n".join([*lines, "ENDFONT"]))


def test_a_whole_font_of_noise_and_its_drawing_take_under_3000_commands():
    write_bdf(dict(enumerate(np.random.default_rng(0).random((96, 8, 8)) < 0.5, start=32)), 0, 8)
    assert len(started().code) < 3000
    assert not Path("out/Font.jack").exists()


def test_glyphs_may_overhang_or_be_missing():
    a, b = np.random.default_rng(0).random((2, 8, 8)) < 0.5
    write_bdf({65: a, 66: b}, -1, 6)
    machine = started()
    assert machine.call("PackFont.print", machine.call("Small.new"), machine.string("A?B"), 30, 7) == 42
    paper = np.ones((8, 12), bool)
    assert machine.screen == words(laid(laid(laid(BACKGROUND, paper, paper, 30, 7), ~a, a, 29, 7), ~b, b, 35, 7))


def test_a_map_of_a_sheet_s_tiles():
    frames, masks = art(6, 4, 3, is_masked=False)
    save("wall-table-6-4", np.hstack(frames), np.hstack(masks))
    Path("art/Level 1.CSV").write_bytes(b"\xef\xbb\xbf0,-1,2\r\n\r\n1, 1,\r\n")
    machine, expected = started(), BACKGROUND
    level = machine.call("Level1.new", machine.call("Wall.new"))
    machine.call("PackMap.draw", level, -2, 9)
    machine.call("PackMap.set", level, 2, 1, 0)
    machine.call("PackMap.set", level, 3, 0, 2)
    for (row, column), tile in {(0, 0): 0, (0, 2): 2, (1, 0): 1, (1, 1): 1, (1, 2): 0}.items():
        expected = laid(expected, frames[tile], masks[tile], 6 * column - 2, 4 * row + 9)
    assert machine.screen == words(expected)
    places = {(-3, 9): -1, (3, 12): 0, (4, 12): -1, (4, 13): 1, (15, 9): 2, (16, 9): -1, (0, 17): -1}
    assert {place: machine.call("PackMap.at", level, *place) for place in places} == places


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no pictures, fonts or tile maps"),
        ({"a1.png": (4, 4), "a2.png": (5, 4)}, "a2.png: is 5x4, but the frames before it are 4x4"),
        ({"a1.png": (4, 4), "a01.png": (4, 4)}, "the same number"),
        ({"a.png": (4, 4), "a.csv": "0"}, "both be the class A"),
        ({"pack.png": (4, 4)}, "shared code"),
        ({"a.png": (512, 256)}, "words of heap"),
        ({"a.csv": "0,1\n0"}, "a.csv:2: has 1 cells"),
        ({"a.csv": "0,x"}, "a.csv:1: cell 2 is 'x'"),
    ],
)
def test_a_bad_folder_writes_nothing(files, message):
    for name, content in files.items():
        path = Path("art", name)
        path.write_text(content) if isinstance(content, str) else Image.new("1", content).save(path)
    result = pack()
    assert (result.exit_code, Path("out").exists()) == (1, False)
    assert message in result.stderr


def test_the_example_packs_again_after_an_edit_and_spares_the_user_s_classes():
    shutil.copytree(ROOT / "coins/pack", "art", dirs_exist_ok=True)
    assert pack().exit_code == 0
    Path("art/level.csv").write_text("0")
    assert pack().exit_code == 0
    assert "1 x 1 tiles" in Path("out/Level.jack").read_text()
    Path("out/Hero.jack").write_text("mine")
    save("hero", *np.ones((2, 1, 1)))
    assert (pack().exit_code, Path("out/Hero.jack").read_text()) == (1, "mine")


def test_a_batch_warns_of_classes_that_fit_only_apart():
    for name in "abc":
        save(name, *art(512, 200, is_masked=False)[0], np.ones((200, 512)))
    for _ in "written", "up to date":
        report = CliRunner().invoke(main, ["convert", "art", "-f", "jack"]).stderr
        total = sum(len(compile_jack(path.read_text())) for path in Path("out").glob("*.jack"))
        assert f"3 Jack classes take {total:,} VM commands, or {total + 3947:,} with the OS" in report
        assert "do not fit one program" in report
        assert "ROM" not in report
