"""Reads Adobe's Glyph Bitmap Distribution Format. A glyph is decoded only when it is asked for."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from pipelines.assets.fonts.font import Font, Glyph, check_extent

_UNICODE = "ISO10646"


class BdfFont:
    """Every method raises `ValueError` for a damaged file."""

    def __init__(self, content: bytes) -> None:
        lines = content.removeprefix(codecs.BOM_UTF8).upper().splitlines()
        self._text = text = b"\n".join(map(bytes.strip, lines)).decode("latin-1")
        if "\nENDFONT" not in text:
            raise ValueError("is cut short: it has no ENDFONT")
        self._header, *blocks = re.split("(?=\nSTARTCHAR)", text)
        with self._line_at(0):
            _, height, _, bottom = _numbers(self._header, "FONTBOUNDINGBOX", 4)
            (self._ascent,) = _numbers(f"{self._header}\nFONT_ASCENT {height + bottom}", "FONT_ASCENT", 1)
            (descent,) = _numbers(f"{self._header}\nFONT_DESCENT {-bottom}", "FONT_DESCENT", 1)
            check_extent(self._ascent, descent)
        self._line_height = max(1, self._ascent + descent)
        self._blocks: dict[str, tuple[int, str]] = {}
        start, codec = len(self._header), _codec(self._header)
        for block in blocks:
            with self._line_at(start):
                (code,) = _numbers(block, "ENCODING", 1)
            with suppress(ValueError, OverflowError):  # The code -1 marks a glyph that is not encoded.
                self._blocks[bytes([code]).decode(codec) if codec else chr(code)] = start, block
            start += len(block)

    def empty(self, size: int | None) -> Font:
        if size is not None:
            raise ValueError("is a bitmap font, which has one size; use scale in place of size")
        return Font({}, self._line_height)

    def glyph(self, character: str, size: int | None) -> Glyph | None:
        if character not in self._blocks:
            return None
        start, block = self._blocks[character]
        with self._line_at(start):
            width, height, left, bottom = _numbers(block, "BBX", 4)
            (advance,) = _numbers(block if "\nDWIDTH" in block else self._header, "DWIDTH", 1)
            check_extent(width, height, left, bottom, advance)
            rows, length = block.partition("\nBITMAP")[2].partition("\nENDCHAR")[0].split(), (width + 7) // 8
            is_hex = all(re.fullmatch(f"[0-9A-F]{{{2 * length},}}", row) for row in rows)
            if min(width, height) < 0 or (width and not (len(rows) == height and is_hex)):
                raise ValueError(f"BITMAP should have {height} rows of {2 * length} hexadecimal digits, as BBX says")
        packed = np.frombuffer(bytes.fromhex("".join(row[: 2 * length] for row in rows)), np.uint8)
        bitmap = np.unpackbits(packed.reshape(height, length), axis=1)[:, :width].astype(bool)
        return Glyph(bitmap, left, self._ascent - bottom - height, advance)

    @contextmanager
    def _line_at(self, start: int) -> Iterator[None]:
        """Adds to an error the line on which its glyph, or the header, starts."""
        try:
            yield
        except ValueError as error:
            line = self._text.count("\n", 0, start + 1) + 1
            raise ValueError(f"the {'glyph' if start else 'header'} at line {line}: {error}") from error


def _numbers(block: str, keyword: str, count: int) -> list[int]:
    """Returns the first whole numbers after the first use of a keyword."""
    if not (found := re.search(f"\n{keyword}" + r"[ \t]+([-+]?[0-9]{1,9})\b" * count, block)):
        raise ValueError(f"should have {keyword} and {count} whole number{'s' * (count > 1)}")
    return list(map(int, found.groups()))


def _codec(header: str) -> str | None:
    """Returns the codec of the glyphs' codes, or None for Unicode. Of an unknown set, only ASCII can be trusted."""
    names = dict(re.findall(r'\nCHARSET_(REGISTRY|ENCODING)[ \t]+"?([\w.-]+)', header, re.ASCII))
    registry, encoding = names.get("REGISTRY", _UNICODE), names.get("ENCODING", "")
    if registry in (_UNICODE, "UNICODE"):
        return None
    for name in f"{registry}-{encoding}", encoding:  # These find ISO8859-2 and KOI8-R, and then MICROSOFT-CP1251.
        with suppress(LookupError, ValueError):
            b"A".decode(name)
            return name
    return "ascii"
