"""Compiles a graph, or finds it in the cache, and calls it."""

import ctypes
import hashlib
import logging
import pickle
import threading
import time
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vecfix import cache as disk
from vecfix.collector import collector_paused
from vecfix.fused import jit
from vecfix.fused.assembly import LANES
from vecfix.fused.splitting import split
from vecfix.fused.stages import KernelEmitter
from vecfix.graph import Graph
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist
from vecfix.job import Job

_REPORT_SECONDS = 5

_lock = threading.Lock()
_log = logging.getLogger("vecfix")


class Compiled(NamedTuple):
    entry: jit.Entry
    spill_bytes: int
    column_values: int

    @classmethod
    def linked(cls, name: str, graph: Graph, objects: list[bytes], *sizes: int) -> "Compiled":
        if graph.search:
            graph.search.link()
        return cls(jit.link(name, objects), *sizes)

    def call(self, graph: Graph, job: Job, outputs: Sequence[np.ndarray]) -> range:
        """Fill the outputs. Returns a range of elements that holds the first fault, or an empty one."""
        scratch = np.empty((job.columns + LANES) * self.column_values, np.int32)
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
        return range(0) if first < 0 else range(first, min(first + LANES, job.rows * job.columns))


def execute(graph: Graph, job: Job, outputs: Sequence[np.ndarray]) -> range:
    with _lock:
        compiled = _compile(graph, tuple(input_axes(job).items()), len(outputs))
    return compiled.call(graph, job, outputs)


def input_axes(job: Job) -> Mapping[int, Axes]:
    return {slot: _axes(array) if array.ndim else Axes.FRAME for slot, array in job.lanes.items()}


def _axes(array: np.ndarray) -> Axes:
    return Axes.COLUMN if array.ndim == 1 else Axes.ROW if array.shape[1] == 1 else Axes.ELEMENT


@lru_cache(maxsize=256)
def _compile(graph: Graph, axes: tuple[tuple[int, Axes], ...], outputs: int) -> Compiled:
    recipe = graph.digest, axes, outputs, _compiler_digest()
    name = f"kernel_{hashlib.sha256(repr(recipe).encode()).hexdigest()}"
    if not (stored := disk.load(recipe)):
        with collector_paused():
            stored = object_code(KernelEmitter(name, graph, hoist(fold(graph), dict(axes)), outputs))
        disk.save(recipe, pickle.dumps(stored))
    return Compiled.linked(name, graph, *stored)


def object_code(kernel: KernelEmitter) -> tuple[list[bytes], int, int]:
    """Returns the kernel's object files, and the sizes that `Compiled` needs. A long compilation logs its progress."""
    modules, spill_bytes = split(kernel.emit())
    objects, reported = [], time.monotonic()
    for done, module in enumerate(modules):
        if time.monotonic() - reported > _REPORT_SECONDS:
            _log.warning("compiling a large kernel: %d%%", 100 * done // len(modules))
            reported = time.monotonic()
        objects.append(jit.compile_kernel(module))
    return objects, spill_bytes, len(kernel.schedule.stages[Axes.COLUMN].yields)


@cache
def _compiler_digest() -> str:
    package = Path(__file__).parent.parent
    sources = sorted([*package.glob("fused/**/*.py"), *package.glob("graph/*.py")])
    return disk.source_digest(package / "primitives.py", *sources)
