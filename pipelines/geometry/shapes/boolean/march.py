"""Finds where a line first enters or leaves a boolean.

One run of the program tells whether a point is inside, and how far along the line that is sure to hold. The march goes
to there and runs it again, a tolerance past the crossing, so that it never sees between faces that are flush.
"""

from collections.abc import Callable
from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import INSIDE, OUTSIDE, BooleanRow, Booleans, Step
from pipelines.geometry.rays import EPSILON, NEVER, Crossing, Interval
from pipelines.geometry.shapes.boolean import operand
from vecfix import Fix, Int32, Mask, Vec3, add, branch, for_each, loop, maximum, minimum, product, sub, where
from vecfix.primitives import MAX

_NONE = Int32(-1)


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
            run = self._run(Interval(at - tolerance, at + tolerance), span.exit, wanted=~march.was_inside)
            is_inside = run.target == INSIDE
            change, other = where(is_inside, (run.of_inside, run.of_outside), (run.of_outside, run.of_inside))
            has_changed = (march.operand >= 0) & (is_inside != march.was_inside)
            is_sure = change.is_decisive & (change.distance < sub(other.distance, tolerance, overflow="saturate"))
            here = Surface(at, where(run.cause >= 0, run.cause, march.operand), march.was_inside)
            found = where(has_changed, here, Surface(change.distance, change.operand, is_inside))
            is_past, is_surface = found.distance > span.exit, has_changed | is_sure
            is_found = is_surface & ~is_past & ~is_spurious(found)
            crossed = where(is_surface, _NONE, found.operand)
            return _March(found.distance, crossed, is_inside, where(is_found, found, Surface()), is_found | is_past)

        start = _March(span.enter - tolerance, _NONE, Mask(False), Surface(), span.enter > span.exit)
        return loop(lambda march: ~march.is_done, advance, start, limit=MAX, on_limit="stop").found

    def _run(self, window: Interval, limit: Fix, wanted: Mask) -> _Run:
        """Runs the program for the point at the window's end."""

        def take(number: Int32, run: _Run) -> _Run:
            step = self.booleans.steps[number]
            crossing = self._crossing(step, window, limit)
            jump, other = where(crossing.is_inside, step[-2:], step[-2:][::-1])
            counts_inside = crossing.is_inside != step.is_subtracted
            change = where(counts_inside, run.of_inside, run.of_outside)
            is_first = crossing.next < sub(change.distance, self.boolean.tolerance, overflow="saturate")
            change = where(is_first, _Change(crossing.next, step.operand, other.target >= OUTSIDE), change)
            change = change._replace(distance=minimum(change.distance, crossing.next))
            # An operand is no cause if a subtree around it comes out against the wanted result.
            is_cause = (run.cause < 0) & (crossing.was_inside != crossing.is_inside)
            kept = where(run.cause >= jump.settled, _NONE, run.cause)
            cause = where(counts_inside == wanted, where(is_cause, step.operand, run.cause), kept)
            changes = where(counts_inside, (change, run.of_outside), (run.of_inside, change))
            return _Run(jump.target, *changes, cause)

        return for_each(
            self.boolean.stop_step,
            lambda number, run: branch(run.target == number, lambda: take(number, run), run),
            _Run(self.boolean.first_step, _Change(), _Change(), _NONE),
            start=self.boolean.first_step,
            until=lambda run: run.target >= OUTSIDE,
        )

    def _crossing(self, step: Step, window: Interval, limit: Fix) -> Crossing:
        """A step with no operand counts as inside if the rest of the line meets its sphere."""
        offset = step.center - self.start
        middle = q30.clamp_abs(q30.dot(offset, self.direction), 16000)
        closest = q30.clamp_abs(q30.mul(self.direction, middle) - offset, 16000)
        before, after, limit = (sub(each, middle, overflow="saturate") for each in (*window, limit))
        is_near = ~(product(step.radius, step.radius) - closest.wide_dot(closest)).is_negative()
        meets = is_near & (before < step.radius) & (limit > -step.radius)

        def of_operand() -> Crossing:
            found = operand.crossing(self.booleans, step.operand, closest, self.direction, Interval(before, after))
            distance = maximum(add(found.next, middle, overflow="saturate"), window.exit + EPSILON)
            return found._replace(next=where(found.next == NEVER, NEVER, distance))

        return branch(meets & (step.operand >= 0), of_operand, Crossing(meets, meets))
