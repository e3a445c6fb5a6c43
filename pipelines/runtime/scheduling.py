"""Runs tasks through dask, and runs a per-pixel program over a frame with a task for each tile."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, takewhile
from operator import attrgetter
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from pipelines.errors import SchedulerError
from pipelines.runtime.program import Program
from pipelines.runtime.tiles import Tile
from vecfix import FixError

try:
    import dask.threaded
    from dask.system import CPU_COUNT
except ValueError as error:  # dask reads its settings as it is imported, and names a malformed file.
    raise SchedulerError(" ".join(str(error).split())) from error

# dask's settings can name code to run. For a user with no home, it reads them from a `~` in the current folder.
if any(path.startswith("~") for path in dask.config.paths):
    dask.config.refresh(paths=[path for path in dask.config.paths if not path.startswith("~")])

Result = TypeVar("Result")
Task = TypeVar("Task", bound=Callable[[], Any])

# dask's cost for each task grows with the graph, so a frame of many small tiles is fed to it in windows.
_WINDOW_TASKS = 1024


class Scheduler(Protocol):
    """Several threads may call a scheduler at once. Their tasks, which must be picklable, share the workers."""

    shares_memory: bool  # Tasks can write straight into this process's arrays.

    @property
    def workers(self) -> int: ...

    def run(self, task: Callable[[], Result]) -> Result: ...

    def run_here(self, task: Callable[[], Result]) -> Result:
        """Runs a task in this process, since its data would cost too much to send."""

    def run_each(
        self, tasks: Iterable[Task], receive: Callable[[Any], None], is_needed: Callable[[Task], bool]
    ) -> None:
        """Starts tasks in order until one is not needed. `receive` gets each result, in any order, on any thread."""

    def close(self, *, hurry: bool) -> None:
        """Cancels the queued tasks. Without `hurry`, it waits for the running ones."""


class Threads:
    """Runs tasks on dask's threaded scheduler, with one pool for all callers."""

    shares_memory = True

    def __init__(self, workers: int | None = None) -> None:
        self.workers: int = workers or CPU_COUNT
        self._pool = ThreadPoolExecutor(self.workers, "vecfix-worker")

    def run(self, task: Callable[[], Result]) -> Result:
        return dask.threaded.get({"task": (partial(self._perform, task),)}, "task", pool=self._pool)

    def run_here(self, task: Callable[[], Result]) -> Result:
        return self.run(task)

    def run_each(
        self, tasks: Iterable[Task], receive: Callable[[Any], None], is_needed: Callable[[Task], bool]
    ) -> None:
        def run_next() -> None:  # dask would start a graph's tasks in an order of its own.
            if is_needed(task := window.popleft()):
                receive(self._perform(task))

        tasks = takewhile(is_needed, tasks)
        while window := deque(islice(tasks, _WINDOW_TASKS)):
            graph = {("task", index): (run_next,) for index in range(len(window))}
            dask.threaded.get(graph, list(graph), pool=self._pool)

    def close(self, *, hurry: bool) -> None:
        self._pool.shutdown(wait=not hurry, cancel_futures=True)

    def _perform(self, task: Callable[[], Result]) -> Result:
        """This runs on a thread of the pool. A subclass may run the task elsewhere."""
        return task()


def trace(
    program: Program,
    tiles: Iterator[Tile],
    engine: str,
    scheduler: Scheduler,
    advance: Callable[[int], None] = lambda pixels: None,
) -> NDArray[np.int32]:
    """Returns the program's output for the whole frame. `advance` gets each finished tile's pixels, one at a time.

    Tiles must come in row-major order. If pixels fault, the first in that order is raised, whatever the timing.
    """
    width, height = program.size
    frame = program.blank(range(width), range(height))
    faults: list[FixError] = []
    lock, shared = threading.Lock(), frame if scheduler.shares_memory else None

    def receive(traced: tuple[Tile, NDArray[np.int32]] | FixError) -> None:
        if isinstance(traced, FixError):
            faults.append(traced)
            return
        tile, raw = traced
        if not scheduler.shares_memory:
            frame[tile.region] = raw
        with lock:
            advance(tile.pixels)

    def is_needed(task: partial[Any]) -> bool:
        return not faults or task.keywords["tile"].corner < faults[0].element

    scheduler.run_each((partial(_trace_tile, program, engine, shared, tile=tile) for tile in tiles), receive, is_needed)
    if faults:
        raise min(faults, key=attrgetter("element"))
    return frame


def _trace_tile(
    program: Program, engine: str, frame: NDArray[np.int32] | None, tile: Tile
) -> tuple[Tile, NDArray[np.int32]] | FixError:
    """A fault is returned, so that other tiles can go on to find an earlier one."""
    try:
        return tile, program.run(tile.columns, tile.rows, engine, None if frame is None else frame[tile.region])
    except FixError as fault:
        return fault
