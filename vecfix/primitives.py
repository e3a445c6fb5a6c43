"""Every primitive operation, with its meaning on Python integers. All engines must agree with this file.

A value is a signed 32-bit integer; a mask is 0 or -1. The three wide operations read their operands in pairs and
start from the exact sum of the pairs' products.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

MIN, MAX = -(2**31), 2**31 - 1
FRACTION_BITS = 16
ONE = 1 << FRACTION_BITS

Overflow = Literal["raise", "wrap", "saturate"]
Rounding = Literal["zero", "floor", "nearest"]


class Mode(NamedTuple):
    """What is fixed about an operation before it runs."""

    number: int = 0  # the value of `const`, the shift of `scale`, or the slot of `input`, `count` and `gather`
    signs: tuple[int, ...] = ()  # 1 or -1 for each product of a wide operation
    rounding: Rounding = "zero"
    overflow: Overflow = "raise"
    bounds: tuple[int, int] = (MIN, MAX)  # what `within` demands, or a `gather` is sure to find
    reason: str = ""  # what `within` says when it faults, in place of the bounds
    width: int = 1  # `count` and `gather` see their input as rows of this many cells
    column: int = 0  # the cell that `gather` takes from the row that an `index` has checked


class Fault(Exception):
    """An operation has no result. The message is the reason."""


WIDE = ("scale", "divide", "root")
COMMUTATIVE = ("add", "and", "or", "xor", "equal", "min", "max")

_NARROW: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "abs": abs,
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shift_left": lambda a, count: a << (count & 31),
    "shift_right": lambda a, count: a >> (count & 31),
    "bit_length": lambda a: (a & 0xFFFFFFFF).bit_length(),
    "less": lambda a, b: -(a < b),
    "equal": lambda a, b: -(a == b),
    "select": lambda mask, a, b: a if mask else b,
}


def evaluate(op: str, mode: Mode, operands: Sequence[int]) -> int:
    """The result of any operation but `input`, `count` and `gather`, which read the kernel's inputs."""
    if op in _NARROW:
        return _fit(_NARROW[op](*operands), mode.overflow)
    if op == "const":
        return mode.number
    if op == "within":
        if not mode.bounds[0] <= operands[0] <= mode.bounds[1]:
            raise Fault(mode.reason or "raw value {} is outside {} to {}".format(operands[0], *mode.bounds))
        return operands[0]
    if op == "index":
        if not 0 <= operands[0] < operands[1]:
            raise Fault("index {} is outside a table of {}".format(*operands))
        return operands[0]
    total = sum(sign * a * b for sign, a, b in products(mode, operands))
    if op == "root":
        if total < 0:
            raise Fault("the root of a negative number")
        return _fit(math.isqrt(total), mode.overflow)
    divisor = operands[-1] if op == "divide" else 1 << mode.number
    if divisor == 0:
        raise Fault("division by zero")
    return _fit(_quotient(total, divisor, mode.rounding), mode.overflow)


def products(mode: Mode, operands: Sequence[int]) -> list[tuple[int, int, int]]:
    """The sign and two factors of each term of a wide operation."""
    return list(zip(mode.signs, operands[0::2], operands[1::2], strict=False))


def _quotient(dividend: int, divisor: int, rounding: Rounding) -> int:
    if rounding == "nearest":
        return round(Fraction(dividend, divisor))  # ties go to even
    if rounding == "zero" and (dividend < 0) != (divisor < 0):
        return -(-dividend // divisor)
    return dividend // divisor


def _fit(exact: int, overflow: Overflow) -> int:
    if MIN <= exact <= MAX:
        return exact
    if overflow == "raise":
        raise Fault("overflow: the result does not fit in 32 bits")
    return (exact - MIN) % 2**32 + MIN if overflow == "wrap" else max(MIN, min(exact, MAX))
