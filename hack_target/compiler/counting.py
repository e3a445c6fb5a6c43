"""Makes a listing count its own cycles, since the Hack computer has no timer.

As in Ball and Larus's event counting, only the edges off a spanning tree count. The tree is of the shortest paths from
the places that computed jumps reach, so each other edge counts the cycles by which it is a detour. No detour is
negative. So those that are too short to repay their instructions can be left out, and the count is never too high.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from itertools import chain, count, islice

from hack_target.compiler.words import Verbatim
from hack_target.listing import is_instruction
from hack_target.machine import LARGEST_CONSTANT

_LEAST_DETOUR = 8  # cycles
_LOOK_AHEAD = 32  # instructions that are searched for the next use of D
_BY_STRIDE = "steps_"  # These routines are entered at addresses that are worked out from their lengths.


def counted(parts: Mapping[str, list[str]], counter: int, spare: int) -> dict[str, list[str]]:
    """Returns the parts, with code that takes each cycle off the word at `counter`. It may use the word at `spare`.

    No part may fall into another. The first gains the code that jumps are diverted through.
    """
    flow = _Flow(parts)
    before = defaultdict[int, list[str]](list)
    after, replaced, diversions = {}, {}, []

    def tally(cycles: int, at: int | None) -> list[str]:
        """Returns the code for a detour that goes on at this instruction. It counts its own cycles too."""
        keeps_d = flow.reads_d(at)
        code = f"@{min(cycles + 4 + 4 * keeps_d, LARGEST_CONSTANT)} D=A @{counter} M=M-D"
        return (f"@{spare} M=D {code} @{spare} D=M" if keeps_d else code).split()

    for at, to, cycles in flow.detours():
        if cycles < _LEAST_DETOUR:
            continue
        if not flow.is_conditional(at):
            if (spot := min(flow.spots_before(at), key=flow.reads_d, default=None)) is not None:
                before[flow.lines[spot]] += tally(cycles, spot)
        elif to is not None and not flow.is_fixed[at] and flow.texts[at + 1][0] == "@":
            if to == at + 1:
                after[flow.lines[at]] = tally(cycles, to)
            elif (target := flow.texts[at - 1])[0] == "@" and not {*"AM"} & {*flow.texts[at].partition(";")[0]}:
                replaced[flow.lines[at - 1]] = f"@count.{at}"
                diversions += [f"(count.{at})", *tally(cycles + 2, to), target, "0;JMP"]

    def rewritten(number: int, line: str) -> list[str]:
        return [*before.get(number, ()), replaced.get(number, line), *after.get(number, ())]

    numbers = count()
    results = {name: [new for line in lines for new in rewritten(next(numbers), line)] for name, lines in parts.items()}
    results[next(iter(parts))] += ["(count)", *diversions]
    return results


class _Flow:
    """Holds a listing's instructions, numbered from 0, and the ways from each to the next."""

    def __init__(self, parts: Mapping[str, list[str]]) -> None:
        self.lines: list[int] = []  # the number of each instruction's line, through all the parts
        self.texts: list[str] = []
        self.is_fixed: list[bool] = []  # Its distance from its neighbours matters.
        labels, self._by_stride = dict[str, int](), set[int]()
        named = ((name, line) for name, lines in parts.items() for line in lines)
        for number, (name, line) in enumerate(named):
            if line.startswith("("):
                labels[f"@{line[1:-1]}"] = len(self.texts)
            elif is_instruction(line):
                if name.startswith(_BY_STRIDE):
                    self._by_stride.add(len(self.texts))
                self.lines.append(number)
                self.texts.append(line.split()[0])
                self.is_fixed.append(isinstance(line, Verbatim) or name.startswith(_BY_STRIDE))
        labelled = {labels[text] for text in self.texts if text in labels}
        self._roots = {0, *self._by_stride}
        self._ways: list[list[int | None]] = []  # None stands for a computed jump.
        target = None
        for at, text in enumerate(self.texts):
            target = None if at in labelled else target
            if text[0] == "@":
                target = labels.get(text)
                if target is not None and ";" not in self.texts[at + 1]:
                    self._roots.add(target)
            self._ways.append([target] * (";" in text) + [at + 1] * (not text.endswith("JMP")))
            target = None if "A" in text.rpartition("=")[0] else target
        self._entries = Counter(chain(*self._ways))
        self._roots.update(at for at in range(len(self.texts)) if not self._entries[at])

    def detours(self) -> Iterator[tuple[int, int | None, int]]:
        """Yields each edge, and how many cycles longer it is than the shortest path to its end."""
        distances: dict[int | None, int] = dict.fromkeys((None, *self._roots), 0)
        queue = deque(sorted(self._roots))
        while queue:
            for to in self._ways[at := queue.popleft()]:
                if to is not None and to not in distances:
                    distances[to] = distances[at] + 1
                    queue.append(to)
                yield at, to, distances[at] + 1 - distances[to]

    def is_conditional(self, at: int) -> bool:
        return len(self._ways[at]) > 1

    def spots_before(self, last: int) -> Iterator[int]:
        """Yields the instructions that run just when `last` does, and before which code that changes A may go."""
        for at in range(last, -1, -1):
            is_held = (self.is_fixed[at] and self.is_fixed[at - 1]) or at in self._by_stride
            if self.texts[at][0] == "@" and not is_held:
                yield at
            if at in self._roots or self._entries[at] > 1 or self._ways[at - 1] != [at]:
                return

    def reads_d(self, at: int | None) -> bool:
        """Returns False if D is sure to be set before it is next read."""
        for text in islice(self._onward(at), _LOOK_AHEAD):
            targets, _, computation = text.rpartition("=")
            if text[0] != "@" and "D" in targets + computation:
                return "D" in computation
        return True

    def _onward(self, at: int | None) -> Iterator[str]:
        while at is not None:
            yield self.texts[at]
            at = None if self.is_conditional(at) else self._ways[at][0]
