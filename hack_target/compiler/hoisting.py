"""Moves each statement to the outermost loop that has all that it reads: start-up, the frame, a row or a column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from enum import IntFlag
from functools import reduce
from operator import or_

from vecfix.graph.prune import may_fault, prune
from vecfix.graph.ranges import Ranges
from vecfix.graph.sink import sink
from vecfix.graph.statements import Block, Loop, Node, Statement
from vecfix.primitives import Operation, define

define("column_value", Operation(0, None, cost=0))


class Stage(IntFlag):
    """What a value varies with. A column's values are made anew in each frame."""

    FIXED = 0
    FRAME = 1
    COLUMN = 3
    FIXED_ROW = 4
    ROW = 5
    PIXEL = 7


class Hoister:
    """`inputs` gives the stages of the input slots that work may follow, and `mutable` the tables that change."""

    def __init__(self, ranges: Ranges, inputs: Mapping[int, Stage], mutable: Set[int] = frozenset()) -> None:
        self.stages: dict[int, Stage] = {}  # of the values that have moved
        self.slots: dict[int, int] = {}  # of those that are inputs, whose nodes are dropped
        self._moved: dict[Stage, list[Statement]] = defaultdict(list)
        self._ranges, self._inputs, self._mutable = ranges, inputs, mutable

    def hoist(self, block: Block, is_sure_to_run: bool = True) -> Block:
        """What is left of the block."""
        left: list[Statement] = []
        for statement in block.statements:
            if isinstance(statement, Node) and statement.op == "input":
                if (stage := self._inputs.get(statement.mode.slot, Stage.PIXEL)) != Stage.PIXEL:
                    self.stages[statement.id], self.slots[statement.id] = stage, statement.mode.slot
                    continue
            elif statement.reads and (stage := self._stage(statement, is_sure_to_run)) != Stage.PIXEL:
                self._moved[stage].append(statement)
                self.stages |= dict.fromkeys(statement.results, stage)
                continue
            if not isinstance(statement, Node):
                statement = replace(statement, body=self.hoist(statement.body, False))
            if isinstance(statement, Loop):
                statement = replace(statement, condition=self.hoist(statement.condition, False))
            left.append(statement)
        return Block(tuple(left), block.yields)

    def stage_of(self, values: Iterable[int]) -> Stage:
        varying = (value for value in values if self._ranges[value].constant is None)
        return reduce(or_, (self.stages.get(value, Stage.PIXEL) for value in varying), Stage.FIXED)

    def block(self, stage: Stage, read_later: Iterable[int]) -> Block:
        """The work of a stage, which yields those of these values that it makes."""
        made = (value for value in read_later if self.stages.get(value) == stage and value not in self.slots)
        return tidied(self._moved[stage], sorted(value for value in set(made) if self._ranges[value].constant is None))

    def _stage(self, statement: Statement, is_sure_to_run: bool) -> Stage:
        stage = self.stage_of(statement.reads) or Stage.FRAME
        return stage if stage == Stage.PIXEL or may_move(statement, is_sure_to_run, self._mutable) else Stage.PIXEL


def may_move(statement: Statement, is_sure_to_run: bool, mutable: Set[int]) -> bool:
    """Whether it may leave the pixel's block. Work that may fault or take long moves only if every pixel does it."""
    if not is_sure_to_run and may_fault(statement):
        return False
    for inner in Block((statement,), ()).walk():
        if isinstance(inner, Node):
            if inner.op == "call" or (inner.op == "gather" and inner.mode.slot in mutable):
                return False
        elif isinstance(inner, Loop) and not is_sure_to_run:
            return False
    return True


def tidied(statements: Iterable[Statement], yields: Iterable[int]) -> Block:
    """A block of only those statements that are needed, each as late as it can be."""
    return sink(prune(Block(tuple(statements), tuple(yields)), keep_faults=True))
