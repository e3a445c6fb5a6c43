"""A scene's `[outline]`: black lines over the light. Copy this file to make your own.

An edge lies between two neighbouring pixels, and one of them takes the line. At a silhouette that is the nearer one.
Elsewhere the choice depends only on the two surfaces, so a line stays on one side of its edge, one pixel wide.
"""

from functools import partial, reduce

from pipelines.image.filters import Planes
from pipelines.looks.style import Style
from pipelines.shaders.pixel import Pixel
from vecfix import Fix, Int32, Mask, Vec3, add, branch, maximum, minimum, mul, product, sub, where
from vecfix.primitives import MAX

# An edge is 0, or else a crease or a silhouette. `_FIRST` is added if its left or upper pixel takes the line.
_FIRST, _CREASE, _SILHOUETTE, _EDGE_BITS = 1, 2, 4, 3
_LEAST_JUMP = 3  # Depth jumps by more than this many pixels' widths at a silhouette.
_STEEPER = 2  # A jump is this many times the slope on either side.
_FURTHEST = Fix.from_raw(MAX - 1)  # Any hit that is too far to measure has this depth.
_LEAST_RISE = 1 / 64  # Two objects that face up more nearly alike are told apart by their numbers.


def edges(pixel: Pixel, planes: Planes, style: Style) -> Int32:
    """Returns the edge to the pixel's right in the low bits, and above them the edge below it."""

    def edge(right: int, down: int) -> Int32:
        other = planes.at(right, down)
        near, far = minimum(planes.depth, other.depth), maximum(planes.depth, other.depth)
        rounding = Fix.from_raw(8) + (near >> 12)
        least = reduce(partial(add, overflow="saturate"), [style.lens.pixel_width(near)] * _LEAST_JUMP, rounding)
        is_step = sub(far, near, overflow="saturate") > least
        cosine = planes.normal.wide_dot(other.normal).narrow(rounding="floor", overflow="wrap")
        is_crease = (planes.object != other.object) | (planes.object >= 0) & (cosine < style.outline.crease_cosine)

        def classify() -> Int32:
            is_nearer = planes.depth <= other.depth
            behind, ahead = planes.at(-right, -down).depth, other.at(right, down).depth
            before, after = where(is_nearer, (behind, ahead), (ahead, behind))
            is_measured = (far < _FURTHEST) | (planes.object != other.object)
            is_rim = (planes.object < 0) != (other.object < 0)
            is_silhouette = is_rim | is_step & is_measured & is_jump(before, near, far, after)
            crease = where(is_crease, _CREASE + Int32(_takes_crease(planes, other)), 0)
            return where(is_silhouette, _SILHOUETTE + Int32(is_nearer), crease)

        return branch(is_step | is_crease, classify, 0)

    return edge(1, 0) | edge(0, 1) << _EDGE_BITS


def line(pixel: Pixel, planes: Planes, style: Style) -> Mask:
    def sides(x: int, y: int) -> list[tuple[Int32, int]]:
        """Returns a pixel's right, lower, left and upper edges, each with `_FIRST` if the pixel is its first."""
        own, low = planes.at(x, y).edges, (1 << _EDGE_BITS) - 1
        left = where(pixel.x > -x, planes.at(x - 1, y).edges, 0)
        upper = where(pixel.y > -y, planes.at(x, y - 1).edges, 0)
        return [(own & low, _FIRST), (own >> _EDGE_BITS, _FIRST), (left & low, 0), (upper >> _EDGE_BITS, 0)]

    def is_silhouette(x: int, y: int) -> Mask:
        return reduce(Mask.__or__, (edge == _SILHOUETTE + first for edge, first in sides(x, y)))

    def is_drawn() -> Mask:
        found = Mask(False)
        for (edge, first), step in zip(own, ((1, 0), (0, 1), (-1, 0), (0, -1)), strict=True):
            # A crease beside a silhouette would only thicken it.
            is_line = (edge >= _SILHOUETTE) | (edge >= _CREASE) & ~(is_silhouette(0, 0) | is_silhouette(*step))
            # An even width is centred on the edge itself, and an odd one on the line.
            found |= is_line & (style.outline.is_even | (edge & _FIRST == first))
        return found

    own = sides(0, 0)
    return branch(reduce(Int32.__or__, (edge for edge, _ in own)) != 0, is_drawn, False)


PASSES = edges, line


def look(pixel: Pixel, planes: Planes) -> Vec3:
    return where(planes.line, Vec3(0), planes.light)


def is_jump(before: Fix, near: Fix, far: Fix, after: Fix) -> Mask:
    """Tells whether the middle step of four depths in a row is too large to continue the surface on either side.

    A plane's steps are equal in depth, or under perspective in its inverse. The test allows both, at any slant.
    """
    before = maximum(minimum(before, near), Fix.from_raw(1))
    step, earlier, later = (sub(b, a, overflow="saturate") for a, b in ((near, far), (before, near), (far, after)))
    excess = sum([product(earlier, far)] * _STEEPER, -product(step, before))
    return (step > mul(later, _STEEPER, overflow="saturate")) & excess.is_negative()


def _takes_crease(planes: Planes, other: Planes) -> Mask:
    """The surface that faces up less takes the line, so that it is on a thing and not on the floor beside it."""
    rise = rise_of(sub(planes.normal, other.normal, overflow="saturate"))
    is_level = (planes.object != other.object) & (rise >= -_LEAST_RISE) & (rise <= _LEAST_RISE)
    return where(is_level, planes.object > other.object, rise < 0)


def rise_of(turn: Vec3) -> Fix:
    """Returns how much more one normal faces up than another, from their difference. The slant settles ties."""
    return (product(turn.x, 1) + product(turn.y, 16) + product(turn.z, 3)).narrow(overflow="saturate")
