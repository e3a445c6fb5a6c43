"""Keeps sums of products exact, until one last step brings them back to 32 bits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vecfix import constants
from vecfix.constants import is_held
from vecfix.mask import Mask
from vecfix.numbers import Fix, Int32, Number, checked_mode, factor
from vecfix.primitives import FRACTION_BITS, ONE, Mode, Overflow, Rounding
from vecfix.value import Value, compute

MAX_TERMS = 64


@dataclass(frozen=True, eq=False)
class Wide:
    """Holds a sum of products of raw values. A product of two `Fix` has 32 fraction bits. Add and subtract freely."""

    terms: tuple[tuple[int, Value, Value], ...]
    __array_ufunc__ = None

    def __add__(self, other: Any) -> "Wide":
        """A number counts as its product with 1.0."""
        terms = self.terms + _as_wide(other).terms
        if len(terms) > MAX_TERMS:
            raise ValueError(f"a wide sum holds at most {MAX_TERMS} products")
        return Wide(terms)

    __radd__ = __add__

    def __neg__(self) -> "Wide":
        return Wide(tuple((-sign, a, b) for sign, a, b in self.terms))

    def __sub__(self, other: Any) -> "Wide":
        return self + -_as_wide(other)

    def __rsub__(self, other: Any) -> "Wide":
        return -self + other

    def narrow(self, shift: int = FRACTION_BITS, *, rounding: Rounding = "zero", overflow: Overflow = "raise") -> Fix:
        """Returns the `Fix` whose raw value is the sum over 2^shift, rounded once."""
        if not 0 <= shift <= 31:
            raise ValueError(f"shift must be 0 to 31, not {shift}")
        return self._finish("scale", checked_mode(overflow, rounding)._replace(shift=shift))

    def over(self, divisor: Any, *, rounding: Rounding = "zero", saturate: bool = False) -> Fix:
        """Returns the `Fix` whose raw value is the sum over the divisor's raw value, rounded once."""
        mode = checked_mode("saturate" if saturate else "raise", rounding)
        if is_held(divisor):
            return self._finish("divide", mode, _factor(divisor))
        steps = constants.floats(divisor) * ONE
        if steps.ndim:
            raise ValueError("an array of divisors must be within 0.1% of values that Q16.16 holds")
        shift = int(np.frexp(steps)[1].clip(0, 31))  # the sum then fits if the quotient does
        total = self.narrow(shift, rounding="nearest", overflow=mode.overflow)
        return constants.scaled(total, 2.0**shift, steps, mode)._as(Fix)

    def sqrt(self, *, saturate: bool = False) -> Fix:
        """Returns the `Fix` whose raw value is the floor of the sum's root."""
        return self._finish("root", Mode(overflow="saturate" if saturate else "raise"))

    def is_negative(self) -> Mask:
        return self.narrow(31, rounding="floor", overflow="saturate") < 0

    def _finish(self, op: str, mode: Mode, *divisor: Number) -> Fix:
        factors = [each for _, *pair in self.terms for each in pair]
        return compute(Fix, op, *factors, *divisor, mode=mode._replace(signs=tuple(term[0] for term in self.terms)))


def product(a: Any, b: Any) -> Wide:
    """Returns the exact product of two raw values. A Python number counts as a `Fix`, with more bits if needed."""
    if is_held(a) and is_held(b):
        return Wide(((1, _factor(a), _factor(b)),))
    a, b = (b, a) if isinstance(b, Value) else (a, b)
    value, times = (_factor(a), 1) if isinstance(a, Value) else (Fix(1), constants.floats(a))
    return Wide(tuple((1, *term) for term in constants.product_terms(value, times * constants.floats(b) * ONE)))


def _factor(thing: Any) -> Number:
    return thing if isinstance(thing, Int32) else Fix(thing)


def _as_wide(thing: Any) -> Wide:
    return thing if isinstance(thing, Wide) else product(factor(thing), Fix(1))
