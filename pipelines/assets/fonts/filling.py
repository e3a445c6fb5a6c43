"""Fills outlines in integers alone, so that every machine sets the same pixels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.fonts.font import check_extent

Point: TypeAlias = tuple[int, int]
Edge: TypeAlias = tuple[Point, Point]

PIXEL = 1 << 10  # Points are in steps of 1/1024 of a pixel.
_HALF = PIXEL // 2
_STEM = 4 * PIXEL  # In a narrower stroke, one pixel more or less shows.


def filled(edges: Sequence[Edge]) -> tuple[NDArray[np.bool_], int, int]:
    """Returns the bitmap of closed outlines, and its left and top. Raises `ValueError` if it is too large.

    As in TrueType, a pixel is set if the outline winds about its centre. A stroke that slips between two centres
    would drop out, so it sets the nearer pixel. A thin stem has its width rounded, so that like stems look alike.
    """
    if not edges:
        return np.zeros((0, 0), bool), 0, 0
    xs, ys = zip(*(start for start, _ in edges), strict=True)
    left, top = min(xs) // PIXEL, min(ys) // PIXEL
    width, height = max(xs) // PIXEL + 1 - left, max(ys) // PIXEL + 1 - top
    check_extent(left, top, width, height)
    bitmap = np.zeros((height, width), bool)
    transposed = [((y0, x0), (y1, x1)) for (x0, y0), (x1, y1) in edges]
    dropouts = []
    for view, outline, (across, down) in (bitmap, edges, (left, top)), (bitmap.T, transposed, (top, left)):
        for row, start, end in _spans(outline):
            first, stop = _next_centre(start) - across, _next_centre(end) - across
            if first == stop and start < end:
                dropouts.append((view[row - down], first, (start + end) // (2 * PIXEL) - across))
            elif view is bitmap:
                if PIXEL < end - start < _STEM:
                    count = (end - start + _HALF) // PIXEL
                    first = _next_centre((start + end - count * PIXEL) // 2) - across
                    stop = first + count
                view[row - down, first:stop] = True
    for line, after, nearer in dropouts:
        line[nearer] |= not line[max(after - 1, 0) : after + 1].any()
    return bitmap, left, top


def _spans(edges: Sequence[Edge]) -> Iterator[tuple[int, int, int]]:
    """Yields the row, start and end of each stretch of a row's centre line whose winding number is not zero."""
    crossings = defaultdict(list)
    for (x0, y0), (x1, y1) in edges:
        for row in range(_next_centre(min(y0, y1)), _next_centre(max(y0, y1))):
            x = x0 + (x1 - x0) * (row * PIXEL + _HALF - y0) // (y1 - y0)
            crossings[row].append((x, 1 if y0 < y1 else -1))
    for row, found in crossings.items():
        winding = start = 0
        for x, turn in sorted(found):
            start = start if winding else x
            if not (winding := winding + turn):
                yield row, start, x


def _next_centre(place: int) -> int:
    """Returns the first pixel whose centre is at or after a place."""
    return -((_HALF - place) // PIXEL)
