"""Keeps each lane's ray, in the space of the mesh that it is in, and its best hit so far."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from vecfix.fused.assembly import F32, I32, LANES, POINTER, Register
from vecfix.fused.rows import read_rows
from vecfix.fused.search import EXACT, Column, Tables, table_address
from vecfix.search.fused.culling import SHORTFALL, SLACK, Ray, Vector, dot
from vecfix.search.fused.procedure import Procedure
from vecfix.search.wide import FRAME_WORDS, Frame

LEAST_SLOPE = 2.0**-66  # in place of 0, so that an inverse direction is finite


class Rays(NamedTuple):
    """Holds all the lanes' rays, each in the space of its own frame."""

    ray: Ray
    slack: Register  # in steps
    padding: Vector  # of a box
    reach: Register  # about how far away the mesh is
    first_instance: Register
    first_node: Register
    first_leaf: Register


class Lanes:
    """A lane's best hit is no nearer than `near`, and nothing past `far` can round to a better one.

    Its exact distance is -1 until that is needed.
    """

    def __init__(self, function: Procedure, any_hit: bool) -> None:
        self.function, self.any_hit = function, any_hit
        self.tables = {table: table_address(function.arguments, table).load(POINTER) for table in Tables}
        self.instance, self.triangle = self.column(Column.INSTANCE), self.column(Column.TRIANGLE)
        limit, after = (self.column(each).load(I32, LANES) for each in (Column.MAX_DISTANCE, Column.AFTER_DISTANCE))
        self.near, self.far, self._distance, self.after = map(
            function.spilled, (limit.to(F32), limit.to(F32) + SHORTFALL, limit, after.to(F32))
        )
        for result in self.instance, self.triangle:
            result.store(limit.like(-1))
        self.live = (self.column(Column.LIVE).load(I32, LANES).compare("ne", 0) & (limit > 0)).lane_bits()

    def column(self, column: int) -> Register:
        return self.function.arguments.offset(Column.start(column))

    @property
    def best(self) -> tuple[Register, ...]:
        return self.near, self.far, self._distance, self.instance, self.triangle

    def frame(self, number: Register) -> Register:
        return self.tables[Tables.FRAMES].offset(number * FRAME_WORDS)

    def transformed(self, frames: Register, lanes: Register) -> Rays:
        """Returns the rays of the set bits of `lanes` in the space of one frame, or of a frame for each lane."""
        live = self.function.lane_mask(lanes, LANES).to(I32)
        words = read_rows(self.tables[Tables.FRAMES], FRAME_WORDS, range(Frame.DETAIL), frames, live, None)
        ints, floats = [each.splat(LANES) for each in words], [each.floats().splat(LANES) for each in words]
        given = [self.column(column).load(I32, LANES) for column in range(Column.MAX_DISTANCE)]
        offset = [
            (given[Column.ORIGIN + axis] - ints[Frame.CENTER + axis]).to(F32) - floats[Frame.CENTER_FRACTION + axis]
            for axis in range(3)
        ]
        slope = [each.to(F32) * 2.0**-30 for each in given[Column.DIRECTION :]]
        inverse = [floats[Frame.INVERSE + 3 * row :] for row in range(3)]
        away, radius = reduce(Register.__add__, (each.intrinsic("fabs") for each in offset)), floats[Frame.RADIUS]
        slack = (away + radius).fma(floats[Frame.ROUNDING], away.like(SLACK))
        origin, direction = ([dot(row, vector) for row in inverse] for vector in (offset, slope))
        return Rays(
            Ray(origin, direction, slack * floats[Frame.EDGE_SLACK], slack * floats[Frame.PLANE_SLACK]),
            slack,
            [slack * floats[Frame.ROW_LENGTHS + axis] for axis in range(3)],
            away.maximum(radius * 0.25),
            *ints[Frame.FIRST_INSTANCE : Frame.CENTER_FRACTION],
        )

    def consider(self, lane: Register, instance: Register, triangle: Register, low: Register, high: Register) -> None:
        """Takes a triangle that the lane's ray may hit within these bounds, if it is better than the best so far."""
        with self.function.if_else(high < self.near.offset(lane).load(F32)) as otherwise:
            self._accept(lane, low, high + SHORTFALL, triangle.like(-1), instance, triangle)
            otherwise()
            with self.function.if_then(~(low > self.far.offset(lane).load(F32))):
                self.settle(lane, instance, triangle)

    def settle(self, lane: Register, instance: Register, triangle: Register) -> None:
        """Compare a triangle with the lane's best by the exact test."""
        function = self.function

        def exact(*tested: Register) -> Register:
            for column, value in enumerate((lane, *tested), Column.TESTED_LANE):
                self.column(column).store(value)
            return function.call(EXACT, function.arguments).to(I32)

        hit = exact(instance, triangle), instance, triangle
        after = [self.column(Column.AFTER_DISTANCE + field).offset(lane).load() for field in range(3)]
        with function.if_then((hit[0] > 0) & _is_before(after, hit)):
            distance, *best = (memory.offset(lane) for memory in self.best[2:])
            with function.if_then(distance.load() < 0):
                distance.store(exact(*(each.load() for each in best)))
            with function.if_then(_is_before(hit, [each.load() for each in (distance, *best)])):
                self._accept(lane, hit[0].to(F32), hit[0].to(F32) + SHORTFALL, *hit)

    def _accept(self, lane: Register, *values: Register) -> None:
        for memory, value in zip(self.best, values, strict=True):
            memory.offset(lane).store(value)


def _is_before(these: Sequence[Register], those: Sequence[Register]) -> Register:
    """Compares two hits in lexicographic order."""
    (a, *rest_a), (b, *rest_b) = these, those
    return (a < b) | (a.compare("eq", b) & _is_before(rest_a, rest_b)) if rest_a else a < b
