"""Rebuilds a graph with its operations simplified, its short loops unrolled, and a range for every value.

Every rewrite keeps the bits and the faults of the graph as it was traced.
"""

from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from vecfix.errors import Source
from vecfix.graph import loops
from vecfix.graph.checker import checked
from vecfix.graph.dependences import array_sizes
from vecfix.graph.prune import prune
from vecfix.graph.ranges import ANY, MASK, Range
from vecfix.graph.simplify import Simplifier
from vecfix.graph.sink import sink
from vecfix.graph.statements import Block, Branch, Graph, Ids, Loop, Node, Type, Values

_MOST_UNROLLED = 64  # statements, in all passes
# The search for bounds folds a loop several times. These keep its time linear.
_MOST_ROUNDS = 8
_EXACT_ROUNDS = 2  # An array keeps its other cells, so its bounds never narrow. They widen only after these.
_MOST_ANALYSED = 20_000  # statements, each counted once for every loop around it


class Folded(NamedTuple):
    body: Block
    ranges: Values[Range]


def fold(graph: Graph) -> Folded:
    return Folder().fold(graph)


class Folder(Simplifier):
    """Folds one graph. A back end that knows more about the inputs, or has other costs, extends it."""

    def __init__(self) -> None:
        super().__init__()
        self._types: Mapping[int, Type] = {}  # by traced id
        self._arrays: Container[int] = ()  # traced ids
        self._renamed: dict[int, int] = {}  # from traced id to folded id
        self._states: set[int] = set()  # folded ids, whose ranges a loop's condition narrows for a while
        self._state_bounds: dict[Ids, list[Range]] = {}  # by traced state, for when a loop is folded again

    def fold(self, graph: Graph) -> Folded:
        self._types, self._arrays = graph.types, array_sizes(graph.body)
        body = self._block(graph.body)
        body = checked("fold", Block((*self._constants.values(), *body.statements), body.yields), self.ranges)
        body = checked("prune", prune(body, keep_faults=True), self.ranges)
        return Folded(checked("sink", sink(body), self.ranges), self.ranges)

    def _block(self, block: Block) -> Block:
        return self._nested(lambda: self._inline(block))

    def _inline(self, block: Block) -> Ids:
        for old in block.statements:
            if isinstance(old, Node):
                self._renamed[old.id] = value = self._node(old.op, self._rename(old.args), old.mode, old.source)
                if old.op in ("input", "gather", "array"):
                    self.ranges[value] = self.ranges[value].clipped(*self._range_of_type(old.id))
            else:
                results = self._branch(old) if isinstance(old, Branch) else self._loop(old)
                self._renamed.update(zip(old.results, results, strict=True))
        return self._rename(block.yields)

    def _rename(self, ids: Ids) -> Ids:
        return tuple(map(self._renamed.__getitem__, ids))

    def _range_of_type(self, traced: int) -> Range:
        return MASK if self._types[traced] == "Mask" else ANY

    def _branch(self, branch: Branch) -> Ids:
        mask, otherwise = self._renamed[branch.mask], self._rename(branch.otherwise)
        return self._guarded(mask, lambda: self._inline(branch.body), otherwise, branch.source)

    def _guarded(self, mask: int, fill: Callable[[], Ids], otherwise: Ids, source: Source) -> Ids:
        """Emit a branch whose body `fill` emits, unless the mask is a constant."""
        if self.ranges[mask].constant is not None:
            return fill() if self.ranges[mask].constant else otherwise
        body = self._nested(fill)
        sides = list(zip(body.yields, otherwise, strict=True))
        results = tuple(self.ranges.new(Range.spanning(*self.ranges[a], *self.ranges[b])) for a, b in sides)
        self._statements.append(Branch(results, mask, body, otherwise, source))
        return tuple(b if a == b else result for result, (a, b) in zip(results, sides, strict=True))

    def _loop(self, loop: Loop) -> Ids:
        passes = self._trip_count(loop)
        if passes is not None and passes <= loop.limit and (passes <= 1 or self._is_worth_unrolling(loop, passes)):
            return self._unrolled(loop, passes)
        folded = self._rolled(loop)
        self._statements.append(folded)
        sides = zip(folded.results[: len(loop.results)], folded.initial, folded.body.yields, strict=False)
        return tuple(start if start == following else result for result, start, following in sides)

    def _trip_count(self, loop: Loop) -> int | None:
        """Returns the most passes of a loop that counts up by one from a constant to a constant."""
        nodes = loops.definitions(loop.condition) | loops.definitions(loop.body)

        def constant(value: int) -> int | None:
            if value in loop.reads:
                return self.ranges[self._renamed[value]].constant
            if (node := nodes.get(value)) and not node.args:
                return self.ranges[self._node(node.op, (), node.mode, node.source)].constant
            return None

        for start, stop in loops.counters(loop, constant):
            if (first := constant(start)) is not None and (last := constant(stop)) is not None:
                return last - first
        return None

    def _is_worth_unrolling(self, loop: Loop, passes: int) -> bool:
        inside = [statement for block in loop.blocks for statement in block.walk()]
        return passes * len(inside) <= _MOST_UNROLLED and not any(isinstance(each, Loop) for each in inside)

    def _unrolled(self, loop: Loop, passes: int) -> Ids:
        """Unrolls a loop. Where the condition is not a constant, each pass is a branch inside the one before."""

        def onward(state: Ids) -> Ids:
            self._renamed.update(zip(loop.state, state, strict=True))
            [mask] = self._inline(loop.condition)
            return self._guarded(mask, lambda: onward(self._inline(loop.body)), state, loop.source)

        return onward(self._rename(loop.initial))

    def _rolled(self, loop: Loop) -> Loop:
        """Folds a loop. Bounds on its state widen until a pass keeps within them, and then narrow once."""
        initial, widest = self._rename(loop.initial), [self._range_of_type(value) for value in loop.state]
        nest = (inner for inner in Block((loop,), ()).walk() if isinstance(inner, Loop))
        if sum(block.size for inner in nest for block in inner.blocks) > _MOST_ANALYSED:
            return self._assuming(widest, loop, initial)
        starts, may_narrow = [self.ranges[value] for value in initial], False
        bounds = loops.joined(starts, self._state_bounds.get(loop.state, starts))
        for rounds in count(1):
            folded = self._assuming(bounds, loop, initial)
            reached = [self.ranges[value] for value in folded.results]
            if loops.joined(bounds, reached) != bounds:
                may_narrow = may_narrow or loop.state not in self._state_bounds
                wider = [
                    Range.spanning(*old, *new)
                    if value in self._arrays and rounds <= _EXACT_ROUNDS
                    else loops.widened(old, new)
                    for value, old, new in zip(loop.state, bounds, reached, strict=True)
                ]
                bounds = wider if rounds < _MOST_ROUNDS else widest
                continue
            self._state_bounds[loop.state] = bounds
            if not may_narrow or reached == bounds:
                break
            bounds, may_narrow = reached, False
        return folded

    def _assuming(self, bounds: list[Range], loop: Loop, initial: Ids) -> Loop:
        """Returns the loop, folded for state within these bounds. In the body, the condition narrows them."""
        state, ranges = tuple(map(self.ranges.new, bounds)), self.ranges
        self._states.update(state)
        for old, new, start, following in zip(loop.state, state, initial, loop.body.yields, strict=True):
            self._renamed[old] = start if following == old else new
        condition, assumed = self._block(loop.condition), dict(zip(state, bounds, strict=True))
        for lesser, greater, gap in loops.inequalities(condition, ranges):
            if lesser in assumed:
                ranges[lesser] = Range(ANY.low, ranges[greater].high - gap).clipped(*ranges[lesser])
            if greater in assumed:
                ranges[greater] = Range(ranges[lesser].low + gap, ANY.high).clipped(*ranges[greater])
        folded = replace(loop, state=state, initial=initial, condition=condition, body=self._block(loop.body))
        ranges.update(assumed)
        return replace(folded, results=tuple(map(ranges.new, loops.reached(folded, ranges))))
