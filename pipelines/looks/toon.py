"""The look `toon`: flat bands of each surface's own colour, with lines. Copy this file to make your own."""

from pipelines.image.filters import Planes
from pipelines.looks import lines
from pipelines.looks.lines import BORDER, JUMP, NONE, any_of
from pipelines.looks.style import Style
from pipelines.shaders.pixel import Pixel
from vecfix import Fix, Int32, Vec3, branch, clamp, maximum, where


def look(pixel: Pixel, planes: Planes, style: Style) -> tuple[Vec3, Fix]:
    (colour, _, shade), line = planes.surface, planes.line
    is_subject = colour >= 0
    # A glint, a glow, a mirror and glass show their light.
    is_painted = is_subject & ~style.chosen(planes).shows_light & (shade < 1.5)
    light = branch(is_subject & ~is_painted, lambda: banded(planes.light), clamp(planes.light))
    lit, half, dark, ink = style.ramp(where(is_painted, clamp(planes.albedo), light), is_painted)
    step = where(is_painted, Int32(shade < 0.62) + Int32(shade < 0.3), 0)
    fill, darker = where(step == 0, (lit, half), where(step == 1, (half, dark), (dark, ink)))
    # A crease is a darker line of its own colour, if the palette has one. In full colour, borders need no line.
    darker = where(any_of(a != b for a, b in zip(fill, darker, strict=True)), darker, ink)
    is_soft_line = (line > NONE) & ((line != BORDER) | style.has_palette)
    return where(line >= JUMP, ink, where(is_soft_line, darker, fill)), lines.alpha(planes, style)


def banded(light: Vec3) -> Vec3:
    """Rounds light to one of a few brightnesses, and keeps its hue."""
    light = clamp(light, 1 / 256, 1)
    brightest = maximum(light.x, maximum(light.y, light.z))
    band = round(brightest.sqrt() * 4) / 4
    return light * (band * band / brightest)


PASSES = lines.PASSES
DITHERED = False
