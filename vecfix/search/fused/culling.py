"""Tests rays against triangles and boxes in float32, and decides only what is certain.

The slack covers both the floats' rounding and that of the exact test. So a triangle is a sure miss, a sure hit within
an interval of distances, or in doubt.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vecfix.fused.assembly import F32, I32, I64, Register
from vecfix.search.bvh import MAX_DEPTH, WIDTH
from vecfix.search.wide import Leaf

Vector = Sequence[Register]  # x, y and z

# A hit's point lies within SLACK steps of the true triangle: placing a corner errs by √3/2, shearing it by as much, and
# widening a flat frame by √3/8. Its distance is then rounded down twice, by under √3 + 1 steps, which SHORTFALL covers.
SLACK, SHORTFALL = 2, 3
STACK_ENTRIES = (WIDTH - 1) * MAX_DEPTH + 2 * WIDTH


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


class Slabs(NamedTuple):
    """The distance to a face is its coordinate times an inverse direction, plus an offset that includes padding."""

    near_inverse: Vector
    near_offset: Vector
    far_inverse: Vector
    far_offset: Vector
    near_faces: Vector  # the place in a node of each axis's near faces, in bytes

    def distances(self, node: Register, far: Register) -> Register:
        """Returns the bits of the distance to each child's box, or -1 if it is missed or lies past `far`."""
        # Floats that are not negative order as their bits do, and integer minima are quick on every processor.
        enter, leave = [far.like(0)], [far]
        for axis, near_face in enumerate(self.near_faces):
            far_face = near_face.like(4 * (3 + 2 * axis) * WIDTH) - near_face
            near_side, far_side = (node.offset(face, "i8").load(F32, WIDTH) for face in (near_face, far_face))
            enter.append(near_side.fma(self.near_inverse[axis], self.near_offset[axis]).bits())
            leave.append(far_side.fma(self.far_inverse[axis], self.far_offset[axis]).bits())
        first, last = (
            a.intrinsic(name, b).intrinsic(name, c.intrinsic(name, d))
            for name, (a, b, c, d) in (("smax", enter), ("smin", leave))
        )
        return first | (first > last).to(I32)


def near_faces(slope_bits: Register, axis: int) -> Register:
    return (slope_bits >> 31 & 4 * 3 * WIDTH) + 4 * axis * WIDTH


def entry(distance: Register, reference: Register) -> Register:
    """Packs a stack's entry. Entries order as their distances do, and the one at the bottom, 0, ends the walk."""
    return distance.cast("zext", I64) << 32 | reference.cast("zext", I64)


def distance_of(entry: Register) -> Register:
    return (entry >> 32).to(I32)
