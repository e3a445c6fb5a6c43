"""Loop-invariant code motion for Hack: moves the work of a row, and of a column, out of the pixel's block.

Each column result takes a table, so only the costliest are kept when RAM is short, and the pixel recomputes the others.
Nothing is speculated: work that may fault moves only if every pixel does it, so the first faulty pixel stays the same.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from hack_target.compiler.hoisting import Hoister, Stage, may_move
from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT
from hack_target.compiler.words import stored_words
from vecfix.graph.axes import Axes, earliest_stage
from vecfix.graph.checker import checked
from vecfix.graph.fold import Folded
from vecfix.graph.prune import prune
from vecfix.graph.ranges import Range
from vecfix.graph.sink import sink
from vecfix.graph.statements import Block, Loop, Node, Statement, Values
from vecfix.primitives import WIDE, Mode

_INPUT_AXES = {COLUMN_SLOT: Axes.COLUMN, ROW_SLOT: Axes.ROW}
_WIDE_COST = 10  # in narrow operations
_MOST_ROW_VALUES = 256


class Stages(NamedTuple):
    """Each stage yields what later ones take from it. `pixel` takes a column's values by `column_value` nodes."""

    frame: Block
    row: Block
    column: Block
    pixel: Block
    inputs: dict[int, int]  # the slots of the state, by value


def split(folded: Folded, mutable: Set[int], state: Sequence[int], column_words: int) -> Stages:
    """The tables in the slots `mutable` change at any pixel, and the inputs in `state` between frames.

    Each column may keep `column_words` words.
    """
    hoister = Hoister(folded.ranges, dict.fromkeys(state, Stage.FRAME), mutable)
    body = hoister.hoist(folded.body)
    given = body.reads
    finder = _InvariantFinder(mutable, given)
    finder.search(body, depth=0)
    kept: dict[Axes, list[int]] = {Axes.ROW: [], Axes.COLUMN: []}
    room = {Axes.ROW: 2 * _MOST_ROW_VALUES, Axes.COLUMN: column_words}
    for value in sorted(finder.saving, key=lambda value: -finder.saving[value]):
        axis, words = finder.axes[value], stored_words(folded.ranges[value])
        if 0 < words <= room[axis] and finder.cost[value] > (axis == Axes.COLUMN):
            kept[axis].append(value)
            room[axis] -= words
    row, column = (
        sink(prune(Block(tuple(finder.stages[axis]), tuple(values)), keep_faults=True)) for axis, values in kept.items()
    )
    pixel = _without_hoisted(body, finder.axes, {*row.yields, *column.yields}, folded.ranges)
    pixel = checked("staging", sink(prune(pixel, keep_faults=True)), folded.ranges, (*given, *row.yields))
    row, column = (checked("staging", block, folded.ranges, given) for block in (row, column))
    return Stages(hoister.block(Stage.FRAME, given), row, column, pixel, hoister.slots)


class _InvariantFinder:
    """Finds the statements that could move, and estimates the saving for each result that the pixel reads."""

    def __init__(self, mutable: Set[int], given: Set[int]) -> None:
        self.axes = dict.fromkeys(given, Axes.FRAME)  # only of the values that could move
        self.cost = dict.fromkeys(given, 0)
        self.saving: dict[int, float] = {}
        self.stages: dict[Axes, list[Statement]] = {Axes.ROW: [], Axes.COLUMN: []}
        self._mutable = mutable

    def search(self, block: Block, depth: int) -> None:
        for statement in block.statements:
            axis = self._axis(statement, depth)
            if axis != Axes.ELEMENT:
                self._move(statement, axis)
            elif isinstance(statement, Node):
                self._read(statement.reads, depth)
            else:
                is_loop = isinstance(statement, Loop)
                self._read(replace(statement, body=Block((), ())).reads, depth)
                for inner in statement.blocks:
                    self.search(inner, max(depth, 1) if is_loop else depth + 1)
        self._read(frozenset(block.yields), depth)

    def _axis(self, statement: Statement, depth: int) -> Axes:
        axis = earliest_stage(statement, self.axes, _INPUT_AXES)
        if isinstance(statement, Node) and not statement.args:
            return axis
        if axis == Axes.ELEMENT or not may_move(statement, depth == 0, self._mutable):
            return Axes.ELEMENT
        return axis or Axes.ROW

    def _move(self, statement: Statement, axis: Axes) -> None:
        for stage, statements in self.stages.items():
            if axis in stage:
                statements.append(statement)
        nodes = [inner for inner in Block((statement,), ()).walk() if isinstance(inner, Node) and inner.args]
        cost = sum(_WIDE_COST if node.op in WIDE else 1 for node in nodes)
        cost += max((self.cost[value] for value in statement.reads), default=0)
        for result in statement.results:
            self.axes[result], self.cost[result] = axis, cost

    def _read(self, values: frozenset[int], depth: int) -> None:
        for value in sorted(values):
            if self.axes.get(value):
                self.saving[value] = max(self.saving.get(value, 0), self.cost[value] / 2**depth)


def _without_hoisted(block: Block, axes: Mapping[int, Axes], kept: Set[int], ranges: Values[Range]) -> Block:
    """The pixel's block, which takes the `kept` values from earlier stages."""
    statements: list[Statement] = []
    for statement in block.statements:
        if statement.results and statement.results[0] in axes:
            if not isinstance(statement, Node):  # its kept results come from elsewhere now
                results = tuple(
                    ranges.new(ranges[result]) if result in kept else result for result in statement.results
                )
                statements.append(_unchecked(replace(statement, results=results)))
            elif statement.id not in kept:
                statements.append(_unchecked(statement))
            statements += [
                Node(result, "column_value", (), Mode(), statement.source, may_fault=False)
                for result in statement.results
                if result in kept and axes[result] == Axes.COLUMN
            ]
        elif isinstance(statement, Node):
            statements.append(statement)
        else:
            statement = replace(statement, body=_without_hoisted(statement.body, axes, kept, ranges))
            if isinstance(statement, Loop):
                statement = replace(statement, condition=_without_hoisted(statement.condition, axes, kept, ranges))
            statements.append(statement)
    return Block(tuple(statements), block.yields)


def _unchecked(statement: Statement) -> Statement:
    """Without its checks, which an earlier stage has made."""
    if isinstance(statement, Node):
        return replace(statement, may_fault=False)
    blocks = [Block(tuple(map(_unchecked, block.statements)), block.yields) for block in statement.blocks]
    if isinstance(statement, Loop):
        return replace(statement, condition=blocks[0], body=blocks[1])
    return replace(statement, body=blocks[0])
