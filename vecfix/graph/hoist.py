"""Loop-invariant code motion: splits a graph into stages that run once a frame, a column, a row and an element.

An operation leaves its branch or loop when all of its operands have. It is then speculative, as it runs for lanes that
may never need it. So its fault only sets a `fault_flag`, which a `check_flag` in its old place tests.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from vecfix.graph.axes import Axes, earliest_stage, infer_axes
from vecfix.graph.checker import checked
from vecfix.graph.fold import Folded
from vecfix.graph.ranges import ANY, Ranges
from vecfix.graph.statements import Block, Loop, Node, Statement
from vecfix.primitives import Mode

STAGES = Axes.FRAME, Axes.COLUMN, Axes.ROW, Axes.ELEMENT


class Schedule(NamedTuple):
    stages: Mapping[Axes, Block]  # each yields what later stages read; the last, the results
    axes: Mapping[int, Axes]  # for loop state, among the lanes that are still looping
    ranges: Ranges
    speculated: frozenset[int]  # the nodes whose fault waits for a `check_flag`
    transposed: frozenset[int]  # the counters of the sums whose lanes run across their terms


def hoist(folded: Folded, input_axes: Mapping[int, Axes], *, may_transpose: bool = True) -> Schedule:
    hoister = _Hoister(folded, input_axes, may_transpose)
    for statement in folded.body.statements:
        hoister.place(statement)
    stages = {Axes.ELEMENT: Block(tuple(hoister.stages[Axes.ELEMENT]), folded.body.yields)}
    for stage in reversed(STAGES[:-1]):
        wanted = frozenset().union(*(later.reads for later in stages.values()))
        made = (result for statement in hoister.stages[stage] for result in statement.results)
        stages[stage] = Block(tuple(hoister.stages[stage]), tuple(value for value in made if value in wanted))
    given: list[int] = []
    for stage in STAGES:
        given += checked("hoist", stages[stage], folded.ranges, given).yields
    return Schedule(stages, hoister.axes, folded.ranges, frozenset(hoister.speculated), hoister.transposed)


def _transposable(block: Block, axes: Mapping[int, Axes]) -> Iterator[int]:
    """The counter of each outermost sum that has a search inside, and the same number of terms in every column."""
    for loop in block.statements:
        if isinstance(loop, Loop) and loop.is_sum and not axes[loop.mask] & Axes.COLUMN:
            is_plain = [getattr(each, "op", None) for each in loop.condition.statements] == ["less"]
            searches = any(isinstance(each, Node) and each.op == "search" for each in loop.body.walk())
            if is_plain and searches and any(axes[result] & Axes.COLUMN for result in loop.results):
                yield loop.state[0]


class _Hoister:
    def __init__(self, folded: Folded, input_axes: Mapping[int, Axes], may_transpose: bool) -> None:
        self.axes, self._ranges = infer_axes(folded.body, input_axes), folded.ranges
        self.transposed = frozenset(_transposable(folded.body, self.axes) if may_transpose else ())
        if self.transposed:
            self.axes = infer_axes(folded.body, input_axes, self.transposed)
        self.stages: dict[Axes, list[Statement]] = {stage: [] for stage in STAGES}
        self.speculated: set[int] = set()
        self._input_axes = input_axes
        self._stage_of: dict[int, Axes] = {}

    def place(self, statement: Statement) -> None:
        """Put a top-level statement in the earliest stage that has all that it reads."""
        stage = earliest_stage(statement, self._stage_of, self._input_axes)
        self._append(stage, self._without_invariants(statement, stage))

    def _append(self, stage: Axes, statement: Statement) -> None:
        self.stages[stage].append(statement)
        self._stage_of.update(dict.fromkeys(statement.results, stage))

    def _without_invariants(self, statement: Statement, stage: Axes) -> Statement:
        if isinstance(statement, Node):
            return statement
        statement = replace(statement, body=self._hoist_from(statement.body, stage))
        if isinstance(statement, Loop):
            statement = replace(statement, condition=self._hoist_from(statement.condition, stage))
        return statement

    def _hoist_from(self, block: Block, stage: Axes) -> Block:
        kept: list[Statement] = []
        for statement in block.statements:
            if not isinstance(statement, Node) or not self._stage_of.keys() >= statement.reads:
                kept.append(self._without_invariants(statement, stage))
                continue
            earliest = earliest_stage(statement, self._stage_of, self._input_axes)
            if earliest == stage:
                kept.append(statement)
                continue
            self._append(earliest, statement)
            if statement.may_fault:
                self.speculated.add(statement.id)
                flag, check = self._ranges.new(ANY), self._ranges.new(ANY)
                self.axes[flag] = self.axes[check] = self.axes[statement.id]
                self._append(earliest, Node(flag, "fault_flag", (statement.id,), Mode(), statement.source, False))
                kept.append(Node(check, "check_flag", (flag,), Mode(), statement.source))
        return Block(tuple(kept), block.yields)
