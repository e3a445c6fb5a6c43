"""Lays a graph's inputs out in rows and columns, as both engines take them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vecfix.graph import Graph
from vecfix.primitives import MAX

Shape = tuple[int, ...]


class Job(NamedTuple):
    """Holds a graph's inputs, laid out in two dimensions."""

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


def _in_two_dimensions(array: np.ndarray, shape: Shape) -> np.ndarray:
    """Reshapes an input by its own dimensions, so that a tile of one row needs no kernel of its own."""
    if array.ndim == 1:
        return array if array.shape == shape[-1:] else array.reshape(())
    if math.prod(array.shape[:-1]) == 1 < math.prod(shape[:-1]):
        return _in_two_dimensions(array.reshape(-1), shape)
    whole = shape[:-1] + array.shape[-1:]
    return (array if array.shape == whole else np.broadcast_to(array, whole)).reshape(math.prod(whole[:-1]), whole[-1])
