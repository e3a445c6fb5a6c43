"""Defines every primitive operation, with its meaning on Python integers. All engines must agree with this file.

A value is a signed 32-bit integer; a mask is 0 or -1. A wide operation reads its first operands in pairs, and starts
from the exact sum of the pairs' products.

In a graph of one element, a value may also be a flat array, which a `select`, a branch or a loop hands on whole. A
number in an array's place stands for an array that is full of it. An array's range is that of its cells.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Protocol

MIN, MAX = -(2**31), 2**31 - 1
FRACTION_BITS = 16
ONE = 1 << FRACTION_BITS
QUERY_VALUES, TABLE_COUNT = 12, 11  # A `search` takes a ray's query, and then the `count` of each of its tables.

Overflow = Literal["raise", "wrap", "saturate"]
Rounding = Literal["zero", "floor", "nearest"]


class Search(Protocol):
    """Runs a `search` on each back end. The node names the class, as `vecfix.search` is built on the engines."""

    @staticmethod
    def modules() -> Iterable[Any]:
        """Returns the LLVM modules of the routines that a `fused` kernel calls."""

    @staticmethod
    def on_limbs(query: Any, tables: Sequence[Any]) -> Any:
        """Returns the instances and the triangles, of shape (2, rays), for raw queries of shape (12, rays)."""

    @staticmethod
    def lowered(operands: Sequence[Any], any_hit: bool, walk: Callable[..., Any] | None) -> list[Any]:
        """Traces the search in other operations, and returns its results. A table stands where its count did."""


class Mode(NamedTuple):
    """Holds a node's attributes, which are fixed before its operation runs."""

    shift: int = 0  # `scale` divides by 2 to this power
    signs: tuple[int, ...] = ()  # 1 or -1 for each product of a wide operation
    rounding: Rounding = "zero"
    overflow: Overflow = "raise"
    value: int = 0  # of a `const`
    bounds: tuple[int, int] = (MIN, MAX)  # what `within` demands, or a `gather`, `search` or `result` is sure to find
    reason: str = ""  # what `within` says when it faults, in place of the bounds
    slot: int = 0  # which of the kernel's inputs is read
    width: int = 1  # `count` and `gather` see their input as rows of this many cells, and an array has as many
    column: int = 0  # the cell that `gather` takes from a row that `index` has checked, or which result is wanted
    any_hit: bool = False  # `search` gives only a mask
    search: type[Search] | None = None
    function: Any = None  # the `Graph` that an `invoke` runs

    @property
    def changes(self) -> dict[str, object]:
        """Returns the attributes that differ from their defaults."""
        return {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}


class Fault(Exception):
    """An operation has no result. The message is the reason."""


class Operation(NamedTuple):
    """Describes one row of `OPERATIONS`."""

    operands: int | None  # not counting the factors of a wide operation; None for any number
    # The exact result, from the mode, any wide sum and the operands. None where it depends on more than those.
    meaning: Callable[..., int] | None
    attributes: tuple[str, ...] = ()  # the fields of `Mode` that it heeds
    identity: int | None = None  # the second operand that leaves the first unchanged
    commutes: bool = False
    gives_mask: bool = False
    cost: int = 1  # roughly, in SIMD instructions, beside two for each product

    @property
    def is_wide(self) -> bool:
        return "signs" in self.attributes


def _within(mode: Mode, value: int) -> int:
    if not mode.bounds[0] <= value <= mode.bounds[1]:
        raise Fault(mode.reason or "raw value {} is outside {} to {}".format(value, *mode.bounds))
    return value


def _index(_: Mode, index: int, rows: int) -> int:
    if not 0 <= index < rows:
        raise Fault(f"index {index} is outside a table of {rows}")
    return index


def _divide(mode: Mode, dividend: int, divisor: int) -> int:
    if divisor == 0:
        raise Fault("division by zero")
    if mode.rounding == "nearest":
        return round(Fraction(dividend, divisor))  # ties go to even
    if mode.rounding == "zero" and (dividend < 0) != (divisor < 0):
        return -(-dividend // divisor)
    return dividend // divisor


def _root(_: Mode, square: int) -> int:
    if square < 0:
        raise Fault("the root of a negative number")
    return math.isqrt(square)


_FITTED, _ROUNDED = ("overflow",), ("signs", "rounding", "overflow")

OPERATIONS = {
    "const": Operation(0, lambda mode: mode.value, ("value",), cost=0),
    "input": Operation(0, None, ("slot",), cost=0),
    "count": Operation(0, None, ("slot", "width"), cost=0),
    "gather": Operation(1, None, ("slot", "width", "column", "bounds"), cost=3),
    "index": Operation(2, _index),
    "array": Operation(0, None, ("slot", "width"), cost=0),  # a whole input
    "load": Operation(2, None, cost=3),  # an array's cell, at a place that has been checked
    "store": Operation(3, None, ("width",)),  # the array, with a value at such a place
    "within": Operation(1, _within, ("bounds", "reason")),
    "add": Operation(2, lambda _, a, b: a + b, _FITTED, identity=0, commutes=True),
    "sub": Operation(2, lambda _, a, b: a - b, _FITTED, identity=0),
    "abs": Operation(1, lambda _, a: abs(a), _FITTED),
    "min": Operation(2, lambda _, a, b: min(a, b), commutes=True),
    "max": Operation(2, lambda _, a, b: max(a, b), commutes=True),
    "and": Operation(2, lambda _, a, b: a & b, identity=-1, commutes=True),
    "or": Operation(2, lambda _, a, b: a | b, identity=0, commutes=True),
    "xor": Operation(2, lambda _, a, b: a ^ b, identity=0, commutes=True),
    "shift_left": Operation(2, lambda _, a, count: a << (count & 31), _FITTED, identity=0),
    "shift_right": Operation(2, lambda _, a, count: a >> (count & 31), identity=0),
    "bit_length": Operation(1, lambda _, a: (a & 0xFFFFFFFF).bit_length()),
    "less": Operation(2, lambda _, a, b: -(a < b), gives_mask=True),
    "equal": Operation(2, lambda _, a, b: -(a == b), commutes=True, gives_mask=True),
    "select": Operation(3, lambda _, mask, a, b: a if mask else b),
    "scale": Operation(0, lambda mode, total: _divide(mode, total, 1 << mode.shift), ("shift", *_ROUNDED)),
    "divide": Operation(1, _divide, _ROUNDED, cost=8),
    "root": Operation(0, _root, ("signs", "overflow"), cost=8),
    # This is a ray's first hit among placed triangles, as `vecfix.search` defines it.
    "search": Operation(QUERY_VALUES + TABLE_COUNT, None, ("column", "any_hit", "bounds", "search"), cost=300),
    # This calls a function with its `parameters`, and a `count` for each table. Only `result`s read its own value.
    "invoke": Operation(None, None, ("function",)),
    "result": Operation(1, None, ("column", "bounds"), cost=0),
    # Only hoisting makes these.
    "fault_flag": Operation(1, None, cost=0),  # nonzero where its operand, a speculated node, had no result
    "check_flag": Operation(1, None, cost=0),  # faults where that flag is set
}
WIDE = frozenset(name for name, operation in OPERATIONS.items() if operation.is_wide)


def define(name: str, operation: Operation) -> None:
    """Adds an operation that one back end's own passes make, so that the shared passes and the checker accept it."""
    assert name not in OPERATIONS, f"{name} is defined twice"
    OPERATIONS[name] = operation


def evaluate(op: str, mode: Mode, operands: Sequence[int]) -> int:
    """Returns the result of an operation that has a meaning, fitted to 32 bits. Raises `Fault`."""
    meaning = OPERATIONS[op].meaning
    assert meaning, f"{op} depends on more than its operands"
    if mode.signs:
        operands = [sum(sign * a * b for sign, a, b in products(mode, operands)), *operands[2 * len(mode.signs) :]]
    return _fit(meaning(mode, *operands), mode.overflow)


def products(mode: Mode, operands: Sequence[int]) -> list[tuple[int, int, int]]:
    """Returns the sign and two factors of each term of a wide operation."""
    return list(zip(mode.signs, operands[0::2], operands[1::2], strict=False))


def _fit(exact: int, overflow: Overflow) -> int:
    if MIN <= exact <= MAX:
        return exact
    if overflow == "raise":
        raise Fault("overflow: the result does not fit in 32 bits")
    return (exact - MIN) % 2**32 + MIN if overflow == "wrap" else max(MIN, min(exact, MAX))
