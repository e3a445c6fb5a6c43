"""Emits operations one at a time, with constant folding, algebraic identities and value numbering.

Each result gets a range, and an operation that the ranges show cannot fault loses its check.
"""

import contextlib
from collections.abc import Callable

from vecfix import primitives
from vecfix.errors import Source
from vecfix.graph.ranges import ANY, Range, judged
from vecfix.graph.statements import Block, Ids, Node, Statement, Values
from vecfix.primitives import OPERATIONS, Mode

_NO_SOURCE = Source("const", ())


class Simplifier:
    def __init__(self) -> None:
        self.ranges = Values[Range]()
        self._constants: dict[int, Node] = {}  # by number
        self._statements: list[Statement] = []  # of the open block
        # Only enclosing blocks are searched: they ran first, on at least the same lanes, so they found any fault.
        self._seen: dict[tuple[str, Ids, Mode], int] = {}

    def _nested(self, fill: Callable[[], Ids]) -> Block:
        """Returns the block that `fill` emits, and whose yields it returns."""
        outer, known, self._statements = self._statements, len(self._seen), []
        yields = fill()
        block, self._statements = Block(tuple(self._statements), yields), outer
        while len(self._seen) > known:
            self._seen.popitem()
        return block

    def _constant(self, number: int) -> int:
        if number not in self._constants:
            value = self.ranges.new(Range(number, number))
            self._constants[number] = Node(value, "const", (), Mode(value=number), _NO_SOURCE, may_fault=False)
        return self._constants[number].id

    def _node(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        """Returns the value of an operation, which is emitted only if no simpler or earlier value equals it."""
        if op == "const":
            return self._constant(mode.value)
        ranges = self.ranges
        known = [low for low, high in map(ranges.__getitem__, args) if low == high]
        if len(known) == len(args) and OPERATIONS[op].meaning:
            with contextlib.suppress(primitives.Fault):  # a fault is left for the lanes that reach it
                return self._constant(primitives.evaluate(op, mode, known))
        if OPERATIONS[op].commutes:
            args = self._in_order(args)
        if op in primitives.WIDE:
            args, mode = self._without_zero_products(args, mode)
            simpler = self._simpler_wide(op, args, mode, source)
        else:
            simpler = self._same_as_operand(op, args, mode)
        if simpler is not None:
            return simpler
        if (value := self._seen.get(key := (op, args, mode))) is None:
            node = Node(ranges.new(ANY), op, args, mode, source, may_fault=False)
            bounds, may_fault = judged(node, ranges)
            ranges[node.id] = bounds
            self._statements.append(Node(node.id, op, args, mode, source) if may_fault else node)
            value = self._seen[key] = node.id if bounds.low < bounds.high else self._constant(bounds.low)
        return value

    def _in_order(self, args: Ids) -> Ids:
        """Sorts two operands that commute, with any constant last."""
        a, b = args
        return args if (self.ranges[a].constant is not None, a) <= (self.ranges[b].constant is not None, b) else (b, a)

    def _same_as_operand(self, op: str, args: Ids, mode: Mode) -> int | None:
        match op, [self.ranges[arg] for arg in args]:
            case "select", [mask, _, _] if mask.constant is not None or args[1] == args[2]:
                return args[1] if mask.constant else args[2]
            case "within", [a] if a.inside(*mode.bounds):
                return args[0]
            case "abs", [a] if a.low >= 0:
                return args[0]
            case (("min" | "max"), [a, b]) if a.high <= b.low or b.high <= a.low:
                return args[0] if (a.high <= b.low) == (op == "min") else args[1]
            case "and", [a, b] if b.constant and b.low & (b.low + 1) == 0 and a.inside(0, b.low):
                return args[0]
            case _, [_, b] if b.constant is not None and b.constant == OPERATIONS[op].identity:
                return args[0]
        return None

    def _without_zero_products(self, args: Ids, mode: Mode) -> tuple[Ids, Mode]:
        terms = [(sign, self._in_order((a, b))) for sign, a, b in primitives.products(mode, args)]
        terms = [term for term in terms if all(self.ranges[factor].constant != 0 for factor in term[1])] or terms[:1]
        factors = [factor for _, pair in terms for factor in pair]
        return (*factors, *args[2 * len(mode.signs) :]), mode._replace(signs=tuple(sign for sign, _ in terms))

    def _simpler_wide(self, op: str, args: Ids, mode: Mode, source: Source) -> int | None:
        last = self.ranges[args[-1]].constant
        if op == "root" or last is None or abs(last).bit_count() != 1:
            return None
        sign, power = (1 if last > 0 else -1), abs(last).bit_length() - 1
        if op == "divide":
            signs = tuple(sign * each for each in mode.signs)
            return self._node("scale", args[:-1], mode._replace(shift=power, signs=signs), source)
        if len(mode.signs) > 1:
            return None
        value, shift, plain = args[0], power - mode.shift, Mode(overflow=mode.overflow)
        if sign != mode.signs[0]:
            return self._node("sub", (self._constant(0), value), plain, source) if shift == 0 else None
        if shift >= 0:
            return self._node("shift_left", (value, self._constant(shift)), plain, source)
        if mode.rounding == "floor" or (mode.rounding == "zero" and self.ranges[value].low >= 0):
            return self._node("shift_right", (value, self._constant(-shift)), Mode(), source)
        return None
