"""Rays, and the result of an intersection test.

Primitive `n` has two sides, numbered `2n` for its outside or front and `2n + 1` for its inside or back.
"""

from typing import Any, NamedTuple

from pipelines.geometry import q30
from vecfix import Fix, Int32, Mask, Vec3, maximum, minimum, where
from vecfix.numbers import LARGEST

# Every bounded shape and ray origin lies within this of the origin on each axis, so distances fit in Q16.16.
WORLD = 8192
EPSILON = Fix.from_raw(1)  # the least divisor

NEVER = LARGEST  # the distance of a crossing that there is not

NO_SIDE, NO_TRIANGLE = Int32(-2), Int32(-1)


class Ray(NamedTuple):
    origin: Vec3
    direction: Vec3  # Q2.30
    side: Int32 = NO_SIDE  # that it was spawned from, so that self-intersection needs no scale-dependent bias
    triangle: Int32 = NO_TRIANGLE  # and the triangle, if that is a mesh's

    def clamped(self) -> "Ray":
        """Holds the origin to the world and the direction to ±1, so that range analysis can drop checks."""
        return self._replace(origin=q30.clamp_abs(self.origin, WORLD), direction=q30.clamp_abs(self.direction))

    def at(self, distance: Fix) -> Vec3:
        return self.origin + q30.mul(self.direction, distance)


class Interval(NamedTuple):
    """An interval of distances along a line is empty if `exit` is less than `enter`."""

    enter: Fix
    exit: Fix

    def overlap(self, other: "Interval") -> "Interval":
        return Interval(maximum(self.enter, other.enter), minimum(self.exit, other.exit))


class Crossing(NamedTuple):
    """This is what a line does with a solid around a short window of distances."""

    was_inside: Mask = Mask(False)  # at the window's start
    is_inside: Mask = Mask(False)  # at its end
    next: Fix = NEVER  # the first distance after that at which it enters or leaves

    @classmethod
    def of(cls, inside: Interval, window: Interval) -> "Crossing":
        was_inside, is_inside = ((inside.enter <= each) & (each < inside.exit) for each in window)
        is_ahead = (window.exit < inside.enter) & (inside.enter < inside.exit)
        return cls(was_inside, is_inside, where(is_inside, inside.exit, where(is_ahead, inside.enter, NEVER)))


class TriangleHit(NamedTuple):
    number: Int32 = NO_TRIANGLE  # in its mesh
    corners: tuple[Vec3, Vec3, Vec3] = (Vec3(0, 0, 0),) * 3
    barycentrics: tuple[Fix, Fix, Fix] = (Fix(0),) * 3  # Q2.30
    opacity: Fix = Fix(1)  # of the hit, which is 1 unless it is on a blended face
    clear: Fix = q30.ONE  # the Q2.30 share of light that the faces in front of it let through


class Shadow(NamedTuple):
    """This is what a shadow ray finds."""

    is_occluded: Mask
    share: Any = None  # Q2.30, in one channel or three: how much light gets through, if a part of it can


class SurfacePoint(NamedTuple):
    """Normals are on the side that the ray came from."""

    position: Vec3
    geometric_normal: Vec3
    shading_normal: Vec3
    spawn_offset: Vec3  # from `position` to the origin of a ray that leaves on the same side


class Hit(NamedTuple):
    side: Int32 = NO_SIDE
    distance: Fix = LARGEST
    triangle: TriangleHit | None = None  # only once the meshes have been searched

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
