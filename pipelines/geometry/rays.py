"""Rays, and what they hit."""

from typing import NamedTuple

from pipelines.geometry.directions import bounded, stretched
from vecfix import Fix, Int32, Mask, Vec3
from vecfix.numbers import LARGEST

# Every solid lies within this of the origin, on each axis, and so does the start of every ray. With it, offsets and
# distances along rays provably fit in Q16.16.
WORLD = 8192

NOWHERE = Int32(-2)


class Ray(NamedTuple):
    """Primitive `n` has two sides: `2n` is its outside or front, and `2n + 1` its inside or back.

    A ray knows the side that it leaves, so no bias that depends on scale is needed to keep it from hitting that again.
    """

    origin: Vec3
    direction: Vec3
    side: Int32 = NOWHERE

    def in_range(self) -> "Ray":
        return Ray(bounded(self.origin, WORLD), bounded(self.direction), self.side)

    def at(self, distance: Fix) -> Vec3:
        return self.origin + stretched(self.direction, distance)


class Hit(NamedTuple):
    side: Int32 = NOWHERE
    distance: Fix = LARGEST

    @property
    def found(self) -> Mask:
        return self.side >= 0

    @property
    def primitive(self) -> Int32:
        return self.side >> 1

    @property
    def is_behind(self) -> Mask:
        return self.side & 1 != 0

    def is_before(self, other: "Hit") -> Mask:
        """A tie goes to the lower side, so that the order of testing does not matter."""
        return (self.distance < other.distance) | ((self.distance == other.distance) & (self.side < other.side))
