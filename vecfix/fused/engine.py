"""Compiles a graph, or finds it in the cache, and calls it without the GIL."""

import ctypes
import hashlib
import pickle
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding
from numba.core import codegen
from numba.core.compiler_lock import global_compiler_lock

from vecfix import cache as disk
from vecfix.engines import Job
from vecfix.fused import stages
from vecfix.graph import Graph
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist

LANES = 16

_lock = threading.Lock()


class _Compiled(NamedTuple):
    call: Callable[[int], int]
    column_values: int


def execute(graph: Graph, job: Job) -> tuple[list[np.ndarray], range]:
    """The results, and a few elements among which is the lowest that faulted, if one did."""
    with _lock:
        compiled = _compile(graph, tuple(axes_of(array) for array in job.lanes.values()))
    scratch = np.empty((job.columns + LANES) * compiled.column_values, np.int32)
    lanes = [np.ascontiguousarray(array, np.int32) for array in job.lanes.values()]
    # A lane whose index is out of range reads row 0, even of an empty table.
    tables = [
        np.ascontiguousarray(table, np.int32) if len(table) else np.zeros(graph.table_widths[slot], np.int32)
        for slot, table in job.tables.items()
    ]
    results = [np.empty((job.rows, job.columns), np.int32) for _ in graph.body.yields]
    words = [job.rows, job.columns, *map(_address, [scratch, *lanes])]
    for slot, table in zip(job.tables, tables, strict=True):
        words += _address(table), len(job.tables[slot])
    arguments = np.array([*words, *map(_address, results)], np.uint64)
    first = compiled.call(_address(arguments))
    return results, range(0) if first < 0 else range(first, min(first + LANES, job.rows * job.columns))


def axes_of(array: np.ndarray) -> Axes:
    if array.ndim < 2:
        return Axes.COLUMN if array.ndim else Axes.FRAME
    return Axes.ROW if array.shape[1] == 1 else Axes.ELEMENT


def _address(array: np.ndarray) -> int:
    return array.ctypes.data


@lru_cache(maxsize=256)
def _compile(graph: Graph, axes: tuple[Axes, ...]) -> _Compiled:
    recipe = graph.digest, axes, LANES, _compiler_digest()
    name = f"kernel_{hashlib.sha256(repr(recipe).encode()).hexdigest()}"
    with global_compiler_lock:
        if stored := disk.load(recipe):
            machine_code, column_values = stored
            library = _codegen().unserialize_library(machine_code)
        else:
            inputs = dict(zip(graph.lane_slots, axes, strict=True))
            schedule = hoist(fold(graph), inputs)
            column_values = len(schedule.stages[Axes.COLUMN].yields)
            library = _build(name, stages.emit(name, schedule, inputs, list(graph.table_widths), LANES))
            disk.save(recipe, pickle.dumps((library.serialize_using_object_code(), column_values)))
        address = library.get_pointer_to_function(name)
    return _Compiled(ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(address), column_values)


def _build(name: str, assembly: str) -> Any:
    module = binding.parse_assembly(assembly)
    module.triple, module.data_layout = binding.get_process_triple(), str(_codegen().target_data)
    library = _codegen().create_library(name)
    library.enable_object_caching()
    library.add_llvm_module(module)
    library.finalize()
    return library


class _Library(codegen.JITCodeLibrary):
    """Skips LLVM's optimiser: the graph is already folded, and its rewrites of masks make the code slower."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass


class _Codegen(codegen.JITCPUCodegen):
    _library_class = _Library


@cache
def _codegen() -> _Codegen:
    return _Codegen("vecfix")


@cache
def _compiler_digest() -> str:
    package = Path(__file__).parent.parent
    return disk.source_digest(
        package / "primitives.py", *sorted([*package.glob("fused/*.py"), *package.glob("graph/*.py")])
    )
