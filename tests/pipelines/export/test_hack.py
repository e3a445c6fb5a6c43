"""Formats for the Hack computer, read back as its tools would."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from hack_target.assembler import assemble, from_hack_text
from hack_target.emulator import Computer
from hack_target.jack import jack_class


def shown(words):
    y, x = np.indices((256, 512))
    return np.asarray(words, np.int64)[32 * y + x // 16] >> x % 16 & 1 == 0


def on_white(bits, x, y):
    whole = np.ones((256, 512), bool)
    whole[y : y + bits.shape[0], x : x + bits.shape[1]] = bits
    return whole


def dirty(rom):
    computer = Computer(rom)
    computer.screen[:] = 0x1234
    return computer


def replay(script):
    """By the Java emulator's grammar, which is the stricter: no `_` in a name, and signed numbers."""
    *commands, rest = map(str.strip, re.split("[,;]", re.sub("//.*", "", script.read_text())))
    assert (rest, script.read_text().rstrip()[-1]) == ("", ";")
    computer = dirty(assemble((script.parent / re.fullmatch(r"load ([A-Za-z]+\.asm)", commands[0])[1]).read_text()))
    for command in commands[1:]:
        if command == "ticktock":
            computer.run(1)
        else:
            address, value = map(int, re.fullmatch(r"set RAM\[(\d+)\] (-?\d+)", command).groups())
            assert -32768 <= value <= 32767
            computer.ram[address] = value & 0xFFFF
    assert computer.run(100)
    return computer.screen


def rom_of(name):
    return from_hack_text(Path("out", name).read_text())


@pytest.mark.parametrize(("size", "at"), [((512, 256), (0, 0)), ((21, 5), (7, 3)), ((17, 2), (495, 254))])
def test_every_format_shows_the_same_screen(export, dots, size, at):
    frames = dots(*size)
    frames[0, 0, :16] = np.arange(16) < 15  # 0x8000
    result = export(frames, "-f screen,verifier,hack,asm,tst,mem --at {},{}".format(*at))
    painter = dirty(rom_of("a.hack"))
    assert painter.run() and "verified" in result.stderr
    np.testing.assert_array_equal(assemble(Path("out/a.asm").read_text()), rom_of("a.hack"))
    memory = [int(word, 16) for word in Path("out/a.mem").read_text().split()]
    for words in np.fromfile("out/a.screen.bin", "<u2"), painter.screen, replay(Path("out/a.tst")), memory:
        assert len(words) == 8192
        np.testing.assert_array_equal(shown(words), on_white(frames[0], *at))
    export(on_white(frames[0], *at)[None], "-f verifier", ["whole"])
    np.testing.assert_array_equal(rom_of("a.verify.hack"), rom_of("whole.verify.hack"))


def test_a_script_of_any_name_finds_its_rom(export, dots):
    frames = dots(9, 2, 2)
    export(frames, "-f tst", ["1, é;"])
    np.testing.assert_array_equal(shown(replay(Path("out/1, é;/0001.tst"))), on_white(frames[1], 0, 0))
    for name in "abab":
        result = export(frames[int(name == "a")][None], "-f tst", [name])
    assert "up to date" in result.stderr


def test_an_animation_is_one_paced_rom(export, dots):
    frames = dots(20, 4, 3)
    export(frames, "-f hack,asm --at 3,9 --clock 2000000")
    assert sorted(file.name for file in Path("out").glob("a*")) == ["a.asm", "a.hack"]
    np.testing.assert_array_equal(assemble(Path("out/a.asm").read_text()), rom_of("a.hack"))
    computer = dirty(rom_of("a.hack"))
    for frame in range(7):
        computer.run(200_000 * frame + 150_000 - computer.cycles)
        np.testing.assert_array_equal(shown(computer.screen), on_white(frames[frame % 3], 3, 9))
    assert "frames a second" in export(frames, "-f hack --clock 100").stderr


def test_one_chosen_frame_gets_a_painter(export, dots):
    frames = dots(20, 4, 3)
    export(frames, "-f hack --frames 2")
    computer = dirty(rom_of("a/0002.hack"))
    assert computer.run()
    np.testing.assert_array_equal(shown(computer.screen), on_white(frames[2], 0, 0))


def test_a_full_rom_costs_no_other_file(export, dots):
    assert "only the first 1 of 4" in export(dots(512, 256, 4), "-f hack,gif,pbm", status=1).stderr
    names = {file.name for file in Path("out").rglob("*") if file.is_file() and ".vecfix" not in file.parts}
    assert names == {"a.gif", "index.html", *(f"{frame:04}.pbm" for frame in range(4))}


@pytest.mark.parametrize("name", ["screen", "tst", "mem", "hack", "asm"])
@pytest.mark.parametrize("count", [1, 2])
def test_a_fault_in_packing_stops_the_export(export, dots, monkeypatch, name, count):
    monkeypatch.setattr("hack_target.screen.pack", lambda bits: np.zeros(8192, np.uint16))
    assert "row 0" in export(dots(20, 4, count), f"-f {name}", status=1).stderr
    assert not list(Path("out").rglob(f"[a0]*.{name}*"))


@pytest.mark.parametrize("count", [1, 3])
def test_a_class_names_its_file_and_reports_its_size(export, dots, count):
    frames = dots(20, 4, count)
    expected = jack_class("MyTitle", list(frames), at=(5, 6))
    assert f"{expected.vm_commands:,} VM commands" in export(frames, "-f jack --at 5,6", ["my-title"]).stderr
    assert Path("out/MyTitle.jack").read_text() == expected.text


@pytest.mark.parametrize(("options", "names"), [("jack", ["my-title", "my_title"]), ("tst,asm", ["VecfixHalt"])])
def test_clashing_names_are_refused_at_once(vecfix, options, names):
    result = vecfix("render", "-f", options, *(f"{name}.toml" for name in names))
    assert (result.exit_code, "would both write" in result.stderr, Path("out").exists()) == (1, True, False)


@pytest.mark.parametrize("options", ["--at 493,0", "--at 0,253 -f png,jack", "--at 500,0 -f hack"])
def test_a_picture_may_not_stick_out(export, dots, options):
    assert "--at" in export(dots(20, 4), options, status=1).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize("options", ["--at 512,0", "--at 1", "--at -1,0", "--clock 0", "--layout oled"])
def test_bad_values_are_wrong_usage(export, dots, options):
    assert options.split()[0] in export(dots(2, 2), options, status=2).stderr


@pytest.mark.parametrize(
    ("count", "option", "stale"),
    [
        (1, "--at 1,0", {"screen", "hack", "tst", "jack"}),
        (1, "--clock 5000000", set()),
        (2, "--clock 5000000", {"hack"}),
        (2, "--layout ssd1306", {"h", "bin"}),
    ],
)
def test_an_option_makes_only_its_formats_stale(export, dots, count, option, stale):
    frames, names = dots(9, 3, count), ["xbm", "screen", "hack", "tst", "jack", "h", "bin", "gif"]
    export(frames, f"-f {','.join(names)} --layout gfx")
    assert stale == {n for n in names if "rendered" in export(frames, f"--json -f {n} --layout gfx {option}").stdout}


def test_without_the_record_only_equal_files_are_taken_back(export, dots):
    frames, options = dots(9, 3, 2), "-f png,gif,h --layout gfx"
    export(frames, options)
    shutil.rmtree("out/.vecfix")
    Path("out/a.h").write_text("mine")
    assert "a.h was not written by vecfix" in export(frames, options, status=1).stderr
    assert Path("out/a.h").read_text() == "mine"
    assert "up to date" in export(frames, "-f png,gif").stderr
