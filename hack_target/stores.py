"""Writes short straight-line code that writes given words to given addresses.

A store takes two instructions if the ALU can compute the word from D and the address. Loading D takes two more. So
words are grouped by a value of D from which all of them can be computed. This is set cover, solved greedily.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping

from hack_target.listing import load
from hack_target.machine import ALU_CONSTANTS


def stores(words: Mapping[int, int]) -> list[str]:
    """Returns instructions that write each word to its address, once, whatever the registers held."""
    lines: list[str] = []
    for address, word in words.items():
        if word in ALU_CONSTANTS:
            lines += f"@{address}", f"M={ALU_CONSTANTS[word]}"

    uncovered = _Uncovered({address: word for address, word in words.items() if word not in ALU_CONSTANTS})
    d = None
    while uncovered:
        if d is None:
            d = uncovered.best_d()
            lines += load(d)
        group = uncovered.take(d)
        # The last store can also write its word to D at no cost (`MD=`), which may save the next group's load.
        last = max(group, key=lambda address: uncovered.coverage(words[address]))
        d = words[last] if uncovered.coverage(words[last]) else None
        computation = group.pop(last)
        for address in group:
            lines += f"@{address}", f"M={group[address]}"
        lines += f"@{last}", f"{'M' if d is None else 'MD'}={computation}"
    return lines


class _Uncovered:
    """Holds the words not yet stored, indexed by each value of D that covers them."""

    def __init__(self, words: Mapping[int, int]) -> None:
        self._computations = {address: _computations(word, address) for address, word in words.items()}
        self._groups: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for address, computations in self._computations.items():
            for d, computation in computations.items():
                self._groups[d][address] = computation
        self._largest_first = [(-len(group), d) for d, group in self._groups.items()]
        heapq.heapify(self._largest_first)

    def __bool__(self) -> bool:
        return bool(self._computations)

    def coverage(self, d: int) -> int:
        return len(self._groups.get(d, ()))

    def best_d(self) -> int:
        # Lazy greedy: groups only shrink, so a heap entry is updated only when it reaches the top.
        while True:
            rank, d = heapq.heappop(self._largest_first)
            covered = self.coverage(d)
            if covered == -rank:
                return d
            if covered:
                heapq.heappush(self._largest_first, (-covered, d))

    def take(self, d: int) -> dict[int, str]:
        """Remove the words that `d` covers, and return the ALU computation for each, by address."""
        group = dict(self._groups[d])
        for address in group:
            for other in self._computations.pop(address):
                del self._groups[other][address]
        return group


def _computations(word: int, address: int) -> dict[int, str]:
    """Maps each usable value of D to the ALU computation that then gives `word`, with `address` in A."""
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
