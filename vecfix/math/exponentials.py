"""Computes exponentials, logarithms and powers, by way of base 2."""

from typing import Any

import numpy as np

from vecfix import constants
from vecfix.components import by_component
from vecfix.control import where
from vecfix.mask import Mask
from vecfix.math.common import clamp, floor
from vecfix.math.qformat import magnitude, mul_shift, negated_if, polynomial, round_to_fix, wrapping_add
from vecfix.numbers import LARGEST, SMALLEST, Fix, Int32, add, maximum, minimum
from vecfix.primitives import MAX, MIN, ONE
from vecfix.tracing import is_saturating
from vecfix.wide import product

_LOG2_E = 1549082005  # Q30
_LN_2 = 46516320  # Q26
_ROOT_2 = 1518500249  # Q30
_LARGEST_EXPONENT = 681391  # the last step below log(32768)
_TOO_LARGE = "overflow: the result is too large for Q16.16, which holds -32768 to 32767.99998"

# Minimax polynomials. The logarithms hold for 1 + t from the root of 1/2 to the root of 2.
_EXP2 = (744260972, 257944253, 59576866, 10388937, 1338725, 232067)  # (2^t - 1) / t for t from 0 to 1, Q30
_LOG = (67109082, -33555751, 22349465, -16697585, 13827570, -12684894, 7937245)  # log(1 + t) / t, Q26
_LOG2 = (  # log2(1 + t) / t, Q30
    *(1549082006, -774541002, 516360167, -387270249, 309856520, -258224964),
    *(220177772, -191740902, 184319703, -183283240, 107079655),
)


def exp(x: Any) -> Any:
    """Returns e to the power `x`. A result below half a step is 0."""
    return by_component(lambda x: _exp(Fix(x)), x)


def log(x: Any) -> Any:
    """Returns the natural logarithm."""
    return by_component(lambda x: _log(*_normalised(x)), x)


def exp2(x: Any) -> Any:
    return by_component(lambda x: _power_of_two(Fix(x)), x)


def log2(x: Any) -> Any:
    return by_component(lambda x: _log2(*_normalised(x)), x)


def pow(x: Any, y: Any) -> Any:
    """Returns `x` to the power `y`. A negative `x` needs a whole `y`, and `pow(0, 0)` is 1."""
    return by_component(lambda x, y: _pow(*_normalised(x), Fix(y)), x, y)


def exp_parts(steps: Int32) -> tuple[Int32, Int32]:
    """Returns e^x as 2^whole times a mantissa from 1 to 2 in Q30, for the steps of an x of at most 2^14 in size."""
    whole, fraction = _times_log2_e(steps)
    return whole, _mantissa(fraction)


def log_q26(steps: Int32, shift: Int32 | int = 0) -> Int32:
    """Returns log(2^shift * x) in Q26, for the steps of a positive x. It must lie within ±32."""
    exponent, t = _split(steps)
    return wrapping_add((exponent + shift) * _LN_2, mul_shift(t, polynomial(_LOG, t, 31), 31))


def _normalised(x: Any) -> tuple[Fix, Int32 | None]:
    """Returns `x` as a `Fix` times a power of two, which only a constant that Q16.16 does not hold needs."""
    if constants.is_held(x):
        return Fix(x), None
    numbers = constants.floats(x)
    shift = np.where(constants.held(numbers), 0, np.frexp(numbers)[1] - 14)
    return Fix(np.ldexp(numbers, -shift)), Int32(shift)


def _exp(x: Fix) -> Fix:
    steps = maximum(x, -12).steps
    return _saturated(steps > _LARGEST_EXPONENT, LARGEST, _exp2(*_times_log2_e(_at_most(steps, _LARGEST_EXPONENT))))


def _power_of_two(x: Fix) -> Fix:
    return _saturated(x >= 15, LARGEST, _exp2(_at_most(x.to_int(), 14), (x.steps & ONE - 1) << 14))


def _times_log2_e(steps: Int32) -> tuple[Int32, Int32]:
    """Returns the floor of x * log2(e), and the rest in Q30."""
    return mul_shift(steps, _LOG2_E, 30) >> 16, mul_shift(steps, _LOG2_E, 16) & (1 << 30) - 1


def _at_most(exponent: Int32, largest: int) -> Int32:
    return minimum(exponent, largest) if is_saturating() else exponent.within(MIN, largest, _TOO_LARGE)


def _saturated(overflows: Mask, limit: Fix, result: Fix) -> Fix:
    """Returns `limit` where a saturating trace overflows. In any other, `result` has faulted there."""
    return where(overflows, limit, result) if is_saturating() else result


def _positive(x: Fix) -> Int32:
    """Returns the steps of a logarithm's argument."""
    if is_saturating():
        return maximum(x.steps.within(0, MAX, "the logarithm of a negative number"), 1)
    return x.steps.within(1, MAX, "the logarithm of zero or a negative number")


def _log(x: Fix, shift: Int32 | None) -> Fix:
    fine = log_q26(_positive(x))
    if shift is None:
        return _saturated(x == 0, SMALLEST, round_to_fix(fine, 26))
    total = product(shift, Int32(_LN_2)) + product(fine + (1 << 9), Int32(1))
    return _saturated(x == 0, SMALLEST, total.narrow(10, rounding="floor"))


def _log2(x: Fix, shift: Int32 | None) -> Fix:
    exponent, t = _split(_positive(x))
    rest = round_to_fix(mul_shift(t, polynomial(_LOG2, t, 31), 31), 30)
    return _saturated(x == 0, SMALLEST, rest + (exponent if shift is None else exponent + shift))


def _pow(x: Fix, shift: Int32 | None, y: Fix) -> Fix:
    is_zero, is_one = x == 0, y == 1
    is_one = is_one if shift is None else is_one & (shift == 0)
    y_fraction = y.steps & ONE - 1
    fractional = where(x < 0, y_fraction, 0).within(0, 0, "a negative number to a power that is not whole")
    is_infinite = is_zero & (y < 0)
    infinite = 0 if is_saturating() else Int32(is_infinite).within(0, 0, "zero to a negative power")
    # `fractional` and `infinite` are 0. They are ORed in, as a kernel keeps only the checks that feed its result.
    whole, fraction = _times_log2(y, where(is_zero, ONE, maximum(magnitude(x), 1)) | fractional | infinite, shift)

    signs = x.steps & mul_shift(y.steps, 1 << 15, 0)  # negative for an odd power of a negative number
    is_smallest = (signs < 0) & (whole == 15) & (fraction == 0)  # -32768 fits, though its magnitude does not
    whole = where(is_one | is_smallest, Int32(0), whole)
    power = _exp2(_at_most(whole, 14), fraction)
    is_whole = ((x.steps & ONE - 1 | y_fraction) == 0) & (y > 0)
    is_whole = is_whole if shift is None else is_whole & (shift >= 0)
    power = negated_if(signs, where(is_whole, floor(add(power, 0.5, overflow="saturate")), power))
    power = _saturated(is_infinite | (whole > 14), where(signs < 0, SMALLEST, LARGEST), power)
    return where(is_one | (is_zero & (y > 0)), x, where(is_smallest, SMALLEST, power))


def _times_log2(y: Fix, steps: Int32, shift: Int32 | None) -> tuple[Int32, Int32]:
    """Returns the floor of y * log2(x), and the rest in Q30. Beyond ±18 the result is only known to be beyond ±18."""
    exponent, t = _split(steps)
    exponent = exponent if shift is None else exponent + shift
    # Where the exponent is not 0, the logarithm is at least 1/2 in size, so a larger y changes nothing.
    held = clamp(y, -37, 37).steps
    exact = held * exponent
    # Taking y * t first keeps the precision of a base near 1 under a large power.
    scaled = product(where(exponent == 0, y.steps, held), t).narrow(20, rounding="floor", overflow="saturate").steps
    rest = wrapping_add(mul_shift(scaled, polynomial(_LOG2, t, 31), 31), (exact & ONE - 1) << 10)  # Q26
    return (exact >> 16) + (rest >> 26), (rest & (1 << 26) - 1) << 4


def _split(steps: Int32) -> tuple[Int32, Int32]:
    """Returns a positive `Fix` as 2^exponent * (1 + t), exactly, with t in Q31 and as near 0 as can be."""
    bits = steps.bit_length()
    mantissa = mul_shift(steps, 1 << 31 - bits, 0)  # 1 to 2, Q30
    is_high = mantissa > _ROOT_2
    return bits - 17 + Int32(is_high), where(is_high, mantissa, wrapping_add(mantissa, mantissa)) ^ MIN


def _exp2(whole: Int32, fraction: Int32) -> Fix:
    """Returns 2^(whole + fraction), for a whole part up to 14 and a fraction in Q30."""
    mantissa, shift = _mantissa(fraction), 14 - clamp(whole, -17, 14)
    rounded = wrapping_add(mantissa >> shift, wrapping_add(mantissa, mantissa) >> shift & 1)
    return Fix.from_raw(where(whole < -17, 0, rounded))


def _mantissa(fraction: Int32) -> Int32:
    """Returns 2^fraction, both in Q30."""
    return minimum(mul_shift(fraction, polynomial(_EXP2, fraction, 30), 30), (1 << 30) - 1) + (1 << 30)
