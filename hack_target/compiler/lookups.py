"""Does costly work that follows from one value of few steps at start-up, into a table with a row for each step."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import NamedTuple

from hack_target.compiler.hoisting import tidied
from hack_target.compiler.tabulation import Series
from hack_target.compiler.words import stored_words
from vecfix.graph.ranges import Range, Ranges
from vecfix.graph.statements import Block, Node, Statement, rewritten
from vecfix.primitives import Mode

_LEAST_USES = 4  # pixels for each row of a table


class Lookup(NamedTuple):
    """`work` yields what is kept for each `key` within `bounds`. A kept value `v` is gathered from slot `~v`."""

    key: int
    bounds: Range
    work: Block


def with_lookups(
    body: Block, keys: Set[int], series: Mapping[int, Series], ranges: Ranges, pixels: int, room: int
) -> tuple[Block, list[Lookup]]:
    """Returns the body with costly operations looked up, and the tables, which take at most `room` words."""
    lookups = []
    for key in sorted(keys):
        work, known, kept, rows = list[Node](), {key}, list[int](), len(series[key].cells)
        for node in body.walk() if rows * _LEAST_USES <= pixels else ():
            if not isinstance(node, Node) or node.may_fault or node.id not in series or known.isdisjoint(node.args):
                continue
            if all(arg in known or ranges[arg].constant is not None for arg in node.args):
                work.append(node)
                known.add(node.id)
                if node.op in ("divide", "root") and (words := rows * stored_words(ranges[node.id])) <= room:
                    kept.append(node.id)
                    room -= words
        if kept:
            lookups.append(Lookup(key, Range.spanning(*series[key].cells), tidied(work, kept)))
            body = tidied(_looked_up(body, key, set(kept)).statements, body.yields)
    return body, lookups


def _looked_up(block: Block, key: int, kept: Set[int]) -> Block:
    def gather(each: Statement) -> list[Statement] | None:
        if isinstance(each, Node) and each.id in kept:
            return [replace(each, op="gather", args=(key,), mode=Mode(slot=~each.id))]
        return None

    return rewritten(block, gather)
