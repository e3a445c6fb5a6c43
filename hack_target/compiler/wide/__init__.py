"""Lowers the operations that need more than an adder: sums of products, quotients, roots, shifts and bit lengths.

A value is two adjacent RAM words, low then high, in two's complement. A call site may change A, D and the RAM in
`RESERVED`; it reads both words of an operand and writes both words of its result, which may share an operand's place.
Its instructions must stay exactly as they are, for the steps of a sum return by their lengths.

A fault jumps to one of the labels in `FAULTS`, which the program must define, with the ROM address of the site's
label in D. So a site spends no instructions on its faults.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hack_target.compiler.wide import tables
from hack_target.compiler.wide.columns import Operand, Term, set_fraction, set_value, steps
from hack_target.compiler.wide.linking import library, routines_used, start_up
from hack_target.compiler.wide.notation import spell_out
from vecfix import primitives
from vecfix.graph.ranges import ANY, exact_range, sum_range
from vecfix.graph.statements import Node
from vecfix.primitives import FRACTION_BITS, MAX, MIN, ONE, Mode

__all__ = ["FAULTS", "RESERVED", "Call", "Operand", "library", "lower", "start_up"]

# All other RAM below the screen is the program's.
RESERVED = (tables.RAM,)

# The label that each fault jumps to, and its reason.
FAULTS = {
    "fault.overflow": "overflow: the result does not fit in 32 bits",
    "fault.zero_divisor": "division by zero",
    "fault.negative_root": "the root of a negative number",
}


_MOST_TIMES = 256  # up to this, doubling and adding is quicker than a sum of products


class Call(NamedTuple):
    """Holds instructions and labels, one a line, that fall through at their end, and the routines that they jump to."""

    lines: list[str]
    routines: frozenset[str]


def lower(node: Node, operands: Sequence[Operand], result: int, site: str, is_compact: bool = False) -> Call:
    """Returns the code for one of these operations, with one operand for each of `node.args`, that writes to `result`.

    `site` is a label that is new to the program. The lines define it if they can fault, and maybe `site.something`.
    With `is_compact`, products and quotients use only the routines for sums, which are slower.
    """
    source = _Site(node, operands, result, is_compact).source()
    routines = routines_used(spell_out(source, "", comments=False))
    lines = [f"({site})" if line == "(SITE)" else line for line in spell_out(source, site, comments=False)]
    return Call(lines, frozenset(routines))


class _Site:
    """Chooses the cheapest routine for one operation, and writes its call for `notation` to spell out."""

    def __init__(self, node: Node, operands: Sequence[Operand], result: int, is_compact: bool) -> None:
        self._is_compact = is_compact
        self._op, self._mode, self._operands, self._result = node.op, node.mode, operands, result
        node = replace(node, args=tuple(operands.index(operand) for operand in operands))
        ranges = dict(enumerate(operand.range for operand in operands))
        self._fits = exact_range(node, ranges).inside(MIN, MAX)
        self._never_negative = sum_range(node, ranges).low >= 0
        self._terms = [
            Term(sign, a, b) if a.range.constant is None else Term(sign, b, a)
            for sign, a, b in zip(node.mode.signs, operands[0::2], operands[1::2], strict=False)
            if 0 not in (a.range.constant, b.range.constant)
        ]

    def source(self) -> list[str]:
        constants = [operand.range.low for operand in self._operands if operand.range.constant is not None]
        if len(constants) == len(self._operands):
            with contextlib.suppress(primitives.Fault):  # then it must fault when it is reached
                return set_value(self._result, primitives.evaluate(self._op, self._mode, constants))
        match self._op, self._operands:
            case "scale", _:
                return self._scale(self._mode)
            case "divide", [*_, divisor]:
                return self._divide(divisor)
            case "root", _:
                return self._root()
            case "shift_left", [a, count] if count.range.constant is None:
                return self._call(f"shift_{self._mode.overflow}", a=a, b=count)
            case "shift_right", [a, count] if count.range.constant is None:
                return self._call("shift_right", a=a, b=count)
            case "shift_left", [a, count]:
                return self._shift(a, count.range.low & 31)
            case "shift_right", [a, count]:
                return self._shift(a, -(count.range.low & 31))
        return self._call("bit_length", a=self._operands[0])

    def _lone_multiple(self) -> tuple[Operand, int | None]:
        """Returns a value and the constant that it is multiplied by, if that is all there is to the sum."""
        match self._terms:
            case [Term(1, a, b)]:
                is_swapped = a.range.constant == ONE or (
                    _power_of_two(a.range.constant) and not _power_of_two(b.range.constant)
                )
                return (b, a.range.constant) if is_swapped else (a, b.range.constant)
        return self._operands[0], None

    def _scale(self, mode: Mode) -> list[str]:
        if not self._terms:
            return set_value(self._result, 0)
        is_floor = mode.shift == 0 or (mode.rounding == "zero" and self._never_negative)
        rounding = "floor" if is_floor else mode.rounding
        a, factor = self._lone_multiple()
        if (power := _power_of_two(factor)) is not None and (power >= mode.shift or rounding != "nearest"):
            return self._shift(a, power - mode.shift, rounding)
        is_usual = mode.shift == FRACTION_BITS and (mode.overflow == "raise" or self._fits)
        is_to_zero = mode.rounding == "zero" or (mode.rounding == "floor" and self._never_negative)
        match [] if self._is_compact else self._terms:
            case [Term(1, a, b)] if mode.shift == 0 and (mode.overflow == "wrap" or self._fits):
                b, a = sorted((a, b), key=lambda factor: factor.range.magnitude)
                if b.range.magnitude <= _MOST_TIMES:
                    return self._call("times", a=a, b=b)
            case [Term(1, a, b)] if is_usual and a == b and rounding == "floor":
                return self._call("square", b=a)
            case [Term(1, a, b)] if is_usual and is_to_zero and b.range.constant and b.range.magnitude < ONE:
                sign = f"@negative M={-(b.range.low < 0)}"
                return [set_fraction(b.range.low), sign, *self._call("multiply_fraction", a=a, b=b)]
            case [Term(1, a, b)] if is_usual and is_to_zero:
                return self._call("multiply", a=a, b=b)
        overflow = "raise" if is_usual else "wrap" if self._fits else mode.overflow
        return [*steps(self._terms), f"@{self._result} D=A @narrow_{mode.shift}_{rounding}_{overflow} (SITE) 0;JMP"]

    def _divide(self, divisor: Operand) -> list[str]:
        mode = self._mode
        if (power := _power_of_two(divisor.range.constant)) is not None:
            return self._scale(mode._replace(shift=power))
        a, factor = (divisor, None) if self._is_compact else self._lone_multiple()
        overflow, bits = "raise" if self._fits else mode.overflow, _power_of_two(factor)
        if (factor, mode.rounding, overflow) == (1, "floor", "raise"):
            return self._call("floor_divide", a=a, b=divisor)
        is_to_zero = mode.rounding == "zero" or (
            mode.rounding == "floor" and self._never_negative and divisor.range.low >= 0
        )
        if is_to_zero and bits and (bits >= FRACTION_BITS or divisor.range.inside(0, ONE - 1)):
            return self._call(f"quotient_{bits}_{overflow}", a=a, b=divisor)
        return [*steps(self._terms), *self._call(f"over_{mode.rounding}_{mode.overflow}", b=divisor)]

    def _root(self) -> list[str]:
        a, factor = self._lone_multiple()
        if factor in (1, ONE):
            return self._call("integer_root" if factor == 1 else "fix_root", a=a)
        if (power := _power_of_two(factor)) and a.range.constant is None and a.range.inside(0, MAX >> power):
            square = Operand(self._result, ANY)
            return [*self._call(f"left_{power}_wrap", back="shifted", a=a), *self._call("integer_root", a=square)]
        return [*steps(self._terms), *self._call(f"sqrt_{self._mode.overflow}")]

    def _shift(self, a: Operand, left: int, rounding: str = "floor") -> list[str]:
        """Multiplies by a power of two."""
        overflow = "wrap" if self._fits else self._mode.overflow
        low, high = self._result, self._result + 1
        if a.range.constant is not None:
            if left == 0:
                return set_value(low, a.range.constant)
        elif left == 0:
            return [f"@{a.place} D=M @{low} M=D @{a.place}+1 D=M @{high} M=D"]
        elif left == 1 and overflow == "wrap":
            upper = f"@{a.place}+1 D=M D=D+M @{high} M=D @{a.place} D=M @.low D;JGE @{high} M=M+1"
            return [upper, f"(.low) @{low} M=D M=D+M"]
        elif left == 16 and overflow == "wrap":
            return [f"@{a.place} D=M @{high} M=D @{low} M=0"]
        elif left == -16 and rounding == "floor":
            return [f"@{a.place}+1 D=M @{low} M=D @{high} M=0 @.done D;JGE @{high} M=-1 (.done)"]
        return self._call(f"left_{left}_{overflow}" if left > 0 else f"right_{-left}_{rounding}", a=a)

    def _call(self, routine: str, back: str = "return", **operands: Operand) -> list[str]:
        """Returns the lines of one call. Only a site's last call may fault."""
        lines = []
        for (register, operand), scratch in zip(operands.items(), ("constant", "spare"), strict=False):
            place = scratch if operand.place is None else operand.place
            lines += set_value(tables.ADDRESSES[scratch], operand.range.low) * (operand.place is None)
            lines.append(f"@{place} D=A @{register} M=D")
        site = "(SITE)" * (back == "return")
        return [*lines, f"@{self._result} D=A @result M=D @.{back} D=A @{routine} {site} 0;JMP (.{back})"]


def _power_of_two(value: int | None) -> int | None:
    return value.bit_length() - 1 if value is not None and value > 0 and value.bit_count() == 1 else None
