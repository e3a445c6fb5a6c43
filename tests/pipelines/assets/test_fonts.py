"""Fonts, against drawings, analytic shapes and FreeType."""

import string
from pathlib import Path

import numpy as np
import pygame
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image, ImageDraw, ImageFont

from pipelines.assets.fonts.built_in import built_in_font
from pipelines.assets.fonts.reading import FontFile
from pipelines.errors import PipelineError

SAMPLES = Path(pygame.__file__).parent / "tests" / "fixtures" / "fonts"
BDF = """STARTFONT 2.1
FONTBOUNDINGBOX 9 4 0 -1
CHARSET_REGISTRY "ISO10646"
CHARSET_ENCODING "1"
STARTCHAR j
ENCODING 225
DWIDTH 10 0
BBX 9 2 -1 -1
BITMAP
A080
7f00
ENDCHAR
ENDFONT
"""


def opened(folder, content):
    (folder / "font").write_bytes(content.encode() if isinstance(content, str) else content)
    return FontFile(folder / "font")


def drawn(font, text, size, origin=(0, 0)):
    picture = np.zeros(size[::-1], bool)
    for x, y, bitmap in font.layout(text).bitmaps:
        rows, columns = bitmap.nonzero()
        picture[rows + y + origin[1], columns + x + origin[0]] = True
    return picture


def truetype(folder, *contours):
    """A font of 160 units to the em and above the baseline, whose one glyph is A."""
    pen, builder = TTGlyphPen(None), FontBuilder(160)
    for first, *rest in contours:
        pen.moveTo(first)
        for point in rest:
            pen.lineTo(point)
        pen.closePath()
    builder.setupGlyphOrder([".notdef", "A"])
    builder.setupCharacterMap({65: "A"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "A": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (0, 0), "A": (160, builder.font["glyf"]["A"].xMin)})
    builder.setupHorizontalHeader(ascent=160, descent=0)
    builder.setupPost()
    builder.save(folder / "a.ttf")
    return FontFile(folder / "a.ttf")


def box(left, bottom, right, top):
    return [(left, bottom), (left, top), (right, top), (right, bottom)]


def test_the_built_in_font_has_distinct_ascii_that_fits_a_cell_of_eight():
    glyphs = built_in_font().glyphs
    assert len({glyphs[each].bitmap.tobytes() for each in string.printable[:95]}) == 95
    assert {(each.bitmap.shape, each.left, each.top, each.advance) for each in glyphs.values()} == {((8, 5), 0, 0, 6)}


@pytest.mark.parametrize("text", [BDF, "\ufeff" + BDF.replace("\n", " \r\n\r\n"), "COMMENT é\n" + BDF.lower()])
def test_a_bdf_glyph_is_as_drawn_however_the_file_is_saved(tmp_path, text):
    font = opened(tmp_path, text).font("á")
    bitmap, *metrics = font.glyphs["á"]
    assert ["".join(".#"[int(bit)] for bit in row) for row in bitmap] == ["#.#.....#", ".#######."]
    assert (*metrics, font.line_height) == (-1, 2, 10, 4)


@pytest.mark.parametrize(
    ("registry", "encoding", "code"), [("KOI8", "R", 0x410), ("ISO8859", "7", 0x3B1), ("Microsoft", "CP1251", 0x431)]
)
def test_a_bdf_font_s_own_character_set_is_used(tmp_path, registry, encoding, code):
    text = BDF.replace("ISO10646", registry).replace('"1"', f'"{encoding}"')
    assert opened(tmp_path, text).font(chr(code)).glyphs[chr(code)].advance == 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BDF[:-9], "cut short"),
        (BDF.replace("7f00\n", ""), "glyph at line 5: BITMAP should have 2 rows of 4"),
        (BDF.replace("7f00", "7g00"), "hexadecimal"),
        (BDF.replace("BBX 9 2", "BBX 9"), "line 5: should have BBX and 4 whole numbers"),
        (BDF.replace("BBX 9", "BBX 90000"), "the limit is 4,096"),
        (BDF.replace("225", "-1"), r"no glyph for 'á' \(U\+00E1 LATIN SMALL"),
        ("", "not a BDF, TrueType or OpenType font"),
        (b"OTTO" + bytes(40), "is damaged"),
    ],
)
def test_a_broken_font_is_named_with_its_fault(tmp_path, content, message):
    with pytest.raises(PipelineError, match=f"font: .*{message}"):
        opened(tmp_path, content).font("á")


def test_outlines_fill_by_winding_with_like_stems_and_no_dropouts(tmp_path):
    ring = box(0, 0, 60, 60), box(20, 20, 40, 40)[::-1], box(0, 0, 20, 80)
    stems, hairline = (box(83, 0, 96, 50), box(110, 0, 123, 50)), box(0, 101, 50, 103)
    expected = np.zeros((16, 16), bool)
    expected[10:, :6] = expected[8:, :2] = expected[11:, [8, 11]] = expected[5, :5] = True
    expected[12:14, 2:4] = False
    assert np.array_equal(drawn(truetype(tmp_path, *ring, *stems, hairline).font("A"), "A", (16, 16)), expected)


def test_a_glyph_that_is_too_large_is_refused(tmp_path):
    with pytest.raises(PipelineError, match=r"glyph for 'A' .* the limit is 4,096"):
        truetype(tmp_path, box(0, 0, 30_000, 30_000)).font("A", 1024)


@pytest.mark.parametrize(
    ("path", "text"), [(SAMPLES / "PyGameMono.otf", "B"), (SAMPLES.parents[2] / "freesansbold.ttf", "é")]
)
def test_curves_and_components_agree_with_freetype(path, text):
    peer = Image.new("L", (300, 300))
    ImageDraw.Draw(peer).text((20, 20), text, 255, ImageFont.truetype(path, 200))
    ours, theirs = drawn(FontFile(path).font(text, 200), text, (300, 300), (20, 20)), np.array(peer) > 127
    # FreeType rounds the ascent up, which may lower the baseline by one pixel.
    assert min((np.roll(ours, down, 0) ^ theirs).sum() for down in (0, 1)) < 0.06 * theirs.sum()
