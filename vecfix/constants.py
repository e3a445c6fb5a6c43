"""Does arithmetic between a value and Python or numpy numbers, where rounding those would spoil the result.

A constant is *held* if Q16.16 has it to 0.1%; it is then simply rounded. Any other is spread over several 32-bit
operands of the wide primitives. All that is here works on raw values, and a constant may be an array.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from vecfix import conversion
from vecfix.mask import Mask
from vecfix.primitives import MAX, MIN, ONE, Mode
from vecfix.value import Value, compute

TOLERANCE = 0.001
_SLACK = 2.0**-16  # more than float64's error in a 31-bit number, so that 1 / 1e-6 counts as whole
_HUGE = 2.0**200  # past this, and below its reciprocal, no result depends on a constant's size

Term = tuple[Value, Value]


def is_held(thing: Any) -> bool:
    """Returns whether a value, or every number of a constant, can be used as a `Fix`."""
    if isinstance(thing, Value) or (type(thing) in (int, float) and (0.008 < abs(thing) < 32767 or thing == 0)):
        return True
    return bool(held(_floats(thing)).all())


def held(numbers: np.ndarray) -> np.ndarray:
    steps = numbers * ONE
    raw = np.rint(steps)
    return (raw >= MIN) & (raw <= MAX) & (abs(raw - steps) <= TOLERANCE * abs(steps))


def floats(thing: Any) -> np.ndarray:
    """Returns a constant as finite float64, its held numbers rounded just as they would be on their own."""
    given, numbers = conversion.reals(thing), _floats(thing)
    conversion.refuse((given != given) | (given == math.inf) | (given == -math.inf), given, conversion.DOES_NOT_FIT)
    return np.where(held(numbers), np.rint(numbers * ONE) / ONE, numbers)


def scaled(value: Value, top: Any, bottom: Any, mode: Mode) -> Value:
    """Returns `value * top / bottom` for floats, rounded once. The ratio is exact for whole ones, or has 31 bits."""
    top, bottom = np.broadcast_arrays(top, bottom)
    ratio = np.minimum(abs(top / np.where(bottom == 0, 1, bottom)), 2.0 * MAX)
    # The ratio errs away from zero, so that a whole result survives rounding toward zero.
    power = np.ldexp(1.0, (31 - np.frexp(ratio)[1]).clip(0, 30))
    large = np.ceil(ratio * power - _SLACK), power
    inverse = 1 / ratio.clip(2.0**-31, 1)
    power = np.ldexp(1.0, (31 - np.frexp(inverse)[1]).clip(0, 30))
    small = np.where(ratio < 2.0**-31, 0, power), np.floor(inverse * power + _SLACK).clip(1, MAX)
    above, below = np.where(ratio >= 1, large, small)
    above = above * np.sign(top) * np.sign(bottom)
    is_exact = (bottom == 0) | (_is_int32(top) & _is_int32(bottom))
    above = np.where(is_exact, top.clip(MIN, MAX), above).astype(np.int64)
    below = np.where(is_exact, bottom, below).astype(np.int64)
    common = np.maximum(np.gcd(above, below), 1)
    return _wide("divide", [(value, part) for part in _addends(above // common)], mode, _raw(below // common))


def over(dividend: np.ndarray, value: Value, mode: Mode) -> Value:
    """Returns `dividend / value` for floats, rounded once. Past 2^62 every quotient overflows."""
    dividend = dividend.clip(-1.5 * 2.0**62, 1.5 * 2.0**62)
    whole = np.trunc(dividend * (1 + 2.0**-50)).astype(np.int64)
    return _wide("divide", _terms_of(whole), mode, value)


def summed(a: Any, b: Any, *, sign: int, mode: Mode) -> Value:
    """Returns `a + sign * b`, for Q16.16 values and constants of any size."""
    terms: list[Term] = []
    for each, way in (a, 1), (b, sign):
        if isinstance(each, Value):
            terms.append((each, _raw(way)))
        else:
            terms += _terms_of(np.rint(_floats(each) * way * ONE).clip(-(2.0**60), 2.0**60).astype(np.int64))
    return _wide("scale", terms, mode)


def product_terms(value: Value, factor: np.ndarray) -> list[Term]:
    """Returns products whose sum is `value * factor` to within 1. It faults if that passes 2^61."""
    shift = (np.frexp(factor)[1] - 31).clip(0, 31)
    high = np.trunc(np.ldexp(factor, -shift)).clip(-MAX, MAX)
    fraction, low = np.modf((factor - np.ldexp(high, shift)).clip(-MAX, MAX))
    terms = [(compute(Value, "shift_left", value, _raw(shift)) if shift.any() else value, _raw(high))]
    if low.any():
        terms.append((value, _raw(low)))
    if fraction.any():
        numerator = np.sign(fraction) * np.ceil(abs(fraction) * 2.0**31).clip(0, MAX)
        terms.append((_wide("scale", [(value, _raw(numerator))], Mode(shift=31, rounding="nearest")), _raw(1)))
    return terms


def floor_quotient(value: Value, divisor: Any) -> Value:
    """Returns the whole number `value // divisor`, exactly, for a `Fix` and a constant."""
    return _floor_product(value, _each(lambda steps: 1 / steps, _divisor_steps(divisor)))


def remainder(value: Value, divisor: Any) -> Value:
    """Returns `value % divisor`, rounded toward zero."""
    steps = _each(lambda each: each if abs(each) > 1 else Fraction(1), _divisor_steps(divisor))
    quotient = _floor_product(value, _each(lambda each: 1 / each, steps))
    # Rounding the product up for a positive divisor, and down for a negative one, shrinks the remainder.
    sign = np.where(steps > 0, 1, -1)
    return _floor_product(quotient, _each(lambda each: -abs(each), steps), sign, value)


def divided(dividend: Any, value: Value, *, wants_remainder: bool) -> Value:
    """Returns the whole number `dividend // value`, or else `dividend % value` rounded toward zero, for a `Fix`."""
    steps, limit = _exact_steps(dividend), 2**60
    if wants_remainder:
        conversion.refuse(abs(steps) > limit, conversion.reals(dividend), "is too large to take a remainder of")
    is_negative = compute(Mask, "less", value, _raw(0))
    down, up = (np.asarray(np.clip(_each(way, steps), -limit, limit), np.int64) for way in (math.floor, math.ceil))
    high, low = (_select(is_negative, a, b) for a, b in zip(divmod(up, 2**30), divmod(down, 2**30), strict=True))
    terms = [(high, _raw(2**30)), (low, _raw(1))]
    if not wants_remainder:
        return _wide("divide", terms, Mode(rounding="floor"), value)
    quotient = _wide("divide", terms, Mode(rounding="floor", overflow="wrap"), value)
    taken = _wide("scale", [(quotient, value)], Mode(overflow="wrap"))
    return _wide("scale", [*terms, (taken, _raw(-1))], Mode(overflow="wrap"))


def compared(value: Value, point: int, relation: str, constant: Any) -> Mask:
    """Returns `value < constant`, or `>`, `<=`, `>=` or `==`, exactly. The value has `point` fraction bits."""
    down, up = neighbours(constant, point)
    if relation == "==":
        is_possible = (down == up) & (down >= MIN) & (down <= MAX)
        equal = compute(Mask, "equal", value, _raw(np.where(is_possible, down, 0)))
        return equal if is_possible.all() else equal & is_possible
    if relation in ("<", ">="):
        mask, is_certain = compute(Mask, "less", value, _raw(np.fmin(up, MAX).clip(MIN))), ~(up <= MAX)
    else:
        mask, is_certain = compute(Mask, "less", _raw(np.fmax(down, MIN).clip(None, MAX)), value), ~(down >= MIN)
    mask = mask | is_certain if is_certain.any() else mask
    if "=" in relation:
        return ~mask
    return mask & (up == up) if (up != up).any() else mask


def neighbours(constant: Any, point: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the floor and ceiling of a constant's raw value, as floats. They may pass 32 bits, or be NaN."""
    given = conversion.reals(constant)
    if given.dtype.kind != "O":
        steps = given.astype(np.result_type(given, np.float64)).clip(-_HUGE, _HUGE) * 2**point
        return np.floor(steps), np.ceil(steps)

    def rounded(way: Callable[[Any], int]) -> np.ndarray:
        return np.array(_each(lambda n: way(_fraction(n) * 2**point) if n == n else math.nan, given), np.float64)

    return rounded(math.floor), rounded(math.ceil)


def _floats(thing: Any) -> np.ndarray:
    """Returns a constant as floats that are finite or NaN, and zero only where it is."""
    given = conversion.reals(thing)
    bounded = _each(lambda n: _fraction(n) if n == n else math.nan, given) if given.dtype.kind == "O" else given
    with np.errstate(over="ignore"):
        size = abs(np.asarray(bounded, np.float64)).clip(1 / _HUGE, _HUGE)
    return np.where(given == 0, 0, np.copysign(size, np.asarray(bounded, np.float64)))


def _fraction(number: Any) -> Fraction:
    number = number.item() if isinstance(number, np.generic) else number
    number = max(-int(_HUGE), min(number, int(_HUGE)))
    return Fraction(*number.as_integer_ratio()) if hasattr(number, "as_integer_ratio") else Fraction(float(number))


def _exact_steps(constant: Any) -> np.ndarray:
    """Returns a constant as Fractions of a step. Held numbers are rounded."""
    numbers = floats(constant)
    given = np.where(held(_floats(constant)), numbers.astype(object), conversion.reals(constant).astype(object))
    return _each(lambda number: _fraction(number) * ONE, given)


def _divisor_steps(divisor: Any) -> np.ndarray:
    steps = _exact_steps(divisor)
    conversion.refuse(steps == 0, steps, "as a divisor: division by zero")
    return steps


def _floor_product(value: Value, factors: np.ndarray, sign: Any = 1, start: Value | None = None) -> Value:
    """Returns `start + sign * floor(value * factors)`, exactly, for Fractions. Only that has to fit."""
    whole = _each(math.floor, factors)
    brackets = np.array([_bracket(each % 1) for each in factors.flat], np.int64).T.reshape(2, 2, *factors.shape)
    brackets = -brackets  # -2^31 fits, and 2^31 does not
    is_negative = compute(Mask, "less", value, _raw(0))
    top, bottom = (_select(is_negative, above, below) for below, above in brackets)
    part = _wide("divide", [(value, top)], Mode(rounding="floor"), bottom)
    addends = _addends(np.asarray(np.clip(whole, -3 * MAX, 3 * MAX), np.int64) * sign)
    terms = [*((value, addend) for addend in addends), (part, _raw(sign))]
    return _wide("scale", terms if start is None else [*terms, (start, _raw(1))], Mode())


def _bracket(fraction: Fraction) -> tuple[tuple[int, int], tuple[int, int]]:
    """Returns the nearest ratios of numbers up to 2^31, from below and from above, each as (top, bottom).

    No such ratio lies between them, so a multiple of the fraction has the floor of that multiple of one of them.
    """
    near = other = fraction.limit_denominator(-MIN)
    if near != fraction:  # its neighbour in the Farey sequence, on the fraction's side
        side = 1 if near < fraction else -1
        first = -side * pow(near.numerator, -1, near.denominator)
        bottom = -MIN - (-MIN - first) % near.denominator
        other = Fraction((near.numerator * bottom + side) // near.denominator, bottom)
    below, above = sorted((near, other))
    return (below.numerator, below.denominator), (above.numerator, above.denominator)


def _terms_of(whole: np.ndarray) -> list[Term]:
    """Returns products of constants that add up to a 64-bit number."""
    if _is_int32(whole).all():
        return [(_raw(whole), _raw(1))]
    high, low = divmod(whole, 2**30)
    return [*((part, _raw(2**30)) for part in _addends(high)), (_raw(low), _raw(1))]


def _addends(whole: np.ndarray) -> list[Value]:
    """Returns as few 32-bit values as add up to a number."""
    first = np.clip(whole, MIN, MAX)
    return [_raw(first), *(_addends(whole - first) if np.any(whole != first) else [])]


def _is_int32(numbers: np.ndarray) -> np.ndarray:
    return (numbers % 1 == 0) & (abs(numbers) <= MAX)


def _each(function: Callable[[Any], Any], numbers: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, 1, 1)(numbers), object)


def _raw(numbers: Any) -> Value:
    return Value.adopt(np.asarray(numbers).astype(np.int32))


def _select(mask: Mask, a: Any, b: Any) -> Value:
    return _raw(a) if np.array_equal(a, b) else compute(Value, "select", mask, _raw(a), _raw(b))


def _wide(op: str, terms: list[Term], mode: Mode, *divisor: Value) -> Value:
    factors = [factor for term in terms for factor in term]
    return compute(Value, op, *factors, *divisor, mode=mode._replace(signs=(1,) * len(terms)))
