"""Works out, for each column, row or narrow divisor, the values that follow from it alone.

The ROM still computes them. Their tables give exact ranges, remove checks, and show which are linear or monotonic.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hack_target.compiler.strength import StrengthReducer
from vecfix.errors import Source
from vecfix.graph.ranges import Range
from vecfix.graph.statements import Branch, Ids, Node
from vecfix.primitives import OPERATIONS, Fault, Mode, evaluate

_MOST_CELLS = 200_000  # in all, which take about a second
_LARGEST_KEY = 4096


class Series(NamedTuple):
    """Holds a value for each number that the input in `slot` takes, from 0, or that the key `~slot` takes."""

    slot: int
    cells: Sequence[int]

    @property
    def step(self) -> int | None:
        """Returns the difference between neighbours, if it is always the same."""
        steps = set(np.diff(self.cells).tolist())
        return steps.pop() if len(steps) == 1 else None


class Tabulator(StrengthReducer):
    def __init__(self, inputs: Sequence[np.ndarray], varying: Mapping[int, Range]) -> None:
        super().__init__()
        self.series: dict[int, Series] = {}  # by value
        self.keys: set[int] = set()
        self._inputs, self._varying, self._cells_left = inputs, varying, _MOST_CELLS

    def _node(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        series = None
        if op == "divide" and all(self.ranges[arg].constant is not None for arg in args[:-1]):
            self._make_key(args[-1])
        if op == "gather" and mode.slot not in self._varying and len(self._inputs[mode.slot]):
            series = self._tabulated(args, lambda row: int(self._inputs[mode.slot][row * mode.width + mode.column]))
        elif OPERATIONS[op].meaning:
            series = self._tabulated(args, lambda *operands: evaluate(op, mode, operands))
        if series and len(set(series.cells)) == 1:
            return self._constant(series.cells[0])
        value = super()._node(op, args, mode, source)
        if series:
            self._note(value, series)
            if self._statements and isinstance(last := self._statements[-1], Node) and last.id == value:
                self._statements[-1] = replace(last, may_fault=False)
        return value

    def _guarded(self, mask: int, fill: Callable[[], Ids], otherwise: Ids, source: Source) -> Ids:
        results = super()._guarded(mask, fill, otherwise, source)
        if mask in self.series and isinstance(branch := self._statements[-1], Branch):
            for result, *sides in zip(branch.results, branch.body.yields, otherwise, strict=True):
                if series := self._tabulated((mask, *sides), lambda is_set, a, b: a if is_set else b):
                    self._note(result, series)
        return results

    def _make_key(self, divisor: int) -> None:
        """Starts a series from a reciprocal's divisor, if it has few steps."""
        key, count = self._shifts.get(divisor, (divisor, 0))
        low, high = self.ranges[key]
        if key not in self.series and 0 < low < high <= _LARGEST_KEY:
            self.keys.add(key)
            self._note(key, Series(~key, range(low, high + 1)))
            self._note(divisor, Series(~key, [cell << count for cell in range(low, high + 1)]))

    def _tabulated(self, args: Ids, function: Callable[..., int]) -> Series | None:
        """Returns the function's series, if its operands are constants and series of one input and it never faults."""
        known = [self.series.get(arg) for arg in args if self.ranges[arg].constant is None]
        slots = {series and series.slot for series in known}
        if len(slots) != 1 or not known[0] or self._cells_left <= 0:
            return None
        slot, length = known[0].slot, len(known[0].cells)
        self._cells_left -= length
        columns = (self.series[arg].cells if arg in self.series else [self.ranges[arg].low] * length for arg in args)
        try:
            return Series(slot, list(map(function, *columns)))
        except (Fault, IndexError):
            return None

    def _note(self, value: int, series: Series) -> None:
        if self.ranges[value].constant is None:
            self.series[value], self.ranges[value] = series, Range.spanning(*series.cells)
