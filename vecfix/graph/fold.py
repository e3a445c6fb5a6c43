"""Folds constants and identities, shares repeated operations, and marks those that cannot fault.

Every rewrite keeps the bits and the faults of the graph as it was traced.
"""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from vecfix import primitives
from vecfix.errors import Source
from vecfix.graph.prune import prune
from vecfix.graph.ranges import ANY, Range, Ranges, can_fault, result_range
from vecfix.graph.sink import sink
from vecfix.graph.statements import Block, Branch, Graph, Ids, Loop, Node, Statement
from vecfix.primitives import Mode

_NEUTRAL = {"add": 0, "sub": 0, "or": 0, "xor": 0, "and": -1, "shift_left": 0, "shift_right": 0}


class Folded(NamedTuple):
    body: Block
    ranges: Ranges


def fold(graph: Graph) -> Folded:
    return Folder().fold(graph)


class Folder:
    """Rebuilds a graph statement by statement. A back end that knows more about the inputs extends it."""

    def __init__(self) -> None:
        self.ranges: dict[int, Range] = {}
        self.constants: dict[int, Node] = {}
        self._ids = count()
        self._renamed: dict[int, int] = {}
        self._statements: list[Statement] = []
        # Only enclosing blocks are searched: they ran first, on at least the same lanes, so they found any fault.
        self._seen: dict[tuple[str, Ids, Mode], int] = {}

    def fold(self, graph: Graph) -> Folded:
        body = self.block(graph.body)
        body = Block((*self.constants.values(), *body.statements), body.yields)
        return Folded(sink(prune(body, keep_faults=True)), self.ranges)

    def block(self, block: Block) -> Block:
        return self._nested(lambda: self._inline(block))

    def _nested(self, fill: Callable[[], Ids]) -> Block:
        outer, known, self._statements = self._statements, len(self._seen), []
        yields = fill()
        folded, self._statements = Block(tuple(self._statements), yields), outer
        while len(self._seen) > known:
            self._seen.popitem()
        return folded

    def _inline(self, block: Block) -> Ids:
        for statement in block.statements:
            if isinstance(statement, Node):
                results: Ids = (
                    self._node(statement.op, self._rename(statement.args), statement.mode, statement.source),
                )
            else:
                results = self._branch(statement) if isinstance(statement, Branch) else self._loop(statement)
            self._renamed.update(zip(statement.results, results, strict=True))
        return self._rename(block.yields)

    def _rename(self, ids: Ids) -> Ids:
        return tuple(self._renamed[value] for value in ids)

    def _fresh(self, bounds: Range) -> int:
        value = next(self._ids)
        self.ranges[value] = bounds
        return value

    def _either(self, these: Ids, those: Ids) -> Ids:
        pairs = zip(these, those, strict=True)
        return tuple(self._fresh(Range.spanning(*self.ranges[a], *self.ranges[b])) for a, b in pairs)

    def _branch(self, branch: Branch) -> Ids:
        mask, otherwise = self._renamed[branch.mask], self._rename(branch.otherwise)
        return self._guarded(mask, lambda: self._inline(branch.body), otherwise, branch.source)

    def _guarded(self, mask: int, fill: Callable[[], Ids], otherwise: Ids, source: Source) -> Ids:
        if self.ranges[mask].constant is not None:
            return fill() if self.ranges[mask].constant else otherwise
        body = self._nested(fill)
        results = self._either(body.yields, otherwise)
        self._statements.append(Branch(results, mask, body, otherwise, source))
        return tuple(b if a == b else result for result, a, b in zip(results, body.yields, otherwise, strict=True))

    def _loop(self, loop: Loop) -> Ids:
        initial, state = self._rename(loop.initial), tuple(self._fresh(ANY) for _ in loop.state)
        for old, new, start, following in zip(loop.state, state, initial, loop.body.yields, strict=True):
            self._renamed[old] = start if following == old else new
        condition, body = self.block(loop.condition), self.block(loop.body)
        results = self._either(initial, body.yields)
        self._statements.append(
            replace(loop, results=results, state=state, initial=initial, condition=condition, body=body)
        )
        return tuple(b if a == b else result for result, a, b in zip(results, body.yields, initial, strict=True))

    def _constant(self, number: int, source: Source) -> int:
        if number not in self.constants:
            self.constants[number] = Node(self._fresh(Range(number, number)), "const", (), Mode(number), source, False)
        return self.constants[number].id

    def _node(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        known = [number for arg in args if (number := self.ranges[arg].constant) is not None]
        if len(known) == len(args) and op not in ("input", "count", "gather"):
            with contextlib.suppress(primitives.Fault):  # a fault is left for the lanes that reach it
                return self._constant(primitives.evaluate(op, mode, known), source)
        if op in primitives.COMMUTATIVE:
            args = self._in_order(args)
        if op in primitives.WIDE:
            args, mode = self._tidy_products(args, mode)
            simpler = self._simpler_wide(op, args, mode, source)
        else:
            simpler = self._same_as_operand(op, args, mode)
        if simpler is not None:
            return simpler
        if (op, args, mode) not in self._seen:
            node = Node(self._fresh(ANY), op, args, mode, source)
            self.ranges[node.id] = bounds = result_range(node, self.ranges)
            self._statements.append(replace(node, may_fault=can_fault(node, self.ranges)))
            self._seen[op, args, mode] = node.id if bounds.constant is None else self._constant(bounds.low, source)
        return self._seen[op, args, mode]

    def _in_order(self, args: Ids) -> Ids:
        """One order for operands that commute, with any constant last."""
        return tuple(sorted(args, key=lambda arg: (self.ranges[arg].constant is not None, arg)))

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
            case _, [_, b] if op in _NEUTRAL and b.constant == _NEUTRAL[op]:
                return args[0]
        return None

    def _tidy_products(self, args: Ids, mode: Mode) -> tuple[Ids, Mode]:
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
            return self._node("scale", args[:-1], mode._replace(number=power, signs=signs), source)
        if len(mode.signs) > 1:
            return None
        value, shift, plain = args[0], power - mode.number, Mode(overflow=mode.overflow)
        if sign != mode.signs[0]:
            return self._node("sub", (self._constant(0, source), value), plain, source) if shift == 0 else None
        if shift >= 0:
            return self._node("shift_left", (value, self._constant(shift, source)), plain, source)
        if mode.rounding == "floor" or (mode.rounding == "zero" and self.ranges[value].low >= 0):
            return self._node("shift_right", (value, self._constant(-shift, source)), Mode(), source)
        return None
