"""Products for inner loops. Rounding down needs no sign fix, so it takes half the instructions of `*`."""

from collections.abc import Callable
from typing import Any

from vecfix import Fix, Vec3, mul, where

Shape = Callable[[Vec3], Fix]  # from a point to its distance from a surface, negative inside

# Light is dimmed only by what is this near, and `bounded` is exact this near, so its bounds never show.
NEARBY = 0.25
STEP = Fix.from_raw(1)  # stands in for a size of zero that would be divided by


def times(a: Any, b: Any) -> Fix:
    return mul(Fix(a), Fix(b), rounding="floor")


def dot(a: Vec3, b: Any) -> Fix:
    return a.wide_dot(b).narrow(rounding="floor")


def unit_or_up(vector: Vec3) -> Vec3:
    """A vector of length zero has no direction, and gets y."""
    return Vec3(vector.x, where(vector == 0, Fix(1), vector.y), vector.z).unit()
