"""Runs a graph on an engine, and turns a flagged element into the same error on all of them."""

import importlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vecfix import reference
from vecfix.graph import Graph

ENGINES = ("fused", "limbs")


class Job(NamedTuple):
    """A graph's inputs, laid out in two dimensions."""

    rows: int
    columns: int
    lanes: dict[int, np.ndarray]  # by slot; the shape is (), (columns,), (rows, 1) or (rows, columns)
    tables: dict[int, np.ndarray]


def run(graph: Graph, inputs: Sequence[np.ndarray], engine: str = "fused") -> list[np.ndarray]:
    """The graph's raw results, each in the shape to which its int32 inputs broadcast."""
    if engine not in ENGINES:
        raise ValueError(f"unknown engine {engine!r}; choose {' or '.join(ENGINES)}")
    if any(inputs[slot].ndim != 1 for slot in graph.table_widths):
        raise ValueError("a table must have one dimension; flatten it with .reshape(-1)")
    shape = np.broadcast_shapes(*{inputs[slot].shape for slot in graph.lane_slots})
    if 0 in shape:
        return [np.empty(shape, np.int32) for _ in graph.body.yields]
    job = Job(
        math.prod(shape[:-1]),
        shape[-1] if shape else 1,
        {slot: _in_two_dimensions(inputs[slot], shape) for slot in graph.lane_slots},
        {slot: inputs[slot] for slot in graph.table_widths},
    )
    results, suspects = importlib.import_module(f"vecfix.{engine}.engine").execute(graph, job)
    for suspect in suspects:
        reference.replay(graph, inputs, tuple(map(int, np.unravel_index(suspect, shape))))
    if suspects:
        raise RuntimeError(f"the {engine} engine flagged a fault that is not there; please report this")
    return [result.reshape(shape) for result in results]


def _in_two_dimensions(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The layout follows the array's own dimensions, so a tile of one row needs no kernel of its own."""
    if array.ndim <= 1:
        return array if array.shape in ((), shape[-1:]) else array.reshape(())
    if math.prod(array.shape[:-1]) == 1 < math.prod(shape[:-1]):
        return _in_two_dimensions(array.reshape(-1), shape)
    return np.broadcast_to(array, shape[:-1] + array.shape[-1:]).reshape(-1, array.shape[-1])
