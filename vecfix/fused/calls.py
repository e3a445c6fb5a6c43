"""Passes operands and results between a kernel and a function that is compiled apart.

They travel in one block of the caller's stack. The function returns -1, or 0 if a live lane has faulted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from vecfix import cache
from vecfix.fused.assembly import I32, POINTER, Register
from vecfix.graph import Graph
from vecfix.graph.dependences import needed_operands
from vecfix.lazy import cached_property


@dataclass(frozen=True)
class Callee:
    """Names a function's machine code. An operand that is the same in all lanes stays a single number."""

    graph: Graph
    lanes: int
    widths: tuple[int, ...]  # of the operands that are not tables

    @cached_property
    def name(self) -> str:
        return f"function_{cache.digest(self)}"

    @cached_property
    def result_widths(self) -> list[int]:
        widths = [*self.widths, *[1] * len(self.graph.table_widths)]
        return [max((widths[place] for place in places), default=1) for places in needed_operands(self.graph)]

    @cached_property
    def offsets(self) -> list[int]:
        """Returns where the live lanes, each operand, each table and each result lie, and the end, in 32-bit words.

        The spill area's address comes first, and then the widest, which so stay aligned.
        """
        sizes = [self.lanes, *self.widths, *[2] * len(self.graph.table_widths), *self.result_widths]
        order = sorted(range(len(sizes)), key=lambda place: -sizes[place])
        starts = accumulate((sizes[place] for place in order), initial=4)
        return [start for _, start in sorted(zip([*order, len(sizes)], starts, strict=True))]

    def call(self, operands: Sequence[Register], live: Register, on_fault: str) -> list[Register]:
        """Emits a call, and returns its results. A table is given as the address of its (pointer, length) pair."""
        function, arguments = live.function, live.function.buffer(self.offsets[-1])
        arguments.store(function.arguments.load(POINTER))
        for offset, operand in zip(self.offsets, (live, *operands), strict=False):
            arguments.offset(offset).store(operand)
        function.jump_if(function.call(self.name, arguments).compare("eq", 0), on_fault)
        places = zip(self.offsets[1 + len(operands) : -1], self.result_widths, strict=True)
        return [arguments.offset(offset).load(I32, width) for offset, width in places]
