"""A Catmull-Rom spline through keyframes, as the inner control points of a cubic Bézier curve between each two."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np


def handles_of(
    frames: Sequence[int], values: Sequence[Any], cuts: Collection[int], is_valid: Callable[[Any], bool]
) -> tuple[tuple[Any, Any], ...]:
    """Returns the control points before and after each keyframe. Each cut starts a spline of its own.

    A curve lies within the hull of its control points, so valid ones keep every frame within the key's limits.
    """
    starts = [0, *(number for number, frame in enumerate(frames) if number and frame in cuts), len(frames)]
    return tuple(each for a, b in pairwise(starts) for each in _handles(frames[a:b], values[a:b], is_valid))


def _handles(frames: Sequence[int], values: Sequence[Any], is_valid: Callable[[Any], bool]) -> list[tuple[Any, Any]]:
    points, gaps = np.array(values, np.float64), np.diff(frames).tolist()
    # A spline that ends where it began is a loop. Any other has no neighbour past its ends.
    is_loop = len(frames) > 2 and values[0] == values[-1]
    points = points[[-2 if is_loop else 0, *range(len(frames)), 1 if is_loop else -1]]
    gaps = [gaps[-1], *gaps, gaps[0]] if is_loop else [0, *gaps, 0]
    found = []
    for number, (back, ahead) in enumerate(pairwise(gaps)):
        before, point, after = points[number : number + 3]
        is_held = (back and np.all(before == point)) or (ahead and np.all(after == point))
        third = (after - before) / (3 * (back + ahead or 1)) * (not is_held)  # of a frame's change
        pair = point - third * back, point + third * ahead
        if not all(is_valid(_plain(each)) for each in pair):  # It levels off, as it would at a peak.
            pair = _between(pair[0], point, before), _between(pair[1], point, after)
            is_peak = (point - before) * (after - point) <= 0
            pair = np.where(is_peak, point, pair[0]), np.where(is_peak, point, pair[1])
        found.append((_plain(pair[0]), _plain(pair[1])))
    return found


def _between(value: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.clip(value, np.minimum(a, b), np.maximum(a, b))


def _plain(value: np.ndarray) -> Any:
    return tuple(map(_plain, value)) if np.ndim(value) else float(value)
