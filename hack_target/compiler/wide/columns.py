"""Writes the steps at a call site that put a sum of products in the columns, as `notation` reads them.

Each step's routine knows the step's length (see `routines/sums.asm`), so no step may be shortened.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hack_target.listing import load
from vecfix.graph.ranges import Range
from vecfix.primitives import ONE

_TERMS_IN_COLUMNS = 12  # a product moves a column by less than 1,800
_LIMB_STRIDE = 4  # in QUARTERS
_SHORT_COLUMNS, _COLUMNS = 5, 9


class Operand(NamedTuple):
    """Represents a value at `place` and `place + 1`. A constant is a range of one value, and needs no place."""

    place: int | None
    range: Range


class Term(NamedTuple):
    """This is one product of a sum. If a factor is constant, `b` is."""

    sign: int
    a: Operand
    b: Operand


def steps(terms: Sequence[Term]) -> list[str]:
    """Returns the steps of a sum. Terms to subtract are added first, and then negated together."""
    varying = sorted((term for term in terms if term.a.range.constant is None), key=lambda term: term.sign)
    subtracted = sum(term.sign < 0 for term in varying)
    lines = ["@.steps D=A @begin_sum 0;JMP (.steps)"]
    for done, term in enumerate(varying, start=1):
        lines.append(_add_product(term.a, term.b))
        lines += ["@negate_sum 0;JMP"] * (done == subtracted)
        lines += ["@settle_sum 0;JMP"] * (done % _TERMS_IN_COLUMNS == 0)
    known = sum(sign * a.range.low * b.range.low for sign, a, b in terms if a.range.constant is not None)
    return lines + (_add_constant(known) if known else [])


def set_value(place: int, value: int) -> list[str]:
    words = ((value & 0xFFFF) ^ 0x8000) - 0x8000, value >> 16
    return [
        f"@{address} M={word}" if abs(word) <= 1 else _set_word(address, word)
        for address, word in enumerate(words, start=place)
    ]


def set_fraction(factor: int) -> str:
    """Sets the limbs of `b` to a constant between -1 and 1."""
    return f"{_set_limb(0, factor & 255)} {_set_limb(1, factor >> 8)}"


def _add_product(a: Operand, b: Operand) -> str:
    place, factor = f"@{a.place} D=A", b.range.constant
    if factor is None:
        return f"{place} @add_square 0;JMP" if a == b else f"{place} @a M=D @{b.place} D=A @add_product 0;JMP"
    if factor % ONE == 0 and -256 <= factor // ONE < 256:
        return f"{_set_limb(2, factor // ONE)} {place} @add_whole_multiple 0;JMP"
    if abs(factor) < ONE:
        return f"{set_fraction(factor)} {place} @add_fraction_multiple 0;JMP"
    words = f"{_set_word('constant', factor)} {_set_word('constant_high', factor >> 16)}"
    return f"{words} {place} @add_multiple 0;JMP"


def _add_constant(total: int) -> list[str]:
    """Adds a byte of the total to each column, and the signed rest to the last one that it needs."""
    is_short = abs(total) < 256**_SHORT_COLUMNS
    last = (_SHORT_COLUMNS if is_short else _COLUMNS) - 1
    parts = [*(total >> 8 * column & 255 for column in range(last)), total >> 8 * last]
    lines = [f"{_load_word(part)} @c{column} M=D+M" for column, part in enumerate(parts) if part]
    return [*lines, *["@large M=-1"] * (not is_short), "@.summed D=A @next M=D (.summed)"]


def _set_limb(number: int, limb: int) -> str:
    return _set_word(f"b{number}", limb * _LIMB_STRIDE)


def _set_word(register: int | str, value: int) -> str:
    return f"{_load_word(value)} @{register} M=D"


def _load_word(value: int) -> str:
    """Loads the low 16 bits of the value into D, always in two instructions."""
    return " ".join(load(value & 0xFFFF))
