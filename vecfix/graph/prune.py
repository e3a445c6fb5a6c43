"""Removes the statements, results and loop state that feed no result."""

from collections.abc import Set
from dataclasses import replace
from itertools import compress

from vecfix.graph.dependences import dependences, reachable
from vecfix.graph.statements import Block, Branch, Ids, Loop, Node, Statement


def prune(block: Block, *, keep_faults: bool) -> Block:
    """Removes dead code. With `keep_faults`, whatever may fault stays, as rewriting must not hide a fault."""
    roots = list(block.yields)
    if keep_faults:
        roots += (each.id if isinstance(each, Node) else each.mask for each in block.walk() if may_fault(each))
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
    return Block(tuple(kept), yields)


def _pick(ids: Ids, used: list[bool]) -> Ids:
    return tuple(compress(ids, used))
