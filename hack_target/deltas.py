"""Writes code that repaints the dirty words of the screen, by single stores and by calls that fill runs of equal words.

`dirty` is a mask over the 8,192 words. Only final values are written, so nothing flickers.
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
    """Holds lines of assembly, and how many cycles they take."""

    lines: list[str]
    cycles: int


def fast_delta(screen: Screen, dirty: Mask) -> Delta:
    """Paint the dirty words one by one."""
    indexes = np.flatnonzero(dirty)
    lines = stores(dict(zip((indexes + SCREEN).tolist(), screen[indexes].tolist(), strict=True)))
    return Delta(lines, len(lines))


def compact_delta(screen: Screen, dirty: Mask, label: str) -> Delta:
    """Paints the dirty words, by calls of `FILL` wherever that saves ROM. Its labels start with `label`."""
    dirty = dirty.copy()
    lines: list[str] = []
    cycles = 0
    known: dict[str, int] = {}
    for start, stop, dirty_words in _runs(screen, dirty):
        arguments = {"word": int(screen[start]), "length": stop - start, "cursor": SCREEN + start - 1}
        call: list[str] = []
        for name, value in arguments.items():
            if known.get(name) != value:
                call += *load(value), f"@{name}", "M=D"
        call += f"@{label}.{start}", "D=A", "@FILL", "0;JMP", f"({label}.{start})"
        if size(call) < 2 * dirty_words:
            lines += call
            cycles += size(call + _FILL_ENTRY + _FILL_EXIT) + (stop - start) * size(_FILL_WORD)
            known = arguments | {"cursor": SCREEN + stop - 1}
            dirty[start:stop] = False
    rest = fast_delta(screen, dirty)
    return Delta(lines + rest.lines, cycles + rest.cycles)


def _runs(screen: Screen, dirty: Mask) -> Iterator[tuple[int, int, int]]:
    """Yields the start, the stop and the count of the dirty words in each equal run that has two or more."""
    indexes = np.flatnonzero(dirty)
    run_numbers = np.cumsum(screen != np.roll(screen, 1))
    _, firsts, counts = np.unique(run_numbers[indexes], return_index=True, return_counts=True)
    for first, count in zip(firsts[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
        yield int(indexes[first]), int(indexes[first + count - 1]) + 1, count
