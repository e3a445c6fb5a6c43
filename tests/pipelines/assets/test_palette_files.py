"""Palettes as artists' tools save them."""

import numpy as np
import pytest
from PIL import Image

from pipelines import load_palette

COLOURS = (26, 28, 44), (255, 0, 77), (244, 244, 244)
FILES = {
    "gimp.gpl": "GIMP Palette\nName: Café\nColumns: 4\n#\n 26  28  44\tInk 0\n255   0  77\n\n244 244 244 0 white\n",
    "aseprite.GPL": "GIMP Palette\nChannels: RGBA\n#\n0 0 0 0 Clear\n26 28 44 255 a\n255 0 77 255 b\n244 244 244 255\n",
    "jasc.pal": "JASC-PAL\n0100\n3\n26 28 44\n255 0 77\n244 244 244\n",
    "lospec.hex": "1a1c2c\nFF004D\n#f4f4f4",
    "paint.txt": ";paint.net Palette File\n;Colors: 3\nFF1a1c2c\nFFff004d\nFFf4f4f4\n",
}


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}, {"encoding": "latin-1"}])
@pytest.mark.parametrize("name", FILES)
def test_a_text_palette_is_read(tmp_path, name, saved):
    (tmp_path / name).write_text(FILES[name], **{"encoding": "utf-8"} | saved)
    assert load_palette(tmp_path / name) == COLOURS


def test_a_picture_gives_its_opaque_colours_in_order(tmp_path):
    swatches = np.array([[*colour, 255] for colour in COLOURS] + [[9, 9, 9, 0]], np.uint8)
    Image.fromarray(np.tile(swatches.repeat(8, axis=0), (8, 1, 1))).save(tmp_path / "p.png")
    assert load_palette(tmp_path / "p.png") == COLOURS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gpl", b"GIMP Palette\n0 0 0\n1 2 300\n", r"a.gpl:3: '1 2 300' is not red, green and blue"),
        ("a.hex", b"000000\n\nfffffg\n", r"a.hex:3: 'fffffg' is not a colour"),
        ("a.hex", b"", "a.hex: a palette needs at least 2"),
        ("a.hex", "000000\nffffff".encode("utf-16"), "a.hex: not UTF-8"),
        ("a.hex", b"123456\n" * 257, "at most 256 colours, not 257"),
        ("a.pal", b"JASC-PAL\n0100\n3\n0 0 0\n9 9 9\n", "a.pal: its third line should be the number of colours"),
        ("a.png", b"not a picture", "a.png: not a picture"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_palette(tmp_path / name)


@pytest.mark.parametrize(
    ("given", "message"),
    [("grey4", "not one of bw, gray4"), ([], "at least 2"), ([[1, 0, 0], "#000"], "not a colour"), (4, "should be")],
)
def test_a_bad_value_is_explained(given, message):
    with pytest.raises(ValueError, match=message):
        load_palette(given)
