"""Runs a graph on one element with Python integers: slow, plain, and the judge of which fault comes first."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vecfix import primitives
from vecfix.errors import FixError
from vecfix.graph import Block, Branch, Graph, Loop, Node

Watcher = Callable[[Node, int], None]


def replay(
    graph: Graph, inputs: Sequence[np.ndarray], element: tuple[int, ...], watch: Watcher | None = None
) -> list[int]:
    """The graph's results for one element of the broadcast inputs. `watch` sees each operation and its result."""
    shape = np.broadcast_shapes(*(inputs[slot].shape for slot in graph.lane_slots))
    lanes = {slot: int(np.broadcast_to(inputs[slot], shape)[element]) for slot in graph.lane_slots}
    return _Replay(inputs, lanes, element, watch).block(graph.body)


class _Replay:
    def __init__(
        self, tables: Sequence[Any], lanes: dict[int, int], element: tuple[int, ...], watch: Watcher | None
    ) -> None:
        self._tables, self._lanes, self._element, self._watch = tables, lanes, element, watch
        self._values: dict[int, int] = {}

    def block(self, block: Block) -> list[int]:
        for statement in block.statements:
            if isinstance(statement, Node):
                self._values[statement.id] = result = self._node(statement)
                if self._watch:
                    self._watch(statement, result)
            else:
                results = self._branch(statement) if isinstance(statement, Branch) else self._loop(statement)
                self._values.update(zip(statement.results, results, strict=True))
        return self._read(block.yields)

    def _read(self, ids: Sequence[int]) -> list[int]:
        return [self._values[value] for value in ids]

    def _node(self, node: Node) -> int:
        operands, slot = self._read(node.args), node.mode.number
        try:
            match node.op:
                case "input":
                    return self._lanes[slot]
                case "count":
                    return len(self._tables[slot]) // node.mode.width
                case "gather":
                    return int(self._tables[slot][operands[0] * node.mode.width + node.mode.column])
            return primitives.evaluate(node.op, node.mode, operands)
        except primitives.Fault as fault:
            raise FixError(str(fault), node.source, self._element) from None

    def _branch(self, branch: Branch) -> list[int]:
        return self.block(branch.body) if self._values[branch.mask] else self._read(branch.otherwise)

    def _loop(self, loop: Loop) -> list[int]:
        state, passes = self._read(loop.initial), 0
        while True:
            self._values.update(zip(loop.state, state, strict=True))
            [wants_more] = self.block(loop.condition)
            if not wants_more or (passes == loop.limit and not loop.may_fault):
                return state
            if passes == loop.limit:
                advice = "end it sooner, raise `limit`, or pass on_limit='stop'"
                reason = f"still running at its limit of {loop.limit} passes; {advice}"
                raise FixError(reason, loop.source, self._element)
            state, passes = self.block(loop.body), passes + 1
