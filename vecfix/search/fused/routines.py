"""Writes the routines behind `search`: the two traversals, and the exact test that they call."""

from collections.abc import Callable, Iterator

from vecfix.fused import jit
from vecfix.fused.assembly import I64, Function
from vecfix.fused.blocks import BlockEmitter
from vecfix.fused.search import ANY_HIT, EXACT, NEAREST, Column, table_address
from vecfix.graph import Graph
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist
from vecfix.primitives import TABLE_COUNT
from vecfix.search.fused.traversal import emit_traversal


def modules(distance_graph: Callable[[], Graph]) -> Iterator[jit.Module]:
    for name in NEAREST, ANY_HIT:
        yield jit.Module(str(emit_traversal(name, name == ANY_HIT)), optimise=True)
    yield jit.Module(str(exact_test(distance_graph())))


def exact_test(graph: Graph) -> Function:
    """Returns the distance at which one lane's ray meets one triangle, from the graph that every back end runs."""
    function = Function(EXACT)
    schedule, arguments = hoist(fold(graph), dict.fromkeys(graph.lane_slots, Axes.FRAME)), function.arguments
    lane, *tested = (arguments.offset(Column.start(Column.TESTED_LANE + each)).load() for each in range(3))
    query = [arguments.offset(Column.start(column)).offset(lane).load() for column in range(Column.LIVE)]
    tables = {len(query) + table: table_address(arguments, table) for table in range(TABLE_COUNT)}
    inputs, body = [*query, *[lane] * TABLE_COUNT, *tested], schedule.stages[Axes.FRAME]
    values, failed = {node.id: inputs[node.mode.slot] for node in body.nodes("input")}, function.label()
    BlockEmitter(function, schedule, 1, tables, values, failed).block(body)
    function.write(f"ret {values[schedule.stages[Axes.ELEMENT].yields[0]].to(I64)}")
    function.begin(failed)
    function.write("ret i64 0")
    return function
