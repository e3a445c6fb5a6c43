"""Player ROMs, watched on the emulator with nothing skipped."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from hack_target import deltas
from hack_target.assembler import assemble, assemble_with_symbols, to_hack_text
from hack_target.clock import DEFAULT_CLOCK
from hack_target.emulator import Computer
from hack_target.errors import AddressError, HackError
from hack_target.machine import spell
from hack_target.player import Player
from hack_target.screen import pack
from pipelines import load_scene, render


def changing(count, words, seed=0):
    """Screens that each put `words` random words, and a run of one word, on the one before."""
    generator = np.random.default_rng(seed)
    screen = np.zeros(8192, np.uint16)
    for _ in range(count):
        screen = screen.copy()
        screen[generator.integers(0, 8192, words)] = generator.integers(0, 65536, words)
        screen[generator.integers(8192) :][:words] = generator.choice([0, 0x8000, 0xFFFF, 0x1234])
        yield screen


def build(screens, fps=25, clock=DEFAULT_CLOCK):
    player = Player(fps, clock, len(screens))
    for screen in screens:
        player.add(screen)
    return player.finish()


def assert_plays(listing, screens, fps, clock):
    """For three rounds, each frame is up when its time ends, and the next starts within three cycles of then."""
    symbols = assemble_with_symbols(listing.text).symbols
    # A copy that faults one cycle after it first reaches the first frame tells how long the start takes.
    first, trap = symbols["FRAME0"], assemble("A=-1\n0;JMP")
    computer, copy = Computer(listing.rom), Computer([*listing.rom[:first], *trap, *listing.rom[first + 2 :]])
    computer.ram[:-1] = copy.ram[:-1] = np.random.default_rng(9).integers(0, 65536, 24576)
    with pytest.raises(AddressError):
        copy.run(10**7)
    computer.run(copy.cycles - 1)
    assert computer.pc == first
    for _ in range(3):
        start = computer.cycles
        for frame, screen in enumerate(screens, 1):
            computer.run(start + round(frame * clock / fps) - 3 - computer.cycles)
            assert np.array_equal(computer.screen, screen)
            if frame == len(screens):
                computer.run(3)
                assert computer.pc == symbols["FRAME0"]
            elif f"FRAME{frame}" in symbols:
                computer.run(1)
                assert computer.pc == symbols[f"FRAME{frame}"]
    assert not listing.warning


@pytest.mark.parametrize(("fps", "clock"), [(1, 1000), (29.97, 50_000), (25, DEFAULT_CLOCK), (240, 10**9)])
def test_frames_come_on_time_and_loop(fps, clock, hasm):
    a, b, c, d = changing(4, 20)
    screens = [a, a, b, c, c, c, d, a]
    listing = build(screens, fps, clock)
    assert_plays(listing, screens, fps, clock)
    assert to_hack_text(listing.rom) == hasm(listing.text)
    computes = {line.strip() for line in listing.text.splitlines() if line.startswith(" ") and "@" not in line}
    assert computes == {spell(word) for word in listing.rom.tolist() if word >> 15}
    assert not any(word >> 15 and word & 0b100000 and word & 0b111 for word in listing.rom.tolist())


def test_the_longest_waits_are_checked_without_sitting_through_them():
    assert f"Wait {2**37 - 2:,} cycles" in build([np.zeros(8192, int)], 2**-7, 2**30).text


def test_flat_areas_and_held_frames_take_little_rom():
    flashes = [np.full(8192, 0xFFFF * (frame // 10 % 2)) for frame in range(1000)]
    assert len(build(flashes).rom) < 4000


def test_a_slow_clock_gets_quicker_code_or_else_a_warning():
    white = np.zeros(8192, np.uint16)
    screens = [white, np.where(np.arange(8192) < 400, 0xFFFF, white)]
    assert_plays(build(screens, 1, 1000), screens, 1, 1000)
    assert "painting outlasts 2 of 2 frames" in build(screens, 25, 1000).warning


@pytest.mark.parametrize("clock", [10**6, 3 * 10**6])  # Only the faster has time to repaint a whole screen.
@pytest.mark.parametrize("words", [30, 700, 8192])
def test_the_refusal_is_prompt_and_its_number_is_true(words, clock):
    player, screens = Player(25, clock, 5000), []
    with pytest.raises(HackError, match=r"--size.*--dither such as bayer.*--frames") as refusal:
        for screen in changing(5000, words):
            screens.append(screen)
            player.add(screen)
    lone_changes = sum(((new != old) & (new != np.roll(new, 1))).sum() for old, new in pairwise(screens[:-1]))
    assert 2 * lone_changes < 32_768  # Each takes two instructions at least, so no hopeless frame was taken.
    fitting = int(re.match(r"only the first (\d+) of 5,000 frames", str(refusal.value))[1])
    assert_plays(build(screens[:fitting], 25, clock), screens[:fitting], 25, clock)
    with pytest.raises(HackError, match=f"only the first {fitting} of"):
        build(screens[: fitting + 1], 25, clock)


def test_a_faulty_rom_is_never_returned(monkeypatch):
    stores = deltas.stores
    monkeypatch.setattr(deltas, "stores", lambda words: stores(words)[:-1])
    with pytest.raises(HackError, match="shows frame 0 wrong"):
        build(list(changing(2, 5)))


@pytest.mark.parametrize(("fps", "clock"), [(0, 1000), (25, -1), (float("nan"), 1000), (25, float("inf"))])
def test_a_senseless_pace_is_refused(fps, clock):
    with pytest.raises(HackError, match="above 0"):
        Player(fps, clock, 1)


def test_the_default_clock_needs_no_numpy():
    code = "import sys, hack_target.clock; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_example_fits_with_room_to_spare(hasm):
    scene = load_scene(Path(__file__).parents[2] / "scenes" / "bounce.toml")
    screens = [pack(render(scene, frame=frame).bits) for frame in range(scene.frames)]
    assert len({screen.tobytes() for screen in screens}) == 24
    listing = build(screens, scene.fps)
    assert len(listing.rom) < 28_000
    assert to_hack_text(listing.rom) == hasm(listing.text)
    assert_plays(listing, screens, scene.fps, DEFAULT_CLOCK)
