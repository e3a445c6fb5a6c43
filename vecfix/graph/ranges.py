"""Finds inclusive raw bounds on each value, in a live lane that has not faulted. They remove checks."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from vecfix.graph.statements import Node
from vecfix.primitives import MAX, MIN, products


class Range(NamedTuple):
    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.low}..{self.high}"

    @classmethod
    def spanning(cls, *values: int) -> "Range":
        return cls(min(values), max(values))

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    def holds(self, value: int) -> bool:
        return self.low <= value <= self.high

    def inside(self, low: int, high: int) -> bool:
        return low <= self.low and self.high <= high

    def clipped(self, low: int, high: int) -> "Range":
        return Range(max(low, min(self.low, high)), max(low, min(self.high, high)))


ANY, MASK = Range(MIN, MAX), Range(-1, 0)
Ranges = Mapping[int, Range]


def judged(node: Node, ranges: Ranges) -> tuple[Range, bool]:
    """Returns the range of a node's result, and whether the node can fault."""
    exact = exact_range(node, ranges)
    fits = exact.inside(MIN, MAX)
    can_fault = (
        node.op in ("index", "invoke")
        or (node.op == "within" and not ranges[node.args[0]].inside(*node.mode.bounds))
        or (node.op == "divide" and ranges[node.args[-1]].holds(0))
        or (node.op == "root" and sum_range(node, ranges).low < 0)
        or (node.mode.overflow == "raise" and not fits)
    )
    return exact if fits else ANY if node.mode.overflow == "wrap" else exact.clipped(MIN, MAX), can_fault


def sum_range(node: Node, ranges: Ranges) -> Range:
    """Returns bounds on a wide operation's sum of products."""
    low = high = 0
    for sign, a, b in products(node.mode, node.args):
        if a == b:
            corners = [sign * x * x for x in _absolute(ranges[a])]
        else:
            corners = [sign * x * y for x in ranges[a] for y in ranges[b]]
        low, high = low + min(corners), high + max(corners)
    return Range(low, high)


def exact_range(node: Node, ranges: Ranges) -> Range:
    """Returns bounds on the result before it is fitted into 32 bits."""
    if node.mode.signs:
        return _wide_range(node, ranges)
    match node.op, [ranges[arg] for arg in node.args]:
        case "const", _:
            return Range(node.mode.value, node.mode.value)
        case "count", _:
            return Range(0, MAX // node.mode.width)
        case "index", [_, rows]:  # never a constant: memory is read through an index before its fault is tested
            return Range(0, max(rows.high - 1, 1))
        case "gather" | "search" | "result", _:
            return Range(*node.mode.bounds)
        case "within", [a]:
            return a.clipped(*node.mode.bounds)
        case "add", [a, b]:
            return Range(a.low + b.low, a.high + b.high)
        case "sub", [a, b]:
            return Range(a.low - b.high, a.high - b.low)
        case "abs", [a]:
            return _absolute(a)
        case "min", [a, b]:
            return Range(min(a.low, b.low), min(a.high, b.high))
        case "max", [a, b]:
            return Range(max(a.low, b.low), max(a.high, b.high))
        case "and", [a, b] if a.low >= 0 or b.low >= 0:
            return Range(0, min(operand.high for operand in (a, b) if operand.low >= 0))
        case (("and" | "or" | "xor"), [a, b]):
            top = 1 << max(max(~operand.low, operand.high) for operand in (a, b)).bit_length()
            return Range(0 if min(a.low, b.low) >= 0 else -top, top - 1)
        case "shift_left", [a, count]:
            return Range.spanning(*(x << n for x in a for n in _shift_counts(count)))
        case "shift_right", [a, count]:
            return Range.spanning(*(x >> n for x in a for n in _shift_counts(count)))
        case "bit_length", [a]:
            return Range(a.low.bit_length(), a.high.bit_length()) if a.low >= 0 else Range(0, 32)
        case "less", [a, b]:
            return Range(-(a.low < b.high), -(a.high < b.low))
        case "equal", [a, b]:
            return Range(-(a.low <= b.high and b.low <= a.high), 0)
        case "load", [array, _]:
            return array
        case ("select", [_, a, b]) | ("store", [a, _, b]):
            return Range.spanning(*a, *b)
    return ANY


def _wide_range(node: Node, ranges: Ranges) -> Range:
    total = sum_range(node, ranges)
    if node.op == "root":
        return Range(*(math.isqrt(max(end, 0)) for end in total))
    if node.op == "scale":
        return _quotients(node, total, [1 << node.mode.shift])
    divisor = ranges[node.args[-1]]
    return _quotients(node, total, [d for d in (*divisor, -1, 1) if d and divisor.holds(d)] or [1])


def _absolute(a: Range) -> Range:
    return Range(max(a.low, -a.high, 0), a.magnitude)


def _shift_counts(count: Range) -> Range:
    return count if count.inside(0, 31) else Range(0, 31)


def _quotients(node: Node, dividend: Range, divisors: list[int]) -> Range:
    floors = [n // d for n in dividend for d in divisors]
    ceilings = [-(-n // d) for n in dividend for d in divisors]
    return Range(min(floors), max(floors if node.mode.rounding == "floor" else ceilings))
