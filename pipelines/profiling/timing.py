"""Takes one frame through the stages of a render, and times each."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from hack_target.screen import HEIGHT, WIDTH
from pipelines.colour.palettes import BLACK_AND_WHITE
from pipelines.dither import Dither
from pipelines.export.hack import verified_words
from pipelines.export.pictures import dithered_png
from pipelines.image.frame import Frame
from pipelines.runtime.program import Program
from pipelines.runtime.scheduling import Scheduler, trace
from pipelines.runtime.tiles import cut, task_pixels
from vecfix import FixError


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = time.perf_counter() - start


def time_frame(watch: Stopwatch, program: Program, dither: Dither, engine: str, scheduler: Scheduler) -> None:
    """Times each stage. Each first runs on a pixel or four, so that what is paid only once counts as compiling."""
    fits_hack = program.size[0] <= WIDTH and program.size[1] <= HEIGHT and dither.palette == BLACK_AND_WHITE
    with watch.stage("compile"):
        with suppress(FixError):  # the whole frame will report it
            program.run(range(1), range(1), engine)
        tiny = Frame.of(program, np.zeros_like(program.blank(range(2), range(2))), dither, engine)
        dithered_png(tiny)
        if fits_hack:
            verified_words(tiny.bits, (0, 0))
    tiles = cut(program.size, None, task_pixels(program, engine), scheduler.workers)
    with watch.stage("pixels"):
        frame = Frame.of(program, trace(program, tiles, engine, scheduler), dither, engine)
    with watch.stage("dither"):
        _ = frame.indices if dither.palette else frame.pixels
    if fits_hack:
        with watch.stage("verify"):
            verified_words(frame.bits, (0, 0))
    with watch.stage("encode"):
        dithered_png(frame)
