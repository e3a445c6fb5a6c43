"""Calls a finished graph from inside another trace, so that more work can be traced around it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vecfix.errors import Line, Source
from vecfix.graph import Block, Branch, Graph, Node, Statement
from vecfix.graph.statements import Ids, kept_with_graph
from vecfix.numbers import Int32
from vecfix.primitives import OPERATIONS
from vecfix.tracing import Symbol, Trace, active_trace
from vecfix.value import Value


def splice(graph: Graph, inputs: Sequence[Value], walk: Callable[..., Any] | None = None) -> list[Int32]:
    """Returns the graph's raw results, for one input in each slot. Operations keep their source lines.

    Calls are inlined. Searches are lowered to `Instances.walk`, or to a `walk` that stands in for it.
    """
    trace = active_trace()
    if trace is None:
        raise TypeError("a graph can be spliced only inside a kernel")
    symbols = _Copier(trace, graph, [value.symbol_in(trace) for value in inputs], walk).appended()
    return [Int32.adopt(symbol=each) for each in symbols]


def portable(graph: Graph) -> Graph:
    """Returns the same program with any `invoke` or `search` lowered to the operations that every back end has."""
    return _copied(graph, False) if graph.search else inlined(graph)


def inlined(graph: Graph) -> Graph:
    """Returns the same program with each `invoke` replaced by its function's statements."""
    return _copied(graph, True) if graph.has_calls else graph


@kept_with_graph
def _copied(graph: Graph, keeps_searches: bool) -> Graph:
    trace, slots = Trace(), range(max([-1, *graph.lane_slots, *graph.table_widths]) + 1)
    inputs = [trace.input(np.zeros((1,) if slot in graph.table_widths else (), np.int32)) for slot in slots]
    return trace.graph_of(_Copier(trace, graph, inputs, None, keeps_searches).appended)


@dataclass
class _Copier:
    """Renumbers values and table slots for their new trace."""

    _trace: Trace
    _graph: Graph
    _inputs: Sequence[Symbol] | Mapping[int, Symbol]  # by slot
    _walk: Callable[..., Any] | None
    _keeps_searches: bool = False
    _callers: tuple[Line, ...] = ()  # the lines that led to this function

    def __post_init__(self) -> None:
        self.symbols: dict[int, Symbol] = {}
        self._counted: dict[int, Symbol] = {}  # the table of each `count`
        self._returned: dict[int, list[Symbol]] = {}  # by each `invoke`

    def appended(self) -> list[Symbol]:
        """Copies a whole graph to the end of the trace, and returns its results."""
        for node in self._graph.body.nodes("input"):
            self._trace.types[self._inputs[node.mode.slot].id] = self._graph.types[node.id]
        for statement in self.statements(self._graph.body):
            self._trace.append(statement)
        return [self.symbols[value] for value in self._graph.body.yields]

    def statements(self, block: Block) -> tuple[Statement, ...]:
        copies: list[Statement] = []
        searched: dict[tuple[Ids, bool], Ids] = {}
        for statement in block.statements:
            if isinstance(statement, Node) and statement.op == "input":
                self.symbols[statement.id] = self._inputs[statement.mode.slot]
            elif isinstance(statement, Node) and statement.op == "invoke":
                copies += self._inlined(statement)
            elif isinstance(statement, Node) and statement.op == "result":
                self.symbols[statement.id] = self._returned[statement.args[0]][statement.mode.column]
            elif isinstance(statement, Node) and statement.op == "search" and not self._keeps_searches:
                if (key := (statement.args, statement.mode.any_hit)) not in searched:
                    lowered = self._lowered(statement)
                    copies += lowered.statements
                    searched[key] = lowered.yields
                result = Symbol(searched[key][statement.mode.column], [])
                [self.symbols[statement.id]] = self._trace.localised([result])
            else:
                copies.append(self._copy(statement))
        return tuple(copies)

    def _inlined(self, call: Node) -> tuple[Statement, ...]:
        function, pairs = call.mode.function, zip(call.mode.function.parameters, call.args, strict=True)
        inputs = {slot: (self._counted if op == "count" else self.symbols)[arg] for (op, slot), arg in pairs}
        inner = replace(self, _graph=function, _inputs=inputs, _callers=self._source(call).lines)
        statements = inner.statements(function.body)
        self._returned[call.id] = [inner.symbols[value] for value in function.body.yields]
        return statements

    def _source(self, statement: Statement) -> Source:
        source = statement.source
        return source.called_from(self._callers) if self._callers and source.lines else source

    def _lowered(self, search: Node) -> Block:
        operands = [Int32.adopt(symbol=self._counted.get(arg) or self.symbols[arg]) for arg in search.args]
        assert search.mode.search
        trace, any_hit, lowered = self._trace, search.mode.any_hit, search.mode.search.lowered
        return trace.block_of(lambda: [each.symbol_in(trace) for each in lowered(operands, any_hit, self._walk)])

    def _copy(self, old: Statement) -> Statement:
        results, source = self._define(old.results), self._source(old)
        if isinstance(old, Node):
            if old.op == "count":
                self._counted[old.id] = self._inputs[old.mode.slot]
            has_slot = "slot" in OPERATIONS[old.op].attributes
            mode = old.mode._replace(slot=self._slot(old.mode.slot)) if has_slot else old.mode
            return replace(old, id=results[0], args=self._ids(old.args), mode=mode, source=source)
        if isinstance(old, Branch):
            [mask], otherwise = self._ids((old.mask,)), self._ids(old.otherwise)
            return Branch(results, mask, self._block(old.body), otherwise, source)
        initial, state = self._ids(old.initial), self._define(old.state)
        condition, body = map(self._block, old.blocks)
        return replace(
            old, results=results, state=state, initial=initial, condition=condition, body=body, source=source
        )

    def _block(self, block: Block) -> Block:
        return Block(self.statements(block), self._ids(block.yields))

    def _define(self, values: Ids) -> Ids:
        self.symbols.update(zip(values, self._trace.fresh(self._graph.types[value] for value in values), strict=True))
        return self._ids(values)

    def _ids(self, values: Ids) -> Ids:
        return self._trace.ids([self.symbols[value] for value in values])

    def _slot(self, old: int) -> int:
        slot = self._inputs[old].slot
        if slot is None:
            raise TypeError(f"input {old} is read as a table, so it must be an array made outside the kernel")
        return slot
