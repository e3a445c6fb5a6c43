"""Gives each value a slot of RAM. Values that are never live together share one, above all where that saves a copy."""

from collections import defaultdict
from collections.abc import Iterable, Set
from itertools import count

from hack_target.compiler.flow import Fork, Path, Repeat
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Ids


def assign_slots(path: Path, ranges: Ranges, placed: Set[int]) -> dict[int, int]:
    """Slot numbers from 0, for all but constants and the values that are `placed` already."""
    liveness = _Liveness({value for value, bounds in ranges.items() if bounds.constant is not None} | placed)
    liveness.walk(path, frozenset())
    clashes, groups = liveness.clashes, {value: {value} for value in liveness.clashes}
    for pair in liveness.copies + liveness.updates:
        if all(value in groups for value in pair):
            small, large = sorted((groups[value] for value in pair), key=len)
            if small is not large and all(clashes[value].isdisjoint(large) for value in small):
                large |= small
                groups.update(dict.fromkeys(small, large))
    slots: dict[int, int] = {}
    for value in sorted(groups):
        if value not in slots:
            used = {slots.get(other) for member in groups[value] for other in clashes[member]}
            slots.update(dict.fromkeys(groups[value], next(slot for slot in count() if slot not in used)))
    return slots


class _Liveness:
    def __init__(self, ignored: Set[int]) -> None:
        self.clashes: dict[int, set[int]] = defaultdict(set)
        self.copies: list[tuple[int, int]] = []
        self.updates: list[tuple[int, int]] = []  # a sum is shorter to ask for in place
        self._ignored = ignored

    def walk(self, path: Path, after: frozenset[int]) -> None:
        """`after` is what must outlast the path."""
        live = after | self._variables(path.yields)
        for step in reversed(path.steps):
            self._define(step.results, live)
            live = live.difference(step.results)
            if isinstance(step, Fork):
                for side in step.then, step.otherwise:
                    self.walk(side, live)
                    self.copies += zip(step.results, side.yields, strict=True)
            elif isinstance(step, Repeat):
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
            self.clashes[value] |= others
            for other in others:
                self.clashes[other].add(value)
