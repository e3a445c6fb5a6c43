"""Finds whether each value varies from column to column, from row to row, both or neither."""

from collections.abc import Iterable, Mapping
from enum import IntFlag

from vecfix.graph.dependences import dependences, reachable, users_of
from vecfix.graph.statements import Block


class Axes(IntFlag):
    """Says what a value varies with."""

    FRAME = 0
    COLUMN = 1
    ROW = 2
    ELEMENT = 3


_BY_BITS = Axes.FRAME, Axes.COLUMN, Axes.ROW, Axes.ELEMENT


def infer_axes(block: Block, input_axes: Mapping[int, Axes], varying: Iterable[int] = ()) -> dict[int, Axes]:
    """Returns the axes of every value, from those of the inputs and any values that are `varying` by column.

    For loop state, they are its axes among the lanes that are still looping.
    """
    users = users_of(edges := dependences(block))
    inputs = {node.id: input_axes[node.mode.slot] for node in block.nodes("input")} | dict.fromkeys(
        varying, Axes.COLUMN
    )
    by_column, by_row = (
        reachable(users, (value for value, axes in inputs.items() if axis in axes)) for axis in (Axes.COLUMN, Axes.ROW)
    )
    return {value: _BY_BITS[(value in by_column) + 2 * (value in by_row)] for value in edges}
