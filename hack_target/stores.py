"""Short straight-line code that writes given words to given addresses.

A store is two instructions if the ALU can make the word from D and the address, and loading D is two more. So words
are grouped by a D that serves them all: a set cover, solved greedily.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping

from hack_target.listing import load

_CONSTANTS = {0: "0", 1: "1", 0xFFFF: "-1"}


def stores(words: Mapping[int, int]) -> list[str]:
    """Instructions that write each word to its address, once, whatever the registers held."""
    lines: list[str] = []
    for address, word in words.items():
        if word in _CONSTANTS:
            lines += f"@{address}", f"M={_CONSTANTS[word]}"

    waiting = _Waiting({address: word for address, word in words.items() if word not in _CONSTANTS})
    d = None
    while waiting:
        if d is None:
            d = waiting.most_useful()
            lines += load(d)
        group = waiting.take(d)
        # The group's last store can leave its word in D for nothing, which may serve another group.
        last = max(group, key=lambda address: waiting.served_by(words[address]))
        d = words[last] if waiting.served_by(words[last]) else None
        computation = group.pop(last)
        for address in group:
            lines += f"@{address}", f"M={group[address]}"
        lines += f"@{last}", f"{'M' if d is None else 'MD'}={computation}"
    return lines


class _Waiting:
    """The words not yet stored, indexed by each D that would serve them."""

    def __init__(self, words: Mapping[int, int]) -> None:
        self._ways = {address: _ways_to_make(word, address) for address, word in words.items()}
        self._groups: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for address, ways in self._ways.items():
            for d, computation in ways.items():
                self._groups[d][address] = computation
        self._largest_first = [(-len(group), d) for d, group in self._groups.items()]
        heapq.heapify(self._largest_first)

    def __bool__(self) -> bool:
        return bool(self._ways)

    def served_by(self, d: int) -> int:
        return len(self._groups.get(d, ()))

    def most_useful(self) -> int:
        # Groups only shrink, so an entry is brought up to date when it reaches the top.
        while True:
            rank, d = heapq.heappop(self._largest_first)
            served = self.served_by(d)
            if served == -rank:
                return d
            if served:
                heapq.heappush(self._largest_first, (-served, d))

    def take(self, d: int) -> dict[int, str]:
        """Remove the words that `d` serves, and give each one's computation by address."""
        group = dict(self._groups[d])
        for address in group:
            for other in self._ways.pop(address):
                del self._groups[other][address]
        return group


def _ways_to_make(word: int, address: int) -> dict[int, str]:
    """Each D from which one computation gives the word while A holds the address."""
    return {
        (word - address) & 0xFFFF: "D+A",
        (word + address) & 0xFFFF: "D-A",
        (address - word) & 0xFFFF: "A-D",
        (word - 1) & 0xFFFF: "D+1",
        (word + 1) & 0xFFFF: "D-1",
        -word & 0xFFFF: "-D",
        ~word & 0xFFFF: "!D",
        word: "D",
    }
