"""Runs a graph on one element with Python integers: slow, but it defines the results and which fault comes first."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vecfix import primitives
from vecfix.errors import FixError
from vecfix.graph import Block, Branch, Graph, Loop, Node, Statement

Watcher = Callable[[Node, int], None]


def replay(
    graph: Graph, inputs: Sequence[np.ndarray], element: tuple[int, ...], watch: Watcher | None = None
) -> list[int]:
    """Returns the graph's results for one element of the broadcast inputs. `watch` sees each node and its result."""
    return Replay(graph, inputs, element, watch).block(graph.body)


class Replay:
    """Keeps every value of one element. `element` may be None where the inputs have only one."""

    def __init__(
        self, graph: Graph, inputs: Sequence[np.ndarray], element: tuple[int, ...] | None, watch: Watcher | None = None
    ) -> None:
        shape = np.broadcast_shapes(*(inputs[slot].shape for slot in graph.lane_slots))
        self._element = (0,) * len(shape) if element is None else element
        self._lanes = {slot: int(np.broadcast_to(inputs[slot], shape)[self._element]) for slot in graph.lane_slots}
        self._tables, self._watch = inputs, watch
        self.values: dict[int, Any] = {}  # numbers, and flat arrays

    def block(self, block: Block) -> list[int]:
        for statement in block.statements:
            self.statement(statement)
        return self.read(block.yields)

    def statement(self, statement: Statement) -> None:
        if isinstance(statement, Node):
            self.values[statement.id] = result = self.operation(statement)
            if self._watch:
                self._watch(statement, result)
        else:
            results = self._branch(statement) if isinstance(statement, Branch) else self._loop(statement)
            self.values.update(zip(statement.results, results, strict=True))

    def read(self, ids: Sequence[int]) -> list[Any]:
        return [self.values[value] for value in ids]

    def operation(self, node: Node) -> Any:
        operands, slot = self.read(node.args), node.mode.slot
        try:
            match node.op:
                case "input":
                    return self._lanes[slot]
                case "count":
                    return len(self._tables[slot]) // node.mode.width
                case "gather":
                    return int(self._tables[slot][operands[0] * node.mode.width + node.mode.column])
                case "array":
                    return self._tables[slot]
                case "load":
                    return operands[0] if isinstance(operands[0], int) else int(operands[0][operands[1]])
                case "store":
                    array = np.full(node.mode.width, operands[0], np.int32)
                    array[operands[1]] = operands[2]
                    return array
                case "select":
                    return operands[1] if operands[0] else operands[2]
            return primitives.evaluate(node.op, node.mode, operands)
        except primitives.Fault as fault:
            raise FixError(str(fault), node.source, self._element) from None

    def _branch(self, branch: Branch) -> list[int]:
        return self.block(branch.body) if self.values[branch.mask] else self.read(branch.otherwise)

    def _loop(self, loop: Loop) -> list[int]:
        state, passes = self.read(loop.initial), 0
        while True:
            self.values.update(zip(loop.state, state, strict=True))
            [wants_more] = self.block(loop.condition)
            if not wants_more or (passes == loop.limit and not loop.may_fault):
                return state
            if passes == loop.limit:
                advice = "end it sooner, raise `limit`, or pass on_limit='stop'"
                reason = f"still running at its limit of {loop.limit} passes; {advice}"
                raise FixError(reason, loop.source, self._element)
            state, passes = self.block(loop.body), passes + 1
