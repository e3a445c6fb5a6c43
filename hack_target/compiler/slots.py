"""Allocates RAM slots by colouring the interference graph, after coalescing values that are copied to each other."""

from collections import defaultdict
from collections.abc import Iterable, Set
from itertools import count

from hack_target.compiler.flow import IfElse, Region, While
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Ids


def assign_slots(region: Region, ranges: Ranges, placed: Set[int]) -> dict[int, int]:
    """Slot numbers from 0, for all but constants and the values that are `placed` already."""
    liveness = _Liveness({value for value, bounds in ranges.items() if bounds.constant is not None} | placed)
    liveness.walk(region, frozenset())
    interferences, groups = liveness.interferences, {value: {value} for value in liveness.interferences}
    for pair in liveness.copies + liveness.updates:
        if all(value in groups for value in pair):
            small, large = sorted((groups[value] for value in pair), key=len)
            if small is not large and all(interferences[value].isdisjoint(large) for value in small):
                large |= small
                groups.update(dict.fromkeys(small, large))
    slots: dict[int, int] = {}
    for value in sorted(groups):
        if value not in slots:
            used = {slots.get(other) for member in groups[value] for other in interferences[member]}
            slots.update(dict.fromkeys(groups[value], next(slot for slot in count() if slot not in used)))
    return slots


class _Liveness:
    def __init__(self, ignored: Set[int]) -> None:
        self.interferences: dict[int, set[int]] = defaultdict(set)
        self.copies: list[tuple[int, int]] = []
        self.updates: list[tuple[int, int]] = []  # a sum in place takes fewer instructions
        self._ignored = ignored

    def walk(self, region: Region, after: frozenset[int]) -> None:
        """`after` is what must outlast the region."""
        live = after | self._variables(region.yields)
        for step in reversed(region.steps):
            self._define(step.results, live)
            live = live.difference(step.results)
            if isinstance(step, IfElse):
                for side in step.then, step.otherwise:
                    self.walk(side, live)
                    self.copies += zip(step.results, side.yields, strict=True)
            elif isinstance(step, While):
                throughout = live | self._variables((step.head.reads | step.body.reads).difference(step.state))
                self._define(step.state, throughout)
                self.walk(step.body, throughout)
                self.walk(step.head, throughout | self._variables(step.state))
                for others in step.body.yields, step.results, step.initial:
                    self.copies += zip(step.state, others, strict=True)
            elif step.op in ("within", "index", "abs"):
                self.copies.append((step.id, step.args[0]))
            elif step.op in ("add", "sub"):
                self.updates.append((step.id, step.args[0]))
            live |= self._variables(step.reads)

    def _variables(self, values: Iterable[int]) -> frozenset[int]:
        return frozenset(value for value in values if value not in self._ignored)

    def _define(self, values: Ids, live: frozenset[int]) -> None:
        made = self._variables(values)
        for value in made:
            others = (live | made) - {value}
            self.interferences[value] |= others
            for other in others:
                self.interferences[other].add(value)
