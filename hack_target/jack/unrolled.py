"""Writes straight-line Jack that stores a small picture's words, when it is word-aligned and wholly on the screen.

A store takes 8 VM steps, and one more for a negative constant, where the code that clips takes about 90.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hack_target.jack.data import Frame, literal
from hack_target.jack.syntax import subroutine, switch
from hack_target.machine import LARGEST_CONSTANT, SCREEN
from hack_target.screen import ROW_WORDS, WORD_BITS

# A store is about 60 Hack instructions, so this many take 4,000.
MOST_STORES = 64
# What the statements need. They expect `screen` to hold the top left word's offset in the screen.
VARIABLES = ["var Array screen;", "var int word;"]
_STEPS_TO_SET_WORD = 3


@dataclass(frozen=True)
class Unrolled:
    """Writes the stores of class `name`. `frames` gives the numbers of each distinct frame."""

    name: str
    width: int
    frames: Mapping[Frame, Sequence[int]]

    @property
    def cells(self) -> list[str]:
        """Returns the screen words that a frame covers, in reading order."""
        frame = next(iter(self.frames))
        return [f"screen[{SCREEN + ROW_WORDS * y + x}]" for y, row in enumerate(frame) for x in range(len(row))]

    @property
    def is_small(self) -> bool:
        return len(self.cells) <= MOST_STORES

    @property
    def masks(self) -> list[int]:
        """Returns the bits of each cell that the picture covers."""
        frame = next(iter(self.frames))
        row = [(1 << min(WORD_BITS, self.width - x)) - 1 for x in range(0, self.width, WORD_BITS)]
        return row * len(frame)

    def stores(self, values: Sequence[str]) -> list[str]:
        """Returns a store for each cell. Each value is a term with no bit outside its cell's mask."""
        return [
            f"let {cell} = {value};" if mask == 0xFFFF else f"let {cell} = ({cell} & ({literal(~mask)})) | ({value});"
            for cell, mask, value in zip(self.cells, self.masks, values, strict=True)
        ]

    def draw(self, is_animated: bool) -> list[str]:
        """Draws the picture, or frame `i`, and returns."""
        cases = [(numbers, self._frame(frame)) for frame, numbers in self.frames.items()]
        return switch(cases) if is_animated else [*cases[0][1], "return;"]

    def functions(self) -> Iterator[str]:
        """Yields the functions that `draw` calls."""
        if self._shares_stores:
            words = [f"w{index}" for index in range(len(self.cells))]
            yield subroutine(f"copy(Array screen, {', '.join(f'int {word}' for word in words)})", self.stores(words))

    @property
    def _shares_stores(self) -> bool:
        return len(self.frames) * len(self.cells) > MOST_STORES

    def _frame(self, frame: Frame) -> list[str]:
        words = [word for row in frame for word in row]
        if self._shares_stores:
            return [f"do {self.name}.copy(screen, {', '.join(map(literal, words))});"]
        for common, uses in Counter(word for word in words if word > LARGEST_CONSTANT).most_common(1):
            if uses > _STEPS_TO_SET_WORD:
                values = ["word" if word == common else literal(word) for word in words]
                return [f"let word = {literal(common)};", *self.stores(values)]
        return self.stores([literal(word) for word in words])
