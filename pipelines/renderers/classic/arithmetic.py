"""The arithmetic of the original Hack ray tracer, whose rounding the `classic` pictures depend on."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from vecfix import Fix, Int32, Mask, Vec3, branch, loop, where

T = TypeVar("T")

PI = Fix.from_raw(205887)
ROOT_LIMIT = 2048
_BABYLONIAN_STEPS = 20


def truncated(values: Any) -> Fix:
    """Converts floats to Q16.16, rounding toward zero."""
    return Fix.from_raw(np.trunc(np.asarray(values, np.float64) * 65536).astype(np.int64))


def if_all(tests: Sequence[Callable[[], Mask]], then: Callable[[], T], otherwise: T) -> T:
    """Returns `then()` where every test passes. Each is made only where those before it have passed."""
    return branch(tests[0](), lambda: if_all(tests[1:], then, otherwise), otherwise) if tests else then()


def sqrt(value: Fix) -> Fix:
    """Returns a square root with ten fraction bits, of values from 0 up to 2048."""
    steps = value.steps.within(0, (ROOT_LIMIT << 16) - 1)
    square = steps << 4
    root = square.isqrt()

    def excess() -> Int32:
        swings = (square - root * root == root << 1) & (square > 0)
        return branch(swings, lambda: _last_babylonian_excess(square, root), 0)

    # Babylonian steps settle on the floor root, except one short of a square, where they oscillate about it.
    # The low bits rule that out for nearly all squares.
    above = root + 1 & 255
    tests = (lambda: above + 1 & 5 == 0), (lambda: above * above & 511 == ((steps & 31) << 4) + 1)
    return Fix.from_raw(root + if_all(tests, excess, Int32(0)) << 6)


def _last_babylonian_excess(square: Int32, root: Int32) -> Int32:
    """Returns the last Babylonian guess less `root`. Once a guess is `root` or one more, the two take turns."""
    first = where(square < 2**8, Int32(11), where(square < 2**16, 176, where(square < 2**24, 2816, 45056)))
    guess, left = loop(
        lambda state: (state[0] - root) >> 1 != 0,
        lambda state: ((state[0] + square // state[0]) >> 1, state[1] - 1),
        (first, Int32(_BABYLONIAN_STEPS)),
        limit=_BABYLONIAN_STEPS,
        on_limit="stop",
    )
    return (guess - root ^ left) & 1


def dot(a: Vec3, b: Vec3) -> Fix:
    """Returns the dot product, with each of its terms truncated on its own."""
    return a.x * b.x + a.y * b.y + a.z * b.z


def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def unit(vector: Vec3) -> Vec3:
    return vector / sqrt(dot(vector, vector))


def whole(value: Fix) -> Int32:
    """Returns the integer part, rounded toward zero."""
    return (value / Int32(65536)).steps
