"""The look `ink`: lines, paper white, solid black and a few regular patterns. Copy this file to make your own."""

from pipelines.image.filters import Planes
from pipelines.looks import lines
from pipelines.looks.lines import CORNERS, SIDES, any_of, is_clear
from pipelines.looks.style import Style
from pipelines.shaders.pixel import Pixel
from vecfix import Fix, Int32, Mask, branch, clamp, maximum, minimum, where

BLACK, DARK, GREY, LIGHT, WHITE = range(5)  # A pattern has this many quarters of white.
NEARBY = *SIDES, *CORNERS, (2, 0), (-2, 0), (0, 2), (0, -2)
FURTHER = (3, 0), (-3, 0), (0, 3), (0, -3), (2, 2), (-2, 2), (2, -2), (-2, -2)  # Shading needs more room than tone.


def level(pixel: Pixel, planes: Planes, style: Style) -> tuple[Int32, Mask]:
    """Returns the pattern that tone and light choose, and whether there is room for one around the pixel."""
    colour, tone, shade = planes.surface

    def on_subject() -> tuple[Int32, Mask]:
        own = WHITE - Int32(tone < style.white) - Int32(2 * tone < clamp(style.black) + clamp(style.white))
        chosen = own - Int32(shade < 0.58) - Int32(shade < 0.36)
        chosen = where(tone < style.black, Int32(BLACK), maximum(chosen, minimum(own - 1, GREY)))
        is_glint = (chosen == BLACK) & (shade > 1.5)
        needs_room = (chosen > BLACK) & (chosen < WHITE) | is_glint

        def is_roomy() -> Mask:
            return is_clear(planes, NEARBY) & (is_clear(planes, FURTHER) | (own < WHITE))

        has_room = branch(needs_room, is_roomy, False)
        return where(is_glint & has_room, Int32(WHITE), chosen), has_room

    behind = sum(Int32(shade > each) for each in (0.03, 0.15, 0.35, 0.6))
    return branch(colour >= 0, on_subject, (behind, Mask(True)))


def look(pixel: Pixel, planes: Planes, style: Style) -> tuple[Mask, Fix]:
    chosen, has_room = planes.level

    def cramped() -> Int32:
        # A pattern in a small patch would be noise, and a dot that touched a line would make it ragged.
        around = [planes.at(*step).level for step in NEARBY]
        is_small = ~any_of(is_roomy & (other == chosen) for other, is_roomy in around)
        is_speck = sum(Int32(other == BLACK) for other, _ in around[: len(SIDES)]) > 2
        is_speck &= planes.surface.tone < style.white
        return where(is_speck, Int32(BLACK), where(is_small | ~is_clear(planes, SIDES), Int32(WHITE), chosen))

    drawn = branch(~has_room & (chosen > BLACK) & (chosen < WHITE), cramped, chosen)
    x, y = pixel.x.to_int(), pixel.y.to_int()
    is_white = drawn > ((x ^ y) & 1) * 2 + (y & 1)
    return lines.inked(pixel, planes, style, is_white), lines.alpha(planes, style)


PASSES = *lines.PASSES, level
DITHERED = False
