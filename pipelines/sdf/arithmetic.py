"""Arithmetic for inner loops. Rounding down needs no sign fix, so it takes half the instructions of `*`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vecfix import Fix, Vec3, constants, maximum, minimum, mul, where
from vecfix.numbers import LARGEST, factor
from vecfix.value import Value

Shape = Callable[[Vec3], Fix]  # from a point to its distance from a surface, negative inside

# Shadows and occlusion look only this far from a surface, and `bounded` is exact this far, so its bounds never show.
NEARBY = 0.25
STEP = Fix.from_raw(1)  # stands in for a size of zero that would be divided by


def mul_floor(a: Any, b: Any) -> Fix:
    return mul(factor(a), factor(b), rounding="floor")


def dot(a: Vec3, b: Any) -> Fix:
    return a.wide_dot(b).narrow(rounding="floor")


def as_limit(distance: Any) -> Fix:
    """Converts a maximum distance to a `Fix`. A Python number past the range, or infinite, becomes the largest."""
    return minimum(LARGEST, distance)


def as_size(size: Any) -> Fix:
    """Raises a size to at least one raw step, so that it can be a divisor."""
    return maximum(STEP, size)


def unit(vector: Any) -> Vec3:
    """Normalises a vector. Python numbers of any size are first scaled into range."""
    parts = Vec3.split(vector)
    if any(isinstance(part, Value) for part in parts) or constants.is_held(parts):
        return Vec3.of(vector).unit()
    numbers = constants.floats(parts)
    return Vec3(*np.ldexp(numbers, 14 - np.frexp(abs(numbers).max(axis=0))[1])).unit()


def unit_or_up(vector: Vec3) -> Vec3:
    """Normalises a vector. Zero gives (0, 1, 0)."""
    return Vec3(vector.x, where(vector == 0, Fix(1), vector.y), vector.z).unit()
