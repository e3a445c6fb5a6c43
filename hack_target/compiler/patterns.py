"""Draws columns of levels through an ordered dither, by table look-up and a screen word at a time.

The screen is cut into square cells of up to 4 pixels a side, each inside one block. Cells of a Bayer matrix differ only
by an offset to their ranks, so they share their patterns. Four columns of cells, the lanes, are drawn together.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hack_target.compiler.memory import Memory
from hack_target.compiler.program import Blocks
from hack_target.compiler.words import UNSIGNED, Code
from hack_target.machine import SCREEN
from hack_target.screen import ROW_WORDS, WORD_BITS

LANES = 4
_PURPOSE = "drawing"


class PatternWriter:
    """Before each `draw`, the register in `sources` of each lane must point just before its level for the top cell."""

    def __init__(self, code: Code, memory: Memory, blocks: Blocks, width: int, height: int) -> None:
        ranks = np.tile(blocks.ranks, (WORD_BITS // len(blocks.ranks),) * 2)
        self.side = side = math.gcd(blocks.size, LANES, width, height)
        while not _are_alike(cells := _cells(ranks, side)):
            self.side = side = side // 2
        self._code, self._width, self._height = code, width, height
        self.sources, self._rows, self._bases = ([memory.reserve(1, _PURPOSE) for _ in range(LANES)] for _ in range(3))
        self._x, self._word, self._offset, self._last_offset, self._visible, self._kept, self._bits = (
            memory.reserve(1, _PURPOSE) for _ in range(7)
        )

        def table(words: NDArray[np.int64]) -> int:
            return memory.column(words.size, UNSIGNED, _PURPOSE, words.ravel()).start

        # A pixel is black if its rank is at least the level.
        offsets = cells.min(axis=(2, 3))
        levels = np.arange(-offsets.max(), ranks.max() + 2)
        black = (cells[0, 0] - offsets[0, 0] >= levels[:, None, None]) @ (1 << np.arange(side))
        patterns, numbers = np.unique(black, axis=0, return_inverse=True)
        self._pattern_words = patterns.size
        self._patterns = table(patterns << np.arange(0, WORD_BITS, side)[:, None, None])
        level_zero = table(numbers * side) + offsets.max()
        self._offsets = table(level_zero - offsets.reshape(len(offsets), -1, LANES).swapaxes(0, 1))

    def start_frame(self) -> None:
        self._code.emit(f"@{self._x} M=0 @{SCREEN - ROW_WORDS} D=A @{self._word} M=D")

    def draw(self, again: str) -> None:
        """Draws the next four lanes, and jumps to `again` unless they were the last."""
        code, span = self._code, LANES * self.side
        groups = WORD_BITS // span  # to a word
        is_masked = groups > 1 or self._width % WORD_BITS > 0
        for group in range(groups):
            other = code.label()
            if group < groups - 1:
                code.emit(f"@{self._x} D=M @{WORD_BITS - 1} D=D&A @{group * span} D=D-A @{other} D;JNE")
            self._select(group)
            code.emit(f"@draw.start 0;JMP ({other})")
        code.mark("draw.start")
        if self._width % span:
            visible = (1 << self._width % WORD_BITS) - 1
            code.emit(f"@{self._x} D=M @{self._width - self._width % span} D=D-A @draw.row D;JLT")
            code.emit(f"@{visible} D=A @{self._visible} M=D&M")
        self._draw_rows(is_masked)
        code.emit(f"@{self._height * ROW_WORDS} D=A @{self._word} M=M-D @{span} D=A @{self._x} MD=D+M")
        code.emit(f"@{WORD_BITS - 1} D=D&A @draw.on D;JNE @{self._word} M=M+1 (draw.on)")
        code.emit(f"@{self._x} D=M @{self._width} D=D-A @{again} D;JLT")

    def _select(self, group: int) -> None:
        code, span, count = self._code, LANES * self.side, LANES * WORD_BITS // self.side
        for lane, base in enumerate(self._bases):
            code.copy(self._patterns + (group * LANES + lane) * self._pattern_words - 1, base)
        code.copy(self._offsets + group * count - 1, self._offset)
        code.copy(self._offsets + (group + 1) * count - 1, self._last_offset)
        bits = (1 << span) - 1 << group * span
        code.copy(bits, self._visible)
        code.copy(bits ^ UNSIGNED.high, self._kept)

    def _draw_rows(self, is_masked: bool) -> None:
        """Draws a row of cells in each pass. Only the lanes' own bits of a word change, so nothing flickers."""
        code, word = self._code, self._word
        code.mark("draw.row")
        for source, base, row in zip(self.sources, self._bases, self._rows, strict=True):
            code.emit(f"@{source} AM=M+1 D=M @{self._offset} AM=M+1 A=D+M D=M @{base} D=D+M @{row} M=D")
        for _ in range(self.side):
            code.emit(f"@{ROW_WORDS} D=A @{word} M=D+M")
            code.emit(" ".join(f"@{row} AM=M+1 D={'D|' * (lane > 0)}M" for lane, row in enumerate(self._rows)))
            if is_masked:
                code.emit(f"@{self._visible} D=D&M @{self._bits} M=D")
                code.emit(f"@{word} A=M D=M @{self._kept} D=D&M @{self._bits} D=D|M")
            code.emit(f"@{word} A=M M=D")
        code.emit(f"@{self._offset} D=M @{self._last_offset} D=D-M @draw.next D;JLT")
        code.emit(f"@{LANES * WORD_BITS // self.side} D=A @{self._offset} M=M-D (draw.next)")
        code.emit(f"@{word} D=M @{SCREEN + (self._height - 1) * ROW_WORDS} D=D-A @draw.row D;JLT")


def _cells(ranks: NDArray[np.int32], side: int) -> NDArray[np.int64]:
    """Returns the ranks, indexed by a cell's row and column, and then by a pixel's."""
    return ranks.astype(np.int64).reshape(-1, side, WORD_BITS // side, side).swapaxes(1, 2)


def _are_alike(cells: NDArray[np.int64]) -> bool:
    shapes = cells - cells.min(axis=(2, 3), keepdims=True)
    return bool((shapes == shapes[0, 0]).all())
