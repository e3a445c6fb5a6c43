"""A grid map, drawn as text. Cell (x, y) is column x of row y, counted from 0 at the top left."""

import re
import textwrap
import unicodedata
from collections.abc import Collection
from itertools import product

from pipelines.limits import MAX_MAP_SIDE
from pipelines.scene.values import ONE

OPEN = ". "
PLAIN_WALL = "#"


def normalised(text: str) -> str:
    """Returns the map dedented, without blank lines around it, with `.` for open cells, and padded to a rectangle."""
    rows = textwrap.dedent("\n".join(row.rstrip(" \t") for row in re.split("\r\n?|\n", text))).strip("\n").split("\n")
    width = max(map(len, rows))
    if not width:
        raise ValueError(f"is empty; draw it in rows, with {PLAIN_WALL!r} for a wall and '.' for open floor")
    if max(width, len(rows)) > MAX_MAP_SIDE:
        raise ValueError(f"has {width} columns and {len(rows)} rows; the limit is {MAX_MAP_SIDE} of each")
    return "\n".join(row.replace(" ", ".").ljust(width, ".") for row in rows)


def check_symbols(text: str, walls: Collection[str]) -> None:
    """Raises `ValueError` for the first character that stands for nothing. A tab may be why others are out of place."""
    unknown = set(text) - {*walls, *OPEN, PLAIN_WALL, "\n"}
    if not unknown:
        return
    at = text.index("\t") if "\t" in unknown else min(map(text.index, unknown))
    symbol, row, column = text[at], text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1
    place = f"row {row}, column {column} (counted from 0)"
    if symbol == "\t":
        raise ValueError(f"{place} is a tab, whose width is unclear; indent all rows alike, and use spaces within them")
    name = repr(symbol) if symbol.isascii() else f"{symbol!r} ({unicodedata.name(symbol, 'unnamed')})"
    known = ", ".join(map(repr, sorted({*walls, PLAIN_WALL})))
    raise ValueError(f"{place}: no [[wall]] has the symbol {name}; the walls are {known}, and '.' or a space is open")


def open_position(rows: list[str], position: tuple[float, float]) -> tuple[int, int] | None:
    """Returns the position in raw Q16.16, or None inside a wall.

    On a grid line it moves one raw step to an open side.
    """
    x, y = (round(each * ONE) for each in position)
    for across, down in product((x, x - 1), (y, y - 1)):
        column, row = across // ONE, down // ONE
        if not (0 <= row < len(rows) and 0 <= column < len(rows[0])) or rows[row][column] in OPEN:
            return across, down
    return None
