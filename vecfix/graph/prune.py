"""Removes the statements that feed no result."""

from collections.abc import Sequence
from dataclasses import replace

from vecfix.graph.statements import Block, Branch, Ids, Loop, Node, Statement


def prune(block: Block, *, keep_faults: bool) -> Block:
    """With `keep_faults`, whatever may fault stays too: rewriting must not hide a fault of the program as written."""
    needed = set(block.yields)
    kept: list[Statement] = []
    for statement in reversed(block.statements):
        used = [index for index, result in enumerate(statement.results) if result in needed]
        if not used and not (keep_faults and may_fault(statement)):
            continue
        if isinstance(statement, Branch):
            statement = _prune_branch(statement, used, keep_faults)
        elif isinstance(statement, Loop):
            statement = _prune_loop(statement, used, keep_faults)
        needed |= statement.reads
        kept.append(statement)
    return Block(tuple(reversed(kept)), block.yields)


def may_fault(statement: Statement) -> bool:
    if isinstance(statement, Node):
        return statement.may_fault
    inside = (inner for block in statement.blocks for inner in block.statements)
    return (isinstance(statement, Loop) and statement.may_fault) or any(map(may_fault, inside))


def _prune_branch(branch: Branch, used: Sequence[int], keep_faults: bool) -> Branch:
    body = prune(Block(branch.body.statements, _pick(branch.body.yields, used)), keep_faults=keep_faults)
    return replace(branch, results=_pick(branch.results, used), body=body, otherwise=_pick(branch.otherwise, used))


def _prune_loop(loop: Loop, used: Sequence[int], keep_faults: bool) -> Loop:
    condition = prune(loop.condition, keep_faults=keep_faults)
    while True:  # until the state that is kept is all the state that is read
        body = prune(Block(loop.body.statements, _pick(loop.body.yields, used)), keep_faults=keep_faults)
        read = condition.reads | body.reads
        wanted = [index for index, value in enumerate(loop.state) if index in used or value in read]
        if len(wanted) == len(used):
            break
        used = wanted
    results, state, initial = (_pick(ids, used) for ids in (loop.results, loop.state, loop.initial))
    return replace(loop, results=results, state=state, initial=initial, condition=condition, body=body)


def _pick(ids: Ids, indices: Sequence[int]) -> Ids:
    return tuple(ids[index] for index in indices)
