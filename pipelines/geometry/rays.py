"""Rays, and the result of an intersection test.

Primitive `n` has two sides, numbered `2n` for its outside or front and `2n + 1` for its inside or back.
"""

from typing import NamedTuple

from pipelines.geometry import q30
from vecfix import Fix, Int32, Mask, Vec3
from vecfix.numbers import LARGEST

# Every bounded shape and ray origin lies within this of the origin on each axis, so distances fit in Q16.16.
WORLD = 8192
EPSILON = Fix.from_raw(1)  # the least divisor

NO_SIDE = Int32(-2)


class Ray(NamedTuple):
    origin: Vec3
    direction: Vec3  # Q2.30
    side: Int32 = NO_SIDE  # that it was spawned from, so that self-intersection needs no scale-dependent bias

    def clamped(self) -> "Ray":
        """Origin to the world, and direction to ±1."""
        return Ray(q30.clamp_abs(self.origin, WORLD), q30.clamp_abs(self.direction), self.side)

    def at(self, distance: Fix) -> Vec3:
        return self.origin + q30.mul(self.direction, distance)


class Hit(NamedTuple):
    side: Int32 = NO_SIDE
    distance: Fix = LARGEST

    @property
    def found(self) -> Mask:
        return self.side >= 0

    @property
    def primitive(self) -> Int32:
        return self.side >> 1

    @property
    def is_back(self) -> Mask:
        return self.side & 1 != 0

    def is_before(self, other: "Hit") -> Mask:
        """A tie goes to the lower side, so that the order of testing does not matter."""
        return (self.distance < other.distance) | ((self.distance == other.distance) & (self.side < other.side))
