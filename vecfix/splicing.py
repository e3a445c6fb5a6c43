"""Calls a finished graph from inside another trace, so that more work can be traced around it."""

from collections.abc import Sequence
from dataclasses import replace

from vecfix.graph import Block, Branch, Graph, Node, Statement
from vecfix.graph.statements import Ids
from vecfix.numbers import Int32
from vecfix.tracing import Symbol, Trace, active_trace
from vecfix.value import Value


def splice(graph: Graph, inputs: Sequence[Value]) -> list[Int32]:
    """The graph's raw results, for one input in each slot. Its operations keep their source lines."""
    trace = active_trace()
    if trace is None:
        raise TypeError("a graph can be spliced only inside a kernel")
    copier = _Copier(trace, graph, [value.symbol_in(trace) for value in inputs])
    for statement in copier.statements(graph.body):
        trace.append(statement)
    return [Int32.adopt(symbol=copier.symbols[value]) for value in graph.body.yields]


class _Copier:
    """Renumbers values and table slots for their new trace."""

    def __init__(self, trace: Trace, graph: Graph, inputs: Sequence[Symbol]) -> None:
        self._trace, self._types, self._inputs = trace, graph.types, inputs
        self.symbols: dict[int, Symbol] = {}

    def statements(self, block: Block) -> tuple[Statement, ...]:
        copies = []
        for statement in block.statements:
            if isinstance(statement, Node) and statement.op == "input":
                self.symbols[statement.id] = symbol = self._inputs[statement.mode.slot]
                self._trace.types[symbol.id] = self._types[statement.id]
            else:
                copies.append(self._copy(statement))
        return tuple(copies)

    def _copy(self, old: Statement) -> Statement:
        results = self._define(old.results)
        if isinstance(old, Node):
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
