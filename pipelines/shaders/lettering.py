"""Text and numbers that a shader draws.

A glyph is kept as a word of bits for each of its columns. So a column finds its word, a row finds its bit, and all that
is left for a pixel is to test one against the other.
"""

import operator
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.fonts.built_in import built_in_font
from pipelines.assets.fonts.font import Font, Glyph, describe
from pipelines.assets.fonts.reading import FontFile
from vecfix import Fix, Int32, Mask, clamp, mul, where
from vecfix.value import Value

_BAND = 15  # rows to a word, which then is not negative on the Hack computer
_FIGURES = "0123456789- "
_MINUS, _BLANK = _FIGURES.index("-"), _FIGURES.index(" ")
_PLACEHOLDER = "\ud800"  # No real text has a lone surrogate.
_FIELD = re.compile(r"(?P<zeros>0?)(?P<width>[1-9])(?:d|\.(?P<places>[0-4])f)?")

Stamp = tuple[int, int, NDArray[np.bool_]]  # a bitmap, after its x and y


class _Piece(NamedTuple):
    """Shows the set of stamps that `choice` picks."""

    sets: Sequence[Sequence[Stamp]]
    choice: Any


def text(x: Any, y: Any, template: str, *values: Any, font: str | Path | None = None, size: int | None = None) -> Mask:
    """Returns whether there is ink at a place, in the font's pixels from the text's top left corner.

    `template` is as for `str.format`. A traced number needs a width, as in `{:3}`, `{:03}` or `{:5.2f}`, and stops at
    the largest that fits. `font` is a file, relative to the Python file that names it, and `size` an outline font's.
    """
    if not isinstance(template, str) or "(<traced" in template:  # An f-string gives that for a traced number.
        raise TypeError('text takes x, y, a template and its numbers, as in text(x, y, "SCORE {:3}", score), with no f')
    characters, figures = _formatted(template, values)
    wanted = {*characters, *(_FIGURES if figures else "")} - {"\n", _PLACEHOLDER}
    folder = Path(sys._getframe(1).f_globals.get("__file__", "")).parent
    face = _built_in(wanted, size) if font is None else FontFile(folder / font).font(sorted(wanted), size)
    x, y = (each if isinstance(each, Int32) else Fix(each).to_int() for each in (x, y))
    return _ink(x, y, _pieces(face, characters, figures))


def _built_in(characters: set[str], size: int | None) -> Font:
    if size is not None:
        raise ValueError(
            "the built-in font has one size; for larger text, divide x and y, as in text(x / 2, y / 2, ...)"
        )
    if missing := characters - built_in_font().glyphs.keys():
        raise ValueError(f"the built-in font has no glyph for {describe(min(missing))}; name a file, with font=")
    return built_in_font()


def _formatted(template: str, values: Sequence[Any]) -> tuple[str, list[Int32]]:
    """Returns the text, with a placeholder for each figure that is known only at run time, and those figures."""
    figures: list[Int32] = []

    class WithPlaceholders(Formatter):
        def format_field(self, value: Any, spec: str) -> str:
            if not isinstance(value, Value):
                return format(value, spec)
            field = _FIELD.fullmatch(spec)
            if not field or 0 < int(field["places"] or 0) > int(field["width"]) - 2:
                raise ValueError(
                    f"a number that changes needs a width of 1 to 9 characters, with up to 4 decimals, "
                    f"as in {{:3}}, {{:03}} or {{:5.2f}}, not {{:{spec}}}"
                )
            places = int(field["places"] or 0)
            count = int(field["width"]) - bool(places)
            figures.extend(_figures(value, count, places, bool(field["zeros"])))
            return _PLACEHOLDER * (count - places) + "." * bool(places) + _PLACEHOLDER * places

    try:
        return WithPlaceholders().format(template, *values), figures
    except LookupError as error:
        raise ValueError(f"give text one number for each field of {template!r}, in order") from error


def _figures(value: Value, count: int, places: int, has_zeros: bool) -> Iterator[Int32]:
    """Yields the place in `_FIGURES` of each character of a number, from the left."""
    if isinstance(value, Fix):
        number = mul(value, Fix.from_raw(10**places), rounding="nearest").steps
    else:
        number = mul(Int32(value), 10**places, overflow="saturate")
    number = clamp(number, 1 - 10 ** (count - 1) if count > places + 1 else 0, 10**count - 1)
    is_negative, magnitude = number < 0, abs(number)
    for power in reversed(range(count)):
        digit = clamp(magnitude // 10**power % 10, 0, 9)  # The bounds spare the look-up its check.
        if has_zeros or power <= places:
            yield where(is_negative, Int32(_MINUS), digit) if power == count - 1 else digit
        else:
            is_sign = is_negative if power == places + 1 else is_negative & (magnitude >= 10 ** (power - 1))
            yield where(magnitude < 10**power, where(is_sign, Int32(_MINUS), _BLANK), digit)


def _pieces(font: Font, characters: str, figures: Sequence[Int32]) -> list[_Piece]:
    """Sets the text. Every figure takes the room of the widest, so nothing moves as a number changes."""
    glyphs = [font.glyphs[each] for each in _FIGURES] if figures else []
    gap = Glyph(np.zeros((0, 0), bool), 0, 0, max((glyph.advance for glyph in glyphs), default=0))
    stamps = replace(font, glyphs={**font.glyphs, _PLACEHOLDER: gap}).layout(characters).bitmaps
    gaps = (stamp for stamp in stamps if stamp[2] is gap.bitmap)
    return [
        _Piece([stamps], 0),
        *(
            _Piece([[(x + glyph.left, y + glyph.top, glyph.bitmap)] for glyph in glyphs], figure)
            for (x, y, _), figure in zip(gaps, figures, strict=True)
        ),
    ]


def _ink(x: Int32, y: Int32, pieces: Sequence[_Piece]) -> Mask:
    top = min((stamp[1] for piece in pieces for stamps in piece.sets for stamp in stamps), default=0)
    words: dict[int, Int32] = {}  # this column's, by band of rows
    tables: dict[bytes, Int32] = {}  # Figures share theirs.
    for piece in pieces:
        left, bands = _columns(piece.sets, top)
        for band, cells in bands.items():
            table = tables.setdefault(cells.tobytes(), Int32(cells.ravel()))
            width = cells.shape[1]
            word = table[piece.choice * width + (clamp(x, left, left + width - 1) - left)]
            words[band] = words[band] | word if band in words else word
    bits = Int32([0, *(1 << np.arange(_BAND)), 0])
    rows = {band: top + band * _BAND - 1 for band in words}  # the row above each band
    tests = (words[band] & bits[clamp(y, row, row + _BAND + 1) - row] != 0 for band, row in rows.items())
    return reduce(operator.or_, tests, Mask(False))


def _columns(sets: Sequence[Sequence[Stamp]], top: int) -> tuple[int, dict[int, NDArray[np.int32]]]:
    """Returns the first x, and each band's words by set and column. The first and last columns are blank."""
    every = [stamp for stamps in sets for stamp in stamps]
    left = min((x for x, _, _ in every), default=0) - 1
    width = max((x + bitmap.shape[1] for x, _, bitmap in every), default=0) + 1 - left
    bands: dict[int, NDArray[np.int32]] = {}
    for number, stamps in enumerate(sets):
        for x, y, bitmap in stamps:
            for row in np.flatnonzero(bitmap.any(axis=1)).tolist():
                band, bit = divmod(y + row - top, _BAND)
                if band not in bands:
                    bands[band] = np.zeros((len(sets), width), np.int32)
                bands[band][number, x - left :][: bitmap.shape[1]] |= bitmap[row].astype(np.int32) << bit
    return left, bands
