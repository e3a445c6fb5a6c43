"""What a look is told besides the planes: the scene's `[style]`, its camera, and its settled tones."""

from dataclasses import dataclass, fields
from functools import reduce
from typing import Any, NamedTuple

from pipelines.image.filters import Planes
from pipelines.looks.tones import CELL_BITS, DARK_ALBEDO, SIDE
from pipelines.shaders.pixel import Pixel
from vecfix import Fix, Int32, Mask, Table, Vec3, add, branch, clamp, count, div, gather, maximum, mul, tree, where
from vecfix.tables import Between

CURVE_BITS = 8


class Lens(NamedTuple):
    """A pixel's width in scene units is `footprint + spread · depth`."""

    footprint: Fix
    spread: Fix
    position: Vec3
    right: Vec3
    up: Vec3
    forward: Vec3

    def pixel_width(self, depth: Fix) -> Fix:
        return add(self.footprint, mul(self.spread, depth, rounding="floor", overflow="wrap"), overflow="saturate")


class Outline(NamedTuple):
    crease_cosine: Fix  # Normals with a smaller dot product meet in a crease.
    is_even: Mask  # The lines' width is even.
    is_drawn: Mask


class Swatch(NamedTuple):
    tone: Fix  # It runs from 0 for the subject's darkest colour to 1 for its lightest.
    nearest: Int32  # This is the index of the palette's nearest colour.
    own_nearest: Int32  # This is the nearest to the colour itself, without the rest of its swatch.

    def table(self) -> Table["Swatch"]:
        return Table.of(self, Swatch(Between(0, 1), None, None))  # type: ignore[arg-type]


class Choices(NamedTuple):
    """These are what a material says of itself."""

    tone: Fix  # It is negative if the colour decides.
    shows_light: Mask  # It glows, or mostly mirrors or refracts, so its colour says little.
    glints: Mask
    has_fill: Mask
    fill: tuple[Int32, Int32]  # Each holds four rows, with the first in the lowest byte.

    def table(self) -> Table["Choices"]:
        return Table.of(self, Choices(Between(-1, 1), None, None, None, None))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Style:
    """All are run-time inputs, so one trace of a look serves every scene."""

    clock: tuple[Fix, Fix]
    lens: Lens
    outline: Outline
    crease: Fix  # Unit normals that are further apart meet in a crease.
    border: Fix  # Colours that are further apart, from 0 to 1, meet in a line.
    black: Fix  # A tone under this is black.
    white: Fix  # A tone of this or more is white.
    has_lines: Mask
    is_transparent: Mask
    lit: Fix  # This is the light on a well-lit white surface.
    curve: Fix  # This is a table of the scene's exposure, contrast and gamma.
    swatches: Table[Swatch]
    choices: Table[Choices]  # The first row is for no material.
    has_fills: Mask
    has_palette: Mask
    ramps: Table[tuple[Vec3, ...]]  # Each of the palette's colours has three ever darker ones after it.

    @classmethod
    def blank(cls) -> "Style":
        """Returns stand-ins to trace a look with."""
        fix, whole, no, way = Fix([0]), Int32([0]), Mask(False), Vec3(0)
        singles: dict[str, Any] = {
            each.name: no if each.type is Mask else Fix(0) for each in fields(cls) if each.type in (Fix, Mask)
        }
        singles["curve"] = fix
        return cls(
            clock=(Fix(0), Fix(0)),
            lens=Lens(Fix(0), Fix(0), way, way, way, way),
            outline=Outline(Fix(0), no, no),
            swatches=Swatch(fix, whole, whole).table(),
            choices=Choices(fix, no, no, no, (whole, whole)).table(),
            ramps=Table.of((Vec3(fix),) * 4),
            **singles,
        )

    def spaced(self, colour: Vec3) -> list[Int32]:
        """Returns a linear colour's channels as the eye spaces them, from 0 to 255."""
        return [clamp(each.steps, 0, 65535).isqrt() for each in colour]

    def swatch(self, colour: list[Int32]) -> Swatch:
        return self.swatches[reduce(lambda cell, each: cell * SIDE + (each >> CELL_BITS), colour, Int32(0))]

    def chosen(self, planes: Planes) -> Choices:
        return self.choices[clamp(add(planes.material, 1, overflow="wrap"), 0, count(self.choices) - 1)]

    def shade(self, light: Fix, albedo: Fix) -> Fix:
        """Returns how well a surface is lit: 1 is as well as the subject's lit side, and 2 a white glint."""
        albedo, lit = clamp(albedo), clamp(self.lit, 0, 64)
        # A surface that is nearly black shows nothing of the light, and counts as lit.
        light = clamp(light, 0, 1024) + maximum(DARK_ALBEDO - albedo, 0) * lit
        expected = maximum(maximum(albedo, DARK_ALBEDO) * lit, Fix.from_raw(1))
        surplus = div(light - expected, maximum(lit, 1 / 64), overflow="saturate")
        return self.exposed(div(light, expected, overflow="saturate")) + clamp(surplus)

    def exposed(self, light: Fix) -> Fix:
        """Returns light from 0 to 1 after the scene's exposure, contrast and gamma."""
        return clamp(gather(self.curve, clamp(light).steps >> 16 - CURVE_BITS))

    def fill(self, pixel: Pixel, choices: Choices) -> Mask:
        """Tells whether a material's own fill is white at this pixel."""
        x, y = pixel.x.to_int(), pixel.y.to_int()
        rows = where(y & 4 == 0, *choices.fill)
        return rows >> (y & 3) * 8 + (~x & 7) & 1 != 0

    def ramp(self, colour: Vec3, is_albedo: Mask) -> tuple[Vec3, ...]:
        """Returns a colour from 0 to 1, or the palette's nearest, then two darker ones, and then that of its lines."""

        def in_palette() -> tuple[Vec3, ...]:
            swatch = self.swatch(self.spaced(colour))
            return self.ramps[where(is_albedo, swatch.nearest, swatch.own_nearest)]

        own = colour, colour * (0.52, 0.52, 0.62), colour * (0.24, 0.24, 0.34), colour * (0.03, 0.03, 0.04)
        return branch(self.has_palette, in_palette, own)

    @property
    def raws(self) -> list[Any]:
        return [each.raw for each in tree.values_in(self)]
