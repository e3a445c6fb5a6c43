"""Folds a graph for inputs and tables that are known. The result keeps its bits and faults.

Loops over small tables are unrolled, so that each row's cells become constants. In a loop that stays, the limit becomes
an ordinary counter.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT
from hack_target.compiler.tabulation import Series, Tabulator
from vecfix.errors import FixError, Source
from vecfix.graph.loops import counters
from vecfix.graph.prune import prune
from vecfix.graph.ranges import MASK, Range
from vecfix.graph.statements import Block, Graph, Ids, Loop, Node, Values
from vecfix.primitives import MAX, Mode
from vecfix.reference import Replay

OUTSIDE_TABLE = "an index is outside its table"
AT_LIMIT = "a loop is still running at its limit"

_MOST_PASSES = 32
_MOST_VALUES = 60_000  # far more than a ROM holds: stop unrolling, and leave it to the next attempt
_MOST_STEPS_AT_COMPILE_TIME = 100_000


class _TooLong(Exception):
    """A loop on constants is better left to the ROM."""


class Specialiser(Tabulator):
    """`varying` bounds the inputs and tables that change as the ROM runs. The loops in `rolled` are not unrolled."""

    def __init__(self, inputs: Sequence[np.ndarray], varying: Mapping[int, Range], rolled: Set[Ids]) -> None:
        super().__init__(inputs, varying)
        self.unrolled: Counter[Ids] = Counter()  # the values that each loop grew to, by its state as traced
        self._left_rolled = rolled
        self._first_copy = 0  # the first value that `assuming` has made, once it has run

    def assuming(self, block: Block, value: int, number: int) -> Block:
        """Returns a block of the folded graph, folded again for where one of its own values is this number."""
        self._renamed = {each: each for each in block.reads} | {value: self._constant(number)}
        self._first_copy, self._state_bounds = len(self.ranges), {}
        copy = self._block(Block(tuple(each for each in block.statements if each.results != (value,)), block.yields))
        return prune(copy, keep_faults=True)

    def _range_of_type(self, traced: int) -> Range:
        return self.ranges[traced] if self._first_copy else super()._range_of_type(traced)

    def _rename(self, ids: Ids) -> Ids:
        renamed = super()._rename(ids)
        for old, new in zip(ids, renamed, strict=True) if self._first_copy else ():
            if new >= self._first_copy:  # the first folding may have known more
                self.ranges[new] = self.ranges[new].clipped(*self.ranges[old])
        known = ((value, self.ranges[value].constant) for value in renamed)
        return tuple(value if number is None else self._constant(number) for value, number in known)

    def _node(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        slot = mode.slot
        match op, [self.ranges[arg].constant for arg in args]:
            case "input", _ if slot in self._varying:
                value = self.ranges.new(self._varying[slot])
                self._statements.append(Node(value, op, args, mode, source, may_fault=False))
                if slot in (COLUMN_SLOT, ROW_SLOT):
                    self._note(value, Series(slot, range(self._varying[slot].high + 1)))
                return value
            case (("call" | "call_result"), _):  # as they may fault, they stay in order
                self._statements.append(Node(value := self.ranges.new(Range(*mode.bounds)), op, args, mode, source))
                return value
            case "input", _:
                return self._constant(int(self._inputs[slot].flat[0]))
            case "array", _:
                bounds = self._cell_bounds(Mode(slot=slot), Range(0, mode.width - 1))
                if bounds.constant is not None:
                    return self._constant(bounds.low)
                self._statements.append(Node(value := self.ranges.new(bounds), op, args, mode, source, may_fault=False))
                return value
            case "count", _:
                return self._constant(len(self._inputs[slot]) // mode.width)
            case "index", [_, int(rows)]:
                return super()._node("within", args[:1], Mode(bounds=(0, rows - 1), reason=OUTSIDE_TABLE), source)
            case "gather", _:
                mode = mode._replace(bounds=self._cell_bounds(mode, self.ranges[args[0]]))
        return super()._node(op, args, mode, source)

    def _cell_bounds(self, mode: Mode, rows: Range) -> Range:
        if mode.slot in self._varying:
            return self._varying[mode.slot]
        cells = self._inputs[mode.slot][mode.column :: mode.width][rows.low : rows.high + 1]
        return Range(int(cells.min()), int(cells.max())) if cells.size else Range(0, 0)

    def _loop(self, loop: Loop) -> Ids:
        results = self._evaluated(loop)
        return super()._loop(loop) if results is None else results

    def _is_worth_unrolling(self, loop: Loop, passes: int) -> bool:
        has_room = passes <= _MOST_PASSES and loop.state not in self._left_rolled and len(self.ranges) < _MOST_VALUES
        inside = {inner.op for inner in loop.body.walk() if isinstance(inner, Node)}
        return has_room and not self._first_copy and "gather" in inside and "store" not in inside

    def _unrolled(self, loop: Loop, passes: int) -> Ids:
        before, results = len(self.ranges), super()._unrolled(loop, passes)
        if passes > 1:
            self.unrolled[loop.state] += len(self.ranges) - before
        return results

    def _evaluated(self, loop: Loop) -> Ids | None:
        """Returns the results of a loop that reads only constants."""
        known = {value: self.ranges[self._renamed[value]].constant for value in loop.reads}
        nodes = (inner for inner in Block((loop,), ()).walk() if isinstance(inner, Node))
        unknown = (
            node.op in ("call", "store") or (node.op == "gather" and node.mode.slot in self._varying) for node in nodes
        )
        if None in known.values() or any(unknown):
            return None
        steps = iter(range(_MOST_STEPS_AT_COMPILE_TIME))

        def watch(node: Node, result: int) -> None:
            if next(steps, None) is None:
                raise _TooLong

        replay = Replay(Graph(Block((), ()), Values()), self._inputs, None, watch)
        replay.values.update({value: number or 0 for value, number in known.items()})
        try:
            return tuple(map(self._constant, replay.block(Block((loop,), loop.results))))
        except (FixError, _TooLong):
            return None

    def _rolled(self, loop: Loop) -> Loop:
        """Returns the loop with its limit enforced by statements, unless it counts to a stop within the limit."""
        loop = super()._rolled(loop)
        unlimited = replace(loop, limit=MAX, may_fault=False)
        for start, stop in counters(loop, lambda value: self.ranges[value].constant):
            if self.ranges[stop].high - self.ranges[start].low <= loop.limit:
                return unlimited

        def node(op: str, args: Ids, bounds: Range, mode: Mode = Mode()) -> Node:  # noqa: B008
            return Node(self.ranges.new(bounds), op, args, mode, loop.source, may_fault=op == "within")

        span = Range(0, max(loop.limit, 1))
        passes, condition = self.ranges.new(span), loop.condition
        steps = [node("add", (passes, self._constant(1)), span, Mode(overflow="wrap"))]
        if loop.may_fault:
            steps.insert(0, node("within", (passes,), span, Mode(bounds=(0, loop.limit - 1), reason=AT_LIMIT)))
        else:
            below = node("less", (passes, self._constant(loop.limit)), MASK)
            both = node("and", (below.id, *condition.yields), MASK)
            condition = Block((*condition.statements, below, both), both.results)
        return replace(
            unlimited,
            results=(*loop.results, self.ranges.new(span)),
            state=(*loop.state, passes),
            initial=(*loop.initial, self._constant(0)),
            condition=condition,
            body=Block((*steps, *loop.body.statements), (*loop.body.yields, steps[-1].id)),
        )
