"""Chooses how many elements a kernel works on at once, and estimates the time to compile it."""

from vecfix.fused import jit
from vecfix.fused.assembly import LANES
from vecfix.graph import Graph


def lanes_for(graph: Graph) -> int:
    return LANES if graph.size < 3000 else jit.register_lanes()


def compile_seconds(graph: Graph) -> float:
    return graph.size * 1e-4
