"""The raster loop as a dither step sees it: the current pixel, and the RAM that lasts from one pixel to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hack_target.compiler import Carry, ScreenProgram, Store
from vecfix import Int32, Mask, gather, where
from vecfix.primitives import MAX, MIN
from vecfix.tracing import Trace
from vecfix.value import Value

INT16 = -(1 << 15), (1 << 15) - 1


@dataclass
class Register:
    """`value` starts as the previous pixel left it, and is stored for the next when the step ends."""

    value: Int32


class RasterLoop:
    """Traces the loop's body. The order is serpentine: odd rows run from right to left."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.width, self.height = size
        self._trace = Trace()
        self._registers: dict[int, Register] = {}
        self._writes: list[tuple[int, list[Value]]] = []
        self._bounds: dict[int, tuple[int, int]] = {}
        self.x, self.y = (self._input(0) for _ in "xy")

    def serpentine(self, place: Any) -> Int32:
        """Converts between a column and its position in this row's order, either way."""
        return where(self.y & 1 == 1, self.width - 1 - Int32(place), place)

    def register(self, low: int = MIN, high: int = MAX, first: int = 0) -> Register:
        """A loop-carried value. The caller guarantees its bounds, and if they are equal it takes no RAM."""
        if low == high:
            return Register(Int32(low))
        register = Register(self._input(first))
        self._registers[self._declare_bounds(register.value, (low, high))] = register
        return register

    def row(self) -> "Row":
        """An int16 for each column, all 0 at first."""
        cells = self._input([0] * self.width)
        return Row(cells, self._declare_bounds(cells, INT16), self._writes)

    def program(self, is_white: Callable[[], Mask], title: str = "") -> ScreenProgram:
        yields: list[Value] = []
        carries, stores = list[Carry](), list[Store]()

        def number(value: Value) -> int:
            yields.append(value)
            return len(yields) - 1

        def record() -> list[Any]:
            number(is_white())
            carries.extend(Carry(slot, number(register.value)) for slot, register in self._registers.items())
            stores.extend(Store(slot, *map(number, values)) for slot, values in self._writes)
            return [value.symbol_in(self._trace) for value in yields]

        graph = self._trace.graph_of(record)
        return ScreenProgram(
            graph, self._trace.inputs, self.width, self.height, carries, stores, True, title, self._bounds
        )

    def _input(self, first: Any) -> Int32:
        return Int32.adopt(symbol=self._trace.input(np.array(first, np.int32)))

    def _declare_bounds(self, value: Int32, bounds: tuple[int, int]) -> int:
        slot = value.symbol_in(self._trace).slot
        assert slot is not None
        self._bounds[slot] = bounds
        return slot


@dataclass(frozen=True)
class Row:
    """Writes are made in order once the pixel is done, so a read never sees this pixel's own."""

    _cells: Int32
    _slot: int
    _writes: list[tuple[int, list[Value]]]

    def __getitem__(self, column: Int32) -> Int32:
        return gather(self._cells, column)

    def write(self, column: Int32, value: Int32, when: Mask | None = None) -> None:
        self._writes.append((self._slot, [column, value] if when is None else [column, value, when]))
