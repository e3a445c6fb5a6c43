"""Stores large tables in fewer words, at some cost to each look-up."""

from typing import NamedTuple

import numpy as np

from hack_target.compiler.comparisons import constant
from hack_target.compiler.memory import SCRATCH, Column, Memory
from hack_target.compiler.operations import Operations
from hack_target.compiler.words import ALL_ONES, UNSIGNED, Value, stored_words
from vecfix.graph.ranges import Range

_FEWEST_ROWS = 256


class Escaped(NamedTuple):
    """Each cell takes one word. An unused word stands for the only value that a word cannot hold, such as 1.0."""

    words: Column
    escape: int
    value: int

    def gather(self, operations: Operations, index: Value, result: Value) -> None:
        code, found, done = operations.code, result._replace(range=UNSIGNED), operations.code.label()
        operations.gather(self.words, index, found)
        code.move(found, result)
        code.compute(found.low, "-", self.escape)
        code.jump(done, "JNE")
        code.move(constant(self.value), result)
        code.mark(done)


class Packed(NamedTuple):
    """Each cell takes one byte, which is its place in a dictionary of values.

    The table's first half takes the low bytes and its second half the high ones, so that no index is shifted.
    """

    codes: Column
    dictionary: Column
    second_half: int  # where its own values start in the dictionary

    def gather(self, operations: Operations, index: Value, result: Value) -> None:
        code, (start, half, words) = operations.code, self.codes
        high, done = code.label(), code.label()
        code.compute(index.low, "-", half)
        code.emit(f"@{high} D;JGE @{start + half} A=D+A D=M @255 D=D&A @{done} 0;JMP")
        code.emit(f"({high}) @{start} A=D+A D=M @{SCRATCH} M=D")
        operations.short.shift_word(SCRATCH, words, 8)
        code.combine("+", self.second_half)
        code.emit(f"({done}) @{SCRATCH} M=D")
        operations.gather(self.dictionary, Value(SCRATCH, Range(0, self.dictionary.rows)), result)


def stored(memory: Memory, cells: np.ndarray, may_pack: bool) -> Column | Escaped | Packed:
    """Puts a table in RAM."""

    def column(cells: np.ndarray, bounds: Range | None = None) -> Column:
        return memory.column(len(cells), bounds or Range(int(cells.min()), int(cells.max())), "tables", cells)

    words = stored_words(Range(int(cells.min()), int(cells.max()))) if len(cells) >= _FEWEST_ROWS else 0
    if words and may_pack:
        half = -(-len(cells) // 2)
        (first, low), (second, high) = (np.unique(part, return_inverse=True) for part in np.split(cells, [half]))
        if max(len(first), len(second)) <= 256 and half + words * (len(first) + len(second)) < len(cells):
            codes = low + 256 * np.resize(high, half)
            return Packed(column(codes, Range(0, 256 * len(second) - 1)), column(np.append(first, second)), len(first))
    is_word = cells == cells & ALL_ONES
    if words == 2 and len(large := np.unique(cells[~is_word])) == 1 and len(cells) <= ALL_ONES:
        escape = int(np.setdiff1d(np.arange(len(cells)), cells)[0])
        return Escaped(column(np.where(is_word, cells, escape), UNSIGNED), escape, int(large[0]))
    return column(cells)
