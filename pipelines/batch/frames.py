"""Making the contents of one frame's files: trace, dither, verify and encode."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.batch.plans import Pace
from pipelines.dither import Dither
from pipelines.export.formats import Format
from pipelines.image.frame import Frame
from pipelines.runtime.program import Program
from pipelines.runtime.scheduling import Scheduler, trace
from pipelines.runtime.tiles import cut, task_pixels
from vecfix import Fix

# A larger frame is cut up however cheap it is, which bounds a worker's memory.
_WHOLE_FRAME_PIXELS = 1 << 20
_TRUSTED_FRAMES = 16


@dataclass(frozen=True)
class Order:
    picture: Program | NDArray[np.int32]
    dither: Dither
    formats: Sequence[Format]
    engine: str
    tile: int | None


def make(order: Order, pace: Pace, scheduler: Scheduler, advance: Callable[[int], None]) -> list[Any]:
    """What each format encodes the frame to. A small, quick frame is one task, and any other is traced in tiles."""
    picture = order.picture
    if isinstance(picture, Program):
        if pace.trusted_frames > 0:
            pace.trusted_frames -= 1
            return scheduler.run(partial(_whole, order, picture))
        outcome = order.tile**2 if order.tile else scheduler.run(partial(_whole_if_quick, order, picture))
        if isinstance(outcome, list):
            pace.trusted_frames = _TRUSTED_FRAMES
            return outcome
        picture = trace(
            picture, cut(picture.size, order.tile, outcome, scheduler.workers), order.engine, scheduler, advance
        )
    return scheduler.run_here(partial(_encode, order, picture))


def _whole_if_quick(order: Order, program: Program) -> list[Any] | int:
    """The encoded frame, or else the number of pixels that a tile should have."""
    pixels = task_pixels(program, order.engine)
    if math.prod(program.size) > min(pixels, _WHOLE_FRAME_PIXELS):
        return pixels
    return _whole(order, program)


def _whole(order: Order, program: Program) -> list[Any]:
    width, height = program.size
    return _encode(order, program.run(range(width), range(height), order.engine))


def _encode(order: Order, linear: NDArray[np.int32]) -> list[Any]:
    frame = Frame(Fix.adopt(linear), order.dither)
    return [entry.encode(frame) for entry in order.formats]
