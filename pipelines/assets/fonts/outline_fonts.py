"""Reads TrueType and OpenType outlines with fontTools. Hints are not run, since their results differ by interpreter."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from io import BytesIO
from itertools import pairwise
from math import comb
from typing import Any

from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont

from pipelines.assets.fonts.filling import PIXEL, Edge, Point, filled
from pipelines.assets.fonts.font import Font, Glyph, check_extent, describe
from pipelines.limits import MAX_GLYPH_PARTS

_DEFAULT_SIZE = 16
_USE_TYPO_METRICS = 1 << 7
_STEPS = 16  # A curve becomes this many straight edges.

# fontTools logs harmless oddities, such as a font's wrong date, and Python would print them.
logging.getLogger("fontTools").addHandler(logging.NullHandler())


class OutlineFont:
    """A size is in pixels to the em. Every method raises `ValueError` for a damaged file."""

    def __init__(self, content: bytes) -> None:
        with _reading("is damaged, or has no outlines"):
            font = TTFont(BytesIO(content), fontNumber=0)
            self._names, self._outlines = font.getBestCmap() or {}, font.getGlyphSet()
            self._unit = Fraction(1, font["head"].unitsPerEm)
            self._metrics = _line_metrics(font)

    def empty(self, size: int | None) -> Font:
        ascent, descent, gap = (round(length * self._scale(size)) for length in self._metrics)
        return Font({}, max(1, ascent + descent) + gap, spacing=(0, gap))

    def glyph(self, character: str, size: int | None) -> Glyph | None:
        if ord(character) not in self._names:
            return None
        scale = self._scale(size)
        with _reading(f"its glyph for {describe(character)} cannot be drawn"):
            outline, pen = self._outlines[self._names[ord(character)]], _EdgePen(self._outlines, scale * PIXEL)
            outline.draw(pen)
            bitmap, left, top = filled(pen.edges)
            check_extent(advance := round(outline.width * scale))
        return Glyph(bitmap, left, round(self._metrics[0] * scale) + top, advance)

    def _scale(self, size: int | None) -> Fraction:
        return (size or _DEFAULT_SIZE) * self._unit


def _line_metrics(font: TTFont) -> tuple[int, int, int]:
    """Returns the ascent, descent and line gap: those of `hhea`, unless it has none or the font prefers its others."""
    header, others = font["hhea"], font.get("OS/2")
    if others and (others.fsSelection & _USE_TYPO_METRICS or not header.ascent):
        return others.sTypoAscender, abs(others.sTypoDescender), max(0, others.sTypoLineGap)
    return header.ascent, abs(header.descent), max(0, header.lineGap)


@contextmanager
def _reading(failure: str) -> Iterator[None]:
    """fontTools raises errors of any kind for a damaged file."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{failure}: {str(error) or type(error).__name__}") from error


class _EdgePen(BasePen):
    """Flattens an outline to edges between whole points, with y down from the baseline."""

    skipMissingComponents = False

    def __init__(self, outlines: Any, scale: Fraction) -> None:
        super().__init__(outlines)
        self.edges: list[Edge] = []
        self._scale, self._parts = scale, 0
        self._contour: list[Point] = []

    def addComponent(self, *component: Any) -> None:
        self._count_part()
        super().addComponent(*component)

    def _moveTo(self, point: Any) -> None:
        self._contour = [self._whole(point)]

    def _lineTo(self, point: Any) -> None:
        self._contour.append(self._whole(point))

    def _curveToOne(self, *points: Any) -> None:
        """Evaluates a Bézier curve of any degree by its Bernstein polynomials."""
        degree, axes = len(points), list(zip(self._contour[-1], *map(self._whole, points), strict=True))
        for step in range(1, _STEPS + 1):
            weights = [comb(degree, k) * step**k * (_STEPS - step) ** (degree - k) for k in range(degree + 1)]
            x, y = (sum(map(int.__mul__, weights, axis)) // _STEPS**degree for axis in axes)
            self._contour.append((x, y))

    _qCurveToOne = _curveToOne

    def _closePath(self) -> None:
        self.edges += pairwise([*self._contour, *self._contour[:1]])

    _endPath = _closePath

    def _whole(self, point: Any) -> Point:
        self._count_part()
        return round(Fraction(point[0]) * self._scale), -round(Fraction(point[1]) * self._scale)

    def _count_part(self) -> None:
        self._parts += 1
        if self._parts > MAX_GLYPH_PARTS:
            raise ValueError(f"has more than the limit of {MAX_GLYPH_PARTS:,} points and components")
