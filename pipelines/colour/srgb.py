"""Converts between linear light and 8-bit sRGB by integers alone, so that every machine agrees."""

from bisect import bisect_left
from fractions import Fraction
from functools import cache
from math import ceil

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import bands

_ONE = 1 << 16


def to_srgb(linear: NDArray[np.int32]) -> NDArray[np.uint8]:
    """Returns the nearest sRGB level to each raw Q16.16 value, clamped to 0..1."""
    return _levels()[linear.clip(0, _ONE)]


def to_rgb(linear: NDArray[np.int32]) -> NDArray[np.uint8]:
    """Returns a whole frame's sRGB levels, as three channels."""
    rgb = np.empty((*linear.shape[:2], 3), np.uint8)
    for band in bands(linear):
        rgb[band] = np.atleast_3d(to_srgb(linear[band]))
    return rgb


@cache
def from_srgb(level: int) -> int:
    """Returns the nearest raw value to an 8-bit level."""
    return _least_reaching(Fraction(level, 255), 2 * _ONE) // 2  # No level is halfway between two values.


@cache
def _levels() -> NDArray[np.uint8]:
    thresholds = [_least_reaching(Fraction(2 * level - 1, 2 * 255), _ONE) for level in range(1, 256)]
    return np.repeat(np.arange(256, dtype=np.uint8), np.diff([0, *thresholds, _ONE + 1]))


def _least_reaching(encoded: Fraction, one: int) -> int:
    """Returns the light of an encoded value, in steps of 1 / `one`, rounded up."""
    if encoded <= Fraction("0.04045"):
        return ceil(one * encoded / Fraction("12.92"))
    # The exponent 2.4 is 12/5, so compare fifth powers and take no root.
    fifth_power = ((encoded + Fraction("0.055")) / Fraction("1.055")) ** 12
    return bisect_left(range(one), ceil(fifth_power * one**5), key=lambda raw: raw**5)
