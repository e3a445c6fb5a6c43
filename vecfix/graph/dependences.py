"""Finds the values that each value is computed from, through branches and loops."""

from collections.abc import Iterable, Mapping, Sequence

from vecfix.graph.statements import Block, Branch, Ids, Node


def dependences(block: Block) -> dict[int, Ids]:
    """Returns the operands of each value, at any depth. A branch's or loop's results depend on its mask too."""
    edges: dict[int, Ids] = {}
    for statement in block.walk():
        if isinstance(statement, Node):
            edges[statement.id] = statement.args
        elif isinstance(statement, Branch):
            for result, *sides in zip(statement.results, statement.body.yields, statement.otherwise, strict=True):
                edges[result] = statement.mask, *sides
        else:
            edges.update(zip(statement.state, zip(statement.initial, statement.body.yields, strict=True), strict=True))
            for result, state in zip(statement.results, statement.state, strict=True):
                edges[result] = statement.mask, state
    return edges


def reachable(edges: Mapping[int, Sequence[int]], roots: Iterable[int]) -> set[int]:
    """Returns the roots, and every value that edges lead to from them."""
    found, waiting = set[int](), list(roots)
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            waiting += edges.get(value, ())
    return found
