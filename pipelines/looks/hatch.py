"""The look `hatch`: strokes that thicken and cross as the light falls. Copy this file to make your own.

A stroke is where one of a row of parallel planes cuts the surface, so it follows the form and stays on it as the camera
moves. The planes are a power of two apart, which is chosen for each pixel to keep the strokes a few pixels apart.
"""

from pipelines.image.filters import Planes
from pipelines.looks import lines
from pipelines.looks.lines import SIDES, any_of
from pipelines.looks.style import Style
from pipelines.shaders.pixel import Pixel
from vecfix import Fix, Int32, Mask, add, branch, clamp, maximum, minimum, mul, where

SPACING = 2.5  # Strokes are from this many pixels apart to twice as many.


def slices(pixel: Pixel, planes: Planes, style: Style) -> tuple[tuple[Int32, ...], Int32]:
    """Returns the raw place along each axis, and in a byte for each, the power of two between its planes.

    The highest byte names the axis that the surface faces most, whose planes would not cut it well.
    """
    lens = style.lens

    def seen() -> tuple[tuple[Int32, ...], Int32]:
        right, up, forward, normal = (clamp(each, -1, 1) for each in (lens.right, lens.up, lens.forward, planes.normal))
        offset = right * (pixel.x + 0.5 - pixel.width / 2) + up * (pixel.height / 2 - pixel.y - 0.5)
        ray = (forward + offset * clamp(lens.spread)).unit()
        start = add(lens.position, mul(offset, lens.footprint, overflow="wrap"), overflow="wrap")
        place = add(start, mul(ray, planes.depth, overflow="wrap"), overflow="wrap")
        # These are how far the surface moves along each axis from a pixel to the next, in pixels' widths.
        facing = minimum(normal.dot(ray), -1 / 64)
        across, down = (abs(each - ray * (normal.dot(each) / facing)) for each in (right, up))
        gaps = mul(maximum(across, down) * SPACING, lens.pixel_width(planes.depth), overflow="saturate")
        x, y, z = (clamp(each.steps.bit_length(), 1, 30) for each in gaps)
        size = abs(normal)
        faced = where(size.y > 0.8, 1, where(size.x > size.z, 0, 2))
        return tuple(each.steps for each in place), x | y << 8 | z << 16 | faced << 24

    return branch(planes.surface.colour >= 0, seen, ((Int32(0),) * 3, Int32(0)))


def look(pixel: Pixel, planes: Planes, style: Style) -> tuple[Mask, Fix]:
    colour, tone, shade = planes.surface

    def on_subject() -> Mask:
        place, powers = planes.slices
        level = minimum(shade, 1) * where(tone < style.white, 0.72, 1)
        faced = powers >> 24

        def is_stroke(axis: Int32, is_sparse: Mask, is_thick: Mask) -> Mask:
            def along(here: tuple[Int32, ...]) -> Int32:
                return where(axis == 0, here[0], where(axis == 1, here[1], here[2])) >> power

            power = clamp((powers >> 8 * axis & 31) + Int32(is_sparse), 0, 31)
            own, others = along(place), [along(planes.at(*step).slices[0]) for step in SIDES]
            return any_of(own < each for each in others) | is_thick & any_of(own > each for each in others)

        first = is_stroke(1 + Int32(faced == 1), level > 0.7, level < 0.36)
        second = is_stroke(2 * Int32(faced == 0), level > 0.25, level < 0.12)
        # Beside a line, the neighbours lie on another surface.
        is_inked = ((level < 0.82) & first | (level < 0.48) & second) & lines.is_clear(planes, SIDES)
        return ~is_inked & (tone >= style.black)

    y = pixel.y.to_int()
    behind = where(shade > 0.6, True, where(shade > 0.25, y & 3 != 0, (shade > 0.08) & (y & 1 != 0)))
    is_white = branch(colour >= 0, on_subject, behind)
    return lines.inked(pixel, planes, style, is_white), lines.alpha(planes, style)


PASSES = *lines.PASSES, slices
DITHERED = False
