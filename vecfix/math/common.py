"""Rounding, limiting, blending and lengths."""

from typing import Any

from vecfix.control import where
from vecfix.math.working import by_component, nearest, times
from vecfix.numbers import Fix, Int32, alike, maximum, minimum, sub
from vecfix.primitives import ONE
from vecfix.vectors import Vec3
from vecfix.wide import product

_RAMP = 19  # the most fraction bits that keep a quotient of any two values on the fast path


def floor(x: Any) -> Any:
    """The whole number at or below `x`, as a `Fix`."""
    return by_component(lambda x: Fix.from_raw(Fix(x).steps & -ONE), x)


def ceil(x: Any) -> Any:
    """The whole number at or above `x`, as a `Fix`."""
    reason = "overflow: 32768 does not fit in Q16.16"
    return by_component(lambda x: floor(Fix(x).within(-32768, 32767, reason) + Fix.from_raw(ONE - 1)), x)


def fract(x: Any) -> Any:
    """`x - floor(x)`, from 0 to just under 1."""
    return by_component(lambda x: Fix.from_raw(Fix(x).steps & (ONE - 1)), x)


def mod(x: Any, y: Any) -> Any:
    """`x % y`: exact, with the sign of `y`."""
    return by_component(lambda x, y: alike(x, y)[0] % y, x, y)


def sign(x: Any) -> Any:
    """-1, 0 or 1, as a `Fix`."""
    return by_component(lambda x: Fix(clamp(Fix(x).steps, -1, 1)), x)


def clamp(x: Any, low: Any = 0, high: Any = 1) -> Any:
    """`x` held between `low` and `high`. Where those cross, `high` wins."""
    return by_component(lambda x, low, high: minimum(maximum(x, low), high), x, low, high)


def mix(a: Any, b: Any, t: Any) -> Any:
    """`a + (b - a) * t`, rounded once. Only the result has to fit."""
    return by_component(_mix, a, b, t)


def smoothstep(start: Any, end: Any, x: Any) -> Any:
    """A cubic from 0 at `start` to 1 at `end`, and flat beyond them. Equal edges make a step up to 1 at the edge."""
    return by_component(_smoothstep, start, end, x)


def sqrt(x: Any) -> Any:
    """Rounded down."""
    return by_component(lambda x: Fix(x).sqrt(), x)


def length(*components: Any) -> Fix:
    """Of a `Vec3`, or of two or more components. Rounded down, and only the result has to fit."""
    if len(components) == 1 and isinstance(components[0], Vec3):
        return components[0].length()
    if len(components) < 2 or any(isinstance(component, Vec3) for component in components):
        raise TypeError("length takes one Vec3, or two or more numbers, as in length(x, y)")
    first, *others = (product(component, component) for component in map(Fix, components))
    return sum(others, first).sqrt()


def _mix(*arguments: Any) -> Fix:
    a, b, t = map(Fix, arguments)
    return (product(b, t) - product(a, t) + a).narrow(rounding="nearest")


def _smoothstep(*arguments: Any) -> Fix:
    start, end, x = (Fix(argument).steps for argument in arguments)
    # Edges too far apart to subtract are halved, which moves the ramp by far less than a step.
    halve = Int32(sub(end, start, overflow="wrap") != sub(end, start, overflow="saturate"))
    span, along = (sub(point >> halve, start >> halve, overflow="saturate") for point in (end, x))
    is_step = span == 0
    ramp = product(along, Int32(1 << _RAMP)).over(where(is_step, 1, span), saturate=True).steps
    t = clamp(where(is_step & (along == 0), 1 << _RAMP, ramp), 0, 1 << _RAMP)
    return nearest(times(times(t, t, 2 * _RAMP - 28), (3 << _RAMP) - 2 * t, _RAMP), 28)
