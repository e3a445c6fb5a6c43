"""Folds a graph again, now that its constants and tables are known.

Loops over small tables are unrolled, so that each row's cells become constants. The loops that stay get bounds on
their state, and their limit becomes an ordinary counter. The result keeps the graph's bits and faults.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from hack_target.compiler.shortcuts import MASK, NO_SOURCE, Shortcuts
from vecfix.errors import FixError, Source
from vecfix.graph.ranges import Range
from vecfix.graph.statements import Block, Graph, Ids, Loop, Node
from vecfix.primitives import MAX, MIN, Mode
from vecfix.reference import Replay

OUTSIDE_TABLE = "an index is outside its table"
AT_LIMIT = "a loop is still running at its limit"

_MOST_PASSES = 32
_MOST_VALUES = 60_000  # far more than a ROM holds: stop unrolling, and leave it to the next attempt
_MOST_STEPS_AT_COMPILE_TIME = 100_000


class _TooLong(Exception):
    """A loop on constants is better left to the ROM."""


class Specialiser(Shortcuts):
    """`varying` bounds the inputs and tables that change as the ROM runs. The loops in `rolled` are not unrolled."""

    def __init__(self, inputs: Sequence[np.ndarray], varying: Mapping[int, Range], rolled: Set[Ids]) -> None:
        super().__init__()
        self.unrolled: Counter[Ids] = Counter()  # the values that each loop grew to, by its state as traced
        self._inputs, self._varying, self._rolled = inputs, varying, rolled
        self._state_bounds: dict[Ids, list[Range]] = {}

    def _rename(self, ids: Ids) -> Ids:
        known = ((value, self.ranges[value].constant) for value in super()._rename(ids))
        return tuple(value if number is None else self._number(number) for value, number in known)

    def _node(self, op: str, args: Ids, mode: Mode, source: Source) -> int:
        slot = mode.number
        match op, [self.ranges[arg].constant for arg in args]:
            case "input", _ if slot in self._varying:
                value = self._fresh(self._varying[slot])
                self._statements.append(Node(value, op, args, mode, source, may_fault=False))
                return value
            case "input", _:
                return self._number(int(self._inputs[slot].flat[0]))
            case "count", _:
                return self._number(len(self._inputs[slot]) // mode.width)
            case "index", [_, int(rows)]:
                return super()._node("within", args[:1], Mode(bounds=(0, rows - 1), reason=OUTSIDE_TABLE), source)
            case "gather", _:
                mode = mode._replace(bounds=self._cell_bounds(mode, self.ranges[args[0]]))
        return super()._node(op, args, mode, source)

    def _cell_bounds(self, mode: Mode, rows: Range) -> Range:
        if mode.number in self._varying:
            return self._varying[mode.number]
        cells = self._inputs[mode.number][mode.column :: mode.width][rows.low : rows.high + 1]
        return Range(int(cells.min()), int(cells.max())) if cells.size else Range(0, 0)

    def _loop(self, loop: Loop) -> Ids:
        results = self._evaluated(loop)
        if results is not None:
            return results
        passes, made = self._most_passes(loop), len(self.ranges)
        reads_table = any(isinstance(inner, Node) and inner.op == "gather" for inner in loop.body.walk())
        is_worth_it = reads_table and loop.state not in self._rolled and made < _MOST_VALUES
        if passes is None or passes > min(loop.limit, _MOST_PASSES if is_worth_it else 1):
            return self._kept(loop)
        results = self._passes(loop, self._rename(loop.initial))
        if passes > 1:
            self.unrolled[loop.state] += len(self.ranges) - made
        return results

    def _evaluated(self, loop: Loop) -> Ids | None:
        """The results of a loop that reads only constants."""
        known = {value: self.ranges[self._renamed[value]].constant for value in loop.reads}
        nodes = (inner for inner in Block((loop,), ()).walk() if isinstance(inner, Node))
        if None in known.values() or any(node.op == "gather" and node.mode.number in self._varying for node in nodes):
            return None
        steps = iter(range(_MOST_STEPS_AT_COMPILE_TIME))

        def watch(node: Node, result: int) -> None:
            if next(steps, None) is None:
                raise _TooLong

        replay = Replay(Graph(Block((), ())), self._inputs, None, watch)
        replay.values.update({value: number or 0 for value, number in known.items()})
        try:
            return tuple(map(self._number, replay.block(Block((loop,), loop.results))))
        except (FixError, _TooLong):
            return None

    def _most_passes(self, loop: Loop) -> int | None:
        """For a loop that counts up by one from a constant to a constant."""
        nodes = _nodes(loop.condition) | _nodes(loop.body)

        def number(value: int) -> int | None:
            if value in loop.reads:
                return self.ranges[self._renamed[value]].constant
            if value in nodes and nodes[value].op in ("const", "count"):
                return self.ranges[self._node(nodes[value].op, (), nodes[value].mode, NO_SOURCE)].constant
            return None

        for place, stop in _upper_bounds(loop.state, loop.condition):
            first, last, step = number(loop.initial[place]), number(stop), nodes.get(loop.body.yields[place])
            counts = step and step.op == "add" and step.args[0] == loop.state[place] and number(step.args[1]) == 1
            if counts and first is not None and last is not None:
                return last - first
        return None

    def _passes(self, loop: Loop, state: Ids) -> Ids:
        self._renamed.update(zip(loop.state, state, strict=True))
        [goes_on] = self._inline(loop.condition)
        return self._guarded(goes_on, lambda: self._passes(loop, self._inline(loop.body)), state, loop.source)

    def _kept(self, loop: Loop) -> Ids:
        """Guess bounds on the state, widen them until a pass keeps within them, and then tighten them once."""
        initial = self._rename(loop.initial)
        starts = [self.ranges[value] for value in initial]
        may_tighten = False
        guess = _spans(starts, self._state_bounds.get(loop.state, starts))
        while True:
            folded = self._one_pass(loop, initial, guess)
            reached = _spans(starts, [self.ranges[value] for value in folded.body.yields])
            if _spans(guess, reached) != guess:
                may_tighten = may_tighten or loop.state not in self._state_bounds
                guess = [_widened(old, new) for old, new in zip(guess, reached, strict=True)]
                continue
            self._state_bounds[loop.state] = guess
            if not may_tighten or reached == guess:
                break
            guess, may_tighten = reached, False
        self._statements.append(self._with_counter(folded))
        return folded.results

    def _one_pass(self, loop: Loop, initial: Ids, bounds: list[Range]) -> Loop:
        state, results = (tuple(map(self._fresh, bounds)) for _ in range(2))
        for old, new, start, following in zip(loop.state, state, initial, loop.body.yields, strict=True):
            self._renamed[old] = start if following == old else new
        condition = self.block(loop.condition)
        for place, stop in _upper_bounds(state, condition):  # the body runs only below the bound
            low, high = self.ranges[state[place]]
            self.ranges[state[place]] = Range(low, max(low, min(high, self.ranges[stop].high - 1)))
        body = self.block(loop.body)
        self.ranges.update(zip(state, bounds, strict=True))
        return replace(loop, results=results, state=state, initial=initial, condition=condition, body=body)

    def _with_counter(self, loop: Loop) -> Loop:
        """The same loop, whose limit needs no more heed."""
        unlimited = replace(loop, limit=MAX, may_fault=False)
        nodes = _nodes(loop.body)
        for place, stop in _upper_bounds(loop.state, loop.condition):
            step = nodes.get(loop.body.yields[place])
            counts = step and step.op == "add" and step.args == (loop.state[place], self._number(1))
            if counts and self.ranges[stop].high - self.ranges[loop.initial[place]].low <= loop.limit:
                return unlimited

        def node(op: str, args: Ids, bounds: Range, mode: Mode = Mode()) -> Node:  # noqa: B008
            return Node(self._fresh(bounds), op, args, mode, loop.source, may_fault=op == "within")

        span = Range(0, max(loop.limit, 1))
        passes, condition = self._fresh(span), loop.condition
        steps = [node("add", (passes, self._number(1)), span, Mode(overflow="wrap"))]
        if loop.may_fault:
            steps.insert(0, node("within", (passes,), span, Mode(bounds=(0, loop.limit - 1), reason=AT_LIMIT)))
        else:
            below = node("less", (passes, self._number(loop.limit)), MASK)
            both = node("and", (below.id, *condition.yields), MASK)
            condition = Block((*condition.statements, below, both), both.results)
        return replace(
            unlimited,
            results=(*loop.results, self._fresh(span)),
            state=(*loop.state, passes),
            initial=(*loop.initial, self._number(0)),
            condition=condition,
            body=Block((*steps, *loop.body.statements), (*loop.body.yields, steps[-1].id)),
        )


def _nodes(block: Block) -> dict[int, Node]:
    return {statement.id: statement for statement in block.statements if isinstance(statement, Node)}


def _upper_bounds(state: Ids, condition: Block) -> Iterator[tuple[int, int]]:
    """Each place in the state, and value, for which the condition demands `state[place] < value`."""
    nodes, demands = _nodes(condition), list(condition.yields)
    while demands:
        node = nodes.get(demands.pop())
        if node and node.op == "and":
            demands += node.args
        elif node and node.op == "less" and node.args[0] in state:
            yield state.index(node.args[0]), node.args[1]


def _spans(these: list[Range], those: list[Range]) -> list[Range]:
    return [Range.spanning(*a, *b) for a, b in zip(these, those, strict=True)]


def _widened(old: Range, new: Range) -> Range:
    if Range.spanning(*old, *new) == MASK:
        return MASK
    return Range(old.low if new.low >= old.low else MIN, old.high if new.high <= old.high else MAX)
