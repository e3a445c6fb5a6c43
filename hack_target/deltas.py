"""Code that repaints some words of the screen: single stores, and calls that fill runs of one word.

Only final values are written, so nothing flickers.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.listing import load, size
from hack_target.machine import SCREEN
from hack_target.stores import stores

Screen = NDArray[np.uint16]
Mask = NDArray[np.bool_]

_FILL_ENTRY = ["(FILL)", "@return", "M=D", "@length", "D=M", "@left", "M=D"]
_FILL_WORD = ["(FILL.next)", "@word", "D=M", "@cursor", "AM=M+1", "M=D", "@left", "MD=M-1", "@FILL.next", "D;JGT"]
_FILL_EXIT = ["@return", "A=M", "0;JMP"]
FILL = [
    "// Writes `word` to the `length` addresses after `cursor`, and returns to the address in D.",
    *_FILL_ENTRY,
    *_FILL_WORD,
    *_FILL_EXIT,
]


class Delta(NamedTuple):
    """Lines of assembly, and how many cycles they take."""

    lines: list[str]
    cycles: int


def quick_delta(screen: Screen, stale: Mask) -> Delta:
    """Paint the stale words one by one."""
    places = np.flatnonzero(stale)
    lines = stores(dict(zip((places + SCREEN).tolist(), screen[places].tolist(), strict=True)))
    return Delta(lines, len(lines))


def short_delta(screen: Screen, stale: Mask, label: str) -> Delta:
    """As `quick_delta`, but call `FILL` wherever that saves ROM. Its labels start with `label`."""
    stale = stale.copy()
    lines: list[str] = []
    cycles = 0
    held: dict[str, int] = {}
    for start, stop, stale_words in _runs(screen, stale):
        arguments = {"word": int(screen[start]), "length": stop - start, "cursor": SCREEN + start - 1}
        call: list[str] = []
        for name, value in arguments.items():
            if held.get(name) != value:
                call += *load(value), f"@{name}", "M=D"
        call += f"@{label}.{start}", "D=A", "@FILL", "0;JMP", f"({label}.{start})"
        if size(call) < 2 * stale_words:
            lines += call
            cycles += size(call + _FILL_ENTRY + _FILL_EXIT) + (stop - start) * size(_FILL_WORD)
            held = arguments | {"cursor": SCREEN + stop - 1}
            stale[start:stop] = False
    rest = quick_delta(screen, stale)
    return Delta(lines + rest.lines, cycles + rest.cycles)


def _runs(screen: Screen, stale: Mask) -> Iterator[tuple[int, int, int]]:
    """Each run of one word that has several stale ones: the first of those, one past the last, and their number."""
    places = np.flatnonzero(stale)
    run_numbers = np.cumsum(screen != np.roll(screen, 1))
    _, firsts, counts = np.unique(run_numbers[places], return_index=True, return_counts=True)
    for first, count in zip(firsts[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
        yield int(places[first]), int(places[first + count - 1]) + 1, count
