"""The raster loop as a dither step sees it: the current pixel, and the RAM that lasts from one pixel to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hack_target.compiler import Animation, Blocks, Carry, ScreenProgram, Store
from vecfix import Int32, Mask, gather, tree, where
from vecfix.primitives import MAX, MIN
from vecfix.tracing import Trace
from vecfix.value import Value

INT16 = -(1 << 15), (1 << 15) - 1


@dataclass
class Register:
    """Holds a value that starts as the previous pixel left it, and is stored for the next when the step ends."""

    value: Int32


class RasterLoop:
    """Traces the loop's body. The order is serpentine: odd rows run from right to left."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.width, self.height = size
        self._trace = Trace()
        self._registers: dict[int, Register] = {}
        self._writes: list[tuple[int, list[Value]]] = []
        self._bounds: dict[int, tuple[int, int]] = {}
        self._state: list[Int32] = []
        self._update: Callable[[Int32], Sequence[Int32]] | None = None
        self.x, self.y = (self._input(0) for _ in "xy")

    def serpentine(self, place: Any) -> Int32:
        """Converts between a column and its position in this row's order, either way."""
        return where(self.y & 1 == 1, self.width - 1 - Int32(place), place)

    def register(self, low: int = MIN, high: int = MAX, first: int = 0) -> Register:
        """Declares a loop-carried value. The caller guarantees its bounds, and if they are equal it takes no RAM."""
        if low == high:
            return Register(Int32(low))
        register = Register(self._input(first))
        self._registers[self._declare_bounds(register.value, (low, high))] = register
        return register

    def row(self) -> "Row":
        """Declares an int16 for each column, all 0 at first."""
        cells = self._input([0] * self.width)
        return Row(cells, self._declare_bounds(cells, INT16), self._writes)

    def state(self, first: int | np.ndarray) -> Int32:
        """Declares a value or a flat array that lasts from one frame to the next."""
        self._state.append(self._input(first))
        return self._state[-1]

    def given(self) -> tuple[Int32, int]:
        """Declares a value that the scan itself sets, and returns it with its slot."""
        value = self._input(0)
        return value, self._slot(value)

    def animate(self, update: Callable[[Int32], Sequence[Int32]]) -> None:
        """Sets the update, which takes the key held after a frame and gives the next value of each `state`."""
        self._update = update

    def program(
        self, shade: Callable[[], Value | Sequence[Value]], title: str = "", blocks: Blocks | None = None
    ) -> ScreenProgram:
        """Traces the loop. `shade` gives whether the pixel is white, or with `blocks` what they ask for."""
        yields: list[Value] = []
        carries, stores = list[Carry](), list[Store]()

        def number(value: Value) -> int:
            yields.append(value)
            return len(yields) - 1

        def record() -> list[Any]:
            yields.extend(tree.values_in(shade()))
            carries.extend(Carry(slot, number(register.value)) for slot, register in self._registers.items())
            stores.extend(Store(slot, *map(number, values)) for slot, values in self._writes)
            return [value.symbol_in(self._trace) for value in yields]

        graph, animation = self._trace.graph_of(record), self._animation()
        size, inputs = (self.width, self.height), self._trace.inputs
        return ScreenProgram(graph, inputs, *size, carries, stores, True, title, self._bounds, blocks, animation)

    def _animation(self) -> Animation | None:
        if not (update := self._update):
            return None
        key = self._input(0)
        graph = self._trace.graph_of(lambda: [value.symbol_in(self._trace) for value in update(key)])
        return Animation(graph, [*map(self._slot, self._state)], self._slot(key))

    def _input(self, first: Any) -> Int32:
        return Int32.adopt(symbol=self._trace.input(np.array(first, np.int32)))

    def _declare_bounds(self, value: Int32, bounds: tuple[int, int]) -> int:
        self._bounds[self._slot(value)] = bounds
        return self._slot(value)

    def _slot(self, value: Int32) -> int:
        slot = value.symbol_in(self._trace).slot
        assert slot is not None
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
