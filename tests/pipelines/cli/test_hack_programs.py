"""`vecfix hack asm`, `disasm` and `run`, on programs of the kinds that the course sets."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from hack_target.keyboard import Typist

END = " (END) @END 0;JMP"
ADD = "@2 D=A @3 D=D+A @0 M=D"
ADD_HACK = "".join(f"{word:016b}\n" for word in (2, 0xEC10, 3, 0xE090, 0, 0xE308))
MULT = "@R2 M=0 (L) @R1 MD=M-1 @END D;JLT @R0 D=M @R2 M=M+D @L 0;JMP" + END
RECT = "@SCREEN D=A @at M=D (L) @at A=M M=-1 @32 D=A @at M=D+M @R0 MD=M-1 @L D;JGT" + END
FILL = (
    "(TOP) @SCREEN D=A @at M=D (L) @KBD D=M @PAINT D;JEQ D=-1 (PAINT) @at A=M M=D "
    "@at MD=M+1 @KBD D=D-A @L D;JLT @TOP 0;JMP"
)
# Busy for 1.8 million cycles, as an operating system starts; then stores each key from RAM[100] on.
ECHO = (
    "@30 D=A @n M=D (BOOT) @30000 D=A (SPIN) @SPIN D=D-1;JGT @n MD=M-1 @BOOT D;JGT @99 D=A @at M=D "
    "(DOWN) {0} @KBD D=M @DOWN D;JEQ @at AM=M+1 M=D (UP) {0} @KBD D=M @UP D;JNE @DOWN 0;JMP"
)
SYS_HALT = "@256 D=A @SP M=D (L) @SP AM=M+1 A=A-1 M=0 M=!M M=!M @SP AM=M-1 D=M @END D;JNE @L 0;JMP" + END
COUNT = "(L) @0 M=M+1 @L 0;JMP"


def save(program):
    Path("p.asm").write_text(program.replace(" ", "\n"))
    return "p.asm"


@pytest.fixture
def run(vecfix):
    def outcome(program, *options):
        result = vecfix("hack", "run", save(program), "--json", *options)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return outcome


def test_there_and_back(vecfix):
    assert vecfix("hack", "asm", save(ADD)).exit_code == 0
    assert Path("p.hack").read_text() == ADD_HACK
    assert vecfix("hack", "disasm", "p.hack", "-o", "new/back.asm").exit_code == 0
    assert vecfix("hack", "asm", "new/back.asm", "-o", "-").stdout == ADD_HACK
    assert vecfix("hack", "run", "p.hack", "--dump", "0").stdout == "RAM[0] = 5\n"


def test_a_file_as_people_save_it(vecfix):
    Path("P.ASM").write_bytes(b"\xef\xbb\xbf/* a\r\nb */\r\n\t@2 // caf\xe9 /*\r\nD = A\r@3\n\nD=A+D\n@0\nM=D")
    assert vecfix("hack", "asm", "P.ASM", "-o", "-").stdout == ADD_HACK
    Path("wide.asm").write_text("@2", "utf-16")
    assert "UTF-16" in vecfix("hack", "asm", "wide.asm").stderr


def test_every_mistake_is_listed(vecfix):
    result = vecfix("hack", "asm", save("D=Q (X) /* */ (X) @32768 /* @1"))
    assert result.exit_code == 1 and not Path("p.hack").exists()
    assert [line.split(":")[2] for line in result.stderr.splitlines()] == ["1", "5", "6", "7"]


def test_files_are_spared(vecfix):
    save(ADD)
    Path("p.hack").write_text("mine")
    assert "--overwrite" in vecfix("hack", "asm", "p.asm").stderr
    assert Path("p.hack").read_text() == "mine"
    assert vecfix("hack", "asm", "p.asm", "--overwrite").exit_code == vecfix("hack", "asm", "p.asm").exit_code == 0
    Path("link.png").hardlink_to("p.asm")
    for output in ("p.asm", "missing/../p.asm", "link.png"):
        assert "is the input" in vecfix("hack", "asm", "p.asm", "-o", output).stderr
    assert "is the input" in vecfix("hack", "run", "p.asm", "--screen", "link.png").stderr
    assert Path("p.asm").read_text().split() == ADD.split()


def test_ram_is_set_and_dumped_signed(run):
    assert run(MULT, "--set", "R0=-6,RAM[1]=0x7", "--dump", "R2,0-1")["ram"] == {"2": -42, "0": -6, "1": -1}


def test_screenshots_and_a_recording(run):
    plain = run(RECT, "--set", "0=50", "--screen", "s.screen.bin")
    assert run(RECT, "--set", "0=50", "--screen", "s.png", "--gif", "s.gif") == plain
    expected = np.ones((256, 512), bool)
    expected[:50, :16] = False
    assert np.array_equal(Image.open("s.png"), expected)
    assert Path("s.screen.bin").read_bytes() == (b"\xff\xff" + bytes(62)) * 50 + bytes(64 * 206)
    with Image.open("s.gif") as movie:
        rows = [frame.convert("L").histogram()[0] // 16 for frame in ImageSequence.Iterator(movie)]
    assert rows == sorted(rows) and set(rows) == set(range(51)) and len(rows) <= 275


@pytest.mark.parametrize(("keys", "word"), [([], 0), (["a"], -1), (["left@5e6"], -1), (["@@0-5e6"], 0)])
def test_fill_settles_after_the_last_key(run, keys, word):
    outcome = run(FILL, "--dump", "SCREEN-24575", *(f"--key={key}" for key in keys))
    assert outcome["halted"] and outcome["waiting"] and set(outcome["ram"].values()) == {word}
    assert (outcome["cycles"] > 5e6) == ("5e6" in str(keys))


@pytest.mark.parametrize("meanwhile", ["", "@SP M=M+1 M=M-1", "@SCREEN M=!M"])
def test_no_typed_key_is_lost(run, meanwhile):
    arguments = ECHO.format(meanwhile), "--type", r"aa{left}{{}\n", "--dump", "100-105", "--max-cycles", "2e7"
    outcome = run(*arguments)
    assert list(outcome["ram"].values()) == [97, 97, 130, 123, 128, 0]
    assert outcome["halted"] == ("SCREEN" not in meanwhile)
    assert run(*arguments, "--gif", "r.gif") == outcome


def test_a_key_to_come_delays_only_a_program_that_listens(run):
    assert not run(ECHO.format(""), "--key", "a@9e6", "--max-cycles", "5e6")["halted"]
    outcome = run("@KBD D=M " + SYS_HALT, "--key", "a@9e6")
    assert outcome["halted"] and not outcome["waiting"] and outcome["cycles"] < 200


def test_the_limit_fails_only_a_run_that_expected_a_halt(vecfix, run, monkeypatch):
    monkeypatch.setattr("hack_target.emulator.DEFAULT_MAX_CYCLES", 4000)
    assert run(COUNT, "--max-cycles", "400", "--dump", "0")["ram"] == {"0": 100}
    assert not run(COUNT, "--screen", "s.png")["halted"]
    result = vecfix("hack", "run", "p.asm")
    assert result.exit_code == 1 and "limit of 4,000 cycles" in result.stderr


def test_a_bad_address_names_the_line(vecfix):
    result = vecfix("hack", "run", save("//note (X) @24577 M=1"), "--json")
    assert result.exit_code == 1 and "p.asm:4: instruction 1 (M=1)" in result.stderr
    assert not json.loads(result.stdout)["halted"]


def test_an_interrupted_run_leaves_files_as_they_were(vecfix, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Typist, "run_until", interrupt)
    Path("s.png").write_text("old")
    assert vecfix("hack", "run", save(COUNT), "--screen", "s.png", "--gif", "s.gif", "--overwrite").exit_code == 130
    assert sorted(path.name for path in Path().iterdir()) == ["p.asm", "s.png"] and Path("s.png").read_text() == "old"


@pytest.mark.parametrize(
    "options",
    ["--set=R0", "--set=0=65536", "--dump=24577", "--dump=5-2", "--dump=nobody", "--key=shift", "--key=a@5-5",
     "--key=a --key=b", "--type=é", "--max-cycles=0", "--screen=s.jpg", "--gif=s.png", "--frame-cycles=5"],
)  # fmt: skip
def test_wrong_usage(vecfix, options):
    assert vecfix("hack", "run", save(ADD), *options.split()).exit_code == 2


def test_profile(vecfix, run):
    outcome = run(MULT, "--set", "R0=6,R1=7", "--profile")
    assert outcome["profile"][0] == {
        "name": "L",
        "first": 2,
        "last": 11,
        "cycles": 74,
        "share": 74 / outcome["cycles"],
        "calls": 1,
    }
    assert sum(routine["cycles"] for routine in outcome["profile"]) == outcome["cycles"]
    text = vecfix("hack", "run", "p.asm", "--set", "R0=6,R1=7", "--profile").stdout
    assert text.splitlines()[1].split() == ["L", "74", f"{74 / outcome['cycles']:.1%}", "1", "74.0"]


@pytest.mark.parametrize(("rom", "place"), [("rom.asm", "bad.py:3"), ("rom.hack", "ROM address")])
def test_an_arithmetic_fault_is_explained(vecfix, rom, place):
    Path("bad.py").write_text("SIZE = 8, 4\ndef shade(p):\n    return 1 / (p.x - 5)\n")
    assert vecfix("hack", "compile", "bad.py", "-o", rom).exit_code == 0
    result = vecfix("hack", "run", rom, "--json", "--screen", "s.png")
    assert result.exit_code == 1
    for message in (result.stderr, json.loads(result.stdout)["error"]):
        assert place in message
        assert "pixel (5, 0): division by zero" in message
    assert not Path("s.png").exists()
