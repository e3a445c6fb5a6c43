"""Provides `Int32` arithmetic with more than 16 fraction bits, for the function library. A number in Qn has n of them.

These steps wrap, which spares a kernel its overflow checks. Each caller keeps its values in range.
"""

from collections.abc import Sequence

from vecfix.numbers import Fix, Int32, add, maximum, sub
from vecfix.wide import product


def mul_shift(a: Int32 | int, b: Int32 | int, shift: int) -> Int32:
    """Returns the floor of a * b / 2^shift."""
    return product(Int32(a), Int32(b)).narrow(shift, rounding="floor", overflow="wrap").steps


def wrapping_add(a: Int32 | int, b: Int32 | int) -> Int32:
    return add(a, b, overflow="wrap")


def wrapping_sub(a: Int32 | int, b: Int32 | int) -> Int32:
    return sub(a, b, overflow="wrap")


def polynomial(coefficients: Sequence[int], x: Int32, point: int) -> Int32:
    """Evaluates a polynomial, lowest power first, in its coefficients' format. `x` has `point` fraction bits."""
    total = Int32(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = wrapping_add(mul_shift(total, x, point), coefficient)
    return total


def round_to_fix(value: Int32, point: int) -> Fix:
    """Returns the `Fix` nearest to a value with `point` fraction bits."""
    return Fix.from_raw(wrapping_add(value, 1 << (point - 17)) >> (point - 16))


def negated_if(signs: Int32, value: Fix) -> Fix:
    """Returns `-value` where `signs` is negative."""
    flip = signs >> 31
    return Fix.from_raw(wrapping_sub(value.steps ^ flip, flip))


def magnitude(x: Fix) -> Int32:
    """Returns the steps in `abs(x)`, one short for -32768."""
    return maximum(maximum(x.steps, 0), sub(0, x.steps, overflow="saturate"))
