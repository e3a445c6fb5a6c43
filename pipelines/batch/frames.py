"""Making the contents of one frame's files: trace, dither, verify and encode."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.batch.plans import Plan
from pipelines.dither import Dither
from pipelines.export.formats import Format
from pipelines.image.finishing import compile_with_finish
from pipelines.image.frame import Frame
from pipelines.runtime.program import Program
from pipelines.runtime.scheduling import CPU_COUNT, Scheduler, trace
from pipelines.runtime.tiles import cut, task_pixels

_WHOLE_FRAME_PIXELS = 1 << 20  # a larger frame is always tiled, which bounds a worker's memory
_UNTIMED_FRAMES = 16  # after a quick frame, this many are assumed to be quick too


@dataclass(frozen=True)
class FrameTask:
    picture: Program | Frame
    dither: Dither
    formats: Sequence[Format]
    engine: str
    tile: int | None
    rotate: int = 0
    invert: bool = False

    def run(self, plan: Plan, scheduler: Scheduler, advance: Callable[[int], None]) -> list[Any]:
        """Returns the content for each format. A small, quick frame is one task, and any other is traced in tiles."""
        program = self.picture
        if not isinstance(program, Program):
            return scheduler.run_here(partial(self._encode, replace(program, dither=self.dither)))
        if plan.untimed_frames > 0:
            plan.untimed_frames -= 1
            return scheduler.run(partial(self._whole, program))
        if scheduler.shares_memory and self.engine == "fused":
            compile_with_finish(program)  # No worker waits for this, so they trace other scenes meanwhile.
        outcome = self.tile**2 if self.tile else scheduler.run(partial(self._whole_if_quick, program))
        if isinstance(outcome, list):
            plan.untimed_frames = _UNTIMED_FRAMES
            return outcome
        tiles = cut(program.size, self.tile, outcome, scheduler.workers)
        traced = trace(program, tiles, self.engine, scheduler, advance)
        return scheduler.run_here(partial(self._finish, program, traced, min(scheduler.workers, CPU_COUNT)))

    def _whole_if_quick(self, program: Program) -> list[Any] | int:
        """Returns the encoded frame if it is quick, and otherwise the number of pixels that a tile should have."""
        pixels = task_pixels(program, self.engine)
        return pixels if math.prod(program.size) > min(pixels, _WHOLE_FRAME_PIXELS) else self._whole(program)

    def _whole(self, program: Program) -> list[Any]:
        width, height = program.size
        return self._finish(program, program.run(range(width), range(height), self.engine))

    def _finish(self, program: Program, traced: NDArray[np.int32], workers: int = 1) -> list[Any]:
        return self._encode(Frame.of(program, traced, self.dither, self.engine, workers))

    def _encode(self, frame: Frame) -> list[Any]:
        frame = (frame.inverted() if self.invert else frame).rotated(self.rotate)
        return [entry.encode(frame) for entry in self.formats]
