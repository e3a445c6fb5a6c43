"""Palettes: the presets, and lists of colours. The manual gives the source of each ink. This loads no numpy."""

import re
from collections.abc import Sequence
from typing import Any

Colour = tuple[int, int, int]  # 8-bit sRGB
Palette = tuple[Colour, ...]

MAX_COLOURS = 256

_HEX = re.compile(r"\s*#?([0-9a-f]{6})\s*|\s*#([0-9a-f]{3})\s*", re.IGNORECASE)


def parse_colour(text: str) -> Colour:
    """Reads `#rrggbb`, `rrggbb` or `#rgb`. Raises `ValueError`."""
    if not (match := _HEX.fullmatch(text)):
        raise ValueError(f"{text!r:.40} is not a colour such as #ff8000")
    red, green, blue = bytes.fromhex(match[1] or "".join(2 * digit for digit in match[2]))
    return red, green, blue


def _colours(text: str) -> Palette:
    return tuple(map(parse_colour, text.split()))


def _greys(count: int) -> Palette:
    return tuple((level, level, level) for level in range(0, 256, 255 // (count - 1)))


BLACK_AND_WHITE = _greys(2)
FULL: Palette = ()  # every 8-bit colour, with no dithering

# A panel's inks are scaled in linear light so that its own black and white are 0 and 1. They are in its drivers' order.
PRESETS = {
    "bw": BLACK_AND_WHITE,
    "gray4": _greys(4),
    "gray16": _greys(16),
    "bwr": _colours("000000 ffffff 7f2200"),
    "acep7": _colours("000000 ffffff 54ac14 2b2795 de0000 ffdb00 c25f00"),
    "spectra6": _colours("000000 ffffff fff442 c30000 145bcc 006400"),
    "full": FULL,
}
_NOMINAL = {
    PRESETS["bwr"]: _colours("000000 ffffff ff0000"),
    PRESETS["acep7"]: _colours("000000 ffffff 00ff00 0000ff ff0000 ffff00 ff8000"),
    PRESETS["spectra6"]: _colours("000000 ffffff ffff00 ff0000 0000ff 00ff00"),
}


def nominal(palette: Palette) -> Palette:
    """Returns the pure colours by which a panel's drivers name its inks. Any other palette stays as it is."""
    return _NOMINAL.get(palette, palette)


def is_grey(palette: Palette) -> bool:
    return palette != FULL and all(red == green == blue for red, green, blue in palette)


def describe(palette: Palette) -> str:
    """Names a palette for a message, as "palette bwr" or "a palette of 5 colours"."""
    names = (f"palette {name}" for name, colours in PRESETS.items() if colours == palette)
    return next(names, f"a palette of {len(palette)} colours")


def as_palette(given: str | Sequence[Any]) -> Palette:
    """Reads a preset's name, colours separated by commas, or a list of colours as text or as triples.

    Raises `ValueError`.
    """
    if isinstance(given, str):
        if given.strip().lower() in PRESETS:
            return PRESETS[given.strip().lower()]
        if not is_colour_list(given):
            raise ValueError(f"{given!r:.60} is not one of {', '.join(PRESETS)}, or a list of colours")
        given = given.strip().rstrip(",").split(",")
    elif given == FULL:
        return FULL
    if len(given) > MAX_COLOURS:
        raise ValueError(f"a palette has at most {MAX_COLOURS} colours, not {len(given):,}")
    palette = tuple(map(_as_colour, given))
    if len(set(palette)) < 2:
        raise ValueError("a palette needs at least 2 different colours")
    return BLACK_AND_WHITE if set(palette) == set(BLACK_AND_WHITE) else palette


def is_colour_list(text: str) -> bool:
    return "," in text or text.lstrip().startswith("#")


def _as_colour(given: Any) -> Colour:
    if isinstance(given, str):
        return parse_colour(given)
    if isinstance(given, tuple) and len(given) == 3 and all(level in range(256) for level in given):
        return int(given[0]), int(given[1]), int(given[2])
    raise ValueError(f'{given!r:.40} is not a colour such as "#ff8000"')
