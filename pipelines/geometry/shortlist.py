"""A quick search of a few solids and triangles, for rays that go every which way.

When lanes test each primitive in step, one stray lane makes all wait, and scattered rays always have one. Here a rough
test in whole numbers first gives each lane a list of its own, so a block makes only as many close tests as its longest.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from pipelines import exact
from pipelines.geometry.directions import along, limited, stretched
from pipelines.geometry.rays import Hit, Ray
from vecfix import Fix, Int32, Mask, Table, Vec3, add, count, for_each, loop, maximum, minimum, mul, product, sub, where

_PAGE = 31  # a list is the bits of one number, so the primitives are taken this many at a time
_RADIUS_BITS = 12  # all boxes lie within 2^12 cells of the centre
_REACH = 3 << (_RADIUS_BITS - 1)
_PACE_BITS = 8
_SLOWEST = 1 << 17  # of a pace; with it, every product fits in 32 bits

_plus, _minus, _times = (partial(operation, overflow="wrap") for operation in (add, sub, mul))


@dataclass(frozen=True)
class Shortlist:
    """Searches as a `Bvh` does, and finds the same hit."""

    boxes: Table[tuple[list[Int32], list[Int32]]]  # middles and half sizes, in cells
    first: Int32  # the number of the first box's primitive
    solid_count: Int32
    center: Vec3
    radius: Fix
    cell_bits: Int32  # a cell is 2^this steps

    @classmethod
    def of(cls, boxes: np.ndarray, first: Int32, solid_count: Int32) -> "Shortlist":
        """From raw boxes of shape (n, 6), lows then highs, with the solids first."""
        lows, highs = boxes[:, :3].astype(np.int64), boxes[:, 3:].astype(np.int64)
        center = (lows.min(axis=0) + highs.max(axis=0)) // 2
        radius = math.ceil(exact.length((highs.max(axis=0) - center).tolist())) + 16
        bits = max(radius.bit_length() - _RADIUS_BITS, 0)
        # A rounded pace leads a ray astray by under 1/256 of its way, which is at most twice the radius.
        padding = ((radius >> (_PACE_BITS - 1)) + 16 >> bits) + 4
        middles, halves = ((lows + highs) // 2 - center) >> bits, ((highs - lows) // 2 >> bits) + padding
        table = Table.of((list(map(Int32, middles.T)), list(map(Int32, halves.T))))
        return cls(table, first, solid_count, Vec3.of(center / 65536), Fix(radius / 65536), Int32(bits))

    def search(self, ray: Ray, best: Hit, nearer_hit: Callable[[Int32, Hit], Hit], *, any_hit: bool) -> Hit:
        touches, boxes = self._rough_test(ray, best.distance), count(self.boxes)

        def test_next(start: Int32, state: tuple[Int32, Hit]) -> tuple[Int32, Hit]:
            waiting, best = state
            place = minimum(maximum(waiting.bit_length() - 1, 0), _PAGE - 1)
            best = nearer_hit(self.first + start + place, best)
            return where(best.found & any_hit, Int32(0), waiting ^ (1 << place)), best

        def search_page(page: Int32, best: Hit) -> Hit:
            start = page * _PAGE

            def note(place: Int32, listed: Int32) -> Int32:
                return listed | where(touches(start + place), 1 << place, 0)

            listed = where(best.found & any_hit, Int32(0), for_each(minimum(boxes - start, _PAGE), note, Int32(0)))
            return loop(lambda state: state[0] != 0, partial(test_next, start), (listed, best), limit=_PAGE)[1]

        return for_each((boxes + _PAGE - 1) // _PAGE, search_page, best)

    def _rough_test(self, ray: Ray, limit: Fix) -> Callable[[Int32], Mask]:
        """Whether the ray may meet a primitive before `limit`, by the number of its box."""
        bits, offset = self.cell_bits & 31, ray.origin - self.center.map(lambda each: limited(each, 4096))
        skipped = maximum(-limited(along(offset, ray.direction), 24000) - limited(self.radius, 8000), 0)
        # A start that is still out of range belongs to a ray that misses all, so holding it in does no harm.
        start = offset.map(partial(add, overflow="saturate"), stretched(ray.direction, skipped))
        starts = [maximum(minimum(each.steps >> bits, _REACH), -_REACH) for each in start]
        steeps = [
            minimum(product(Int32(1 << _PACE_BITS), 16384).over(maximum(abs(slope), 16)).steps, _SLOWEST)
            for slope in ray.direction
        ]
        paces = [where(slope < 0, -steep, steep) for slope, steep in zip(ray.direction, steeps, strict=True)]
        end = (minimum((maximum(limit, skipped) - skipped).steps >> bits, 1 << 14) + 1) << _PACE_BITS
        left = _minus(ray.side >> 1, self.first)
        own = where((ray.side & 1 == 0) & (left < self.solid_count), left, -1)  # no ray meets the outside that it left

        def touches(place: Int32) -> Mask:
            middles, halves = self.boxes[place]
            middle_times = list(map(_times, map(_minus, middles, starts), paces))
            half_times = list(map(_times, halves, steeps))
            enter = reduce(maximum, map(_minus, middle_times, half_times), Int32(0))
            leave = reduce(minimum, map(_plus, middle_times, half_times), end)
            return (enter <= leave) & (own != place)

        return touches
