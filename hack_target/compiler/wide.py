"""Lowers the operations that need more than an adder: sums of products, quotients, roots, shifts and bit lengths.

A value is two adjacent RAM words, low then high, in two's complement. A call site may change A, D and the RAM in
`RESERVED`; it reads both words of an operand and writes both words of its result, which may share an operand's place.

A fault jumps to one of the labels in `FAULTS`, which the program must define, with the ROM address of the site's
label in D. So a site spends no instructions on its faults.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vecfix.graph.ranges import Range
from vecfix.graph.statements import Node

OPERATIONS = frozenset({"scale", "divide", "root", "shift_left", "shift_right", "bit_length"})

# All other RAM below the screen is the program's: words 0 to 15, and 128 to 10239.
RESERVED = (range(16, 128), range(10240, 16384))

# The label that each fault jumps to, and its reason.
FAULTS = {
    "fault.overflow": "overflow: the result does not fit in 32 bits",
    "fault.zero_divisor": "division by zero",
    "fault.negative_root": "the root of a negative number",
}


class Operand(NamedTuple):
    """A value at `place` and `place + 1`. A constant is a range of one value, and then `place` is not read."""

    place: int | None
    range: Range


class Call(NamedTuple):
    """Instructions and labels, one a line, that fall through at their end, and the routines that they jump to."""

    lines: list[str]
    routines: frozenset[str]


def lower(node: Node, operands: Sequence[Operand], result: int, site: str) -> Call:
    """The code for a node in `OPERATIONS`, with one operand for each of `node.args`, that writes to `result`.

    `site` is a label that is new to the program. The lines define it if they can fault, and maybe `site.something`.
    """
    raise NotImplementedError


def start_up(routines: Iterable[str]) -> list[str]:
    """Lines that build the tables which these routines read. They run once, before any call, and fall through."""
    raise NotImplementedError


def library(routines: Iterable[str]) -> dict[str, list[str]]:
    """The commented lines of these routines and all that they use, by name, to go where nothing falls into them.

    They use no assembler variables: every register is spelt as its address.
    """
    raise NotImplementedError
