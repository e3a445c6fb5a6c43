"""Implements the float32 test of rays against triangles, which decides only what is certain.

Its slack covers both its own rounding and that of the exact test. So a triangle is a sure miss, a sure hit within an
interval of distances, or in doubt.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vecfix.fused.assembly import Register
from vecfix.search.wide import Leaf

Vector = Sequence[Register]  # x, y and z

# A hit's point lies within SLACK steps of the true triangle: placing a corner errs by √3/2, shearing it by as much, and
# widening a flat frame by √3/8. Its distance is then rounded down twice, by under √3 + 1 steps, which SHORTFALL covers.
SLACK, SHORTFALL = 2, 3


def dot(a: Vector, b: Vector) -> Register:
    return a[0].fma(b[0], a[1].fma(b[1], a[2] * b[2]))


def cross(a: Vector, b: Vector) -> Vector:
    return [(-a[k]).fma(b[j], a[j] * b[k]) for j, k in ((1, 2), (2, 0), (0, 1))]


class Ray(NamedTuple):
    """Holds a ray in a mesh's space."""

    origin: Vector
    direction: Vector
    edge_slack: Register  # times a triangle's size, the most that an edge function can err by
    plane_slack: Register  # and times its area, the same for its plane's equation


class Test(NamedTuple):
    may_hit: Register
    is_inside: Register  # the ray's line surely passes through the triangle
    low: Register  # bounds on the distance before it is rounded, times `divisor`
    high: Register
    divisor: Register

    @classmethod
    def of(cls, row: Callable[[int], Register], ray: Ray, after: Register, far: Register) -> "Test":
        """Emits Möller and Trumbore's test, between two distances. `row` loads one of a leaf's."""
        corner, first, second, normal = (
            [row(start + axis) for axis in range(3)]
            for start in (Leaf.CORNER, Leaf.FIRST_EDGE, Leaf.SECOND_EDGE, Leaf.NORMAL)
        )
        offset = [a - b for a, b in zip(corner, ray.origin, strict=True)]
        moment, determinant = cross(offset, ray.direction), dot(normal, ray.direction)
        u, v = dot(moment, second), -dot(moment, first)
        w = determinant - u - v
        margin = u.minimum(v).minimum(w).maximum(-u.maximum(v).maximum(w))  # positive if all three have one sign
        slack, area, divisor = ray.edge_slack * row(Leaf.SIZE), row(Leaf.AREA), determinant.intrinsic("fabs")
        distance = (dot(normal, offset).bits() ^ (determinant.bits() ^ divisor.bits())).floats()
        low, high = (-area).fma(ray.plane_slack, distance), area.fma(ray.plane_slack, distance)
        room = (margin + slack).minimum((-after).fma(divisor, high)).minimum(far.fma(divisor, -low))
        return cls(room.compare("oge", 0), margin > slack, low, high, divisor)

    def interval(self, after: Register) -> tuple[Register, Register]:
        """Returns bounds on the rounded distance of a hit. The upper one is infinite unless the hit is certain."""
        inverse = self.divisor.like(1) / self.divisor.maximum(2.0**-120)
        low, high = self.low.fma(inverse, inverse.like(-SHORTFALL)), self.high * inverse
        return low, (self.is_inside & (low > after)).select(high, high.like(float("inf")))
