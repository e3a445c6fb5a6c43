"""Removes the statements, results and loop state that feed no result."""

from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import compress

from vecfix.graph.dependences import dependences, reachable
from vecfix.graph.statements import Block, Branch, Graph, Ids, Loop, Node, Statement, kept_with_graph
from vecfix.primitives import Mode


def prune(block: Block, *, keep_faults: bool) -> Block:
    """Removes dead code. With `keep_faults`, whatever may fault stays, as rewriting must not hide a fault."""
    roots = list(block.yields)
    if keep_faults:
        for each in filter(may_fault, block.walk()):
            roots += (each.id, *each.args) if isinstance(each, Node) else (each.mask,)
    return _swept(block, block.yields, reachable(dependences(block), roots), keep_faults)


def may_fault(statement: Statement) -> bool:
    """Returns whether it, or anything inside it, may fault."""
    if isinstance(statement, Node):
        return statement.may_fault
    return (isinstance(statement, Loop) and statement.may_fault) or any(block.may_fault for block in statement.blocks)


def _swept(block: Block, yields: Ids, live: Set[int], keep_faults: bool) -> Block:
    kept: list[Statement] = []
    for statement in block.statements:
        if live.isdisjoint(statement.results) and not (keep_faults and may_fault(statement)):
            continue
        if not isinstance(statement, Node):
            used = [value in live for value in (statement.state if isinstance(statement, Loop) else statement.results)]
            results, body = _pick(statement.results, used), statement.body
            body = _swept(body, _pick(body.yields, used), live, keep_faults)
            if isinstance(statement, Branch):
                statement = replace(statement, results=results, body=body, otherwise=_pick(statement.otherwise, used))
            else:
                state, initial = _pick(statement.state, used), _pick(statement.initial, used)
                test = _swept(statement.condition, statement.condition.yields, live, keep_faults)
                statement = replace(statement, results=results, state=state, initial=initial, condition=test, body=body)
        kept.append(statement)
    return Block(tuple(kept if keep_faults else _with_narrowed_calls(kept)), yields)


def _with_narrowed_calls(statements: list[Statement]) -> Iterator[Statement]:
    """Makes each call compute only the results that are read, so that it faults just as inlined code would."""
    wanted: dict[int, list[int]] = {}
    for node in statements:
        if isinstance(node, Node) and node.op == "result":
            wanted.setdefault(node.args[0], []).append(node.mode.column)
    for each in statements:
        if isinstance(each, Node) and each.op == "invoke":
            operands = dict(zip(each.mode.function.parameters, each.args, strict=True))
            function = _narrowed(each.mode.function, tuple(wanted[each.id]))
            yield replace(each, args=tuple(operands[p] for p in function.parameters), mode=Mode(function=function))
        elif isinstance(each, Node) and each.op == "result":
            yield replace(each, mode=each.mode._replace(column=wanted[each.args[0]].index(each.mode.column)))
        else:
            yield each


@kept_with_graph
def _narrowed(function: Graph, columns: Ids) -> Graph:
    yields = tuple(function.body.yields[column] for column in columns)
    if yields == function.body.yields:
        return function
    return Graph(prune(Block(function.body.statements, yields), keep_faults=False), function.types)


def _pick(ids: Ids, used: list[bool]) -> Ids:
    return tuple(compress(ids, used))
