"""Tests a ray or a beam against a node's four boxes in float32, and stacks what is still to visit."""

from typing import NamedTuple

from vecfix.fused.assembly import F32, I32, I64, Register
from vecfix.search.bvh import MAX_DEPTH, WIDTH
from vecfix.search.fused.triangles import Vector

STACK_ENTRIES = (WIDTH - 1) * MAX_DEPTH + 2 * WIDTH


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
