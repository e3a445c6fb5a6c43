"""Finds a frame's outlines from its planes, in integers.

An edge lies between two neighbouring pixels, and one of them takes the line. At a silhouette that is the nearer one.
Elsewhere the choice depends only on the two surfaces, so a line stays on one side of its edge, one pixel wide.
"""

import numpy as np
from numpy.typing import NDArray

from pipelines.runtime.finish import OutlineStyle
from vecfix.native import native

_LINE, _OPPOSITE, _SILHOUETTE = 1, 2, 4  # a pixel's marks
_LEAST_JUMP = 3  # in pixel widths
_FURTHEST = (1 << 31) - 2  # the depth of any hit that is too far to measure
_STEEPER = 2  # a jump is this many times the slope on either side


def find_lines(
    depth: NDArray[np.int32], normal: NDArray[np.int32], objects: NDArray[np.int32], style: OutlineStyle
) -> NDArray[np.bool_]:
    """True for the pixels of the lines."""
    marks = np.zeros(depth.shape, np.uint8)
    _mark_silhouettes(depth, objects, marks, style.footprint, style.spread)
    _mark_creases(normal, objects, marks, style.crease_cosine)
    # An even width is centred on the edge itself, and an odd one on the line.
    lines = marks & (_LINE if style.width % 2 else _LINE | _OPPOSITE) != 0
    return _dilated(lines, (style.width - 1) // 2)


def _dilated(mask: NDArray[np.bool_], radius: int) -> NDArray[np.bool_]:
    """By a disc, which is as wide along a diagonal as along a row. It is swept a row at a time, from its ends."""
    wide, result, reach = mask.copy(), mask.copy(), 0
    for rows in range(radius, -1, -1):
        while (reach + 1) ** 2 + rows**2 <= radius * (radius + 1):
            reach += 1
            wide[:, reach:] |= mask[:, :-reach]
            wide[:, :-reach] |= mask[:, reach:]
        result[rows:] |= wide[: -rows or None]
        result[: -rows or None] |= wide[rows:]
    return result


@native
def _is_jump(before: int, near: int, far: int, after: int) -> bool:
    """Whether the middle step of four depths in a row is too large to continue the surface on either side.

    A plane's steps are equal in depth, or under perspective in its inverse. The test allows both, at any slant.
    """
    step = far - near
    return step > _STEEPER * (after - far) and step * before > _STEEPER * (near - before) * far


@native
def _mark_silhouettes(
    depth: NDArray[np.int32], objects: NDArray[np.int32], marks: NDArray[np.uint8], footprint: int, spread: int
) -> None:
    height, width = depth.shape

    def depth_at(y: int, x: int) -> int:
        return depth[min(max(y, 0), height - 1), min(max(x, 0), width - 1)]

    def compare(y: int, x: int, down: int, across: int) -> None:
        a, b = depth[y, x], depth[y + down, x + across]
        near, far = min(a, b), max(a, b)
        rounding = 8 + (near >> 12)
        is_rim = (objects[y, x] < 0) != (objects[y + down, x + across] < 0)
        if is_rim or far - near > _LEAST_JUMP * (footprint + (spread * near >> 16)) + rounding:
            if b < a:
                y, x, down, across = y + down, x + across, -down, -across
            before, after = depth_at(y - down, x - across), depth_at(y + 2 * down, x + 2 * across)
            is_beyond_range = far >= _FURTHEST and objects[y, x] == objects[y + down, x + across]
            if is_rim or (not is_beyond_range and _is_jump(max(min(before, near), 1), near, far, after)):
                marks[y, x] |= _LINE | _SILHOUETTE
                marks[y + down, x + across] |= _OPPOSITE

    for y in range(height):
        for x in range(width - 1):
            compare(y, x, 0, 1)
        for x in range(width if y + 1 < height else 0):
            compare(y, x, 1, 0)


@native
def _mark_creases(
    normal: NDArray[np.int32], objects: NDArray[np.int32], marks: NDArray[np.uint8], crease_cosine: int
) -> None:
    """And borders where two objects touch. Beside a silhouette they would only thicken it."""
    height, width = objects.shape

    def compare(y: int, x: int, other_y: int, other_x: int) -> None:
        ax, ay, az = normal[y, x, 0], normal[y, x, 1], normal[y, x, 2]
        bx, by, bz = normal[other_y, other_x, 0], normal[other_y, other_x, 1], normal[other_y, other_x, 2]
        own, other = objects[y, x], objects[other_y, other_x]
        is_edge = own != other or (own >= 0 and ax * bx + ay * by + az * bz >> 16 < crease_cosine)
        if is_edge and not (marks[y, x] | marks[other_y, other_x]) & _SILHOUETTE:
            # The surface that faces up less takes the line, so that it is on a thing and not on the floor beside it.
            rise = (ax - bx) + 16 * (ay - by) + 3 * (az - bz)
            is_own = rise < 0 if own == other or abs(rise) > 1 << 10 else own > other
            marks[y, x] |= _LINE if is_own else _OPPOSITE
            marks[other_y, other_x] |= _OPPOSITE if is_own else _LINE

    for y in range(height):
        for x in range(width - 1):
            compare(y, x, y, x + 1)
        for x in range(width if y + 1 < height else 0):
            compare(y, x, y + 1, x)
