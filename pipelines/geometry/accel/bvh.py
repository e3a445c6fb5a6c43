"""A bounding volume hierarchy, traversed by skip links: a lane holds only its current node, and needs no stack."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.accel import bvh_build
from pipelines.geometry.rays import EPSILON, Hit, Ray
from vecfix import Fix, Int32, Mask, Table, Vec3, add, branch, gather, loop, maximum, minimum, mul, product, where
from vecfix.primitives import MAX
from vecfix.tables import Between

_PADDING = 8  # steps: more than rounding can put between a hit and its shape
# Testing a primitive costs several visits, so a lane at a leaf waits up to this many for others to reach theirs.
_VISITS_A_TURN = 4
_COORDINATE = Between(-8192, 8192)


class _Node(NamedTuple):
    low: Vec3
    high: Vec3
    child: Int32  # 4 × the first child + the split axis, or ~primitive
    unused: Int32  # makes a row two whole vectors


@dataclass(frozen=True)
class Bvh:
    nodes: Table[_Node]
    links: Int32

    @classmethod
    def of(cls, boxes: np.ndarray, first_primitive: int) -> "Bvh":
        """From raw boxes of shape (n, 6), lows then highs, around primitives that are numbered in order."""
        nodes, links = bvh_build.build(boxes + np.array([-_PADDING] * 3 + [_PADDING] * 3, np.int32), first_primitive)
        row = _Node(Vec3(0, 0, 0), Vec3(0, 0, 0), Int32(0), Int32(0))
        return cls(Table.packed(nodes, row, (_COORDINATE, _COORDINATE, None, None)), Int32.adopt(links.reshape(-1)))

    def search(self, ray: Ray, skip: Int32, best: Hit, intersect: Callable[[Int32, Hit], Hit], any_hit: bool) -> Hit:
        slabs = [_Slab.of(start, slope) for start, slope in zip(ray.origin, ray.direction, strict=True)]
        octant = Int32(slabs[0].backwards) | Int32(slabs[1].backwards) << 1 | Int32(slabs[2].backwards) << 2

        def visit(at: Int32, limit: Fix) -> tuple[Int32, Int32]:
            """Where to go next, and the primitive to test first, if there is one."""
            node, onward = self.nodes[at], gather(self.links, (at & (2**27 - 1)) << 3 | octant)
            (x_in, x_out), (y_in, y_out), (z_in, z_out) = map(_Slab.crossing, slabs, node.low, node.high)
            enter = maximum(maximum(x_in, y_in), maximum(z_in, 0))
            leave = minimum(minimum(x_out, y_out), minimum(z_out, limit))
            touches = enter - (enter >> 14) <= leave  # allows for the rounding of the inverse direction
            nearer_child = add(node.child >> 2, octant >> (node.child & 3) & 1, overflow="wrap")
            return where(touches & (node.child >= 0), nearer_child, onward), where(touches, ~node.child, -1)

        def next_leaf(state: tuple[Int32, Hit]) -> tuple[Int32, Hit]:
            at, best = state
            at, primitive = loop(
                lambda walk: (walk[0] >= 0) & (walk[1] < 0),
                lambda walk: visit(walk[0], best.distance),
                (at, Int32(-1)),
                limit=_VISITS_A_TURN,
                on_limit="stop",
            )
            best = branch(primitive >= 0, lambda: intersect(primitive, best), best)
            return where(best.found & any_hit, Int32(bvh_build.END), at), best

        return loop(lambda state: state[0] >= 0, next_leaf, (Int32(0), best), limit=MAX, on_limit="stop")[1]


class _Slab(NamedTuple):
    """How a ray moves along one axis."""

    start: Fix
    backwards: Mask
    inverse_direction: Fix
    never_leaves: Int32  # all ones but the sign, if the inverse is too large to hold

    @classmethod
    def of(cls, start: Fix, slope: Fix) -> "_Slab":
        steepness = maximum(abs(slope), EPSILON)
        inverse = product(q30.ONE, 1).over(steepness, saturate=True)
        return cls(start, slope < 0, where(slope < 0, -inverse, inverse), where(inverse.steps == MAX, Int32(MAX), 0))

    def crossing(self, low: Fix, high: Fix) -> tuple[Fix, Fix]:
        faces = where(self.backwards, (high, low), (low, high))
        enter, leave = (
            mul(face - self.start, self.inverse_direction, rounding="floor", overflow="saturate") for face in faces
        )
        return enter, Fix.from_raw(leave.steps | self.never_leaves)
