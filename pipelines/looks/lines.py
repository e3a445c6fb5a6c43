"""The passes that `ink`, `toon` and `hatch` share. They give each pixel its surface, and tell whether it is on a line.

An edge lies between two pixels, and one of them takes its line. At a silhouette that is the further one, which leaves
a small thing all its own pixels. Where lines crowd, the weaker gives way.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from pipelines.colour.luminance import pixel_luminance
from pipelines.image.filters import Planes
from pipelines.looks.outline import is_jump, rise_of
from pipelines.looks.style import Style
from pipelines.looks.tones import lightness
from pipelines.shaders.pixel import Pixel
from vecfix import Fix, Int32, Mask, Vec3, branch, clamp, length, maximum, minimum, mul, sub, where

NONE, FAINT, CREASE, SHARP, BORDER, JUMP, RIM = range(7)  # These are the kinds of line, from the weakest.
SIDES = (1, 0), (-1, 0), (0, 1), (0, -1)
CORNERS = (1, 1), (-1, 1), (1, -1), (-1, -1)

_LEAST_JUMP = 2  # Depth jumps by more than this many pixels' widths at a silhouette.
_ONWARD = (1, 0), (0, 1)
_LEAST_BEND, _LEAST_CONTRAST = 1 / 32, 3  # Less counts as none, which spares later passes most pixels.
_MOST_LIGHT = 256
_DARK_BACKGROUND = 0.15
_ACROSS, _DOWN, _KIND = 1, 2, 2  # A mark holds which of a pixel's edges gave it, and above those bits its kind.


class Surface(NamedTuple):
    colour: Int32  # It holds a byte for each channel, and is negative for the background.
    tone: Fix
    shade: Fix  # For the background, this is its luminance.


def surface(pixel: Pixel, planes: Planes, style: Style) -> Surface:
    def seen() -> Surface:
        (red, green, blue), chosen = (colour := style.spaced(planes.albedo)), style.chosen(planes)
        shade = style.shade(_brightest(planes.light), where(chosen.shows_light, Fix(0.8), _brightest(planes.albedo)))
        shade = where(chosen.glints, shade, minimum(shade, 1))
        tone = where(chosen.shows_light, minimum(3 * shade, 1), style.swatch(colour).tone)
        return Surface(red << 16 | green << 8 | blue, where(chosen.tone >= 0, chosen.tone, tone), shade)

    def behind() -> Fix:
        return style.exposed(Fix.from_raw(pixel_luminance([each.steps for each in planes.light])))

    is_subject = planes.material >= 0
    return branch(is_subject, seen, Surface(Int32(-1), Fix(1), branch(~is_subject & ~style.is_transparent, behind, 1)))


def _brightest(colour: Vec3) -> Fix:
    return clamp(reduce(maximum, colour), 0, _MOST_LIGHT)


def edges(pixel: Pixel, planes: Planes, style: Style) -> tuple[Int32, ...]:
    """Returns the edge to the pixel's right and the edge below it, as `_unpacked` reads them."""
    colour, others = planes.surface.colour, [planes.at(*step).surface.colour for step in _ONWARD]
    rims = tuple(_packed(2 * (Int32(each >= 0) - Int32(colour >= 0)), Int32(0), Int32(0)) for each in others)

    def on_subject() -> tuple[Int32, ...]:
        depth, normal = planes.depth, clamp(planes.normal, -1, 1)

        def edge(right: int, down: int, other_colour: Int32) -> Int32:
            other = planes.at(right, down)
            near, far, is_further = minimum(depth, other.depth), maximum(depth, other.depth), depth > other.depth
            least = mul(style.lens.pixel_width(near), _LEAST_JUMP, overflow="saturate")
            is_step = (other_colour >= 0) & (sub(far, near, overflow="saturate") - (near >> 12) > least)
            turn = normal - clamp(other.normal, -1, 1)

            def jump() -> Int32:
                behind, ahead = planes.at(-right, -down).depth, other.at(right, down).depth
                before, after = where(is_further, (ahead, behind), (behind, ahead))
                return where(is_jump(before, near, far, after), 2 * Int32(is_further) - 1, 0)

            def bend() -> Int32:
                size = minimum(length(turn).steps >> 9, 255)
                return where(rise_of(turn) < 0, size, -size)

            def contrast() -> Int32:
                steps = [(colour >> shift & 255) - (other_colour >> shift & 255) for shift in (16, 8, 0)]
                size = reduce(maximum, map(abs, steps))
                return where(size < _LEAST_CONTRAST, Int32(0), where(lightness(*steps) < 0, size, -size))

            is_bent = reduce(maximum, abs(turn)) > _LEAST_BEND
            return _packed(
                branch(is_step, jump, 0), branch(is_bent, bend, 0), branch(colour != other_colour, contrast, 0)
            )

        pairs = zip(_ONWARD, others, rims, strict=True)
        return tuple(where(other >= 0, edge(*step, other), rim) for step, other, rim in pairs)

    return branch(colour >= 0, on_subject, rims)


def _packed(jump: Int32, bend: Int32, contrast: Int32) -> Int32:
    return (jump << 20) + (bend & 1023) * 1024 + (contrast & 1023)


def _unpacked(edge: Int32) -> tuple[Int32, Int32, Int32]:
    """Returns the jump, bend and contrast. Each is positive if the left or upper pixel would take its line.

    A jump is 2 beside the background, and otherwise 1. Opposite normals bend by 255.
    """
    return edge >> 20, ((edge >> 10 & 1023) ^ 512) - 512, ((edge & 1023) ^ 512) - 512


def mark(pixel: Pixel, planes: Planes, style: Style) -> Int32:
    """Returns the strongest line that the pixel takes from its four edges."""
    crease, border = clamp(style.crease, 0, 4).steps >> 9, clamp(style.border, 0, 2).steps >> 8

    def along(axis: int) -> Int32:
        def edge(step: int) -> Int32:
            found = planes.at(*((step, 0), (0, step))[axis]).edges[axis]
            return where((pixel.x, pixel.y)[axis] >= -step, found, 0)

        def strongest() -> Int32:
            row = [_unpacked(each) for each in (edge(-2), before, after, edge(1))]
            return maximum(kind(-1, *row[:3]), kind(1, *row[1:]))

        before, after = edge(-1), edge(0)
        # Most edges of a curved surface are far too gentle for a line.
        return branch(branch(before | after != 0, lambda: may_show(before) | may_show(after), False), strongest, NONE)

    def may_show(edge: Int32) -> Mask:
        jump, bend, contrast = _unpacked(edge)
        return (jump != 0) | (4 * abs(bend) > crease) | (2 * abs(contrast) > border)

    def kind(side: int, *three: tuple[Int32, Int32, Int32]) -> Int32:
        jumps, bends, contrasts = ([side * each for each in part] for part in zip(*three, strict=True))
        # A bevel spreads its bend over two edges, and a round thing bends alike at all three.
        more, less = maximum(maximum(bends[0], bends[2]), 0), maximum(minimum(bends[0], bends[2]), 0)
        is_bend = _is_peak(*bends) & (jumps[0] | jumps[2] == 0) & (abs(contrasts[1]) <= border)
        bend = where(is_bend, bends[1] + more - 2 * less, 0)
        contrast = where(_is_peak(*contrasts), contrasts[1], 0)
        # A faint line is drawn only where it bridges a gap in another.
        inner = where(bend > crease, CREASE, where((2 * bend > crease) | (2 * contrast > border), FAINT, NONE))
        inner = where(contrast > border, BORDER, where(4 * bend > 7 * crease, SHARP, inner))
        return where(jumps[1] == 0, Int32(inner), where(jumps[1] > 0, JUMP - 1 + minimum(jumps[1], 2), Int32(NONE)))

    across, down = along(0), along(1)
    best = maximum(across, down)
    found = best << _KIND | where(across == best, _ACROSS, 0) | where(down == best, _DOWN, 0)
    # A scene's own outline takes the place of all lines but the borders of colour.
    return where((best > NONE) & style.has_lines & (~style.outline.is_drawn | (best == BORDER)), found, 0)


def _is_peak(before: Int32, middle: Int32, after: Int32) -> Mask:
    return (middle > before) & (middle >= after) & (middle > 0)


def kept(pixel: Pixel, planes: Planes, style: Style) -> Int32:
    """Returns the kind of the pixel's line, unless that is a scrap of a crease or runs beside a stronger line."""
    own = planes.mark
    kind = own >> _KIND

    def is_kept(bit: int, right: int, down: int) -> Mask:
        def at(across: int, along: int) -> Int32:
            return planes.at(across * right + along * down, across * down + along * right).mark

        beside, beyond = ([at(step, 0) >> _KIND, at(-step, 0) >> _KIND] for step in (1, 2))
        ends = [reduce(maximum, (at(step, end) for step in (-1, 0, 1))) >> _KIND for end in (-1, 1)]
        goes_on = where(kind < SHARP, minimum(*ends) > where(kind == FAINT, FAINT, NONE), maximum(*ends) > NONE)
        is_crowded = (kind < SHARP) & ((maximum(*beyond) > CREASE) | (minimum(*beyond) > NONE)) | (at(-1, 0) == own)
        # Black makes its own edge, which a line would only thicken, or join to an eye.
        before, here, after = (planes.at(step * right, step * down).surface.tone < style.black for step in (-1, 0, 1))
        is_needless = ~here & (before | after) & (kind != BORDER)
        return (own & bit != 0) & ~is_needless & (maximum(*beside) <= kind) & ((kind > SHARP) | goes_on & ~is_crowded)

    is_weak = (kind > NONE) & (kind < RIM)
    return branch(is_weak, lambda: where(is_kept(_ACROSS, 1, 0) | is_kept(_DOWN, 0, 1), kind, NONE), kind)


def line(pixel: Pixel, planes: Planes) -> Int32:
    """Returns the kind of the pixel's line, less doubled corners and stray dots."""
    kind = planes.kept

    def tidied() -> Int32:
        on = {step: planes.at(*step).kept > NONE for step in SIDES + CORNERS}
        left, right, up, down = on[-1, 0], on[1, 0], on[0, -1], on[0, 1]
        # A corner can go where its two neighbours touch. In a staircase only every other one may.
        is_corner = up & ~down & where(left, ~right & ~on[1, 1] & ~on[-1, -1], right & ~on[-1, 1] & ~on[1, -1])
        is_corner |= down & ~up & (left ^ right) & ~any_of(on[each] for each in CORNERS)
        # A faint pixel bridges a gap only if the lines on both sides of it were kept.
        is_stray = sum(Int32(each) for each in on.values()) < where(kind == FAINT, 2, 1)
        return where(is_corner | is_stray, Int32(NONE), kind)

    return branch((kind > NONE) & (kind < RIM), tidied, kind)


def inked(pixel: Pixel, planes: Planes, style: Style, is_white: Mask) -> Mask:
    """Draws the materials' own fills and then the lines over a picture in one bit. Within black, a line is white."""

    def is_black(here: Planes) -> Mask:
        colour, tone, shade = here.surface
        return where(colour >= 0, tone < style.black, shade < _DARK_BACKGROUND)

    def filled() -> Mask:
        chosen = style.chosen(planes)
        return where(chosen.has_fill, style.fill(pixel, chosen), is_white)

    def on_line() -> Mask:
        return (planes.line != BORDER) & ~any_of(~is_black(planes.at(*step)) for step in ((0, 0), *SIDES))

    return branch(planes.line > NONE, on_line, branch(style.has_fills, filled, is_white))


def alpha(planes: Planes, style: Style) -> Fix:
    """The subject is opaque, and so is the line around it."""
    return branch(style.is_transparent, lambda: Fix((planes.surface.colour >= 0) | (planes.line > NONE)), 1)


def is_clear(planes: Planes, steps: Iterable[tuple[int, int]]) -> Mask:
    """Tells whether none of these neighbours is on a line."""
    return reduce(Int32.__or__, (planes.at(*step).line for step in steps)) == NONE


def any_of(masks: Iterable[Mask]) -> Mask:
    return reduce(Mask.__or__, masks)


PASSES = surface, edges, mark, kept, line
