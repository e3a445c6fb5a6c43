"""Makes a `tabulate` overwrite an array of which each element reads only its own cell, so that one array serves."""

from dataclasses import replace
from typing import TypeGuard

from hack_target.compiler.words import stored_words
from vecfix.graph.dependences import array_sizes
from vecfix.graph.fold import Folded
from vecfix.graph.statements import Loop, Node, Statement, rewritten


def in_place(folded: Folded) -> Folded:
    """Starts such a tabulation from the old array. If that is needed later, it gets another slot, and so is copied."""
    sizes = array_sizes(folded.body)
    layouts = {value: (cells, stored_words(folded.ranges[value])) for value, cells in sizes.items()}

    def overwriting(loop: Statement) -> list[Statement] | None:
        if not (isinstance(loop, Loop) and loop.is_tabulation):
            return None
        # Folding unrolls the loop over a single row or column.
        inner = next((each for each in loop.body.statements if isinstance(each, Loop) and each.is_tabulation), loop)
        outer_state = dict(zip(inner.state, loop.state if inner is loop else inner.initial, strict=True))
        for store in inner.body.nodes("store"):
            carried, place, _ = store.args
            alike = [value for value in sorted(loop.reads) if layouts.get(value) == layouts[store.id]]
            old = next((value for value in alike if _places_read(loop, value) == {place}), None)
            if old is not None and carried in outer_state:
                loop = _started_from(loop, loop.state.index(outer_state[carried]), old, carried)
        return [loop]

    return folded._replace(body=rewritten(folded.body, overwriting))


def _places_read(loop: Loop, array: int) -> set[int]:
    return {each.args[1] for each in loop.body.walk() if _loads(each, array)}


def _loads(statement: Statement, array: int) -> TypeGuard[Node]:
    return isinstance(statement, Node) and statement.op == "load" and statement.args[0] == array


def _started_from(loop: Loop, position: int, old: int, carried: int) -> Loop:
    def redirected(each: Statement) -> list[Statement] | None:
        return [replace(each, args=(carried, each.args[1]))] if _loads(each, old) else None

    initial = *loop.initial[:position], old, *loop.initial[position + 1 :]
    return replace(loop, initial=initial, body=rewritten(loop.body, redirected))
