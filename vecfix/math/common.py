"""Rounds, limits and blends numbers, and takes their roots."""

from functools import reduce
from typing import Any

import numpy as np

from vecfix import constants, conversion
from vecfix.components import by_component
from vecfix.control import where
from vecfix.mask import Mask
from vecfix.math.qformat import mul_shift, round_to_fix
from vecfix.numbers import LARGEST, Fix, Int32, as_value, factor, maximum, minimum, sub
from vecfix.primitives import MAX, ONE
from vecfix.tracing import is_saturating
from vecfix.value import Value
from vecfix.wide import product

_RAMP = 19  # the most fraction bits that keep a quotient of any two values on the fast path


def floor(x: Any) -> Any:
    """Returns the whole number at or below `x`, as a `Fix`."""
    return by_component(lambda x: Fix.from_raw(Fix(x).steps & -ONE), x)


def ceil(x: Any) -> Any:
    """Returns the whole number at or above `x`, as a `Fix`."""
    return by_component(lambda x: _ceil(Fix(x)), x)


def trunc(x: Any) -> Any:
    """Returns the whole number next to `x` on the side of zero, as a `Fix`."""
    return by_component(lambda x: floor(Fix.from_raw((steps := Fix(x).steps) + (steps >> 31 & ONE - 1))), x)


def fract(x: Any) -> Any:
    """Returns `x - floor(x)`, from 0 to just under 1."""
    return by_component(lambda x: Fix.from_raw(Fix(x).steps & (ONE - 1)), x)


def mod(x: Any, y: Any) -> Any:
    """Returns `x % y` exactly, with the sign of `y`."""
    return by_component(_mod, x, y)


def sign(x: Any) -> Any:
    """Returns -1, 0 or 1, as a `Fix`."""
    return by_component(lambda x: Fix(clamp(Fix(x).steps, -1, 1)), x)


def clamp(x: Any, low: Any = 0, high: Any = 1) -> Any:
    """Returns `x` held between `low` and `high`. Where those cross, `high` wins."""
    return by_component(_clamp, x, low, high)


def mix(a: Any, b: Any, t: Any) -> Any:
    """Returns `a + (b - a) * t`, rounded once. Only the result has to fit."""
    return by_component(_mix, a, b, t)


def step(edge: Any, x: Any) -> Any:
    """Returns 0 where `x` is below the edge, and 1 elsewhere, as a `Fix`."""
    return by_component(lambda edge, x: Fix(x >= edge), edge, x)


def smoothstep(start: Any, end: Any, x: Any) -> Any:
    """Returns a cubic from 0 at `start` to 1 at `end`, flat beyond them. Equal edges step up to 1 at the edge."""
    return by_component(_smoothstep, start, end, x)


def sqrt(x: Any) -> Any:
    """Returns the square root, rounded down."""
    return by_component(_sqrt, x)


def inversesqrt(x: Any) -> Any:
    """Returns `1 / sqrt(x)`, rounded once."""
    return by_component(lambda x: _inverse_root(Fix(x)), x)


def _ceil(x: Fix) -> Fix:
    if is_saturating():
        return where(x > 32767, LARGEST, floor(x + Fix.from_raw(ONE - 1)))
    return floor(x.within(-32768, 32767, "overflow: 32768 does not fit in Q16.16") + Fix.from_raw(ONE - 1))


def _inverse_root(x: Fix) -> Fix:
    steps = x.steps.within(0, MAX, "the root of a negative number")
    spare = (31 - steps.bit_length()) >> 1  # pairs of bits
    root = product(mul_shift(steps, 1 << 2 * spare, 0), Int32(1 << 30)).sqrt()
    return product(Int32(1 << 24), 1 << 15 + spare).over(root, rounding="nearest")


def _mod(x: Any, y: Any) -> Any:
    if isinstance(x, Value) or isinstance(y, Value):
        return (Int32(x) if isinstance(x, Mask) else x) % (Int32(y) if isinstance(y, Mask) else y)
    return x % Fix(y) if constants.is_held(y) and not conversion.are_whole(x) else as_value(x) % y


def _clamp(x: Any, low: Any, high: Any) -> Any:
    if isinstance(x, Value) or constants.is_held(x):
        return minimum(maximum(x, low), high)
    return maximum(minimum(x, high), minimum(low, high))  # `x` need not fit


def _sqrt(x: Any) -> Fix:
    return Fix(x).sqrt() if constants.is_held(x) else product(x, 1).sqrt()


def _mix(*arguments: Any) -> Fix:
    a, b, t = map(factor, arguments)
    return (product(b, t) - product(a, t) + a).narrow(rounding="nearest")


def _span_and_along(*arguments: Any) -> tuple[Int32, Int32]:
    """Returns `end - start` and `x - start`, in any one unit."""
    if all(map(constants.is_held, arguments)):
        start, end, x = (Fix(argument).steps for argument in arguments)
        # Edges too far apart to subtract are halved, which moves the ramp by far less than a step.
        halve = Int32(sub(end, start, overflow="wrap") != sub(end, start, overflow="saturate"))
        span, along = (sub(point >> halve, start >> halve, overflow="saturate") for point in (end, x))
        return span, along
    first, *others = (product(factor(argument), 1) for argument in _rescaled(*arguments))
    fine, middle, coarse = (
        tuple((other - first).narrow(shift, rounding="nearest", overflow="saturate").steps for other in others)
        for shift in (0, 14, 28)
    )
    is_fine, is_middle = ((unit[0] > -(1 << 30)) & (unit[0] < 1 << 30) for unit in (fine, middle))
    span, along = where(is_fine, fine, where(is_middle, middle, coarse))
    return span, along


def _rescaled(start: Any, end: Any, x: Any) -> list[Any]:
    """Returns the same ramp, with its constants brought between 2^-18 and 2^25."""
    sizes = [1 if isinstance(each, Value) else abs(constants.floats(each)) for each in (start, end, x)]
    if (excess := np.frexp(reduce(np.maximum, sizes))[1] - 25).max() > 0:
        shrink = np.ldexp(1.0, -excess.clip(0))
        return [(Fix(each) if isinstance(each, Value) else constants.floats(each)) * shrink for each in (start, end, x)]
    if isinstance(x, Value) and not isinstance(start, Value) and not isinstance(end, Value):
        # Zero is the only value between edges that are within a step of it, so only their ratio counts.
        lack = (-17 - np.frexp(np.maximum(sizes[0], sizes[1]))[1]).clip(0)
        return [np.ldexp(constants.floats(start), lack), np.ldexp(constants.floats(end), lack), x]
    return [start, end, x]


def _smoothstep(*arguments: Any) -> Fix:
    span, along = _span_and_along(*arguments)
    is_step = span == 0
    ramp = product(along, Int32(1 << _RAMP)).over(where(is_step, 1, span), saturate=True).steps
    t = clamp(where(is_step & (along == 0), 1 << _RAMP, ramp), 0, 1 << _RAMP)
    return round_to_fix(mul_shift(mul_shift(t, t, 2 * _RAMP - 28), (3 << _RAMP) - 2 * t, _RAMP), 28)
