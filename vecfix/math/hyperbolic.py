"""Computes the hyperbolic functions and their inverses, from exponentials and logarithms with spare bits."""

from typing import Any

from vecfix.components import by_component
from vecfix.control import where
from vecfix.math.common import clamp
from vecfix.math.exponentials import exp_parts, log_q26
from vecfix.math.qformat import magnitude, mul_shift, negated_if, round_to_fix
from vecfix.numbers import LARGEST, SMALLEST, Fix, Int32, maximum, minimum
from vecfix.primitives import MAX, ONE
from vecfix.tracing import is_saturating
from vecfix.wide import product

_FAR = 12 * ONE  # steps; from here on, sinh and cosh do not fit


def sinh(x: Any) -> Any:
    return by_component(lambda x: _half_sum(Fix(x), -1), x)


def cosh(x: Any) -> Any:
    return by_component(lambda x: _half_sum(Fix(x), 1), x)


def tanh(x: Any) -> Any:
    return by_component(lambda x: _tanh(Fix(x)), x)


def asinh(x: Any) -> Any:
    return by_component(lambda x: negated_if(Fix(x).steps, _inverse_hyperbolic(magnitude(Fix(x)), 1)), x)


def acosh(x: Any) -> Any:
    return by_component(
        lambda x: _inverse_hyperbolic(Fix(x).steps.within(ONE, MAX, "acosh of a number below 1"), -1), x
    )


def atanh(x: Any) -> Any:
    return by_component(lambda x: _atanh(Fix(x)), x)


def _decay(steps: Int32) -> Int32:
    """Returns e^-x in Q30, for an x from 0 to 20."""
    whole, mantissa = exp_parts(-steps)
    return mantissa >> clamp(-whole, 0, 31)


def _half_sum(x: Fix, sign: int) -> Fix:
    """Returns (e^x + sign * e^-x) / 2."""
    steps = minimum(magnitude(x), _FAR)
    whole, mantissa = exp_parts(steps)
    way = x.steps >> 31 | 1 if sign < 0 else Int32(1)
    total = product(mantissa, way << clamp(whole, 0, 17)) + product(_decay(steps), way * sign)
    return total.narrow(15, rounding="nearest")


def _tanh(x: Fix) -> Fix:
    decay, one = _decay(2 * minimum(magnitude(x), 8 * ONE)) >> 1, 1 << 29
    return negated_if(x.steps, product(one - decay, Int32(ONE)).over(one + decay, rounding="nearest"))


def _inverse_hyperbolic(steps: Int32, sign: int) -> Fix:
    """Returns log(x + sqrt(x² + sign)), for an x that is not negative. It is first scaled to 29 bits."""
    spare = clamp(31 - (steps | ONE).bit_length(), 0, 14)
    x, one = mul_shift(steps, 1 << spare, 2), 1 << 14 + spare
    root = (product(x, x) + product(one, one * sign)).sqrt().steps
    return round_to_fix(log_q26(x + root, 2 - spare), 26)


def _atanh(x: Fix) -> Fix:
    steps = x.steps.within(-ONE, ONE, "atanh of a number outside -1 to 1")
    if not is_saturating():
        steps = steps.within(1 - ONE, ONE - 1, "overflow: atanh of 1 or -1 is infinite")
    result = round_to_fix(log_q26(maximum(ONE + steps, 1)) - log_q26(maximum(ONE - steps, 1)), 27)
    return where(steps == ONE, LARGEST, where(steps == -ONE, SMALLEST, result))
