"""Running a per-pixel program over a frame, a tile to a dask task."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from operator import attrgetter

import dask.threaded
import numpy as np
from numpy.typing import NDArray

from pipelines.program import Program
from pipelines.tiles import Tile
from vecfix import FixError

# dask's cost for each task grows with the graph, so a frame of many small tiles is fed to it in windows.
_WINDOW_TILES = 1024


def trace(program: Program, tiles: Iterator[Tile], engine: str, workers: int | None) -> NDArray[np.int32]:
    """The frame's raw linear light, from tiles in row-major order.

    If pixels fault, raises the `FixError` of the first in row-major order, whatever the tiles and their timing.
    """
    width, height = program.size
    linear = np.empty((height, width) if program.channels == 1 else (height, width, program.channels), np.int32)
    first_fault: FixError | None = None
    while window := list(islice(tiles, _WINDOW_TILES)):
        if first_fault is not None and first_fault.element < window[0].corner:
            break
        graph = {("tile", *tile.corner): (partial(_trace_into, linear, program, tile, engine),) for tile in window}
        outcomes = dask.threaded.get(graph, list(graph), num_workers=workers)
        faults = [fault for fault in (first_fault, *outcomes) if fault is not None]
        first_fault = min(faults, key=attrgetter("element"), default=None)
    if first_fault is not None:
        raise first_fault
    return linear


def _trace_into(linear: NDArray[np.int32], program: Program, tile: Tile, engine: str) -> FixError | None:
    """Each worker copies its own tile, which leaves no serial work. A fault is returned, for the others to finish."""
    try:
        linear[tile.region] = program.run(tile.columns, tile.rows, engine)
    except FixError as fault:
        return fault
    return None
