"""Compiles the routines behind `search`, or finds them in the cache, and links them."""

import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path

from vecfix import cache as disk
from vecfix.fused import jit
from vecfix.fused.assembly import I64, POINTER, Function
from vecfix.fused.blocks import BlockEmitter
from vecfix.fused.search import ANY_HIT, EXACT, NEAREST, Column, table_address
from vecfix.graph import Graph
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist
from vecfix.primitives import TABLE_COUNT


@cache
def link_search(distance_graph: Callable[[], Graph]) -> None:
    recipe = "search", disk.source_digest(*sorted(Path(__file__).parents[2].rglob("*.py")))
    if not (objects := disk.load(recipe)):
        from vecfix.search.fused.traversal import emit_traversal  # A cached start does without it.

        walks = (emit_traversal(name, name == ANY_HIT) for name in (NEAREST, ANY_HIT))
        objects = [
            jit.compile_module(str(exact_test(distance_graph()))),
            *(jit.compile_module(str(each), optimise=True) for each in walks),
        ]
        disk.save(recipe, pickle.dumps(objects))
    jit.link(NEAREST, objects)


def exact_test(graph: Graph) -> Function:
    """Returns the distance at which one lane's ray meets one triangle, from the graph that every back end runs."""
    function = Function(EXACT)
    schedule, arguments = hoist(fold(graph), dict.fromkeys(graph.lane_slots, Axes.FRAME)), function.arguments
    lane, *tested = (arguments.offset(Column.start(Column.TESTED_LANE + each)).load() for each in range(3))
    query = [arguments.offset(Column.start(column)).offset(lane).load() for column in range(Column.LIVE)]
    addresses = [table_address(arguments, table) for table in range(TABLE_COUNT)]
    tables = {slot: (each.load(POINTER), each.offset(1, I64).load()) for slot, each in enumerate(addresses, len(query))}
    inputs, body = [*query, *[lane] * TABLE_COUNT, *tested], schedule.stages[Axes.FRAME]
    values, failed = {node.id: inputs[node.mode.slot] for node in body.nodes("input")}, function.label()
    BlockEmitter(function, schedule, 1, tables, values, failed).block(body)
    function.write(f"ret {values[schedule.stages[Axes.ELEMENT].yields[0]].to(I64)}")
    function.begin(failed)
    function.write("ret i64 0")
    return function
