"""Opens a font file of any kind, and makes a `Font` of the characters that are wanted from it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from pipelines.assets.fonts.bdf import BdfFont
from pipelines.assets.fonts.font import Font, Glyph, describe
from pipelines.errors import PipelineError
from pipelines.files.reading import read_limited
from pipelines.limits import MAX_FONT_BYTES, MAX_FONT_PIXELS

_OUTLINE_SIGNATURES = b"\0\1\0\0", b"true", b"OTTO", b"ttcf"


class _Reader(Protocol):
    def empty(self, size: int | None) -> Font:
        """Returns a font with the file's measures and no glyphs."""

    def glyph(self, character: str, size: int | None) -> Glyph | None: ...


class FontFile:
    """Draws each glyph once. A file may hold tens of thousands, so it draws only those that are asked for."""

    def __init__(self, path: Path) -> None:
        """Raises `PipelineError`."""
        content = read_limited(path, MAX_FONT_BYTES, f"is larger than the limit of {MAX_FONT_BYTES >> 20} MiB")
        self._path, self._pixels_left = path, MAX_FONT_PIXELS
        self._glyphs: dict[tuple[str, int | None], Glyph] = {}
        try:
            self._reader = _reader_for(content)
        except ValueError as error:
            raise PipelineError(f"{path}: {error}") from error

    def font(self, characters: Iterable[str], size: int | None = None) -> Font:
        """Raises `PipelineError`, as for a missing glyph. Only outlines take a `size`, in pixels to the em."""
        try:
            return replace(self._reader.empty(size), glyphs={each: self._glyph(each, size) for each in characters})
        except ValueError as error:
            raise PipelineError(f"{self._path}: {error}") from error

    def has(self, character: str, size: int | None = None) -> bool:
        """Raises `PipelineError` for a glyph that is there but cannot be drawn."""
        try:
            return self._reader.glyph(character, size) is not None
        except ValueError as error:
            raise PipelineError(f"{self._path}: {error}") from error

    def _glyph(self, character: str, size: int | None) -> Glyph:
        if (character, size) not in self._glyphs:
            if self._pixels_left < 0:
                raise ValueError(f"the glyphs in use have more than the limit of {MAX_FONT_PIXELS:,} pixels")
            if (glyph := self._reader.glyph(character, size)) is None:
                raise ValueError(f"has no glyph for {describe(character)}")
            self._glyphs[character, size] = glyph
            self._pixels_left -= glyph.bitmap.size
        return self._glyphs[character, size]


def _reader_for(content: bytes) -> _Reader:
    if content.startswith(_OUTLINE_SIGNATURES):
        from pipelines.assets.fonts.outline_fonts import OutlineFont  # Only these wait for fontTools.

        return OutlineFont(content)
    if re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*+(?:COMMENT[^\r\n]*+\s++)*+STARTFONT", content):
        return BdfFont(content)
    raise ValueError("is not a BDF, TrueType or OpenType font; unpack or convert one that is compressed, PCF or WOFF")
