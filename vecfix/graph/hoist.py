"""Loop-invariant code motion moves each statement to the outermost loop that has all that it reads.

`Hoister` does that for every back end. `hoist` uses it to split a graph into the stages of a `fused` kernel.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from vecfix.graph.axes import Axes, infer_axes
from vecfix.graph.checker import checked
from vecfix.graph.fold import Folded
from vecfix.graph.ranges import ANY, Range, Ranges
from vecfix.graph.statements import Block, Loop, Node, Statement, Values, with_blocks
from vecfix.primitives import Mode

STAGES = Axes.FRAME, Axes.COLUMN, Axes.ROW, Axes.ELEMENT


class Hoister:
    """A stage is a set of bits, one for each thing that its values vary with. `last` has them all.

    `inputs` gives the stages of the input slots. A back end says what may move, and what stays in its place.
    """

    def __init__(self, inputs: Mapping[int, int], last: int) -> None:
        self.stages: dict[int, int] = {}  # of the values that have moved
        self._moved: dict[int, list[Statement]] = defaultdict(list)
        self._inputs, self._last = inputs, int(last)

    def hoist(self, block: Block, is_sure_to_run: bool = True) -> Block:
        """Moves what it can out of a block of the last stage, and returns the rest."""
        return self._hoist(block, self._last, is_sure_to_run)

    def stage_of(self, values: Iterable[int]) -> int:
        """Returns the first stage that has all these values."""
        stage = 0
        for value in values:
            stage |= self.stages.get(value, self._last)
        return stage

    def block(self, stage: int, wanted: Set[int]) -> Block:
        """Returns the work that has moved to a stage. It yields those of the `wanted` values that it makes."""
        moved = self._moved[stage]
        return Block(tuple(moved), tuple(value for each in moved for value in each.results if value in wanted))

    def _hoist(self, block: Block, here: int, is_sure_to_run: bool) -> Block:
        left: list[Statement] = []
        for statement in block.statements:
            stage = int(self._earliest(statement))
            if stage == here or stage & ~here or not self._may_move(statement, is_sure_to_run):
                left.append(self._hoist_inside(statement, here))
            else:
                self._move(moved := self._hoist_inside(statement, stage), stage)
                left += self._left_behind(moved, stage, is_sure_to_run)
        return Block(tuple(left), block.yields)

    def _hoist_inside(self, statement: Statement, stage: int) -> Statement:
        return with_blocks(statement, lambda block: self._hoist(block, stage, False))

    def _move(self, statement: Statement, stage: int) -> None:
        self._moved[stage].append(statement)
        self.stages.update(dict.fromkeys(statement.results, stage))

    def _earliest(self, statement: Statement) -> int:
        if isinstance(statement, Node) and statement.op == "input":
            return self._inputs.get(statement.mode.slot, self._last)
        return self.stage_of(statement.reads)

    def _may_move(self, statement: Statement, is_sure_to_run: bool) -> bool:
        raise NotImplementedError

    def _left_behind(self, statement: Statement, stage: int, is_sure_to_run: bool) -> list[Statement]:
        """Returns what takes the place of a statement that has moved."""
        return []


class Schedule(NamedTuple):
    stages: Mapping[Axes, Block]  # each yields what later stages read; the last, the results
    axes: dict[int, Axes]  # for loop state, among the lanes that are still looping
    ranges: Ranges
    speculated: frozenset[int]  # the nodes whose fault waits for a `check_flag`
    transposed: frozenset[int]  # the counters of the sums whose lanes run across their terms
    counted: Mapping[int, int]  # the slot of each `count`


def hoist(folded: Folded, input_axes: Mapping[int, Axes], *, may_transpose: bool = True) -> Schedule:
    """Splits a graph into stages that run once a frame, a column, a row and an element."""
    whole = in_one_stage(folded, input_axes, may_transpose=may_transpose)
    hoister = _Speculator(input_axes, folded.ranges, whole.axes)
    stages = {Axes.ELEMENT: hoister.hoist(folded.body)}
    for stage in reversed(STAGES[:-1]):
        stages[stage] = hoister.block(stage, frozenset().union(*(later.reads for later in stages.values())))
    given: list[int] = []
    for stage in STAGES:
        given += checked("hoist", stages[stage], folded.ranges, given).yields
    return whole._replace(stages=stages, speculated=frozenset(hoister.speculated))


def in_one_stage(folded: Folded, input_axes: Mapping[int, Axes], *, may_transpose: bool = True) -> Schedule:
    """Leaves every statement in its place. This suits a function, whose earlier stages would run in every call."""
    axes = infer_axes(folded.body, input_axes)
    if transposed := frozenset(_transposable(folded.body, axes) if may_transpose else ()):
        axes = infer_axes(folded.body, input_axes, transposed)
    counted = {each.id: each.mode.slot for each in folded.body.walk() if isinstance(each, Node) and each.op == "count"}
    return Schedule({Axes.ELEMENT: folded.body}, axes, folded.ranges, frozenset(), transposed, counted)


def _transposable(block: Block, axes: Mapping[int, Axes]) -> Iterator[int]:
    """Yields the counter of each outermost sum that has a search inside, and as many terms in every column."""
    for loop in block.statements:
        if isinstance(loop, Loop) and loop.is_sum and not axes[loop.mask] & Axes.COLUMN:
            is_plain = [getattr(each, "op", None) for each in loop.condition.statements] == ["less"]
            modes = (each.mode for each in loop.body.walk() if isinstance(each, Node))
            searches = any(mode.search or (mode.function and mode.function.search) for mode in modes)
            if is_plain and searches and any(axes[result] & Axes.COLUMN for result in loop.results):
                yield loop.state[0]


class _Speculator(Hoister):
    """Operations leave their branches and loops, and so run for lanes that may never need them.

    The fault of such an operation only sets a `fault_flag`, which a `check_flag` in its old place tests.
    """

    def __init__(self, inputs: Mapping[int, Axes], ranges: Values[Range], axes: dict[int, Axes]) -> None:
        super().__init__(inputs, Axes.ELEMENT)
        self.speculated: set[int] = set()
        self._ranges, self._axes = ranges, axes

    def _may_move(self, statement: Statement, is_sure_to_run: bool) -> bool:
        return is_sure_to_run or (isinstance(statement, Node) and statement.op != "invoke")

    def _left_behind(self, statement: Statement, stage: int, is_sure_to_run: bool) -> list[Statement]:
        if is_sure_to_run or not (isinstance(statement, Node) and statement.may_fault):
            return []
        self.speculated.add(statement.id)
        flag, check = self._ranges.new(ANY), self._ranges.new(ANY)
        self._axes[flag] = self._axes[check] = self._axes[statement.id]
        self._move(Node(flag, "fault_flag", (statement.id,), Mode(), statement.source, False), stage)
        return [Node(check, "check_flag", (flag,), Mode(), statement.source)]
