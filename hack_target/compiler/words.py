"""Defines how a value lies in RAM, and the instructions that move and combine its words.

A value has two adjacent words, low then high. The high word is not kept up when the value's range tells it: where it
is constant, or only the sign of the low word. An array has all its low words, and then its high words if it keeps them.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from hack_target import listing
from hack_target.machine import ALU_CONSTANTS
from vecfix.graph.ranges import Range

SIGN, ALL_ONES = 0x8000, 0xFFFF
SHORT, UNSIGNED = Range(-SIGN, SIGN - 1), Range(0, ALL_ONES)


class Cell(NamedTuple):
    address: int


Word = Cell | int  # a constant is unsigned
Pair = tuple[Word, Word]


class Value(NamedTuple):
    place: int  # of no meaning for a constant
    range: Range
    cells: int = 0  # of an array

    @property
    def low(self) -> Word:
        return Cell(self.place) if self.range.constant is None else self.range.low & ALL_ONES

    @property
    def high_range(self) -> Range:
        return Range(self.range.low >> 16, self.range.high >> 16)

    @property
    def is_short(self) -> bool:
        return self.range.inside(*SHORT)

    @property
    def keeps_high(self) -> bool:
        return stored_words(self.range) == 2


def stored_words(bounds: Range) -> int:
    if bounds.constant is not None:
        return 0
    return 1 if bounds.inside(*SHORT) or bounds.low >> 16 == bounds.high >> 16 else 2


class Verbatim(str):
    """The peephole pass must leave this line as it is."""


class Code:
    """Collects lines of assembly as they are written."""

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self.lines: list[str] = []
        self._numbers = numbers or count()

    def emit(self, text: str) -> None:
        """Writes instructions and labels, with spaces between them."""
        self.lines += text.split()

    def label(self, name: str = "to") -> str:
        return f"pixel.{name}{next(self._numbers)}"

    def mark(self, label: str) -> None:
        self.lines.append(f"({label})")

    def jump(self, label: str, when: str = "JMP") -> None:
        self.emit(f"@{label} {'0' if when == 'JMP' else 'D'};{when}")

    def load(self, word: Word, *, inverted: bool = False) -> None:
        if isinstance(word, Cell):
            self.emit(f"@{word.address} D={'!' * inverted}M")
        else:
            word ^= ALL_ONES * inverted
            self.lines += [f"D={ALU_CONSTANTS[word]}"] if word in ALU_CONSTANTS else listing.load(word)

    def combine(self, sign: str, word: Word, into: str = "D") -> None:
        """Sets `into` to `D sign word`, where the sign is one of + - & |."""
        if isinstance(word, Cell):
            self.emit(f"@{word.address} {into}=D{sign}M")
        elif word == (ALL_ONES if sign == "&" else 0) and into == "D":
            return
        elif sign in "+-" and word > SIGN:
            self.combine("-" if sign == "+" else "+", -word & ALL_ONES, into)
        elif sign in "+-" and word == 1:
            self.emit(f"{into}=D{sign}1")
        else:
            self.emit(f"@{word} {into}=D{sign}A" if word < SIGN else f"@{word ^ ALL_ONES} A=!A {into}=D{sign}A")

    def compute(self, a: Word, sign: str, b: Word) -> None:
        """Sets D to `a sign b`."""
        if a == 0 and sign == "-" and isinstance(b, Cell):
            self.emit(f"@{b.address} D=-M")
        elif isinstance(a, int) and isinstance(b, Cell) and sign != "-":
            self.compute(b, sign, a)
        else:
            self.load(a)
            self.combine(sign, b)

    def store(self, address: int) -> None:
        self.emit(f"@{address} M=D")

    def copy(self, word: Word, address: int) -> None:
        if isinstance(word, int) and word in ALU_CONSTANTS:
            self.emit(f"@{address} M={ALU_CONSTANTS[word]}")
        elif word != Cell(address):
            self.load(word)
            self.store(address)

    def pair(self, value: Value) -> Pair:
        """Returns the value's low and high words. This may change D."""
        if (high := value.high_range.constant) is not None:
            return value.low, high & ALL_ONES
        if value.is_short:
            self._extend_sign(value.place)
        return value.low, Cell(value.place + 1)

    def fill(self, value: Value) -> None:
        """Bring the high word in RAM up to date, for a routine to read."""
        if value.range.constant is None:
            self.copy(self.pair(value)[1], value.place + 1)

    def move(self, source: Value, target: Value) -> None:
        if target.range.constant is not None:
            return
        self.copy(source.low, target.place)
        if target.keeps_high and source.is_short and source.high_range.constant is None:
            self._extend_sign(target.place)
        elif target.keeps_high:
            self.copy(self.pair(source)[1], target.place + 1)

    def _extend_sign(self, place: int) -> None:
        done = self.label()
        self.emit(f"@{place} D=M A=A+1 M=0 @{done} D;JGE @{place + 1} M=-1 ({done})")
