"""The arithmetic of the original Hack ray tracer, whose rounding the `classic` pictures depend on."""

from typing import Any

import numpy as np

from vecfix import Fix, Int32, Vec3, branch, loop, where

PI = Fix.from_raw(205887)
_BABYLONIAN_STEPS = 20


def truncated(values: Any) -> Fix:
    """Converts floats to Q16.16, rounding toward zero."""
    return Fix.from_raw(np.trunc(np.asarray(values, np.float64) * 65536).astype(np.int64))


def sqrt(value: Fix) -> Fix:
    """A square root with ten fraction bits, of values from 0 up to 2048."""
    square = value.steps.within(0, 2**27 - 1) << 4
    root = square.isqrt()
    # Babylonian steps settle on the floor root, except one short of a square, where they oscillate about it.
    swings = square - root * root == root << 1
    excess = branch(swings & (square > 0), lambda: Int32(_last_babylonian_guess(square) > root), 0)
    return Fix.from_raw((root + excess) << 6)


def _last_babylonian_guess(square: Int32) -> Int32:
    first = where(square < 2**8, Int32(11), where(square < 2**16, 176, where(square < 2**24, 2816, 45056)))
    return loop(lambda _: True, lambda g: (g + square // g) >> 1, first, limit=_BABYLONIAN_STEPS, on_limit="stop")


def dot(a: Vec3, b: Vec3) -> Fix:
    """Each product is truncated on its own."""
    return a.x * b.x + a.y * b.y + a.z * b.z


def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def unit(vector: Vec3) -> Vec3:
    return vector / sqrt(dot(vector, vector))


def whole(value: Fix) -> Int32:
    """The integer part, rounded toward zero."""
    return (value / Int32(65536)).steps
