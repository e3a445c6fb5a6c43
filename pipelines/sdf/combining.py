"""Boolean operations, blends and bounding volumes for signed distances."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from pipelines.sdf.arithmetic import NEARBY, as_size, mul_floor
from vecfix import Fix, branch, maximum, minimum, where


def union(first: Fix, *others: Fix) -> Fix:
    return reduce(minimum, others, first)


def intersection(first: Fix, *others: Fix) -> Fix:
    return reduce(maximum, others, first)


def difference(solid: Fix, *holes: Fix) -> Fix:
    return intersection(solid, *(-hole for hole in holes))


def smooth_union(a: Fix, b: Fix, blend: Any) -> Fix:
    """Joins two shapes, and fills in the crease wherever their distances are within `blend` of each other."""
    width = as_size(blend)
    overlap = maximum(width - abs(a - b), 0)
    return minimum(a, b) - mul_floor(overlap, overlap / (width * 4))


def nearest(first: tuple[Fix, Any], *others: tuple[Fix, Any]) -> Any:
    """Takes (distance, value) pairs, and returns the value with the least distance. The first wins a tie."""
    least, chosen = first
    for distance, value in others:
        least, chosen = minimum(least, distance), where(distance < least, value, chosen)
    return chosen


def bounded(bound: Fix, detail: Callable[[], Fix], margin: Any = NEARBY) -> Fix:
    """Returns `detail()` within `margin` of a cheap shape that encloses it, and that shape's distance further out."""
    return branch(bound < margin, detail, bound)
