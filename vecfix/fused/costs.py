"""Chooses how many elements a kernel works on at once, and estimates the time to compile it."""

from vecfix.fused import jit
from vecfix.fused.assembly import LANES
from vecfix.graph import Graph

# The most statements for which a value should take four vector registers, and two.
_SIZES, _SIZES_WITH_SEARCH = (3_500, 9_000), (12_000, 15_000)
_SECONDS_A_STATEMENT, _SECONDS_A_REGISTER, _SEARCH_SECONDS = 1e-4, 6e-5, 0.7  # on a 64-bit Arm server


def lanes_for(graph: Graph) -> int:
    """Returns the width of a kernel and of the functions that it calls.

    Several registers to a value keep the processor busy in a small kernel. In a large one they spill, and more lanes
    sit idle in its branches. The search is quicker the more rays it is given.
    """
    registers = 4 >> sum(graph.size > size for size in (_SIZES_WITH_SEARCH if graph.search else _SIZES))
    return min(LANES, registers * jit.processor().register_lanes)


def compile_seconds(graph: Graph) -> float:
    registers = lanes_for(graph) // jit.processor().register_lanes
    return graph.size * (_SECONDS_A_STATEMENT + registers * _SECONDS_A_REGISTER) + _SEARCH_SECONDS * bool(graph.search)
