"""Records operations into a graph while a kernel's function runs."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vecfix.collector import collector_paused
from vecfix.errors import Callers, LimitError, Source, check_depth, current_source
from vecfix.graph import Block, Graph, Loop, Node, Statement, Type, Values
from vecfix.graph.checker import checked
from vecfix.graph.prune import prune
from vecfix.primitives import OPERATIONS, Mode

Shape = tuple[int, ...]

WHOLE_ARRAY = (
    "a whole array is used where one element's value belongs; index it, as in board[row, column]. Only a shader's "
    "`update` makes, changes or chooses arrays, and not inside the function of a `tabulate`"
)
_SATURATE = Mode(overflow="saturate")


class Symbol(NamedTuple):
    """Stands for a value that is not known until the kernel runs."""

    id: int
    home: list[Statement]  # the block that made it
    slot: int | None = None  # for an input, which may also be read as a table
    shape: Shape = ()  # for a whole array


class Trace:
    """Records a graph. Its inputs are the kernel's arguments, then the outside arrays that the function uses."""

    def __init__(self) -> None:
        self.inputs: list[np.ndarray] = []
        self.max_operations = sys.maxsize
        self.saturates = False  # overflow and division by zero give the largest value, and do not fault
        self.holds_arrays = False  # the graph has one element, so a value with dimensions is a whole array
        self._is_tabulating = False
        self._operations = 0
        self.types = Values[Type]()
        self._open: list[list[Statement]] = [[]]
        self._captured: dict[tuple[object, ...], Symbol] = {}
        self._views: list[np.ndarray] = []  # While these last, no other array takes their addresses.
        self._outermost = sys._getframe()
        self._callers: Callers = {}

    def graph_of(self, function: Callable[[], Sequence[Symbol]]) -> Graph:
        """Run the function, and keep only what feeds its results."""
        self._outermost = sys._getframe()
        token = _active.set(self)
        try:
            with collector_paused():
                yields = self.ids(function())
        finally:
            _active.reset(token)
            self._callers.clear()
        body = checked("tracing", Block(tuple(self._open[0]), yields), self.types)
        return Graph(checked("prune", prune(body, keep_faults=False), self.types), self.types)

    def block_of(self, function: Callable[[], Sequence[Symbol]]) -> Block:
        check_depth(len(self._open), "branches and loops")
        self._open.append([])
        try:
            yields = self.ids(function())
            return Block(tuple(self._open[-1]), yields)
        finally:
            self._open.pop()

    def ids(self, symbols: Sequence[Symbol]) -> tuple[int, ...]:
        if not {id(symbol.home) for symbol in symbols}.issubset(map(id, self._open)):
            raise TypeError(
                "this value was made inside a branch, loop or kernel that has ended, or outside a called function; "
                "return it from there, or pass it to `call`"
            )
        return tuple(symbol.id for symbol in symbols)

    def fresh(self, types: Iterable[Type]) -> list[Symbol]:
        return [Symbol(self.types.new(each), self._open[-1]) for each in types]

    def shape_of(self, symbols: Iterable[Symbol]) -> Shape:
        """Returns the shape of a value that is made of these. A single value stands for an array that is full of it."""
        shapes = sorted({symbol.shape for symbol in symbols if symbol.shape})
        if shapes and (self._is_tabulating or not self.holds_arrays):
            raise TypeError(WHOLE_ARRAY)
        if len(shapes) > 1:
            raise TypeError(f"arrays of the shapes {shapes[0]} and {shapes[1]} do not mix; `tabulate` makes any shape")
        return shapes[0] if shapes else ()

    def retype(self, symbol: Symbol, new: Type) -> None:
        """Raw steps that are read as a `Fix` as soon as they are made, as by `Fix.from_raw(a >> 1)`, are a `Fix`."""
        if new == "Fix" and symbol.id == len(self.types) - 1 and symbol.home is self._open[-1]:
            self.types[symbol.id] = new

    def localised(self, symbols: Sequence[Symbol]) -> list[Symbol]:
        """Returns the same values, usable only until the current block ends."""
        return [symbol._replace(home=self._open[-1]) for symbol in symbols]

    def source(self) -> Source:
        return current_source(self._outermost, self._callers)

    def append(self, statement: Statement) -> None:
        self._operations += 1
        if self._operations > self.max_operations:
            raise LimitError(f"more operations than the limit of {self.max_operations:,}")
        self._open[-1].append(statement)

    def mark_sum(self) -> None:
        """Marks the loop that has just ended as one of `sum_over`."""
        loop = self._open[-1].pop()
        assert isinstance(loop, Loop)
        self._open[-1].append(replace(loop, is_sum=True))

    def record(self, op: str, args: Sequence[Symbol], mode: Mode, gives: Type) -> Symbol:
        """Records a primitive. On arrays it works element by element, unless it only chooses one of them."""
        if not any(arg.shape for arg in args):
            return self._node(op, args, mode, gives)
        shape = self.shape_of(args)
        if op == "select" and not args[0].shape:
            return self._node(op, args, mode, gives, shape)

        def element(_indices: list[Symbol], place: Symbol) -> list[Symbol]:
            return [self._node(op, [self.load(arg, place) if arg.shape else arg for arg in args], mode, gives)]

        return self.tabulate(shape, element)[0]

    def _node(self, op: str, args: Sequence[Symbol], mode: Mode, gives: Type, shape: Shape = ()) -> Symbol:
        result = Symbol(self.types.new(gives), self._open[-1], None, shape)
        self.append(Node(result.id, op, self.ids(args), mode, self.source()))
        return result

    def _constant(self, number: int, holds: Type = "Int32") -> Symbol:
        return self.capture(np.array(number, np.int32), holds)

    def load(self, array: Symbol, place: Symbol) -> Symbol:
        return self._node("load", [array, place], Mode(), self.types[array.id])

    def store(self, array: Symbol, place: Symbol, value: Symbol) -> Symbol:
        shape = self.shape_of([array])
        if value.shape or not shape:
            raise TypeError(WHOLE_ARRAY)
        return self._node("store", [array, place, value], Mode(width=math.prod(shape)), self.types[array.id], shape)

    def tabulate(self, shape: Shape, element: Callable[[list[Symbol], Symbol], list[Symbol]]) -> list[Symbol]:
        """Records the loops that fill new arrays. `element` takes the indices and the flat place of their cells."""
        if self._is_tabulating or not self.holds_arrays:
            raise TypeError(WHOLE_ARRAY)
        rows, columns = (1, *shape)[-2:]

        def one_row(row: Symbol) -> tuple[list[Symbol], list[Symbol]]:
            start = self._node("scale", [row, self._constant(columns)], Mode(signs=(1,)), "Int32")

            def one_cell(column: Symbol) -> tuple[list[Symbol], list[Symbol]]:
                place = self._node("add", [start, column], Mode(), "Int32")
                self._is_tabulating = True
                try:
                    cells = element([row, column][-len(shape) :], place)
                    self.shape_of(cells)
                finally:
                    self._is_tabulating = False
                arrays = self._alike(cells, shape)
                return arrays, [self.store(array, place, cell) for array, cell in zip(arrays, cells, strict=True)]

            return self._counted(columns, one_cell, lambda arrays: self._alike(arrays, shape))

        def zeros(arrays: list[Symbol]) -> list[Symbol]:
            return [self._constant(0, self.types[array.id]) for array in arrays]

        return self._counted(rows, one_row, zeros)[1]

    def _alike(self, symbols: list[Symbol], shape: Shape) -> list[Symbol]:
        return [each._replace(shape=shape) for each in self.fresh(self.types[symbol.id] for symbol in symbols)]

    def _counted(
        self,
        passes: int,
        step: Callable[[Symbol], tuple[list[Symbol], list[Symbol]]],
        starts: Callable[[list[Symbol]], list[Symbol]],
    ) -> tuple[list[Symbol], list[Symbol]]:
        """Records one of a tabulation's loops, which carries arrays, and returns them as they start and end.

        How many there are is known only inside, so `step` gives them as a pass starts and ends too.
        """
        [counter], carried = self.fresh(["Int32"]), list[Symbol]()

        def body() -> list[Symbol]:
            before, after = step(counter)
            carried.extend(before)
            return [self._node("add", [counter, self._constant(1)], Mode(), "Int32"), *after]

        test = self.block_of(lambda: [self._node("less", [counter, self._constant(passes)], Mode(), "Mask")])
        block, state = self.block_of(body), tuple(each.id for each in (counter, *carried))
        first, last = starts(carried), self._alike(carried, self.shape_of(carried))
        results, initial = self.ids([*self.fresh(["Int32"]), *last]), self.ids([self._constant(0), *first])
        self.append(Loop(results, state, initial, test, block, passes, False, self.source(), is_tabulation=True))
        return first, last

    def record_saturating(self, op: str, args: Sequence[Symbol], mode: Mode, gives: Type) -> Symbol:
        """Records primitives in which an overflow, or a quotient by zero, is the largest value of its sign.

        0 / 0 is 0.
        """
        if mode.overflow == "raise" and "overflow" in OPERATIONS[op].attributes:
            mode = mode._replace(overflow="saturate")
        if op != "divide":
            return self.record(op, args, mode, gives)
        constant, (*factors, divisor) = self._constant, args
        is_zero = self.record("equal", [divisor, constant(0)], Mode(), "Mask")
        divisor = self.record("select", [is_zero, constant(1), divisor], Mode(), "Int32")
        quotient = dividend = self.record(op, [*factors, divisor], mode, gives)
        if mode.overflow == "wrap":  # A wrapped quotient has lost the dividend's sign.
            dividend = self.record("scale", factors, _SATURATE._replace(signs=mode.signs), gives)
        limit = self.record("shift_left", [dividend, constant(31)], _SATURATE, gives)
        return self.record("select", [is_zero, limit, quotient], Mode(), gives)

    def input(self, raw: np.ndarray, holds: Type = "Int32") -> Symbol:
        symbol = Symbol(self.types.new(holds), self._open[0], len(self.inputs))
        self._open[0].append(Node(symbol.id, "input", (), Mode(slot=len(self.inputs)), self.source()))
        self.inputs.append(raw)
        return symbol

    def array(self, given: Symbol) -> Symbol:
        """Returns an input that has dimensions as a whole array. The input is then given flat."""
        assert given.slot is not None
        raw = self.inputs[given.slot]
        symbol = Symbol(self.types.new(self.types[given.id]), self._open[0], given.slot, raw.shape)
        self._open[0].append(Node(symbol.id, "array", (), Mode(slot=given.slot, width=raw.size), self.source()))
        self.inputs[given.slot] = raw.reshape(-1)
        return symbol

    def capture(self, raw: np.ndarray, holds: Type) -> Symbol:
        """Records a known value: a single number is a constant, and an array is one more input."""
        if raw.ndim == 0:
            [symbol] = self.fresh([holds])
            self.append(Node(symbol.id, "const", (), Mode(value=int(raw)), Source("const", ())))  # it needs no line
            return symbol
        view = raw.ctypes.data, raw.shape, raw.strides, holds == "Mask"  # each lookup in a grid flattens it anew
        if view not in self._captured:
            symbol = self.input(raw, holds)
            self._captured[view] = self.array(symbol) if self.holds_arrays else symbol
            self._views.append(raw)
        return self._captured[view]


_active: ContextVar[Trace | None] = ContextVar("trace", default=None)
active_trace = _active.get


def is_saturating() -> bool:
    trace = active_trace()
    return trace is not None and trace.saturates
