"""Runs a graph on an engine, and turns a flagged element into the same error on all of them."""

import importlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vecfix import reference
from vecfix.graph import Graph
from vecfix.primitives import MAX

ENGINES = ("fused", "limbs")

Shape = tuple[int, ...]


class Job(NamedTuple):
    """A graph's inputs, laid out in two dimensions."""

    rows: int
    columns: int
    lanes: dict[int, np.ndarray]  # by slot; the shape is (), (columns,), (rows, 1) or (rows, columns)
    tables: dict[int, np.ndarray]

    @classmethod
    def of(cls, graph: Graph, inputs: Sequence[np.ndarray], shape: Shape) -> "Job":
        if any(inputs[slot].ndim != 1 for slot in graph.table_widths):
            raise ValueError("a table must have one dimension; flatten it with .reshape(-1)")
        for slot, width in graph.table_widths.items():
            if len(inputs[slot]) % width or len(inputs[slot]) > MAX:
                raise ValueError(
                    f"a table needs fewer than 2^31 cells in whole rows of {width}, not {len(inputs[slot])}"
                )
        lanes = {
            slot: inputs[slot] if not inputs[slot].ndim else _in_two_dimensions(inputs[slot], shape)
            for slot in graph.lane_slots
        }
        tables = {slot: inputs[slot] for slot in graph.table_widths}
        return cls(math.prod(shape[:-1]), shape[-1] if shape else 1, lanes, tables)


def run(graph: Graph, inputs: Sequence[np.ndarray], engine: str = "fused") -> list[np.ndarray]:
    """The graph's raw results, each in the shape to which its int32 inputs broadcast."""
    shape = _shape_of(graph, inputs)
    job = Job.of(graph, inputs, shape)
    results = [np.empty((job.rows, job.columns), np.int32) for _ in graph.body.yields]
    _execute(graph, inputs, shape, job, results, engine)
    return [result.reshape(shape) for result in results]


def run_into(graph: Graph, inputs: Sequence[np.ndarray], out: np.ndarray, engine: str = "fused") -> None:
    """Write to an int32 array of shape (rows, columns, results), which may be a rectangle of a larger one."""
    shape, depth = out.shape[:2], len(graph.body.yields)
    is_laid_out = out.shape[2:] == (depth,) and out.flags.aligned and out[:1].flags.c_contiguous
    if out.dtype != np.int32 or not is_laid_out or not out.flags.writeable:
        raise ValueError(f"`out` must be writable int32 with {depth} values an element, and no gaps within a row")
    if np.broadcast_shapes(_shape_of(graph, inputs), shape) != shape:
        raise ValueError(f"the inputs do not broadcast to {shape}")
    _execute(graph, inputs, shape, Job.of(graph, inputs, shape), [out], engine)


def portable(graph: Graph) -> Graph:
    """With any `search` lowered to the operations that Hack and the replay have."""
    return importlib.import_module("vecfix.splicing").without_searches(graph) if graph.has_searches else graph


def _shape_of(graph: Graph, inputs: Sequence[np.ndarray]) -> Shape:
    return np.broadcast_shapes(*{inputs[slot].shape for slot in graph.lane_slots})


def _execute(
    graph: Graph, inputs: Sequence[np.ndarray], shape: Shape, job: Job, outputs: list[np.ndarray], engine: str
) -> None:
    if engine not in ENGINES:
        raise ValueError(f"unknown engine {engine!r}; choose {' or '.join(ENGINES)}")
    if 0 in shape:
        return
    candidates = importlib.import_module(f"vecfix.{engine}.engine").execute(graph, job, outputs)
    if candidates:
        broadcast = [np.broadcast_to(each, shape) if slot in job.lanes else each for slot, each in enumerate(inputs)]
        for candidate in candidates:
            reference.replay(portable(graph), broadcast, tuple(map(int, np.unravel_index(candidate, shape))))
        raise RuntimeError(f"the {engine} engine flagged a fault that is not there; please report this")


def _in_two_dimensions(array: np.ndarray, shape: Shape) -> np.ndarray:
    """The layout follows the array's own dimensions, so a tile of one row needs no kernel of its own."""
    if array.ndim == 1:
        return array if array.shape == shape[-1:] else array.reshape(())
    if math.prod(array.shape[:-1]) == 1 < math.prod(shape[:-1]):
        return _in_two_dimensions(array.reshape(-1), shape)
    whole = shape[:-1] + array.shape[-1:]
    return (array if array.shape == whole else np.broadcast_to(array, whole)).reshape(math.prod(whole[:-1]), whole[-1])
