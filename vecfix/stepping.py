"""Runs a graph whose values may be whole arrays, such as a shader's `update`.

Such a graph has one element, so the reference steps through it. Its bulk goes to an engine: each `tabulate` as a kernel
with a lane for each element, and each loop that changes no array as a kernel of one lane.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from vecfix import engines
from vecfix.graph import Block, Graph, Loop, Node, Statement, Values
from vecfix.graph.checker import checked
from vecfix.graph.dependences import array_sizes
from vecfix.graph.statements import Ids, kept_with_graph, rewritten
from vecfix.primitives import Mode
from vecfix.reference import Replay


def run(graph: Graph, inputs: Sequence[np.ndarray], engine: str = "fused") -> list[Any]:
    """Returns the raw results for inputs of one element. Each is a number or a flat array. Raises `FixError`."""
    if not _array_sizes(graph):
        return engines.run(graph, inputs, engine)
    return _Stepper(graph, inputs, engine).block(graph.body)


class _Kernel(NamedTuple):
    """The inputs of `graph` are those of the graph that it was cut from, and then one for each value in `reads`."""

    graph: Graph
    reads: Ids


class _Stepper(Replay):
    def __init__(self, graph: Graph, inputs: Sequence[np.ndarray], engine: str) -> None:
        super().__init__(graph, inputs, None)
        self._graph, self._engine, self._sizes = graph, engine, _array_sizes(graph)
        self._kernels = _kernels(graph, len(inputs))

    def block(self, block: Block) -> list[Any]:
        """Runs a block, and frees each of its arrays after the last statement that reads it."""
        for statement, spent in zip(block.statements, block.last_reads, strict=True):
            self.statement(statement)
            for value in spent:
                if value in self._sizes and value in block.definitions:
                    del self.values[value]
        return self.read(block.yields)

    def _loop(self, loop: Loop) -> list[Any]:
        if not (kernel := self._kernels.get(loop.state)):
            return super()._loop(loop)
        if loop.is_tabulation:
            columns = _inner(loop)
            self.values[loop.state[0]] = np.arange(loop.limit, dtype=np.int32)[:, None]
            self.values[columns.state[0]] = np.arange(columns.limit, dtype=np.int32)
        inputs = [np.asarray(self.values[value], np.int32) for value in kernel.reads]
        for place, value in enumerate(kernel.reads):
            if value in self._sizes:
                inputs[place] = np.broadcast_to(inputs[place], self._sizes[value])
        results = engines.run(kernel.graph, [*self._tables, *inputs], self._engine)
        if not loop.is_tabulation:
            return list(map(int, results))
        return [loop.limit, *(np.broadcast_to(each, (loop.limit, columns.limit)).reshape(-1) for each in results)]


@kept_with_graph
def _array_sizes(graph: Graph) -> dict[int, int]:
    return array_sizes(graph.body)


@kept_with_graph
def _kernels(graph: Graph, first_slot: int) -> dict[Ids, _Kernel]:
    """Returns the kernel of each outermost loop that an engine can run, by the loop's state."""
    kernels, sizes = {}, _array_sizes(graph)

    def cut_out(loop: Statement) -> list[Statement] | None:
        if not isinstance(loop, Loop):
            return None
        block = Block((loop,), loop.results)
        if loop.is_tabulation:
            block = _one_element(loop)
        elif any(value in sizes for each in block.walk() for value in each.results):
            return None
        kernels[loop.state] = _as_kernel(graph, block, first_slot)
        return []

    rewritten(graph.body, cut_out)
    return kernels


def _inner(rows: Loop) -> Loop:
    [columns] = (each for each in rows.body.statements if isinstance(each, Loop))
    return columns


def _one_element(rows: Loop) -> Block:
    """Returns the work of one pass of a tabulation's inner loop, which yields what that pass would store."""
    body = _inner(rows).body
    stores = list(body.nodes("store"))
    statements: list[Statement] = [each for each in rows.body.statements if isinstance(each, Node)]
    statements += (each for each in body.statements if not (isinstance(each, Node) and each.op == "store"))
    return Block(tuple(statements), tuple(store.args[2] for store in stores))


def _as_kernel(graph: Graph, block: Block, first_slot: int) -> _Kernel:
    """Makes inputs of the values that a block reads, and tables of the arrays among them. Constants are built in."""
    types, sizes, source = Values(graph.types), _array_sizes(graph), block.statements[0].source
    constants = [each for each in graph.body.walk() if isinstance(each, Node) and each.op == "const"]
    start: list[Statement] = [each for each in constants if each.id in block.reads]
    reads = sorted(block.reads.difference(each.id for each in constants))
    slots = {value: slot for slot, value in enumerate(reads, first_slot)}
    # A table's `count` takes the id of its array.
    start += (Node(each, "count" if each in sizes else "input", (), Mode(slot=slots[each]), source) for each in reads)

    def gathered(load: Statement) -> list[Statement] | None:
        if not (isinstance(load, Node) and load.op == "load"):
            return None
        array, place = load.args
        row = Node(types.new("Int32"), "index", (place, array), Mode(), load.source)
        return [row, replace(load, op="gather", args=(row.id,), mode=Mode(slot=slots[array]))]

    body = Block((*start, *rewritten(block, gathered).statements), block.yields)
    return _Kernel(Graph(checked("cutting out", body, types), types), tuple(reads))
