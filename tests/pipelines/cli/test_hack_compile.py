"""`vecfix hack compile`: the ROM's screen is compared with the file that `render` or `shade` writes."""

import re
from itertools import pairwise
from pathlib import Path

import pytest

from pipelines.cli import messages
from pipelines.cli.hack import compile as command

SCENES = Path(__file__).parents[3] / "scenes"
TILTED = Path(__file__).parents[1] / "data" / "tilted.toml"


@pytest.fixture
def ramp(vecfix):
    Path("ramp.py").write_text("from vecfix import Vec3\nSIZE = 21, 6\ndef shade(p):\n    return Vec3(p.u, p.v, 0.3)\n")
    return Path("ramp.py")


def assert_draws_the_hosts_frame(vecfix, source, *options, frame=0, rom="rom.hack"):
    compiled = vecfix("hack", "compile", source, "-o", rom, "--frame", frame, *options)
    assert compiled.exit_code == 0, compiled.output
    assert vecfix("hack", "run", rom, "--screen", "rom.screen.bin").exit_code == 0
    host = "shade" if source.suffix == ".py" else "render"
    assert vecfix(host, source, "-f", "screen", "--frames", frame, *options).exit_code == 0
    [expected] = Path("out").rglob("*.screen.bin")
    assert Path("rom.screen.bin").read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("source", [SCENES / "classic.toml", TILTED, SCENES / "mirror.toml"], ids=lambda p: p.stem)
def test_a_scene_is_traced_as_on_the_host(vecfix, source):
    assert_draws_the_hosts_frame(vecfix, source, "--size", "45x23")


def test_a_later_frame_of_the_mandelbrot_shader(vecfix):
    assert_draws_the_hosts_frame(vecfix, SCENES / "mandelbrot.py", "--size", "40x20", frame=9, rom="rom.asm")
    assert "mandelbrot.py:" in Path("rom.asm").read_text()


@pytest.mark.parametrize("dither", ["floyd-steinberg", "atkinson", "stucki", "bayer", "threshold"])
def test_colour_tone_and_each_dither(vecfix, ramp, dither):
    assert_draws_the_hosts_frame(vecfix, ramp, "--dither", dither, "--set", "exposure=-0.4", "--set", "contrast=1.3")


def test_check_reports_room_and_the_cycles_of_a_run(vecfix, ramp):
    report = vecfix("hack", "compile", ramp, "-o", "rom.hack", "--check").stderr
    cycles = vecfix("hack", "run", "rom.hack").stderr.split()[3]
    assert f"ROM: {len(Path('rom.hack').read_text().split()):,} of 32,768" in report
    assert f"matches the host's frame after {cycles} cycles" in report


def test_a_failed_check_keeps_the_old_file(vecfix, ramp, monkeypatch):
    def one_pixel_off(*args, still=command._still):
        program, [bits] = still(*args)
        bits = bits.copy()
        bits[4, 17] ^= True
        return program, iter([bits])

    monkeypatch.setattr(command, "_still", one_pixel_off)
    Path("rom.hack").write_text("old")
    result = vecfix("hack", "compile", ramp, "-o", "rom.hack", "--check", "--overwrite")
    assert result.exit_code == 1
    assert "differ: 1, the first at (17, 4)" in result.stderr
    assert Path("rom.hack").read_text() == "old"


def test_a_fault_is_foretold_and_then_explained(vecfix):
    Path("bad.py").write_text("SIZE = 8, 4\ndef shade(p):\n    return 1 / (p.x - 5)\n")
    checked = vecfix("hack", "compile", "bad.py", "-o", "rom.asm", "--check")
    assert checked.exit_code == 1
    assert "bad.py:3: div, pixel (5, 0): division by zero" in checked.stderr
    assert not Path("rom.asm").exists()
    assert "the ROM will stop at a fault" in vecfix("hack", "compile", "bad.py", "-o", "rom.asm").stderr
    assert "division by zero" in vecfix("hack", "run", "rom.asm").stderr


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--size", "513x8"], 1, "--size"),
        (["--dither", "blue-noise"], 1, "--dither"),
        (["--frame", "1"], 1, "there is no frame 1"),
        (["--play", "--frame", "1"], 2, "cannot take --frame"),
        (["--play", "--keys", "a.keys"], 2, "--keys needs --play and --check"),
        (["--play", "--check", "--keys", "a.keys"], 1, "a.keys"),
        (["--clock", "9"], 2, "--clock needs --play"),
        (["--play", "--clock", "1000000000", "--set", "fps=1"], 1, "lower --clock"),
        (["-o", "rom.png"], 2, ".hack or .asm"),
    ],
)
def test_refusals_write_nothing(vecfix, ramp, options, status, message):
    result = vecfix("hack", "compile", ramp, "-o", "rom.hack", *options)
    assert result.exit_code == status
    assert message in result.stderr
    assert list(Path().iterdir()) == [ramp]


@pytest.mark.parametrize("name", ["labyrinth.toml", "bricks.py"])
def test_the_examples_play(vecfix, name):
    Path("a.keys").write_text("up 2\nright")
    result = vecfix("hack", "compile", SCENES / name, "--play", "--check", "--keys", "a.keys", "-o", "rom.hack")
    assert "4 screens match the host's frames" in result.stderr
    assert vecfix("hack", "run", "rom.hack", "--max-cycles", "9e6", "--dump", "15").stdout > "RAM[15] = 2"


@pytest.mark.parametrize(
    ("lines", "chosen"),
    [
        ("", "--set dither=bayer --set pixel_size=2"),
        ("PIXEL_SIZE = 1", "--set dither=bayer"),
        ("DITHER = 'threshold'", "--set pixel_size=2"),
    ],
)
def test_playing_chooses_what_the_file_leaves_open(vecfix, lines, chosen):
    Path("a.py").write_text(f"SIZE, FRAMES = (128, 72), 1\n{lines}\ndef shade(p):\n    return p.u\n")
    report = vecfix("hack", "compile", "a.py", "--play", "--check", "-o", "rom.hack").stderr
    assert f"plays with {chosen}\n" in report
    assert "9 screens match" in report
    vecfix("hack", "run", "rom.hack", "--max-cycles", "3e6", "--screen", "rom.screen.bin")
    vecfix("shade", "a.py", "-f", "screen", *chosen.split())
    assert Path("rom.screen.bin").read_bytes() == Path("out/a.screen.bin").read_bytes()


def test_the_progress_of_a_check_advances(vecfix, ramp, monkeypatch):
    monkeypatch.setattr(messages, "BEAT_SECONDS", -1)
    report = vecfix("hack", "compile", ramp, "--play", "--check", "--clock", "25000000", "-o", "rom.hack").stderr
    counts = [int(count.replace(",", "")) for count in re.findall(r"([0-9,]+) cycles so far", report)]
    assert [round(b - a, -5) for a, b in pairwise(counts)] == [1_000_000] * 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["labyrinth.toml", "--dither", "atkinson"], "--dither bayer"), (["bounce.toml"], "a raycast scene or a")],
)
def test_what_cannot_play_is_refused(vecfix, arguments, message):
    result = vecfix("hack", "compile", SCENES / arguments[0], *arguments[1:], "--play", "-o", "rom.hack")
    assert (result.exit_code, Path("rom.hack").exists()) == (1, False)
    assert message in result.stderr


def test_a_table_too_large_for_the_machine_is_refused(vecfix):
    Path("big.py").write_text(
        "from vecfix import Fix, gather\n"
        "TABLE = Fix([i % 997 / 500 for i in range(20_000)])\n"
        "def shade(p):\n"
        "    return gather(TABLE, (p.u * p.v * 19_999).to_int())\n"
    )
    result = vecfix("hack", "compile", "big.py", "-o", "rom.hack")
    assert result.exit_code == 1
    assert "big.py: the program needs" in result.stderr
    assert "tables" in result.stderr
    assert not Path("rom.hack").exists()
