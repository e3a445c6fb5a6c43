"""Finds where a line first enters or leaves a boolean.

One run of the program tells whether a point is inside, and how far along the line that is sure to hold. The march goes
to there and runs it again, a tolerance past the crossing, so that it never sees between faces that are flush.

A run descends only to the operands that can matter: those around the point, and those that the line meets before the
first crossing that has been found so far.
"""

from collections.abc import Callable
from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import INSIDE, NO_OPERAND, OUTSIDE, BooleanRow, Booleans
from pipelines.geometry.rays import NEVER, Interval
from pipelines.geometry.shapes.boolean.union import AFTER_ALL, Segment
from vecfix import Fix, Int32, Mask, Vec3, add, loop, minimum, sub, where
from vecfix.primitives import MAX

_NONE = Int32(NO_OPERAND)


class Surface(NamedTuple):
    """This is a crossing of the boolean's own surface."""

    distance: Fix = NEVER
    operand: Int32 = _NONE  # -1 if there is none
    is_exit: Mask = Mask(False)


class _Change(NamedTuple):
    """This is the first crossing among some operands. Of those that tie, it names the earliest in the program."""

    distance: Fix = NEVER
    operand: Int32 = _NONE
    is_decisive: Mask = Mask(False)  # its other outcome ends the program


class _Run(NamedTuple):
    """A boolean is monotonic in its operands, so only one that agrees with the result can change it."""

    target: Int32
    of_inside: _Change  # among the operands that count towards being inside
    of_outside: _Change
    cause: Int32  # the operand that has just brought about the wanted result
    is_partial: Mask  # some crossings that cannot bring about the wanted result were not sought


class _March(NamedTuple):
    distance: Fix
    operand: Int32  # that is crossed there; -1 if the side before it is not known
    was_inside: Mask
    found: Surface
    is_done: Mask


class Line(NamedTuple):
    """The line is in a boolean's space."""

    booleans: Booleans
    boolean: BooleanRow
    start: Vec3
    direction: Vec3

    def first_surface(self, span: Interval, is_spurious: Callable[[Surface], Mask]) -> Surface:
        """Searches a span of distances, and passes over the surfaces that are spurious."""
        tolerance = self.boolean.tolerance

        def advance(march: _March) -> _March:
            at = q30.clamp_abs(march.distance, 32500)
            segment = Segment(self.start, self.direction, Interval(at - tolerance, at + tolerance), tolerance)
            is_side_known = march.operand >= 0
            run = self._run(segment, span.exit, ~march.was_inside, is_side_known)
            is_inside = run.target == INSIDE
            change, other = where(is_inside, (run.of_inside, run.of_outside), (run.of_outside, run.of_inside))
            has_changed = is_side_known & (is_inside != march.was_inside)
            is_alone = ~run.is_partial & (change.distance < sub(other.distance, tolerance, overflow="saturate"))
            is_sure = change.is_decisive & is_alone
            here = Surface(at, where(run.cause >= 0, run.cause, march.operand), march.was_inside)
            found = where(has_changed, here, Surface(change.distance, change.operand, is_inside))
            is_past, is_surface = found.distance > span.exit, has_changed | is_sure
            is_found = is_surface & ~is_past & ~is_spurious(found)
            crossed = where(is_surface, _NONE, found.operand)
            return _March(found.distance, crossed, is_inside, where(is_found, found, Surface()), is_found | is_past)

        start = _March(span.enter - tolerance, _NONE, Mask(False), Surface(), span.enter > span.exit)
        return loop(lambda march: ~march.is_done, advance, start, limit=MAX, on_limit="stop").found

    def _run(self, segment: Segment, limit: Fix, wanted: Mask, is_side_known: Mask) -> _Run:
        """Runs the program for the segment's point."""

        def take(run: _Run) -> _Run:
            step = self.booleans.steps[run.target]
            # Entering such operands cannot bring about the wanted result, so only those around the point matter.
            is_idle = is_side_known & (step.is_subtracted == wanted)
            known = where(step.is_subtracted, run.of_inside.distance, run.of_outside.distance)
            union = segment.union(self.booleans, step, where(is_idle, segment.window.exit, minimum(known, limit)))
            jump, other = where(union.is_inside, step[-2:], step[-2:][::-1])
            counts_inside = union.is_inside != step.is_subtracted
            change = where(counts_inside, run.of_inside, run.of_outside)
            is_single = add(step.first_node, 1, overflow="wrap") == step.stop_node
            is_decisive = (other.target >= OUTSIDE) & (is_single | ~union.is_inside)
            is_first = union.distance < sub(change.distance, segment.tolerance, overflow="saturate")
            change = where(is_first, _Change(union.distance, union.operand, is_decisive), change)
            change = change._replace(distance=minimum(change.distance, union.distance))
            # An operand is no cause if a subtree around it comes out against the wanted result.
            is_cause = (run.cause < 0) & (union.cause != AFTER_ALL)
            kept = where(run.cause >= jump.settled, _NONE, run.cause)
            cause = where(counts_inside == wanted, where(is_cause, union.cause, run.cause), kept)
            changes = where(counts_inside, (change, run.of_outside), (run.of_inside, change))
            return _Run(jump.target, *changes, cause, run.is_partial | (is_idle & ~union.is_inside))

        start = _Run(self.boolean.first_step, _Change(), _Change(), _NONE, Mask(False))
        return loop(lambda run: run.target < OUTSIDE, take, start, limit=MAX, on_limit="stop")
