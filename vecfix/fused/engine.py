"""Compiles a graph, or finds it in the cache, and calls it."""

import ctypes
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vecfix import cache
from vecfix.fused import building, jit
from vecfix.fused.building import Draft
from vecfix.fused.costs import compile_seconds, lanes_for
from vecfix.fused.stages import KernelEmitter
from vecfix.graph import Graph
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist
from vecfix.job import Job

_CHILD_SECONDS = 0.3  # A shorter compilation does not repay starting a process.

_locks: dict[str, threading.Lock] = {}  # Threads that want the same kernel wait for one of them to build it.
_kernels: dict[str, "Compiled"] = {}


class Compiled(NamedTuple):
    entry: jit.Entry
    spill_bytes: int
    lanes: int
    column_values: int

    @classmethod
    def of(cls, name: str, graph: Graph, emitter: Callable[[], KernelEmitter]) -> "Compiled":
        """Returns the kernel of this name from memory, from the cache, or else by compiling it."""

        def draft() -> Draft:
            kernel = emitter()
            return Draft.of(
                kernel.emit(), kernel.callees, kernel.lanes, len(kernel.schedule.stages[Axes.COLUMN].yields)
            )

        with _locks.setdefault(name, threading.Lock()):
            if name not in _kernels:
                drafts = {**building.search_drafts(graph.search), name: draft}
                codes = building.found(drafts) or building.compiled(
                    drafts, in_children=compile_seconds(graph) > _CHILD_SECONDS
                )
                spill_bytes, code = sum(each.spill_bytes for each in codes.values()), codes[name]
                _kernels[name] = cls(building.link(name, codes), spill_bytes, code.lanes, code.column_values)
            return _kernels[name]

    def call(self, graph: Graph, job: Job, outputs: Sequence[np.ndarray]) -> range:
        """Fill the outputs. Returns a range of elements that holds the first fault, or an empty one."""
        scratch = np.empty((job.columns + self.lanes) * self.column_values, np.int32)
        spills = np.empty(self.spill_bytes, np.uint8) if self.spill_bytes else None
        # Scalars, which are most inputs, share one array: asking numpy for an address is slow.
        scalars = np.array([0 if array.ndim else array.item() for array in job.lanes.values()], np.int32)
        lanes = [np.ascontiguousarray(array, np.int32) if array.ndim else None for array in job.lanes.values()]
        # A lane whose index is out of range reads row 0, even of an empty table.
        tables = [
            np.ascontiguousarray(table, np.int32) if len(table) else np.zeros(graph.table_widths[slot], np.int32)
            for slot, table in job.tables.items()
        ]
        words = [0 if spills is None else spills.ctypes.data, job.rows, job.columns, scratch.ctypes.data]
        start = scalars.ctypes.data
        words += (start + 4 * place if array is None else array.ctypes.data for place, array in enumerate(lanes))
        for given, table in zip(job.tables.values(), tables, strict=True):
            words += table.ctypes.data, len(given)
        for output in outputs:
            words += output.ctypes.data, output.strides[0] // 4
        arguments = (ctypes.c_uint64 * len(words))(*words)
        first = self.entry(ctypes.addressof(arguments))
        return range(0) if first < 0 else range(first, min(first + self.lanes, job.rows * job.columns))


def execute(graph: Graph, job: Job, outputs: Sequence[np.ndarray]) -> range:
    return prepare(graph, job, len(outputs)).call(graph, job, outputs)


def prepare(graph: Graph, job: Job, outputs: int) -> Compiled:
    axes = input_axes(job)
    name = _name(graph, tuple(axes.items()), outputs)
    return Compiled.of(
        name, graph, lambda: KernelEmitter(name, graph, hoist(fold(graph), axes), outputs, lanes_for(graph))
    )


def is_compiled(graph: Graph, job: Job, outputs: int) -> bool:
    name = _name(graph, tuple(input_axes(job).items()), outputs)
    return building.found([name, *building.search_drafts(graph.search)]) is not None


def input_axes(job: Job) -> Mapping[int, Axes]:
    return {slot: _axes(array) if array.ndim else Axes.FRAME for slot, array in job.lanes.items()}


def _axes(array: np.ndarray) -> Axes:
    return Axes.COLUMN if array.ndim == 1 else Axes.ROW if array.shape[1] == 1 else Axes.ELEMENT


@lru_cache(maxsize=256)
def _name(graph: Graph, axes: tuple[tuple[int, Axes], ...], outputs: int) -> str:
    return f"kernel_{cache.digest(graph, axes, outputs)}"
