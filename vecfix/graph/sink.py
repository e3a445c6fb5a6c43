"""Moves an operation into the one branch that uses it, so that it is skipped with that branch."""

from collections import defaultdict
from dataclasses import replace

from vecfix.graph.statements import Block, Branch, Node, Statement, with_blocks

_FIXED = "search", "result"  # The results of one search or call stay side by side, so that it runs once.


def sink(block: Block) -> Block:
    """Sinks operations, except any that may fault: the lanes that skip the branch must still find its fault."""
    users: dict[int, set[int | None]] = defaultdict(set)  # the place of a branch, or None for any other use
    moved: dict[int, list[Statement]] = defaultdict(list)
    kept: list[tuple[int, Statement]] = []
    for value in block.yields:
        users[value].add(None)
    for place, statement in reversed(list(enumerate(block.statements))):
        home = None
        may_move = (
            isinstance(statement, Node) and not statement.may_fault and statement.args and statement.op not in _FIXED
        )
        if may_move and len(users[statement.results[0]]) == 1:
            [home] = users[statement.results[0]]
        if home is None:
            kept.append((place, statement))
        else:
            moved[home].append(statement)
        if isinstance(statement, Branch):
            uses = [(value, place) for value in statement.body.reads]
            uses_outside = [statement.mask, *statement.otherwise]
        else:
            uses, uses_outside = [], list(statement.reads)
        for value, user in [*uses, *((value, home) for value in uses_outside)]:
            users[value].add(user)
    return Block(tuple(_with_sunk(statement, moved[place][::-1]) for place, statement in reversed(kept)), block.yields)


def _with_sunk(statement: Statement, arrivals: list[Statement]) -> Statement:
    if isinstance(statement, Branch):
        return replace(statement, body=sink(Block((*arrivals, *statement.body.statements), statement.body.yields)))
    return with_blocks(statement, sink)
