"""Holds read-only data that a kernel looks up by index."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

import numpy as np

from vecfix import tree
from vecfix.numbers import Fix, Int32
from vecfix.primitives import MAX, MIN, ONE
from vecfix.value import Value, compute, read_row, row_count

Row = TypeVar("Row")


class Between:
    """Bounds a column. That is checked once, as the table is made, and a kernel drops the checks that it covers."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high


class _Layout:
    """Holds the types and bounds of a row, which are built into a kernel while the cells stay run-time data."""

    def __init__(self, row: Any, bounds: Any) -> None:
        self.bounds: list[tuple[int, int]] = []
        self.__setstate__((tree.map_leaves(self._blank, row, bounds), self.bounds))

    def _blank(self, column: Any, bound: Between | None) -> Any:
        if not isinstance(column, Value):
            return column
        step = ONE if isinstance(column, Fix) else 1
        self.bounds.append((round(bound.low * step), round(bound.high * step)) if bound else (MIN, MAX))
        return column.adopt(0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Layout) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __setstate__(self, state: tuple[Any, list[tuple[int, int]]]) -> None:
        """Hashes of classes and strings differ between processes, so they are made anew."""
        self.row, self.bounds = state
        self.width, self._key = len(self.bounds), (tree.signature(self.row), *self.bounds)
        self._hash = hash(self._key)

    def __getstate__(self) -> tuple[Any, list[tuple[int, int]]]:
        return self.row, self.bounds


@dataclass(frozen=True, eq=False)
class Table(Generic[Row]):
    """Packs columns row by row, so that one bounds check and one stretch of memory serve a whole row."""

    cells: Int32
    layout: _Layout

    @classmethod
    def of(cls, columns: Row, bounds: Any = None) -> "Table[Row]":
        """Packs one-dimensional values of one length, nested in any way. A single value fills its column.

        `bounds` is nested alike, with a `Between` or None for each column or group of columns.
        """
        raws = np.broadcast_arrays(*(column.raw for column in tree.values_in(columns)))
        if not raws or raws[0].ndim != 1:
            raise ValueError("a table needs one-dimensional columns")
        return cls.packed(np.stack(raws, axis=1), columns, bounds)

    @classmethod
    def packed(cls, cells: np.ndarray, row: Row, bounds: Any = None) -> "Table[Row]":
        """Takes over raw int32 cells of shape (rows, columns). `row` shows the columns' types and nesting."""
        layout = _Layout(row, bounds)
        if cells.dtype != np.int32 or cells.shape[1:] != (layout.width,) or cells.size > MAX:
            raise ValueError(f"a table needs fewer than 2^31 int32 cells, in rows of {layout.width}")
        if bounds and cells.size:
            low, high = np.transpose(layout.bounds)
            is_in_doubt = cells.min() < low.max() or cells.max() > high.min()  # This is quicker than by columns.
            if is_in_doubt and (outside := (cells.min(axis=0) < low) | (cells.max(axis=0) > high)).any():
                raise ValueError(f"column {outside.argmax()} of the table is outside its bounds")
        return cls(Int32.adopt(cells.reshape(-1)), layout)

    def __getitem__(self, index: Any) -> Row:
        return gather(self, index)

    def checked(self, index: Int32) -> Int32:
        """Returns the index, which faults unless it is a row's. A later look-up shares the check."""
        return compute(Int32, "index", index, count(self))


@overload
def gather(table: Table[Row], index: Any) -> Row: ...
@overload
def gather(table: Row, index: Any) -> Row: ...
def gather(table: Any, index: Any) -> Any:
    """Returns `table[index]` for each element, from a `Table` or one-dimensional values made outside the kernel."""
    if isinstance(table, Table):
        row, bounds = table.layout.row, table.layout.bounds
        return tree.with_values(row, read_row(table.cells, tree.values_in(row), bounds, index))
    if not (columns := tree.values_in(table)):
        raise TypeError(f"a table is a Fix, Int32, Mask or Table, such as Fix([1, 2, 3]), not {table!r:.60}")
    return tree.with_values(table, [column._gathered(index) for column in columns])


def count(table: Any) -> Int32:
    """Returns the number of rows in a table. In a kernel this is a run-time value, so one kernel serves any length."""
    if (first := tree.values_in(table)[0])._is_array:
        return Int32(len(first))
    return Int32(row_count(first, table.layout.width if isinstance(table, Table) else 1))
