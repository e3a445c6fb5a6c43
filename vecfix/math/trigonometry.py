"""Computes sines, tangents and angles, in radians.

An angle is first turned into a phase: a 32-bit fraction of a turn, so that wrapping drops the whole turns.
"""

from fractions import Fraction
from typing import Any

from vecfix.components import by_component
from vecfix.control import where
from vecfix.math.qformat import magnitude, mul_shift, negated_if, polynomial, round_to_fix, wrapping_add, wrapping_sub
from vecfix.numbers import Fix, Int32, maximum, minimum
from vecfix.primitives import MAX, MIN, ONE
from vecfix.tracing import is_saturating
from vecfix.wide import product

PI, TAU = Fix.from_raw(205887), Fix.from_raw(411775)

_TURNS_PER_RADIAN = 2935890503282001226  # Q64
_QUARTER_TURN = 1 << 30
_PI = 1686629713  # Q29
_DEGREE = Fraction(1 << 64, 360 * _TURNS_PER_RADIAN).limit_denominator(MAX)  # in radians
_SLACK = 4 / ONE  # the dot product of two unit vectors may pass 1 by a few steps

# Minimax polynomials in t^2.
_SINE = (1686624006, -693522168, 85291980, -4652627)  # sin(t pi/2) / t for t up to 1, Q30
_COTANGENT = (683565272, -562209295, -92499063, -21520639, -6293066)  # t cot(t pi/2) for t up to 1/2, Q30
_ARCTANGENT = (536868824, -178871258, 106342403, -71045969, 42747635, -18041126, 3657052)  # atan(t) / t up to 1, Q29


def sin(x: Any) -> Any:
    return by_component(lambda x: _sine(_phase(Fix(x))), x)


def cos(x: Any) -> Any:
    return by_component(lambda x: _sine(wrapping_add(_phase(Fix(x)), _QUARTER_TURN)), x)


def tan(x: Any) -> Any:
    return by_component(lambda x: _tangent(Fix(x)), x)


def atan2(y: Any, x: Any) -> Any:
    """Returns the angle of the point (x, y), from -PI to PI. It is 0 at the origin."""
    return by_component(lambda y, x: _angle(Fix(y), Fix(x)), y, x)


def atan(y: Any, x: Any = 1) -> Any:
    """Returns the angle of a slope, or with two arguments `atan2`."""
    return atan2(y, x)


def asin(x: Any) -> Any:
    return by_component(lambda x: _angle(*_legs(Fix(x))), x)


def acos(x: Any) -> Any:
    return by_component(lambda x: _angle(*_legs(Fix(x))[::-1]), x)


def radians(x: Any) -> Any:
    return by_component(lambda x: _times(Fix(x), _DEGREE), x)


def degrees(x: Any) -> Any:
    return by_component(lambda x: _times(Fix(x), 1 / _DEGREE), x)


def _times(x: Fix, ratio: Fraction) -> Fix:
    return product(x, Int32(ratio.numerator)).over(Int32(ratio.denominator), rounding="nearest")


def _legs(x: Fix) -> tuple[Fix, Fix]:
    """Returns `x` and the root of 1 - x², both in Q30."""
    x = x.within(-1 - _SLACK, 1 + _SLACK, "no angle has a sine or cosine outside -1 to 1")
    leg, one = minimum(maximum(x, -1), 1) << 14, Int32(1 << 30)
    return leg, (product(one, one) - product(leg, leg)).sqrt()


def _phase(x: Fix, point: int = 32) -> Int32:
    """Returns the low 32 bits of the angle in turns, with `point` fraction bits."""
    whole, fraction = divmod(_TURNS_PER_RADIAN >> 49 - point, 1 << 31)
    # Rounding toward zero keeps sin exactly odd and cos exactly even.
    return wrapping_add(mul_shift(x.steps, whole, 0), product(x, Int32(fraction)).narrow(31, overflow="wrap").steps)


def _sine(phase: Int32) -> Fix:
    t = _QUARTER_TURN - abs((phase & MAX) - _QUARTER_TURN)
    return negated_if(phase, round_to_fix(mul_shift(t, polynomial(_SINE, mul_shift(t, t, 30), 30), 30), 30))


def _tangent(x: Fix) -> Fix:
    phase = _phase(x)
    t = mul_shift(phase, 4, 0) >> 2  # quarter turns from the nearest zero or pole, Q30
    by_pole = (wrapping_sub(phase, t) & _QUARTER_TURN) != 0
    cotangent = polynomial(_COTANGENT, mul_shift(t, t, 30), 30)
    # Close to a pole the divisor has few bits left, so it is found again with eight more.
    is_close = by_pole & (abs(t) < 1 << 22)
    divisor = where(is_close, _phase(x, 40), where(by_pole, t, cotangent))
    dividend = product(where(by_pole, wrapping_sub(0, cotangent), t), where(is_close, Int32(ONE << 8), ONE))
    tangent = dividend.over(where(divisor == 0, 1, divisor), rounding="nearest", saturate=True)
    if is_saturating():
        return tangent
    reason = "overflow: the angle is so near a right angle that its tangent does not fit in Q16.16"
    return Fix.from_raw(tangent.steps.within(MIN + 1, MAX - 1, reason))


def _angle(y: Fix, x: Fix) -> Fix:
    rise, run = magnitude(y), magnitude(x)
    shorter, longer = minimum(rise, run), maximum(maximum(rise, run), 1)
    t = product(shorter, Int32(1 << 19)).over(longer, saturate=True).steps
    angle = mul_shift(t, polynomial(_ARCTANGENT, mul_shift(t, t, 8), 30), 19)
    angle = where(rise > run, wrapping_sub(_PI // 2, angle), angle)
    return negated_if(y.steps, round_to_fix(where(x < 0, wrapping_sub(_PI, angle), angle), 29))
