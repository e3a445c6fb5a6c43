"""Allocates RAM slots by colouring the interference graph, after coalescing values that are copied to each other.

An array shares its slot with the one that it is made from, unless that is read later. So most stores are in place.
A set of values is an integer, with a bit for each id.
"""

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field

from hack_target.compiler.flow import IfElse, Region, While
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Ids


@dataclass
class _Group:
    """These values share a slot."""

    values: list[int] = field(default_factory=list)
    members: int = 0
    live: int = 0  # the other values that are live where a member is defined
    layout: Hashable = None

    def interferes(self, other: "_Group") -> bool:
        return bool(self.live & other.members or other.live & self.members) or self.layout != other.layout

    def absorb(self, other: "_Group") -> None:
        self.values += other.values
        self.members |= other.members
        self.live |= other.live


def assign_slots(
    region: Region, ranges: Ranges, placed: Set[int], layouts: Mapping[int, Hashable], copies: Iterable[tuple[int, int]]
) -> list[list[int]]:
    """Returns the values of each slot, for all but constants and those that are `placed` already.

    Values share a slot only if they have the same layout, or none. `copies` are made after the region.
    """
    liveness = _Liveness({value for value, bounds in ranges.items() if bounds.constant is not None} | placed)
    liveness.walk(region, 0)
    groups = liveness.groups
    for value, group in groups.items():
        group.layout = layouts.get(value)
    for pair in [*liveness.copies, *liveness.updates, *copies]:
        if all(value in groups for value in pair):
            small, large = sorted((groups[value] for value in pair), key=lambda group: len(group.values))
            if small is not large and not small.interferes(large):
                large.absorb(small)
                groups.update(dict.fromkeys(small.values, large))
    slots: list[_Group] = []
    for group in {id(group): group for _, group in sorted(groups.items())}.values():
        if slot := next((slot for slot in slots if not slot.interferes(group)), None):
            slot.absorb(group)
        else:
            slots.append(group)
    return [slot.values for slot in slots]


class _Liveness:
    def __init__(self, ignored: Set[int]) -> None:
        self.groups: dict[int, _Group] = {}
        self.copies: list[tuple[int, int]] = []
        self.updates: list[tuple[int, int]] = []  # a sum in place takes fewer instructions
        self._ignored = ignored

    def walk(self, region: Region, after: int) -> None:
        """Notes which values are live together in a region. `after` is what must outlast it."""
        live = after | self._variables(region.yields)
        for step in reversed(region.steps):
            self._define(step.results, live)
            live &= ~self._variables(step.results)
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
            elif step.op in ("within", "index", "abs", "store"):
                self.copies.append((step.id, step.args[0]))
            elif step.op in ("add", "sub"):
                self.updates.append((step.id, step.args[0]))
            live |= self._variables(step.reads)

    def _variables(self, values: Iterable[int]) -> int:
        return sum(1 << value for value in set(values) if value not in self._ignored)

    def _define(self, values: Ids, live: int) -> None:
        live |= self._variables(values)
        for value in values:
            if value not in self._ignored:
                self.groups[value] = _Group([value], 1 << value, live ^ 1 << value)
