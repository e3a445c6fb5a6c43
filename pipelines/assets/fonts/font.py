"""A font is plain data: a bitmap and an advance for each character. Lengths are in pixels, with y down."""

import hashlib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.limits import MAX_GLYPH_SIDE


class Glyph(NamedTuple):
    bitmap: NDArray[np.bool_]  # It is indexed [y, x], and True is ink.
    left: int  # The bitmap starts this far right of the pen,
    top: int  # and this far below the top of the line.
    advance: int


class Layout(NamedTuple):
    """A text's box, and the x and y of each bitmap in it. Ink may overhang the box, as that of italics does."""

    size: tuple[int, int]
    bitmaps: tuple[tuple[int, int, NDArray[np.bool_]], ...]


@dataclass(frozen=True, eq=False)
class Font:
    glyphs: Mapping[str, Glyph]
    line_height: int
    spacing: tuple[int, int] = (0, 0)  # These blank pixels end each advance and each line. A box omits the last.

    def layout(self, text: str, align: int = 0) -> Layout:
        """Sets lines flush left, centred or flush right, for an `align` of 0, 1 or 2."""
        lines = [[self.glyphs[character] for character in line] for line in text.split("\n")]
        widths = [sum(glyph.advance for glyph in line) for line in lines]
        widest, bitmaps = max(widths), []
        for row, (line, width) in enumerate(zip(lines, widths, strict=True)):
            pen = (widest - width) * align // 2
            for glyph in line:
                bitmaps.append((pen + glyph.left, row * self.line_height + glyph.top, glyph.bitmap))
                pen += glyph.advance
        size = max(0, widest - self.spacing[0]), len(lines) * self.line_height - self.spacing[1]
        return Layout(size, tuple(bitmaps))

    @property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.line_height, self.spacing)).encode())
        for character, (bitmap, *metrics) in sorted(self.glyphs.items()):
            digest.update(repr((character, bitmap.shape, metrics)).encode() + np.packbits(bitmap).tobytes())
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Font) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def describe(character: str) -> str:
    """Names a character for a message, in which it might be invisible or look like another."""
    return f"{character!r} (U+{ord(character):04X} {unicodedata.name(character, 'unnamed')})"


def check_extent(*lengths: int) -> None:
    """Raises `ValueError` for a glyph's side, offset or advance that is past the limit."""
    if (longest := max(map(abs, lengths))) > MAX_GLYPH_SIDE:
        raise ValueError(f"measures {longest:,} pixels, and the limit is {MAX_GLYPH_SIDE:,}")
