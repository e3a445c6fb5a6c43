"""Linear light to 8-bit sRGB, through a table built from integers so that every machine agrees."""

from bisect import bisect_left
from fractions import Fraction
from functools import cache
from math import ceil

import numpy as np
from numpy.typing import NDArray

_ONE = 1 << 16


def to_srgb(linear: NDArray[np.int32]) -> NDArray[np.uint8]:
    """The nearest sRGB level to each raw Q16.16 value, clamped to 0..1."""
    return _levels()[linear.clip(0, _ONE)]


@cache
def _levels() -> NDArray[np.uint8]:
    thresholds = [_least_raw_reaching(Fraction(2 * level - 1, 2 * 255)) for level in range(1, 256)]
    return np.repeat(np.arange(256, dtype=np.uint8), np.diff([0, *thresholds, _ONE + 1]))


def _least_raw_reaching(encoded: Fraction) -> int:
    if encoded <= Fraction("0.04045"):
        return ceil(_ONE * encoded / Fraction("12.92"))
    # The exponent 2.4 is 12/5, so compare fifth powers and take no root.
    fifth_power = ((encoded + Fraction("0.055")) / Fraction("1.055")) ** 12
    return bisect_left(range(_ONE), ceil(fifth_power * _ONE**5), key=lambda raw: raw**5)
