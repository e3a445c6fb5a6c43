"""An accelerator for incoherent rays among a few primitives.

A low-precision box test against every primitive gives each lane its own list of candidates. The lanes then make only
as many exact tests as the longest list holds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.rays import Hit, Ray
from vecfix import Fix, Int32, Mask, Table, Vec3, add, count, for_each, loop, maximum, minimum, mul, product, sub, where

_PAGE = 31  # a list is the bits of one number, so the primitives are taken this many at a time
_RADIUS_BITS = 12  # all boxes lie within 2^12 cells of the centre
_REACH = 3 << (_RADIUS_BITS - 1)
_INVERSE_BITS = 8
_MAX_INVERSE = 1 << 17  # of a direction's component; with it, every product fits in 32 bits

_plus, _minus, _times = (partial(operation, overflow="wrap") for operation in (add, sub, mul))


@dataclass(frozen=True)
class Shortlist:
    boxes: Table[tuple[list[Int32], list[Int32]]]  # middles and half sizes, in cells
    first: Int32  # the number of the first box's primitive
    center: Vec3
    radius: Fix
    cell_bits: Int32  # a cell is 2^this steps

    @classmethod
    def of(cls, boxes: np.ndarray, first: Int32) -> "Shortlist":
        """The boxes are raw, of shape (n, 6), with lows then highs."""
        lows, highs = boxes[:, :3].astype(np.int64), boxes[:, 3:].astype(np.int64)
        center = (lows.min(axis=0) + highs.max(axis=0)) // 2
        radius = math.ceil(exact.length((highs.max(axis=0) - center).tolist())) + 16
        bits = max(radius.bit_length() - _RADIUS_BITS, 0)
        # A rounded inverse direction leads a ray astray by under 1/256 of its way, which is at most twice the radius.
        padding = ((radius >> (_INVERSE_BITS - 1)) + 16 >> bits) + 4
        middles, halves = ((lows + highs) // 2 - center) >> bits, ((highs - lows) // 2 >> bits) + padding
        table = Table.of((list(map(Int32, middles.T)), list(map(Int32, halves.T))))
        return cls(table, first, Vec3.of(center / 65536), Fix(radius / 65536), Int32(bits))

    def search(self, ray: Ray, skip: Int32, best: Hit, intersect: Callable[[Int32, Hit], Hit], any_hit: bool) -> Hit:
        touches, boxes = self._box_test(ray, skip, best.distance), count(self.boxes)

        def test_next(start: Int32, state: tuple[Int32, Hit]) -> tuple[Int32, Hit]:
            waiting, best = state
            place = minimum(maximum(waiting.bit_length() - 1, 0), _PAGE - 1)
            best = intersect(self.first + start + place, best)
            return where(best.found & any_hit, Int32(0), waiting ^ (1 << place)), best

        def search_page(page: Int32, best: Hit) -> Hit:
            start = page * _PAGE

            def note(place: Int32, listed: Int32) -> Int32:
                return listed | where(touches(start + place), 1 << place, 0)

            listed = where(best.found & any_hit, Int32(0), for_each(minimum(boxes - start, _PAGE), note, Int32(0)))
            return loop(lambda state: state[0] != 0, partial(test_next, start), (listed, best), limit=_PAGE)[1]

        return for_each((boxes + _PAGE - 1) // _PAGE, search_page, best)

    def _box_test(self, ray: Ray, skip: Int32, limit: Fix) -> Callable[[Int32], Mask]:
        """Returns a test of whether the ray may meet a primitive before `limit`, by the number of its box."""
        bits, offset = self.cell_bits & 31, ray.origin - self.center.map(lambda each: q30.clamp_abs(each, 4096))
        skipped = maximum(-q30.clamp_abs(q30.dot(offset, ray.direction), 24000) - q30.clamp_abs(self.radius, 8000), 0)
        # A start that is still out of range belongs to a ray that misses all, so holding it in does no harm.
        start = offset.map(partial(add, overflow="saturate"), q30.mul(ray.direction, skipped))
        starts = [maximum(minimum(each.steps >> bits, _REACH), -_REACH) for each in start]
        magnitudes = [
            minimum(product(Int32(1 << _INVERSE_BITS), 16384).over(maximum(abs(slope), 16)).steps, _MAX_INVERSE)
            for slope in ray.direction
        ]
        inverses = [where(slope < 0, -size, size) for slope, size in zip(ray.direction, magnitudes, strict=True)]
        end = (minimum((maximum(limit, skipped) - skipped).steps >> bits, 1 << 14) + 1) << _INVERSE_BITS
        own = _minus(skip, self.first)

        def touches(place: Int32) -> Mask:
            middles, halves = self.boxes[place]
            middle_times = list(map(_times, map(_minus, middles, starts), inverses))
            half_times = list(map(_times, halves, magnitudes))
            enter = reduce(maximum, map(_minus, middle_times, half_times), Int32(0))
            leave = reduce(minimum, map(_plus, middle_times, half_times), end)
            return (enter <= leave) & (own != place)

        return touches
