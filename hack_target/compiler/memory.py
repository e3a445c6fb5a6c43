"""Allocates the RAM below the screen, and writes the code that gives it its first contents."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.compiler import wide
from hack_target.compiler.words import ALL_ONES, SHORT, Code, stored_words
from hack_target.machine import SCREEN
from hack_target.stores import stores
from vecfix.graph.ranges import ANY, Range

# The column and the row are values, so each takes two words.
MAGIC, FAULT_KIND, FAULT_SITE, X, Y, SCREEN_WORD = 0, 2, 3, 4, 6, 8
LEFT, RIGHT, RESULT, RETURN = 9, 10, 11, 12  # the arguments of the shared sums and comparisons
SCRATCH = 13  # two words
FRAMES = 15  # counts those that an animation has finished
HOISTED, LOOKUPS, ARRAYS = "the work of rows and columns", "look-up tables", "the arrays of the state and of update"

_FIRST = next(address for address in range(16, SCREEN) if not any(address in span for span in wide.RESERVED))
_END = min((span.start for span in wide.RESERVED if span.start > _FIRST), default=SCREEN)
ROOM = _END - _FIRST
_SHORTEST_LOOP = 8  # equal words in a row


class Column(NamedTuple):
    """An array of values lies as all their low words, then all their high words if the range does not tell them."""

    start: int
    rows: int
    range: Range

    @property
    def high_start(self) -> int:
        return self.start + self.rows

    def read(self, ram: NDArray[np.uint16]) -> NDArray[np.int32]:
        words = stored_words(self.range)
        if not words:
            return np.full(self.rows, self.range.low, np.int32)
        low = ram[self.start : self.high_start]
        if self.range.inside(*SHORT):
            return low.view(np.int16).astype(np.int32)
        high = ram[self.high_start :][: self.rows].astype(np.int32) if words == 2 else np.int32(self.range.low >> 16)
        return high << 16 | low


class Memory:
    def __init__(self) -> None:
        self.uses: dict[str, int] = defaultdict(int)  # words, by what they are for
        self._contents: dict[int, int] = {}
        self._constants: dict[int, int] = {}

    @property
    def used(self) -> int:
        return sum(self.uses.values())

    def reserve(self, words: int, purpose: str) -> int:
        start = _FIRST + self.used
        self.uses[purpose] += words
        return start

    def column(self, rows: int, bounds: Range, purpose: str, cells: np.ndarray | None = None) -> Column:
        words = stored_words(bounds)
        column = Column(self.reserve(rows * words, purpose), rows, bounds)
        if cells is not None and self.used <= ROOM:
            halves = np.concatenate([cells, cells >> 16])[: rows * words] & ALL_ONES
            self._contents.update(enumerate(halves.tolist(), column.start))
        return column

    def variable(self, first: int) -> int:
        return self.column(1, ANY, "values", np.array([first])).start

    def constant(self, number: int) -> int:
        """Returns the place of a constant, for routines that take their operands by address."""
        if number not in self._constants:
            self._constants[number] = self.variable(number)
        return self._constants[number]

    def initialise(self, code: Code, most: int = ROOM) -> None:
        """Gives the first `most` words that were reserved their first contents."""
        contents = sorted(entry for entry in self._contents.items() if entry[0] < _FIRST + most)
        words: dict[int, int] = {}
        runs = groupby(enumerate(contents), lambda entry: (entry[1][0] - entry[0], entry[1][1]))
        for (_, word), entries in runs:
            run = [address for _, (address, _) in entries]
            if word == 0 and len(run) >= _SHORTEST_LOOP:
                clear(code, run[0], len(run))
            else:
                words |= dict.fromkeys(run, word)
        code.lines += stores(words)


def clear(code: Code, start: int, words: int) -> None:
    again = code.label("clear")
    code.emit(f"@{words} D=A ({again}) @{start - 1} A=D+A M=0 @{again} D=D-1;JGT")
