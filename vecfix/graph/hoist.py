"""Splits a graph into the work of the whole frame, of each column, of each row and of each element.

An operation leaves its branch or loop when all of its operands have. It then runs for lanes that may never need it, so
it only notes its fault, and a `recall` left in its place raises the note for the lanes that do arrive.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import IntFlag
from typing import NamedTuple

from vecfix.graph.fold import Folded
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Block, Branch, Loop, Node, Statement


class Axes(IntFlag):
    """What a value varies with."""

    FRAME = 0
    COLUMN = 1
    ROW = 2
    ELEMENT = 3


STAGES = Axes.FRAME, Axes.COLUMN, Axes.ROW, Axes.ELEMENT


class Schedule(NamedTuple):
    stages: Mapping[Axes, Block]  # each yields what later stages read; the last, the results
    axes: Mapping[int, Axes]  # for loop state, among the lanes that are still looping
    ranges: Ranges
    speculated: frozenset[int]  # the nodes whose fault waits for a `recall`


def hoist(folded: Folded, input_axes: Mapping[int, Axes]) -> Schedule:
    hoister = _Hoister(input_axes)
    hoister.infer(folded.body)
    for statement in folded.body.statements:
        hoister.place(statement)
    stages = {Axes.ELEMENT: Block(tuple(hoister.stages[Axes.ELEMENT]), folded.body.yields)}
    for stage in reversed(STAGES[:-1]):
        wanted = frozenset().union(*(later.reads for later in stages.values()))
        made = (result for statement in hoister.stages[stage] for result in statement.results)
        stages[stage] = Block(tuple(hoister.stages[stage]), tuple(value for value in made if value in wanted))
    return Schedule(stages, hoister.axes, folded.ranges, frozenset(hoister.speculated))


class _Hoister:
    def __init__(self, input_axes: Mapping[int, Axes]) -> None:
        self.axes: dict[int, Axes] = {}
        self.stages: dict[Axes, list[Statement]] = {stage: [] for stage in STAGES}
        self.speculated: set[int] = set()
        self._input_axes = input_axes
        self._stage_of: dict[int, Axes] = {}

    def infer(self, block: Block) -> None:
        for statement in block.statements:
            if isinstance(statement, Node):
                is_input = statement.op == "input"
                self.axes[statement.id] = (
                    self._input_axes[statement.mode.number] if is_input else self._union(statement.args)
                )
            elif isinstance(statement, Branch):
                self.infer(statement.body)
                for result, *sides in zip(statement.results, statement.body.yields, statement.otherwise, strict=True):
                    self.axes[result] = self._union([statement.mask, *sides])
            else:
                self._infer_loop(statement)

    def _infer_loop(self, loop: Loop) -> None:
        state = [self.axes[value] for value in loop.initial]
        while True:
            self.axes.update(zip(loop.state, state, strict=True))
            self.infer(loop.body)
            widened = [axes | self.axes[value] for axes, value in zip(state, loop.body.yields, strict=True)]
            if widened == state:
                break
            state = widened
        self.infer(loop.condition)
        for result, value in zip(loop.results, loop.state, strict=True):
            self.axes[result] = self._union([value, *loop.condition.yields])

    def _union(self, values: Iterable[int], table: Mapping[int, Axes] | None = None) -> Axes:
        axes = 0
        for value in values:
            axes |= (self.axes if table is None else table)[value].value
        return Axes(axes)

    def place(self, statement: Statement) -> None:
        """Put a top-level statement in the earliest stage that has all that it reads."""
        stage = self._union(statement.reads, self._stage_of)
        if isinstance(statement, Node):
            stage |= self.axes[statement.id]
        self._append(stage, self._emptied(statement, stage))

    def _append(self, stage: Axes, statement: Statement) -> None:
        self.stages[stage].append(statement)
        self._stage_of.update(dict.fromkeys(statement.results, stage))

    def _emptied(self, statement: Statement, stage: Axes) -> Statement:
        if isinstance(statement, Node):
            return statement
        statement = replace(statement, body=self._lift_from(statement.body, stage))
        if isinstance(statement, Loop):
            statement = replace(statement, condition=self._lift_from(statement.condition, stage))
        return statement

    def _lift_from(self, block: Block, stage: Axes) -> Block:
        kept: list[Statement] = []
        for statement in block.statements:
            if not isinstance(statement, Node) or not self._stage_of.keys() >= statement.reads:
                kept.append(self._emptied(statement, stage))
                continue
            earliest = self._union(statement.reads, self._stage_of)
            if earliest == stage:
                kept.append(statement)
                continue
            self._append(earliest, statement)
            if statement.may_fault:
                self.speculated.add(statement.id)
                note = len(self.axes) + 2**31  # past every id that folding gave out
                self.axes[note] = self.axes[note + 2**31] = self.axes[statement.id]
                self._append(earliest, replace(statement, id=note, op="note", args=(statement.id,), may_fault=False))
                kept.append(replace(statement, id=note + 2**31, op="recall", args=(note,)))
        return Block(tuple(kept), block.yields)
