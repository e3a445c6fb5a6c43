"""The built-in font. Each glyph is 5 by 8 pixels, with its baseline under the seventh row, and advances by 6."""

from functools import cache
from importlib.resources import files

import numpy as np

from pipelines.assets.fonts.font import Font, Glyph

_WIDTH, _HEIGHT = 5, 8


@cache
def built_in_font() -> Font:
    """Reads `built_in.glyphs`, in which each block is a row of characters above their drawings."""
    glyphs = dict.fromkeys(" \N{NO-BREAK SPACE}", Glyph(np.zeros((_HEIGHT, _WIDTH), bool), 0, 0, _WIDTH + 1))
    for block in files(__package__).joinpath("built_in.glyphs").read_text("utf-8").split("\n\n"):
        for character, *rows in zip(*map(str.split, block.splitlines()), strict=True):
            glyphs[character] = Glyph(np.array(list(map(list, rows))) == "#", 0, 0, _WIDTH + 1)
    return Font(glyphs, _HEIGHT + 1, spacing=(1, 1))
