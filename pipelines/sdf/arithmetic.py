"""Products for inner loops. Rounding down needs no sign fix, so it takes half the instructions of `*`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vecfix import Fix, Vec3, constants, maximum, minimum, mul, where
from vecfix.numbers import LARGEST, factor
from vecfix.value import Value

Shape = Callable[[Vec3], Fix]  # from a point to its distance from a surface, negative inside

# Light is dimmed only by what is this near, and `bounded` is exact this near, so its bounds never show.
NEARBY = 0.25
STEP = Fix.from_raw(1)  # stands in for a size of zero that would be divided by


def times(a: Any, b: Any) -> Fix:
    return mul(factor(a), factor(b), rounding="floor")


def dot(a: Vec3, b: Any) -> Fix:
    return a.wide_dot(b).narrow(rounding="floor")


def as_limit(distance: Any) -> Fix:
    """Rounded once, so that a ray which stops at it compares equal to it. It may be past the range, or infinite."""
    return minimum(LARGEST, distance)


def as_size(size: Any) -> Fix:
    """At least a step, so that it can be divided by."""
    return maximum(STEP, size)


def unit(vector: Any) -> Vec3:
    """Only its direction counts, so Python numbers of any size are first brought into range."""
    parts = Vec3.split(vector)
    if any(isinstance(part, Value) for part in parts) or constants.is_held(parts):
        return Vec3.of(vector).unit()
    numbers = constants.floats(parts)
    return Vec3(*np.ldexp(numbers, 14 - np.frexp(abs(numbers).max(axis=0))[1])).unit()


def unit_or_up(vector: Vec3) -> Vec3:
    """A vector of length zero has no direction, and gets y."""
    return Vec3(vector.x, where(vector == 0, Fix(1), vector.y), vector.z).unit()
