"""Directions are vectors of length 16384, which gives them 30 fraction bits.

At length 1 a direction would miss by 0.03 after 2,000 units; this way it stays within a step of Q16.16. Cosines and
other numbers on the same scale are called fine.
"""

from typing import Any, NamedTuple

import numpy as np

from vecfix import Fix, Int32, Vec3, Wide, maximum, minimum, mul, product
from vecfix.tables import Between

FINE_BITS = 30
FINE_ONE = Fix.from_raw(1 << FINE_BITS)
FINE_LIMIT = 16384.25  # a little rounding past 1
FINE = Between(-FINE_LIMIT, FINE_LIMIT)


def fine(values: Any) -> Fix:
    """From ordinary numbers."""
    return Fix(np.asarray(values, np.float64) * 16384)


def fine_vectors(rows: Any) -> Vec3:
    return Vec3.of(np.asarray(rows, np.float64) * 16384)


def limited(value: Fix, bound: float = FINE_LIMIT) -> Fix:
    return maximum(minimum(value, bound), -bound)


def cosine_of(a: Vec3, b: Vec3) -> Fix:
    """`along` for two directions. Its range comes from dropping a spare bit, which is cheaper than limiting it."""
    return a.wide_dot(b).narrow(FINE_BITS - 1, rounding="floor", overflow="saturate") >> 1


def bounded(vector: Vec3, bound: float = FINE_LIMIT) -> Vec3:
    """Shows the compiler a range that it has lost sight of, so that it can drop the checks on later products."""
    return vector.map(lambda component: limited(component, bound))


def unscaled(total: Wide) -> Fix:
    """A sum in which each product has one fine factor, on the scale of the other."""
    return total.narrow(FINE_BITS, rounding="floor", overflow="saturate")


def times(value: Fix, factor: Fix) -> Fix:
    """By a fine factor."""
    return unscaled(product(value, factor))


def over(value: Fix, divisor: Fix) -> Fix:
    """By a fine divisor; or, for two values on one scale, their fine ratio."""
    return product(value, FINE_ONE).over(divisor, saturate=True)


def along(vector: Vec3, direction: Vec3) -> Fix:
    """How far a vector reaches in a direction; for two directions, their fine cosine."""
    return unscaled(vector.wide_dot(direction))


def stretched(direction: Vec3, length: Fix) -> Vec3:
    return direction.map(times, length)


def halved(vector: Vec3) -> Vec3:
    return vector.map(lambda component: component >> 1)


def other_side(cosine: Fix) -> Fix:
    """The fine sine for a fine cosine, or the reverse."""
    cosine = limited(cosine, 16384)
    return (product(FINE_ONE, FINE_ONE) - product(cosine, cosine)).sqrt()


def normalized(vector: Vec3) -> Vec3:
    """The direction of any vector, short of full length by at most one part in 2^22. A zero vector stays zero."""
    x, y, z = (each.steps ^ (each.steps >> 31) for each in vector)
    factor = 1 << (31 - (x | y | z | 1).bit_length())
    vector = vector.map(lambda component: mul(component, factor, overflow="wrap") >> 1)
    return over_length(vector, vector.wide_dot(vector).narrow(31, rounding="floor"))


def over_length(vector: Vec3, square: Fix) -> Vec3:
    """`normalized` for a vector over 2048 long, given its squared length over 2^31; it errs by one part in 2^20."""
    length = product(square, Int32(1 << 21)).sqrt() + Fix.from_raw(2)
    inverse = product(FINE_ONE, Int32(1 << 20)).over(maximum(length, 32))
    # No component reaches 1, so each fits with one more bit; dropping that shows the compiler its range.
    return vector.map(lambda each: product(each, inverse).narrow(24, rounding="floor", overflow="wrap") >> 1)


def rounded_steps(direction: Vec3, steps: int) -> Vec3:
    """A move of a few steps, which is a power of two, to the nearest step."""
    shift = FINE_BITS - steps.bit_length()
    return direction.map(lambda each: ((each >> shift) + Fix.from_raw(1)) >> 1)


class Axes(NamedTuple):
    """Three perpendicular directions."""

    x: Vec3
    y: Vec3
    z: Vec3

    def to_local(self, vector: Vec3) -> Vec3:
        return Vec3(*(along(vector, axis) for axis in self))

    def to_world(self, vector: Vec3) -> Vec3:
        return Vec3(*(along(vector, Vec3(*row)) for row in zip(*self, strict=True)))
