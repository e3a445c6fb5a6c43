"""Walks a binary hierarchy in integers, by its skip links: a lane holds only its current node, and needs no stack."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from vecfix import Fix, Int32, Mask, Table, Vec3, add, branch, gather, loop, maximum, minimum, mul, product, where
from vecfix.primitives import MAX
from vecfix.tables import Between

State = TypeVar("State")

PADDING = 8  # steps: more than rounding can put between a hit and its shape's box


class Box(NamedTuple):
    low: Vec3
    high: Vec3


class _Node(NamedTuple):
    box: Box
    child: Int32
    items: Int32


class _Slab(NamedTuple):
    """Says how a ray moves along one axis."""

    start: Fix
    backwards: Mask
    inverse_direction: Fix
    never_leaves: Int32  # all ones but the sign, if the inverse is too large to hold

    @classmethod
    def of(cls, start: Fix, slope: Fix) -> "_Slab":
        inverse = product(Fix(16384), 1).over(maximum(abs(slope), Fix.from_raw(1)), saturate=True)
        return cls(start, slope < 0, where(slope < 0, -inverse, inverse), where(inverse.steps == MAX, Int32(MAX), 0))

    def crossing(self, low: Fix, high: Fix) -> tuple[Fix, Fix]:
        gaps = (face - self.start for face in where(self.backwards, (high, low), (low, high)))
        enter, leave = (mul(gap, self.inverse_direction, rounding="floor", overflow="saturate") for gap in gaps)
        return enter, Fix.from_raw(leave.steps | self.never_leaves)


class BoxTest(NamedTuple):
    """Holds a ray, ready to be tested against boxes."""

    slabs: list[_Slab]

    @classmethod
    def of(cls, origin: Vec3, direction: Vec3) -> "BoxTest":
        """Prepares a ray whose direction is Q2.30."""
        return cls(list(map(_Slab.of, origin, direction)))

    def meets(self, box: Box, max_distance: Fix) -> Mask:
        (x_in, x_out), (y_in, y_out), (z_in, z_out) = map(_Slab.crossing, self.slabs, *box)
        enter = maximum(maximum(x_in, y_in), maximum(z_in, 0))
        leave = minimum(minimum(x_out, y_out), minimum(z_out, max_distance))
        return enter - (enter >> 14) <= leave  # allows for the rounding of the inverse direction


@dataclass(frozen=True)
class Trees:
    """Holds the nodes and links of one or more `Bvh`, end to end."""

    nodes: Table[_Node]
    links: Int32

    @classmethod
    def of(cls, nodes: np.ndarray, links: np.ndarray) -> "Trees":
        row = _Node(Box(Vec3(0, 0, 0), Vec3(0, 0, 0)), Int32(0), Int32(0))
        return cls(Table.packed(nodes, row, (Between(-8192, 8192), None, None)), Int32.adopt(links.reshape(-1)))

    def walk(
        self,
        root: Int32,
        direction: Vec3,
        meets: Callable[[Box, State], Mask],
        visit: Callable[[Int32, Int32, State], State],
        is_done: Callable[[State], Mask],
        state: State,
        visits_a_turn: int,
    ) -> State:
        """Call `visit` with the first item and the number of items of each leaf that the ray `meets`, nearest first.

        A lane that has reached a leaf waits up to `visits_a_turn` nodes for the other lanes to reach theirs.
        """
        octant = Int32(direction.x < 0) | Int32(direction.y < 0) << 1 | Int32(direction.z < 0) << 2

        def step(at: Int32, state: State) -> tuple[Int32, Int32, Int32]:
            """Returns the next node, and the leaf to visit before it, if there is one."""
            index = add(root, at, overflow="wrap") & (2**27 - 1)
            node, onward = self.nodes[index], gather(self.links, index << 3 | octant)
            is_met = meets(node.box, state)
            nearer_child = add(node.child >> 2, octant >> (node.child & 3) & 1, overflow="wrap")
            return where(is_met & (node.child >= 0), nearer_child, onward), where(is_met, ~node.child, -1), node.items

        def next_leaf(carried: tuple[Int32, State]) -> tuple[Int32, State]:
            at, state = carried
            at, first, items = loop(
                lambda walk: (walk[0] >= 0) & (walk[1] < 0),
                lambda walk: step(walk[0], state),
                (at, Int32(-1), Int32(0)),
                limit=visits_a_turn,
                on_limit="stop",
            )
            state = branch(first >= 0, lambda: visit(first, items, state), state)
            return where(is_done(state), Int32(-1), at), state

        return loop(lambda carried: carried[0] >= 0, next_leaf, (Int32(0), state), limit=MAX, on_limit="stop")[1]
