"""What the functions share: `Int32` arithmetic at more than 16 fraction bits. Qn is a number with n of them.

These steps wrap, which spares a kernel its overflow checks. Each caller keeps its values in range.
"""

from collections.abc import Sequence

from vecfix.numbers import Fix, Int32, add, maximum, sub
from vecfix.wide import product


def times(a: Int32 | int, b: Int32 | int, shift: int) -> Int32:
    """The floor of a * b / 2^shift."""
    return product(Int32(a), Int32(b)).narrow(shift, rounding="floor", overflow="wrap").steps


def plus(a: Int32 | int, b: Int32 | int) -> Int32:
    return add(a, b, overflow="wrap")


def minus(a: Int32 | int, b: Int32 | int) -> Int32:
    return sub(a, b, overflow="wrap")


def polynomial(coefficients: Sequence[int], x: Int32, point: int) -> Int32:
    """Lowest power first. `x` has `point` fraction bits, and the result as many as the coefficients."""
    total = Int32(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = plus(times(total, x, point), coefficient)
    return total


def nearest(value: Int32, point: int) -> Fix:
    """The `Fix` nearest to a value with `point` fraction bits."""
    return Fix.from_raw(plus(value, 1 << (point - 17)) >> (point - 16))


def negated_if(signs: Int32, value: Fix) -> Fix:
    """`-value` where `signs` is negative."""
    flip = signs >> 31
    return Fix.from_raw(minus(value.steps ^ flip, flip))


def magnitude(x: Fix) -> Int32:
    """The steps in `abs(x)`, one short for -32768."""
    return maximum(maximum(x.steps, 0), sub(0, x.steps, overflow="saturate"))
