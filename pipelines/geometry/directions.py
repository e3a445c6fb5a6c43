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


def other_side(cosine: Fix) -> Fix:
    """The fine sine for a fine cosine, or the reverse."""
    cosine = limited(cosine, 16384)
    return (product(FINE_ONE, FINE_ONE) - product(cosine, cosine)).sqrt()


def normalized(vector: Vec3) -> Vec3:
    """The direction of any vector whose components are below 32768. A zero vector stays zero."""
    size = abs(vector.x).steps | abs(vector.y).steps | abs(vector.z).steps
    # Short vectors are first lengthened, to between 2^28 and 2^31 steps, so that the root keeps its precision.
    factor = 1 << maximum(FINE_BITS - size.bit_length(), 0)
    vector = vector.map(lambda component: mul(component, factor, overflow="wrap") >> 1)
    inverse = product(Int32(1 << 28), FINE_ONE).over(maximum(vector.length(), 4096), saturate=True)
    return bounded(
        vector.map(lambda component: product(component, inverse).narrow(28, rounding="floor", overflow="wrap"))
    )


class Axes(NamedTuple):
    """Three perpendicular directions."""

    x: Vec3
    y: Vec3
    z: Vec3

    def to_local(self, vector: Vec3) -> Vec3:
        return Vec3(*(along(vector, axis) for axis in self))

    def to_world(self, vector: Vec3) -> Vec3:
        return Vec3(*(along(vector, Vec3(*row)) for row in zip(*self, strict=True)))
