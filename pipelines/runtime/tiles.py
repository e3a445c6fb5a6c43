"""Cuts a frame into tiles, and chooses a tile size that keeps each task short."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from pipelines.runtime.program import Program
from vecfix import FixError

# A band is large enough to hide a task's fixed cost on either engine, yet small enough to share out a Hack-sized frame.
_BAND_PIXELS = 1 << 16
# Each band repeats the work of its columns, so a large frame has larger bands, while every worker still gets two.
_LARGE_BAND_PIXELS = 1 << 18
# A task should take this long. On limbs, each call walks the graph in Python, which would be a third of a shorter one.
_TASK_SECONDS = {"fused": 0.2, "limbs": 1.0}
_PROBE_SIDE = 16
# A call's fixed cost equals that of this many pixels, so no smaller tile is useful.
_OVERHEAD_PIXELS = {"fused": 16, "limbs": 8192}


class Tile(NamedTuple):
    columns: range
    rows: range

    @property
    def corner(self) -> tuple[int, int]:
        """Returns (y, x) of the first pixel."""
        return self.rows.start, self.columns.start

    @property
    def region(self) -> tuple[slice, slice]:
        """Returns the tile's index in an array of the whole frame."""
        return slice(self.rows.start, self.rows.stop), slice(self.columns.start, self.columns.stop)

    @property
    def pixels(self) -> int:
        return len(self.columns) * len(self.rows)


def cut(size: tuple[int, int], side: int | None = None, pixels: int = _BAND_PIXELS, workers: int = 1) -> Iterator[Tile]:
    """Yields squares of the given side, or else bands or parts of a row with at most `pixels`, in row-major order."""
    width, height = size
    band = max(_BAND_PIXELS, min(_LARGE_BAND_PIXELS, width * math.ceil(height / (2 * workers if workers > 1 else 1))))
    across, down = (side, side) if side else (min(width, pixels), max(1, min(pixels, band) // width))
    for top in range(0, height, down):
        for left in range(0, width, across):
            yield Tile(range(left, min(left + across, width)), range(top, min(top + down, height)))


def task_pixels(program: Program, engine: str, seconds: float | None = None) -> int:
    """Returns how many pixels make a short task on this machine, timed on a sparse grid over the whole frame."""
    least, whole = _OVERHEAD_PIXELS[engine], math.prod(program.size)
    seconds = seconds or _TASK_SECONDS[engine]
    if whole <= least:
        return whole
    if engine == "fused":
        # Time one row first, in case the whole grid is slow. It is tried twice, as the first run may compile.
        for _ in range(2):
            if (pixels := _probe(program, engine, seconds, rows=1)) >= _PROBE_SIDE**2:
                break
        else:
            return max(least, pixels)
    return whole if whole <= _PROBE_SIDE**2 else max(least, _probe(program, engine, seconds, rows=_PROBE_SIDE))


def _probe(program: Program, engine: str, task_seconds: float, rows: int) -> int:
    steps = math.ceil(program.size[0] / _PROBE_SIDE), math.ceil(program.size[1] / rows)
    grid = Tile(*(range(step // 2, side, step) for side, step in zip(program.size, steps, strict=True)))
    start = time.thread_time()
    with contextlib.suppress(FixError):  # Tracing will find the first fault.
        program.run(grid.columns, grid.rows, engine)
    seconds = max(time.thread_time() - start, 1e-6)
    return int(task_seconds / seconds * (grid.pixels + _OVERHEAD_PIXELS[engine]))
