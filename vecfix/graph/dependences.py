"""Finds the values that each value is computed from, through branches and loops."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from vecfix.graph.statements import Block, Branch, Graph, Ids, Node, kept_with_graph


def dependences(block: Block) -> dict[int, Ids]:
    """Returns the operands of each value, at any depth. A branch's or loop's results depend on its mask too.

    Each result of a call depends on just those of the call's operands that it is computed from.
    """
    edges: dict[int, Ids] = {}
    calls: dict[int, Node] = {}
    for statement in block.walk():
        if isinstance(statement, Node):
            edges[statement.id] = statement.args
            if statement.op == "invoke":
                edges[statement.id], calls[statement.id] = (), statement
            elif statement.op == "result":
                call = calls[statement.args[0]]
                places = needed_operands(call.mode.function)[statement.mode.column]
                edges[statement.id] = call.id, *(call.args[place] for place in places)
        elif isinstance(statement, Branch):
            for result, *sides in zip(statement.results, statement.body.yields, statement.otherwise, strict=True):
                edges[result] = statement.mask, *sides
        else:
            edges.update(zip(statement.state, zip(statement.initial, statement.body.yields, strict=True), strict=True))
            for result, state in zip(statement.results, statement.state, strict=True):
                edges[result] = statement.mask, state
    return edges


@kept_with_graph
def needed_operands(function: Graph) -> list[set[int]]:
    """Returns, for each result, the places among the function's parameters of those that it is computed from."""
    edges, places = dependences(function.body), {each: place for place, each in enumerate(function.parameters)}
    nodes = (node for node in function.body.walk() if isinstance(node, Node) and node.op in ("input", "count"))
    given = {node.id: places[node.op, node.mode.slot] for node in nodes}
    return [{given[value] for value in reachable(edges, [result]) & given.keys()} for result in function.body.yields]


def users_of(edges: Mapping[int, Ids]) -> dict[int, list[int]]:
    """Returns the edges, reversed."""
    users = defaultdict[int, list[int]](list)
    for value, operands in edges.items():
        for operand in operands:
            users[operand].append(value)
    return users


def array_sizes(block: Block) -> dict[int, int]:
    """Returns the number of cells in each value that may be an array."""
    nodes = [each for each in block.walk() if isinstance(each, Node)]
    made = {node.id: node.mode.width for node in nodes if node.op in ("array", "store")}
    if not made:
        return {}
    users = users_of(dependences(block) | {node.id: () for node in nodes if node.op == "load"})
    return {
        value: size
        for size in set(made.values())
        for value in reachable(users, (array for array, cells in made.items() if cells == size))
    }


def reachable(edges: Mapping[int, Sequence[int]], roots: Iterable[int]) -> set[int]:
    """Returns the roots, and every value that edges lead to from them."""
    found, waiting = set[int](), list(roots)
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            waiting += edges.get(value, ())
    return found
