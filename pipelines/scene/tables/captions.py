"""Text that is drawn over a finished frame."""

import math
import re
import unicodedata
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, PlainValidator, StrictBool, ValidationInfo

from pipelines.assets.fonts.built_in import built_in_font
from pipelines.assets.fonts.font import Font, describe
from pipelines.assets.pictures.fitting import ANCHORS
from pipelines.colour.luminance import luminance
from pipelines.limits import MAX_CAPTION_LENGTH, MAX_CAPTION_PLACE, MAX_CAPTION_SCALE, MAX_FONT_SIZE, MAX_GLYPH_SIDE
from pipelines.runtime.lettering import Lettering
from pipelines.scene.values import BLACK, ONE, Color, Finite, TomlTable, Triple, Whole
from pipelines.scene.values.assets import Assets, file_name

_WHITE = 1.0, 1.0, 1.0
_INSET = 2  # A caption with no position keeps this many of its font's pixels from the frame's edge.


def _clean(text: str) -> str:
    """Returns the text with plain line ends, none at its end, no byte order mark, and its accents composed."""
    if len(text) > MAX_CAPTION_LENGTH:
        raise ValueError(f"has {len(text):,} characters, and the limit is {MAX_CAPTION_LENGTH:,}")
    for character in text:
        if unicodedata.bidirectional(character) in ("R", "AL"):
            raise ValueError(f"{describe(character)} is written from right to left, and captions are not")
    return unicodedata.normalize("NFC", re.sub("\r\n?", "\n", text).replace("\ufeff", "").rstrip("\n"))


def _font(given: Any, info: ValidationInfo) -> Font:
    """Returns the glyphs that the text needs, so that a loaded scene needs no font file."""
    characters, size = dict.fromkeys(info.data.get("text", "").replace("\n", "")), info.data.get("size")
    if given is not None:
        return (info.context or Assets()).font(file_name(given, "a font file"), characters, size)
    if size is not None:
        raise ValueError("the built-in font has one size; use scale in place of size, or name a TrueType font")
    font = built_in_font()
    if missing := [each for each in characters if each not in font.glyphs]:
        raise ValueError(f"the built-in font has no glyph for {describe(missing[0])}; name a font file that has")
    return replace(font, glyphs={each: font.glyphs[each] for each in characters})


_Place = Annotated[Finite, Field(ge=-MAX_CAPTION_PLACE, le=MAX_CAPTION_PLACE)]


class Caption(TomlTable):
    """Text that is drawn last, in whole pixels and solid colours."""

    switch_keys = ("visible",)

    text: Annotated[str, Field(strict=True), AfterValidator(_clean)]
    """One or more lines."""
    position: tuple[_Place, _Place] | None = None
    """Where its anchor lies, in pixels from the top left. Without it, at that side or corner of the frame."""
    anchor: Literal[tuple(ANCHORS)] = "top-left"  # type: ignore[valid-type]
    """The point of the caption that position places. Its lines are aligned to the same side."""
    scale: Annotated[Whole, Field(ge=1, le=MAX_CAPTION_SCALE)] = 1
    """The side of the square that each of the font's pixels becomes."""
    size: Annotated[Whole, Field(ge=1, le=MAX_FONT_SIZE)] | None = None
    """Pixels to the em, for a TrueType or OpenType font. Without it, 16."""
    font: Annotated[Font, PlainValidator(_font, json_schema_input_type=str)] = Field(None, validate_default=True)
    """A BDF, TrueType or OpenType file. Without it, the built-in font."""
    color: Color | None = None
    """The colour of the text. Without it, black or white, to stand out from the background."""
    background: Color | None = None
    """The colour of a box behind the text. Without it there is none, or a black one if no color is given."""
    padding: Annotated[Whole, Field(ge=0, le=MAX_GLYPH_SIDE)] | None = None
    """The font's pixels between the text and the edge of its box. Without it, 1 for the built-in font, or else 0."""
    visible: StrictBool = True
    """Whether it is drawn."""

    def resized(self, ratio: float) -> Self:
        """Returns a still caption for a frame of `ratio` times the size. It stays legible, so it may not keep pace."""
        position = self.position and (self.position[0] * ratio, self.position[1] * ratio)
        return self.changed({"position": position, "scale": max(1, int(self.scale * ratio))})

    def lettering(self, frame: tuple[int, int]) -> Lettering:
        """Places a still caption in a frame of this size."""
        halves = ANCHORS[self.anchor]
        layout = self.font.layout(self.text, halves[0])
        padding = int("font" not in self.model_fields_set) if self.padding is None else self.padding
        width, height = (side + 2 * padding for side in layout.size)

        def start(axis: int, length: int) -> int:
            half = halves[axis]
            at_edge = frame[axis] * half // 2 + (1 - half) * _INSET * self.scale
            place = math.floor(self.position[axis] + 0.5) if self.position else at_edge
            return place - length * self.scale * half // 2

        background = self.background or (None if self.color else BLACK)
        return Lettering(
            corner=(start(0, width), start(1, height)),
            scale=self.scale,
            size=(width, height),
            bitmaps=tuple((x + padding, y + padding, bitmap) for x, y, bitmap in layout.bitmaps),
            light=_raw(self.color or _against(background or BLACK)),
            background=_raw(background) if background else None,
            is_visible=self.visible and bool(self.text),
        )


def _raw(color: Triple) -> tuple[int, ...]:
    return tuple(round(channel * ONE) for channel in color)


def _against(background: Triple) -> Triple:
    return BLACK if luminance(np.array([[_raw(background)]], np.int32)).item() >= ONE // 2 else _WHITE
