"""Calls a finished graph from inside another trace, so that more work can be traced around it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from vecfix.graph import Block, Branch, Graph, Node, Statement
from vecfix.graph.statements import Ids
from vecfix.numbers import Int32
from vecfix.tracing import Symbol, Trace, active_trace
from vecfix.value import Value


def splice(graph: Graph, inputs: Sequence[Value], walk: Callable[..., Any] | None = None) -> list[Int32]:
    """Returns the graph's raw results, for one input in each slot. Operations keep their source lines.

    Searches are lowered to `Instances.walk`, or to a `walk` that stands in for it.
    """
    trace = active_trace()
    if trace is None:
        raise TypeError("a graph can be spliced only inside a kernel")
    copier = _Copier(trace, graph, [value.symbol_in(trace) for value in inputs], walk)
    for statement in copier.statements(graph.body):
        trace.append(statement)
    return [Int32.adopt(symbol=copier.symbols[value]) for value in graph.body.yields]


@lru_cache(maxsize=32)
def portable(graph: Graph) -> Graph:
    """Returns the same program with any `search` lowered to the operations that every back end has."""
    if not graph.search:
        return graph
    trace, slots = Trace(), range(max([*graph.lane_slots, *graph.table_widths]) + 1)
    inputs = [trace.input(np.zeros((1,) if slot in graph.table_widths else (), np.int32)) for slot in slots]
    values = [Int32.adopt(symbol=each) for each in inputs]
    return trace.graph_of(lambda: [each.symbol_in(trace) for each in splice(graph, values)])


class _Copier:
    """Renumbers values and table slots for their new trace."""

    def __init__(self, trace: Trace, graph: Graph, inputs: Sequence[Symbol], walk: Callable[..., Any] | None) -> None:
        self._trace, self._types, self._inputs, self._walk = trace, graph.types, inputs, walk
        self.symbols: dict[int, Symbol] = {}
        self._counted: dict[int, Symbol] = {}  # the table of each `count`

    def statements(self, block: Block) -> tuple[Statement, ...]:
        copies: list[Statement] = []
        searched: dict[tuple[Ids, bool], Ids] = {}
        for statement in block.statements:
            if isinstance(statement, Node) and statement.op == "input":
                self.symbols[statement.id] = symbol = self._inputs[statement.mode.slot]
                self._trace.types[symbol.id] = self._types[statement.id]
            elif isinstance(statement, Node) and statement.op == "search":
                if (key := (statement.args, statement.mode.any_hit)) not in searched:
                    lowered = self._lowered(statement)
                    copies += lowered.statements
                    searched[key] = lowered.yields
                result = Symbol(searched[key][statement.mode.column], [])
                [self.symbols[statement.id]] = self._trace.localised([result])
            else:
                copies.append(self._copy(statement))
        return tuple(copies)

    def _lowered(self, search: Node) -> Block:
        operands = [Int32.adopt(symbol=self._counted.get(arg) or self.symbols[arg]) for arg in search.args]
        assert search.mode.search
        trace, any_hit, lowered = self._trace, search.mode.any_hit, search.mode.search.lowered
        return trace.block_of(lambda: [each.symbol_in(trace) for each in lowered(operands, any_hit, self._walk)])

    def _copy(self, old: Statement) -> Statement:
        results = self._define(old.results)
        if isinstance(old, Node):
            if old.op == "count":
                self._counted[old.id] = self._inputs[old.mode.slot]
            mode = old.mode._replace(slot=self._slot(old.mode.slot)) if old.op in ("count", "gather") else old.mode
            return replace(old, id=results[0], args=self._ids(old.args), mode=mode)
        if isinstance(old, Branch):
            [mask], otherwise = self._ids((old.mask,)), self._ids(old.otherwise)
            return replace(old, results=results, mask=mask, body=self._block(old.body), otherwise=otherwise)
        initial, state = self._ids(old.initial), self._define(old.state)
        condition, body = map(self._block, old.blocks)
        return replace(old, results=results, state=state, initial=initial, condition=condition, body=body)

    def _block(self, block: Block) -> Block:
        return Block(self.statements(block), self._ids(block.yields))

    def _define(self, values: Ids) -> Ids:
        self.symbols.update(zip(values, self._trace.fresh(self._types[value] for value in values), strict=True))
        return self._ids(values)

    def _ids(self, values: Ids) -> Ids:
        return self._trace.ids([self.symbols[value] for value in values])

    def _slot(self, old: int) -> int:
        slot = self._inputs[old].slot
        if slot is None:
            raise TypeError(f"input {old} is read as a table, so it must be an array made outside the kernel")
        return slot
