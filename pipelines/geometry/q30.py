"""Q2.30 numbers, for unit vectors, cosines and weights. They are stored in a `Fix`, where 1.0 reads as 16384.

A Q16.16 direction would miss by 0.03 after 2,000 units; a Q2.30 one stays within a step. Products round down.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

import vecfix
from vecfix import Fix, Int32, Vec3, Wide, add, maximum, minimum, product, tree
from vecfix.tables import Between

T = TypeVar("T", Fix, Vec3)

BITS = 30
ONE, HALF = Fix.from_raw(1 << BITS), Fix.from_raw(1 << (BITS - 1))
LIMIT = 16384.25  # 1.0, and room for rounding errors
RANGE = Between(-LIMIT, LIMIT)


def of(values: Any) -> Fix:
    return Fix(np.asarray(values, np.float64) * 16384)


def vectors(rows: Any) -> Vec3:
    return Vec3.of(np.asarray(rows, np.float64) * 16384)


def clamp_abs(value: T, bound: float = LIMIT) -> T:
    """Holds each component to ±bound. The default bound is 1.0 in Q2.30."""
    return tree.map_leaves(lambda each: maximum(minimum(each, bound), -bound), value)


def shift_right(vector: Vec3, bits: int = 1) -> Vec3:
    return vector.map(lambda component: component >> bits)


def narrow(total: Wide) -> Fix:
    """Each product in the sum has one Q2.30 factor. The result has the other factor's format, and saturates."""
    return total.narrow(BITS, rounding="floor", overflow="saturate")


def mul(value: T, factor: Fix) -> T:
    """Multiplies a number or vector in any format by a Q2.30 factor, or a Q2.30 vector by a length."""
    return tree.map_leaves(lambda each: narrow(product(each, factor)), value)


def div(value: Fix, divisor: Fix) -> Fix:
    """Divides a number by a Q2.30 divisor, or gives the Q2.30 ratio of two numbers in one format. It saturates."""
    return product(value, ONE).over(divisor, saturate=True)


def dot(vector: Vec3, direction: Vec3) -> Fix:
    """The direction is Q2.30, and the result has the format of the vector."""
    return narrow(vector.wide_dot(direction))


def cosine(a: Vec3, b: Vec3) -> Fix:
    """Both are directions. Saturating with one more bit bounds the result to ±1, which is cheaper than a clamp."""
    return a.wide_dot(b).narrow(BITS - 1, rounding="floor", overflow="saturate") >> 1


def sqrt(value: Fix) -> Fix:
    """The value is first clamped to 0..1."""
    return product(maximum(clamp_abs(value, 16384), 0), ONE).sqrt()


def sin_from_cos(cosine: Fix) -> Fix:
    """Returns sqrt(1 - cosine²)."""
    cosine = clamp_abs(cosine, 16384)
    return (product(ONE, ONE) - product(cosine, cosine)).sqrt()


def normalize(vector: Vec3) -> Vec3:
    """Returns the Q2.30 direction of a vector in any format, at most 2^-22 short of unit length. Zero stays zero."""
    x, y, z = (each.steps ^ (each.steps >> 31) for each in vector)
    factor = 1 << (31 - maximum(x | y | z, 1).bit_length())
    vector = vector.map(lambda component: vecfix.mul(component, factor, overflow="wrap") >> 1)
    return divide_by_length(vector, vector.wide_dot(vector).narrow(31, rounding="floor"))


def divide_by_length(vector: Vec3, square: Fix) -> Vec3:
    """Normalises a vector longer than 1/8, given its raw squared length over 2^31. It errs by 2^-20."""
    length = product(square, Int32(1 << 21)).sqrt() + Fix.from_raw(2)
    inverse = product(ONE, Int32(1 << 20)).over(maximum(length, 32))
    # No component reaches 1, so each fits with one more bit. Shifting that out gives range analysis its bound.
    return vector.map(lambda each: product(each, inverse).narrow(24, rounding="floor", overflow="wrap") >> 1)


def to_steps(direction: Vec3, steps: int) -> Vec3:
    """Returns a Q16.16 offset along a direction, rounded to nearest. `steps`, its length, is a power of two."""
    shift = BITS + 1 - steps.bit_length()
    return direction.map(lambda each: add(each, Fix.from_raw(1 << shift - 1), overflow="saturate") >> shift)


class Basis(NamedTuple):
    """The axes are orthonormal, in Q2.30."""

    x: Vec3
    y: Vec3
    z: Vec3

    def to_local(self, vector: Vec3) -> Vec3:
        return Vec3(*(dot(vector, axis) for axis in self))

    def to_world(self, vector: Vec3) -> Vec3:
        return Vec3(*(dot(vector, Vec3(*row)) for row in zip(*self, strict=True)))
