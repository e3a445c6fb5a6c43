"""Finds what a loop's condition and counters tell about its state."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from vecfix.graph.ranges import ANY, MASK, Range, Ranges
from vecfix.graph.statements import Block, Loop, Node
from vecfix.primitives import MAX, MIN


class Inequality(NamedTuple):
    """Says that `lesser + gap <= greater`, for two values and a gap of 0 or 1."""

    lesser: int
    greater: int
    gap: int


def inequalities(condition: Block, ranges: Ranges | None = None) -> Iterator[Inequality]:
    """Yields comparisons that hold wherever the condition does. With `ranges`, negated ones are found too."""
    nodes, waiting, seen = definitions(condition), [(condition.yields[0], True)], set()
    while waiting:
        value, is_set = fact = waiting.pop()
        if fact in seen or not (node := nodes.get(value)):
            continue
        seen.add(fact)
        if node.op == ("and" if is_set else "or"):
            waiting += ((arg, is_set) for arg in node.args)
        elif node.op == "xor" and ranges and ranges[node.args[1]].constant == -1:
            waiting.append((node.args[0], not is_set))
        elif node.op == "less":
            yield Inequality(node.args[0], node.args[1], 1) if is_set else Inequality(node.args[1], node.args[0], 0)


def counters(loop: Loop, constant: Callable[[int], int | None]) -> Iterator[tuple[int, int]]:
    """Yields the start and stop of each state that counts up by one while it is below its stop."""
    nodes = definitions(loop.body)
    carried = dict(zip(loop.state, zip(loop.initial, loop.body.yields, strict=True), strict=True))
    for counter, stop, _ in inequalities(loop.condition):
        start, following = carried.get(counter, (-1, -1))
        step = nodes.get(following)
        if step and step.op == "add" and step.args[0] == counter and constant(step.args[1]) == 1:
            yield start, stop


def reached(loop: Loop, ranges: Ranges) -> list[Range]:
    """Returns bounds on each state at the start or after a pass. A running sum goes at most `limit` steps."""
    nodes, bounds = definitions(loop.body), []
    for state, first, following in zip(loop.state, loop.initial, loop.body.yields, strict=True):
        start, node = ranges[first], nodes.get(following)
        bound = Range.spanning(*start, *ranges[following])
        if node and node.op in ("add", "sub") and node.args[0] == state:
            strides = [loop.limit * (step if node.op == "add" else -step) for step in ranges[node.args[1]]]
            farthest = Range.spanning(*(end + stride for end in start for stride in (0, *strides)))
            bound = bound.clipped(*farthest) if farthest.inside(*ANY) else bound
        bounds.append(bound)
    return bounds


def joined(these: Sequence[Range], those: Sequence[Range]) -> list[Range]:
    return [Range.spanning(*a, *b) for a, b in zip(these, those, strict=True)]


def widened(old: Range, new: Range) -> Range:
    """Sends each end that has moved to the limit of its type, so that iteration ends."""
    if Range.spanning(*old, *new) == MASK:
        return MASK
    return Range(old.low if new.low >= old.low else MIN, old.high if new.high <= old.high else MAX)


def definitions(block: Block) -> dict[int, Node]:
    return {statement.id: statement for statement in block.statements if isinstance(statement, Node)}
