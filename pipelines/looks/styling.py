"""Makes the style that a look is given for one frame of a scene."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pipelines import exact
from pipelines.colour.palettes import FULL, Palette, is_grey
from pipelines.dither.full_colour import FULL_COLOUR
from pipelines.dither.tone import Toned
from pipelines.looks import ramps
from pipelines.looks.style import CURVE_BITS, Choices, Lens, Outline, Style, Swatch
from pipelines.looks.tones import CELL_COLOURS, NEUTRAL, Tones
from pipelines.scene import RaytraceScene, Scene
from pipelines.scene.lowering import lower
from pipelines.scene.tables import base
from pipelines.scene.values import ONE
from pipelines.world.materials import Material
from vecfix import Fix, Int32, Mask, Table, Vec3
from vecfix.primitives import MAX

_ROUNDING = 8  # This is the raw steps by which the dot product of two unit normals can be off.
_LEAST_GREY = 56  # This leaves room for a darker line.
_MAX_SPREAD = 0.25  # A very wide lens is this coarse only at its centre.


def raw_style(still: Scene, tones: Tones | None) -> list[np.ndarray]:
    """Returns the arguments of a look's filter. They hold still while only shapes move or change their pose."""
    keys = [value for name, value in vars(still).items() if name not in ("objects", "parts")]
    if isinstance(still, RaytraceScene):
        keys += still.fitted_camera, tones and lower(still).materials
    return still.memo.get(("style", bool(tones)), (still.frame, tones, *keys), lambda: style_of(still, tones).raws)


def style_of(still: Scene, tones: Tones | None) -> Style:
    """Without `tones`, only the clock, the lens and the keys are filled in."""
    keys, outline, memo = still.style, still.outline or base.Outline(), still.memo
    materials, palette = (
        (lower(still).materials, still.palette) if tones and isinstance(still, RaytraceScene) else ((), FULL)
    )
    swatches, colours = _palette_tables(tones or NEUTRAL, palette)
    return Style(
        clock=(_fix(still.frame), _fix(still.frame / still.fps)),
        lens=_lens_of(still),
        outline=Outline(
            Fix.from_raw(round(exact.cos_sin(outline.angle)[0] * ONE) - _ROUNDING),
            Mask(outline.width % 2 == 0),
            Mask(bool(still.drawn_outline)),
        ),
        crease=_fix(2 * exact.cos_sin(keys.angle / 2)[1]),
        border=_fix(keys.border),
        black=_fix(keys.black),
        white=_fix(keys.white),
        has_lines=Mask(keys.lines),
        is_transparent=Mask(still.transparent),
        lit=Fix.from_raw((tones or NEUTRAL).lit),
        # The dither applies these to a look that is dithered.
        curve=_curve(0, 1, 1) if still.is_dithered else _curve(still.exposure, still.contrast, still.gamma),
        swatches=swatches,
        choices=memo.get(("choices", bool(tones)), (materials,), lambda: _choices(materials)),
        has_fills=Mask(any(each.fill for each in materials)),
        has_palette=Mask(palette != FULL),
        ramps=colours,
    )


def _fix(number: float) -> Fix:
    return Fix.from_raw(min(round(number * ONE), MAX))


def _lens_of(still: Scene) -> Lens:
    height = still.size[1]
    if not isinstance(still, RaytraceScene):  # The classic camera takes in 90 degrees, along -z.
        return Lens(Fix(0), _fix(min(2 / height, _MAX_SPREAD)), Vec3(0), Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, -1))
    camera = still.fitted_camera
    footprint, tangent = 2 * camera.half_film(still.size)[1] / height, camera.tangent * (not camera.is_orthographic)
    vectors = (Vec3(*map(_fix, each)) for each in (camera.position, *camera.axes))
    return Lens(_fix(footprint), _fix(min(2 * tangent / height, _MAX_SPREAD)), *vectors)


@lru_cache(maxsize=8)
def _curve(exposure: float, contrast: float, gamma: float) -> Fix:
    levels = np.arange(0, ONE + 1, ONE >> CURVE_BITS, dtype=np.int32)
    return Fix.adopt(Toned(FULL_COLOUR, exposure, contrast, gamma).light(levels[None])[0])


@lru_cache(maxsize=8)
def _palette_tables(tones: Tones, palette: Palette) -> tuple[Table[Swatch], Table[tuple[Vec3, ...]]]:
    palette = palette or ((0, 0, 0),)
    light, darker = ramps.palette_light(palette), ramps.darker(palette)
    own = np.arange(len(palette))
    # A line takes the darkest colour, since the end of a short ramp would not show.
    rows = own, darker, darker[darker], np.full_like(own, light.sum(1).argmin())
    colours = Table.of(tuple(Vec3(*map(Fix.from_raw, light[each].T)) for each in rows))
    # In greys, a surface takes its tone, so that the subject spreads over them all.
    swatches = (
        _LEAST_GREY + (tones.tones[:, None] * np.full(3, 255 - _LEAST_GREY, np.int64) >> 16)
        if is_grey(palette)
        else tones.colours
    )
    indices = (Int32(ramps.nearest(each, palette)) for each in (swatches, CELL_COLOURS))
    return Swatch(Fix.from_raw(tones.tones), *indices).table(), colours


def _choices(materials: Sequence[Material]) -> Table[Choices]:
    rows = Material(), *materials
    fills = np.array([each.fill or (0,) * 8 for each in rows], np.uint8).view("<i4").astype(np.int32)
    return Choices(
        Fix([-1.0 if each.tone is None else each.tone for each in rows]),
        Mask([_shows_light(each) for each in rows]),
        Mask([each.highlight > 0 for each in rows]),
        Mask([each.fill is not None for each in rows]),
        (Int32(fills[:, 0]), Int32(fills[:, 1])),
    ).table()


def _shows_light(material: Material) -> bool:
    """A metal or a glow that has a texture covers only a part of the surface, and so does not count."""
    metal = 0 if material.textures_of("metal") else material.metal
    glow = 0 if material.textures_of("emit") else max(material.emit)
    matte = (1 - material.reflect) * (1 - metal) * (1 - material.glass)
    return 1 - matte + glow > matte * max(material.color)
