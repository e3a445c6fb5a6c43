"""Finds a frame's outlines from its planes.

An edge lies between two neighbouring pixels, and one of them takes the line. At a silhouette that is the nearer one.
Elsewhere the choice depends only on the two surfaces, so a line stays on one side of its edge, one pixel wide.
"""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from pipelines.image.filters import Pixel, filtered
from pipelines.runtime.finish import OutlineStyle
from pipelines.runtime.program import Plane
from vecfix import Fix, Int32, Mask, add, branch, maximum, minimum, mul, product, sub, where
from vecfix.primitives import MAX

# An edge is 0, or else a crease or a silhouette. `_FIRST` is added if its left or upper pixel takes the line.
_FIRST, _CREASE, _SILHOUETTE, _EDGE_BITS = 1, 2, 4, 3
_LEAST_JUMP = 3  # Depth jumps by more than this many pixels' widths at a silhouette.
_STEEPER = 2  # A jump is this many times the slope on either side.
_FURTHEST = Fix.from_raw(MAX - 1)  # Any hit that is too far to measure has this depth.
_LEAST_RISE = 1 / 64  # Two objects that face up more nearly alike are told apart by their numbers.


def find_lines(
    traced: NDArray[np.int32], planes: Sequence[Plane], style: OutlineStyle, engine: str
) -> NDArray[np.bool_]:
    """Returns True for the pixels of the lines. The program's planes include `depth`, `normal` and `object`."""
    numbers = map(Fix.from_raw, (min(style.footprint, MAX), style.spread, style.crease_cosine))
    both = filtered(_edges, traced, planes, *numbers, engine=engine).astype(np.uint8)
    right, below = both & (1 << _EDGE_BITS) - 1, both >> _EDGE_BITS
    directions = (right[:, :-1], np.s_[:, :-1], np.s_[:, 1:]), (below[:-1], np.s_[:-1], np.s_[1:])
    silhouettes, lines = np.zeros((2, *right.shape), bool)
    for edges, first, second in directions:
        silhouettes[first] |= edges == _SILHOUETTE + _FIRST
        silhouettes[second] |= edges == _SILHOUETTE
    for edges, first, second in directions:
        # A crease beside a silhouette would only thicken it.
        is_drawn = (edges >= _SILHOUETTE) | (edges >= _CREASE) & ~(silhouettes[first] | silhouettes[second])
        # An even width is centred on the edge itself, and an odd one on the line.
        lines[first] |= is_drawn & (edges & _FIRST != 0) if style.width % 2 else is_drawn
        lines[second] |= is_drawn & (edges & _FIRST == 0) if style.width % 2 else is_drawn
    return _dilated(lines, (style.width - 1) // 2)


def _edges(pixel: Pixel, footprint: Fix, spread: Fix, crease_cosine: Fix) -> Int32:
    """Returns the edge to the pixel's right in the low bits, and above them the edge below it."""

    def edge(right: int, down: int) -> Int32:
        other = pixel.at(right, down)
        near, far = minimum(pixel.depth, other.depth), maximum(pixel.depth, other.depth)
        width = add(footprint, mul(spread, near, rounding="floor", overflow="wrap"), overflow="saturate")
        rounding = Fix.from_raw(8) + (near >> 12)
        least = reduce(partial(add, overflow="saturate"), [width] * _LEAST_JUMP, rounding)
        is_step = sub(far, near, overflow="saturate") > least
        cosine = pixel.normal.wide_dot(other.normal).narrow(rounding="floor", overflow="wrap")
        is_crease = (pixel.object != other.object) | (pixel.object >= 0) & (cosine < crease_cosine)

        def classify() -> Int32:
            is_nearer = pixel.depth <= other.depth
            behind, ahead = pixel.at(-right, -down).depth, other.at(right, down).depth
            before, after = where(is_nearer, (behind, ahead), (ahead, behind))
            is_measured = (far < _FURTHEST) | (pixel.object != other.object)
            is_rim = (pixel.object < 0) != (other.object < 0)
            is_silhouette = is_rim | is_step & is_measured & _is_jump(before, near, far, after)
            crease = where(is_crease, _CREASE + Int32(_takes_crease(pixel, other)), 0)
            return where(is_silhouette, _SILHOUETTE + Int32(is_nearer), crease)

        return branch(is_step | is_crease, classify, 0)

    return edge(1, 0) | edge(0, 1) << _EDGE_BITS


def _is_jump(before: Fix, near: Fix, far: Fix, after: Fix) -> Mask:
    """Tells whether the middle step of four depths in a row is too large to continue the surface on either side.

    A plane's steps are equal in depth, or under perspective in its inverse. The test allows both, at any slant.
    """
    before = maximum(minimum(before, near), Fix.from_raw(1))
    step, earlier, later = (sub(b, a, overflow="saturate") for a, b in ((near, far), (before, near), (far, after)))
    excess = sum([product(earlier, far)] * _STEEPER, -product(step, before))
    return (step > mul(later, _STEEPER, overflow="saturate")) & excess.is_negative()


def _takes_crease(pixel: Pixel, other: Pixel) -> Mask:
    """The surface that faces up less takes the line, so that it is on a thing and not on the floor beside it."""
    x, y, z = sub(pixel.normal, other.normal, overflow="saturate")
    rise = (product(x, 1) + product(y, 16) + product(z, 3)).narrow(overflow="saturate")
    is_level = (pixel.object != other.object) & (rise >= -_LEAST_RISE) & (rise <= _LEAST_RISE)
    return where(is_level, pixel.object > other.object, rise < 0)


def _dilated(mask: NDArray[np.bool_], radius: int) -> NDArray[np.bool_]:
    """Widens the mask by a disc, so that lines are as wide at any slant. The disc is swept by rows, from its ends."""
    wide, result, reach = mask.copy(), mask.copy(), 0
    for rows in range(radius, -1, -1):
        while (reach + 1) ** 2 + rows**2 <= radius * (radius + 1):
            reach += 1
            wide[:, reach:] |= mask[:, :-reach]
            wide[:, :-reach] |= mask[:, reach:]
        result[rows:] |= wide[: -rows or None]
        result[: -rows or None] |= wide[rows:]
    return result
