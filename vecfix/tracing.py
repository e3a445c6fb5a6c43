"""Records operations into a graph while a kernel's function runs."""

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

_SATURATE = Mode(overflow="saturate")


class Symbol(NamedTuple):
    """Stands for a value that is not known until the kernel runs."""

    id: int
    home: list[Statement]  # the block that made it
    slot: int | None = None  # for an input, which may also be read as a table


class Trace:
    """Records a graph. Its inputs are the kernel's arguments, then the outside arrays that the function uses."""

    def __init__(self) -> None:
        self.inputs: list[np.ndarray] = []
        self.max_operations = sys.maxsize
        self.saturates = False  # overflow and division by zero give the largest value, and do not fault
        self._operations = 0
        self.types = Values[Type]()
        self._open: list[list[Statement]] = [[]]
        self._captured: dict[tuple[object, ...], Symbol] = {}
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
        [result] = self.fresh([gives])
        self.append(Node(result.id, op, self.ids(args), mode, self.source()))
        return result

    def record_saturating(self, op: str, args: Sequence[Symbol], mode: Mode, gives: Type) -> Symbol:
        """Records primitives in which an overflow, or a quotient by zero, is the largest value of its sign.

        0 / 0 is 0.
        """
        if mode.overflow == "raise" and "overflow" in OPERATIONS[op].attributes:
            mode = mode._replace(overflow="saturate")
        if op != "divide":
            return self.record(op, args, mode, gives)

        def constant(number: int) -> Symbol:
            return self.capture(np.array(number, np.int32), "Int32")

        *factors, divisor = args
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

    def capture(self, raw: np.ndarray, holds: Type) -> Symbol:
        """Records a known value: a single number is a constant, and an array is one more input."""
        if raw.ndim == 0:
            [symbol] = self.fresh([holds])
            self.append(Node(symbol.id, "const", (), Mode(value=int(raw)), Source("const", ())))  # it needs no line
            return symbol
        view = raw.ctypes.data, raw.shape, raw.strides, holds == "Mask"  # each lookup in a grid flattens it anew
        if view not in self._captured:
            self._captured[view] = self.input(raw, holds)
        return self._captured[view]


_active: ContextVar[Trace | None] = ContextVar("trace", default=None)
active_trace = _active.get


def is_saturating() -> bool:
    trace = active_trace()
    return trace is not None and trace.saturates
