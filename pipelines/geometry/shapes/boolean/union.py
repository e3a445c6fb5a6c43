"""Finds what a line does with the union of one step's operands, by walking their hierarchy.

Ties go to the operand that was given first, so the order of the walk does not show.
"""

import operator
from functools import reduce
from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import UNLIMITED, Booleans, Node, Step
from pipelines.geometry.rays import EPSILON, NEVER, Crossing, Interval
from pipelines.geometry.shapes.boolean import operand
from vecfix import Fix, Int32, Mask, Vec3, add, branch, loop, maximum, minimum, product, sub, where
from vecfix.primitives import MAX
from vecfix.search.walk import Box

AFTER_ALL = Int32(MAX)  # in place of an operand


class Union(NamedTuple):
    is_inside: Mask = Mask(False)
    distance: Fix = NEVER  # at which the line leaves the first operand that holds the point, or else first enters one
    operand: Int32 = AFTER_ALL  # that is crossed there
    cause: Int32 = AFTER_ALL  # the first operand that has just brought the line to this side

    def joined(self, operand: Int32, crossing: Crossing, tolerance: Fix) -> "Union":
        """If the union holds the point already, the operand must come before its own."""
        cause = where(crossing.was_inside != crossing.is_inside, operand, AFTER_ALL)
        lead = sub(self.distance, crossing.next, overflow="saturate")
        is_first = (crossing.next != NEVER) & where(operand < self.operand, lead >= -tolerance, lead > tolerance)
        first = where(is_first, operand, self.operand)
        outside = Union(Mask(False), minimum(self.distance, crossing.next), first, minimum(self.cause, cause))
        inside = Union(Mask(True), crossing.next, operand, cause)
        return where(crossing.is_inside, inside, where(self.is_inside, self, outside))


class _Walk(NamedTuple):
    node: Int32
    union: Union
    horizon: Fix  # no operand that begins past this distance can matter
    box: Box  # around the line, up to there


class Segment(NamedTuple):
    """This is a line in a boolean's space, from a short window onwards. Its point is the window's end."""

    start: Vec3
    direction: Vec3
    window: Interval
    tolerance: Fix

    def union(self, booleans: Booleans, step: Step, limit: Fix) -> Union:
        """Leaves out the operands that begin past the limit."""

        near = self._at(self.window.enter)

        def walk_from(node: Int32, union: Union) -> _Walk:
            end = where(union.is_inside, self.window.exit, maximum(minimum(limit, union.distance), self.window.exit))
            horizon = add(end, self.tolerance, overflow="saturate")
            far = self._at(horizon)
            return _Walk(node, union, horizon, Box(near.map(minimum, far), near.map(maximum, far)))

        def advance(walk: _Walk) -> _Walk:
            onward, leaf = self._next_leaf(booleans, step, walk)

            def of_leaf() -> _Walk:
                node = booleans.nodes[leaf]
                held = Crossing(Mask(True), Mask(True))
                crossing = branch(node.operand >= 0, lambda: self._crossing(booleans, node), held)
                return walk_from(onward, walk.union.joined(node.operand, crossing, self.tolerance))

            return branch(leaf >= 0, of_leaf, walk._replace(node=onward))

        first = walk_from(step.first_node, Union())
        return loop(lambda walk: walk.node < step.stop_node, advance, first, limit=MAX, on_limit="stop").union

    def _next_leaf(self, booleans: Booleans, step: Step, walk: _Walk) -> tuple[Int32, Int32]:
        """Returns the node to go on from, and the leaf or -1. Lanes wait here, to test their operands together."""
        stop_operand = where(walk.union.is_inside, walk.union.operand, AFTER_ALL)

        def visit(state: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
            node, following = booleans.nodes[state[0]], add(state[0], 1, overflow="wrap")
            is_near = (node.operand < stop_operand) & _overlap(node.box, walk.box)
            meets = branch(is_near, lambda: self._meets_sphere(node, walk.horizon), is_near)
            return where(meets, following, node.skip), where(meets & (node.skip == following), state[0], -1)

        first = walk.node, Int32(-1)
        return loop(
            lambda state: (state[0] < step.stop_node) & (state[1] < 0), visit, first, limit=MAX, on_limit="stop"
        )

    def _at(self, distance: Fix) -> Vec3:
        offset = q30.mul(self.direction, distance)
        return q30.clamp_abs(self.start.map(lambda a, b: add(a, b, overflow="saturate"), offset), UNLIMITED)

    def _closest_approach(self, node: Node) -> tuple[Fix, Vec3]:
        offset = node.center - self.start
        middle = q30.clamp_abs(q30.dot(offset, self.direction), 16000)
        return middle, q30.clamp_abs(q30.mul(self.direction, middle) - offset, 16000)

    def _meets_sphere(self, node: Node, horizon: Fix) -> Mask:
        middle, closest = self._closest_approach(node)
        nearest = minimum(maximum(middle, self.window.enter), horizon)
        gap = q30.clamp_abs(sub(nearest, middle, overflow="saturate"), 16000)
        return ~(product(node.radius, node.radius) - closest.wide_dot(closest) - product(gap, gap)).is_negative()

    def _crossing(self, booleans: Booleans, node: Node) -> Crossing:
        middle, closest = self._closest_approach(node)
        window = Interval(*(sub(each, middle, overflow="saturate") for each in self.window))
        found = operand.crossing(booleans, node.operand, closest, self.direction, window)
        distance = maximum(add(found.next, middle, overflow="saturate"), self.window.exit + EPSILON)
        return found._replace(next=where(found.next == NEVER, NEVER, distance))


def _overlap(a: Box, b: Box) -> Mask:
    return reduce(operator.and_, map(operator.le, (*a.low, *b.low), (*b.high, *a.high)))
