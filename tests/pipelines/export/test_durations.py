"""Frames with their own delays, in every format that has time."""

import re
from fractions import Fraction
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np
import pytest

from hack_target.assembler import assemble_with_symbols
from hack_target.emulator import Computer
from hack_target.screen import unpack
from pipelines import PipelineError
from pipelines.export import MovieInfo
from pipelines.export.formats import FORMATS
from tests.hack_target.jack_compiler import compile_jack
from tests.hack_target.jack_vm import Machine
from tests.pipelines.export.test_movies import played

HOLDS = [20, 60_000, 70, 655_350, 30, 1500]


def seconds(milliseconds):
    return [Fraction(delay) / 1000 for delay in milliseconds]


@pytest.fixture
def timed(export):
    """Frame n has pixel n white."""

    def run(milliseconds, options, status=0):
        frames = np.eye(len(milliseconds), 8, dtype=bool)[:, None]
        return export(frames, options, status=status, durations=seconds(milliseconds))

    return run


def delays_in(path):
    return [(pixels.argmax(), round(delay)) for pixels, delay in played(path)]


@pytest.mark.parametrize("name", ["gif", "apng"])
def test_each_picture_is_stored_once_with_its_delay(timed, name):
    timed(HOLDS, f"-f {name}")
    assert delays_in(f"out/a.{name}") == list(enumerate(HOLDS))
    timed(HOLDS, f"-f {name} --frames 1")
    assert delays_in(f"out/a.frames-1.{name}") == [(1, 60_000)]


def test_a_gif_drops_only_frames_that_are_too_short_and_keeps_its_length(timed):
    timed([11, 20, 14, 15, 1000, 20, 12], "-f gif")
    assert delays_in("out/a.gif") == [(1, 30), (2, 20), (4, 1010), (5, 30)]


@pytest.mark.parametrize("delays", [HOLDS, [60_000], [Fraction(100, 3), 65_535_000, Fraction(1000, 7), 11]])
def test_mp4_times_each_frame(timed, delays):
    av = pytest.importorskip("av")
    timed(delays, "-f mp4")
    with av.open("out/a.mp4") as container:
        stream = container.streams.video[0]
        times = [frame.time for frame in container.decode(stream)] + [stream.duration * stream.time_base]
    assert times == pytest.approx(list(accumulate(seconds(delays), initial=0)), abs=1e-4)


def test_the_player_counts_each_delay_in_cycles(timed):
    delays = [20, 60_000, 70, 1500]
    timed(delays, "-f asm --clock 100000")
    rom, symbols = assemble_with_symbols(Path("out/a.asm").read_text())
    computer = Computer(rom)
    while computer.pc != symbols["FRAME1"]:
        computer.run(1)
    for frame in [1, 2, 3, 0] * 2:
        assert computer.pc == symbols[f"FRAME{frame}"] or frame == 0
        computer.run(100 * delays[frame])
        assert unpack(computer.screen)[0].argmax() == frame
    assert computer.pc == symbols["FRAME1"]


@pytest.mark.parametrize(
    ("delays", "count"),
    [([100, 300, 100], 5), ([30, 40, 30] * 2, 6), ([70, 70], 2), ([20, 60_000], 3001), ([70, 30_000, 50], None)],
)
def test_an_array_repeats_frames_at_one_rate(timed, delays, count):
    timed(delays, "-f h,bin --layout gfx")
    header, data = Path("out/a.h").read_text(), Path("out/a.bin").read_bytes()
    frame_ms, frames = (int(re.search(rf"_{name} (\d+)", header)[1]) for name in ("FRAME_MS", "FRAMES"))
    assert bytes.fromhex("".join(re.findall("0x(..)", header))) == data
    assert frames == len(data) == (count or frames)
    values, lengths = zip(*((value, len(list(run)) * frame_ms) for value, run in groupby(data)), strict=True)
    assert list(values) == [0x80 >> frame for frame in range(len(delays))]
    assert list(accumulate(lengths)) == pytest.approx(list(accumulate(delays)), abs=5)


def test_too_many_repeats_are_refused(timed):
    assert "the limits are 10,000" in timed([20, *[60_000] * 4], "-f bin --layout gfx", status=1).stderr
    assert not Path("out/a.bin").exists()
    with pytest.raises(PipelineError, match="64 MiB"):
        FORMATS["h"].given(layout="gfx").check(MovieInfo("a", (800, 480), 1, 2, durations=seconds([20, 60_000])))


def test_a_jack_class_has_each_picture_once_and_tells_its_delay(timed):
    assert "at most 327.67 s" in timed([*HOLDS, 20], "-f jack").stderr
    machine = Machine(compile_jack(Path("out/A.jack").read_text()), [0] * 8192)
    assert machine.call("A.frameCount") == 7
    assert [machine.call("A.duration", i) for i in range(7)] == [2, 6000, 7, 32767, 3, 150, 2]
