"""Interprets a graph with the limb routines. A branch or loop gathers its live lanes, and works on those alone."""

import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from vecfix.graph import Block, Branch, Graph, Loop, Node
from vecfix.graph.fold import fold
from vecfix.job import Job
from vecfix.limbs import operations, planes
from vecfix.limbs.planes import Limbs
from vecfix.primitives import QUERY_VALUES, Mode

Values = dict[int, Limbs]


def execute(graph: Graph, job: Job, outputs: Sequence[np.ndarray]) -> range:
    """Fill an output for each result, or one that holds them side by side. Returns the first fault, if any."""
    interpreter, elements = _Interpreter(job), job.rows * job.columns
    results = interpreter.block(_folded(graph), {}, np.arange(elements).reshape(job.rows, job.columns))
    targets = [target for output in outputs for target in np.moveaxis(np.atleast_3d(output), -1, 0)]
    for target, limbs in zip(targets, results, strict=True):
        target[...] = planes.join(limbs)
    return range(interpreter.first_fault, min(interpreter.first_fault + 1, elements))


@lru_cache(maxsize=32)
def _folded(graph: Graph) -> Block:
    return fold(graph).body


class _Interpreter:
    """Outside branches and loops, values broadcast over rows and columns, so a row's work is done once a row.

    Inside them, lanes lie in one dimension. `elements` gives each lane's flat index in the job, in rising order.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._slots: dict[int, int] = {}  # of each `count`
        self._searched: tuple[list[Limbs], np.ndarray] | None = None  # the latest operands, and their results
        self.first_fault = job.rows * job.columns

    def block(self, block: Block, outer: Values, elements: np.ndarray) -> list[Limbs]:
        values = dict(outer)
        for statement, spent in zip(block.statements, block.last_reads, strict=True):
            if isinstance(statement, Node):
                values[statement.id] = self._node(statement, [values[arg] for arg in statement.args], elements)
            else:
                values.update(zip(statement.results, self._compound(statement, values, elements), strict=True))
            for value in spent:
                del values[value]
        return [values[value] for value in block.yields]

    def _node(self, node: Node, operands: list[Limbs], elements: np.ndarray) -> Limbs:
        slot, faults = node.mode.slot, None
        if node.op == "gather":
            result = _gather(self._job.tables[slot], node.mode, operands[0])
        elif node.op == "search":
            found = self._search(node, operands)
            result = planes.split(~(found[0] >> 31) if node.mode.any_hit else found[node.mode.column])
        elif node.op == "count":
            self._slots[node.id] = slot
            result = planes.split(np.array(len(self._job.tables[slot]) // node.mode.width))
        elif node.op == "const":
            result = planes.split(np.array(node.mode.value))
        elif node.op == "input":
            result = planes.split(self._job.lanes[slot])
        else:
            result, faults = operations.apply(node.op, node.mode, operands)
        if faults is not None:
            self._flag(elements[np.broadcast_to(faults, elements.shape)])
        return result

    def _search(self, node: Node, operands: list[Limbs]) -> np.ndarray:
        """Returns both results of a search, and keeps them for its second node."""
        assert node.mode.search
        if not (self._searched and all(map(operator.is_, operands, self._searched[0]))):
            query = np.stack(np.broadcast_arrays(*map(planes.join, operands[:QUERY_VALUES])))
            tables = [self._job.tables[self._slots[arg]] for arg in node.args[QUERY_VALUES:]]
            found = node.mode.search.on_limbs(query.reshape(QUERY_VALUES, -1), tables)
            self._searched = operands, found.reshape(2, *query.shape[1:])
        return self._searched[1]

    def _flag(self, elements: np.ndarray) -> None:
        self.first_fault = int(elements.min(initial=self.first_fault))

    def _compound(self, statement: Branch | Loop, values: Values, elements: np.ndarray) -> list[Limbs]:
        shape = np.broadcast_shapes((1,) * elements.ndim, *(values[value].shape[1:] for value in statement.reads))
        values = {value: operations.flatten(values[value], shape) for value in statement.reads}
        elements = elements[tuple(slice(length) for length in shape)].reshape(-1)
        if isinstance(statement, Branch):
            results = self._branch(statement, values, elements)
        else:
            results = self._loop(statement, values, elements)
        return [limbs.reshape(4) if limbs.size == 4 else limbs.reshape(4, *shape) for limbs in results]

    def _inner(self, block: Block, values: Values, elements: np.ndarray) -> list[Limbs]:
        return [limbs.reshape(4, -1) for limbs in self.block(block, values, elements)]

    def _branch(self, branch: Branch, values: Values, elements: np.ndarray) -> list[Limbs]:
        live = values[branch.mask][0] != 0
        if live.all():
            return self._inner(branch.body, values, elements)
        results = [values[value] for value in branch.otherwise]
        if live.any():
            lanes = np.flatnonzero(live)
            results = [planes.resized(limbs, 4, elements) for limbs in results]
            taken = self._inner(branch.body, _pick(values, branch.body.reads, lanes), elements[lanes])
            _scatter(results, lanes, taken)
        return results

    def _loop(self, loop: Loop, values: Values, elements: np.ndarray) -> list[Limbs]:
        state = [values[value] for value in loop.initial]
        results: list[Limbs] = []
        everyone, places = elements, np.arange(len(elements))
        for passes in range(loop.limit + 1):
            values = values | dict(zip(loop.state, state, strict=True))
            # A lane at or past the first fault no longer matters, and what it holds could keep it looping.
            live = (self._inner(loop.condition, values, elements)[0][0] != 0) & (elements < self.first_fault)
            if passes == loop.limit and loop.may_fault:
                self._flag(elements[live])
            if passes == loop.limit or not live.any():
                break
            if not live.all():
                results = results or [planes.zeros(4, everyone) for _ in state]
                done, lanes = np.flatnonzero(~live), np.flatnonzero(live)
                _scatter(results, places[done], [planes.pick(limbs, done) for limbs in state])
                values, elements, places = _pick(values, values, lanes), elements[lanes], places[lanes]
            state = self._inner(loop.body, values, elements)
        if results:
            _scatter(results, places, state)
        return results or state


def _gather(cells: np.ndarray, mode: Mode, row: Limbs) -> Limbs:
    """Reads a table's column. Memory is addressed whole, and only arithmetic is held to 16 bits."""
    return planes.split(cells[mode.column :: mode.width][planes.join(row)]) if len(cells) else row


def _pick(values: Values, wanted: Iterable[int], lanes: np.ndarray) -> Values:
    return {value: planes.pick(values[value], lanes) for value in wanted}


def _scatter(results: list[Limbs], lanes: np.ndarray, parts: list[Limbs]) -> None:
    for result, part in zip(results, parts, strict=True):
        for plane, part_plane in zip(result, part, strict=True):
            plane[lanes] = part_plane
