"""Makes one routine of a branch or loop that was traced several times, and a call of each copy.

A `call` node passes the values that the statement read, and a `call_result` node follows it for each result. The
routine reads argument n from input slot `~n`, and tables from their own slots.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from vecfix.graph.ranges import ANY, MASK
from vecfix.graph.statements import Block, Branch, Graph, Ids, Node, Statement, Values, rewritten
from vecfix.primitives import Mode, Operation, define

define("call", Operation(None, None, ("slot",)))  # The slot is the routine's number.
define("call_result", Operation(1, None, ("slot", "column", "bounds"), cost=0))

_SMALLEST = 60  # statements


class _Copy(NamedTuple):
    statement: Statement
    reads: Ids  # in order of first use
    constants: list[Node]


def outlined(graph: Graph, number: int) -> tuple[Graph, Graph] | None:
    """Returns the graph with its largest repeat made calls of routine `number`, and that routine, or else None."""
    repeats: dict[Hashable, list[_Copy]] = defaultdict(list)
    for statement in graph.body.walk():
        if not isinstance(statement, Node) and _size(statement) >= _SMALLEST:
            shape, copy = _described(statement)
            repeats[shape].append(copy)
    copies = max(repeats.values(), key=lambda each: (len(each) - 1) * _size(each[0].statement), default=[])
    if len(copies) < 2:
        return None
    types = Values(graph.types)
    alike = zip(*(copy.constants for copy in copies), strict=True)
    differing = [place for place, nodes in enumerate(alike) if len({node.mode.value for node in nodes}) > 1]
    calls: dict[Ids, Sequence[Statement]] = {}
    for statement, reads, constants in copies:
        passed = [constants[place] for place in differing]
        arguments = *reads, *(node.id for node in passed)
        call = Node(types.new("Int32"), "call", arguments, Mode(slot=number), statement.source)
        results = (
            Node(result, "call_result", call.results, mode, statement.source)
            for column, result in enumerate(statement.results)
            for mode in [Mode(slot=number, column=column, bounds=MASK if types[result] == "Mask" else ANY)]
        )
        calls[_name(statement)] = *passed, call, *results
    inputs = [Node(value, "input", (), Mode(slot=~place), statement.source) for place, value in enumerate(arguments)]
    body = rewritten(Block((statement,), statement.results), lambda each: () if each in passed else None)
    routine = Graph(Block((*inputs, *body.statements), body.yields), types)
    return Graph(rewritten(graph.body, lambda each: calls.get(_name(each))), types), routine


def _size(statement: Statement) -> int:
    return Block((statement,), ()).size


def _name(statement: Statement) -> Ids:
    return statement.results or (~id(statement),)


def _described(statement: Statement) -> tuple[Hashable, _Copy]:
    """Returns a key that all copies of a statement share, and this copy's own operands and constants."""
    numbers: dict[int, int] = {}
    inside = list(Block((statement,), ()).walk())

    def parts() -> Iterator[Hashable]:
        for each in inside:
            if isinstance(each, Node):
                kind: Hashable = each.op, each.mode._replace(value=0)
                groups = [each.args]
            elif isinstance(each, Branch):
                kind, groups = len(each.body.statements), [(each.mask,), each.otherwise, each.body.yields]
            else:
                kind = each.limit, each.may_fault, *(len(block.statements) for block in each.blocks)
                groups = [each.state, each.initial, each.condition.yields, each.body.yields]
            yield kind
            yield from (tuple(numbers.setdefault(n, len(numbers)) for n in ids) for ids in (each.results, *groups))

    shape = tuple(parts())
    reads = tuple(value for value in numbers if value in statement.reads)
    return shape, _Copy(statement, reads, [each for each in inside if isinstance(each, Node) and each.op == "const"])
