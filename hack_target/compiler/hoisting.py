"""Says what the shared hoisting may move in a ROM, and which of its results are worth their RAM.

Nothing is speculated. Work that may fault moves only if every pixel does it, so the first faulty pixel stays the same.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from enum import IntFlag
from typing import NamedTuple

from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT
from hack_target.compiler.words import stored_words
from vecfix.graph.checker import checked
from vecfix.graph.fold import Folded
from vecfix.graph.hoist import Hoister
from vecfix.graph.prune import may_fault, prune
from vecfix.graph.ranges import Ranges
from vecfix.graph.sink import sink
from vecfix.graph.statements import Block, Loop, Node, Statement, rewritten
from vecfix.primitives import WIDE, Mode, Operation, define

# A `stored_value` loads what an earlier stage stored for its id. Its operand, if any, is the row to load.
define("stored_value", Operation(None, None, cost=0))

_WIDE_COST = 10  # in narrow operations
_MOST_ROW_WORDS = 512


class Stage(IntFlag):
    """A stage has a bit for each thing that its values vary with. A column's values are made anew in each frame."""

    FIXED = 0
    FRAME = 1
    COLUMN = 3
    FIXED_ROW = 4
    ROW = 5
    LAYER = 9
    LAYER_COLUMN = 11
    LAYER_ROW = 13
    PIXEL = 15


class RomHoister(Hoister):
    """Constants and inputs need no code, so they are in no stage's block. The tables in `mutable` change."""

    def __init__(self, ranges: Ranges, inputs: Mapping[int, Stage], mutable: Set[int] = frozenset()) -> None:
        super().__init__(inputs, Stage.PIXEL)
        self.slots: dict[int, int] = {}  # of the inputs, by value
        self._ranges, self._mutable = ranges, mutable

    def stage_of(self, values: Iterable[int]) -> int:
        stage = super().stage_of(self._varying(values))
        return Stage.PIXEL if stage == Stage.COLUMN | Stage.ROW else stage

    def block(self, stage: int, wanted: Set[int]) -> Block:
        block = super().block(stage, self._varying(wanted))
        return tidied(block.statements, sorted(block.yields))

    def _varying(self, values: Iterable[int]) -> set[int]:
        return {value for value in values if self._ranges[value].constant is None}

    def _move(self, statement: Statement, stage: int) -> None:
        if isinstance(statement, Node) and statement.op == "input":
            self.stages[statement.id], self.slots[statement.id] = stage, statement.mode.slot
        else:
            super()._move(statement, stage)

    def _earliest(self, statement: Statement) -> int:
        stage = super()._earliest(statement)
        for inner in Block((statement,), ()).walk():
            if isinstance(inner, Node) and inner.op == "gather":  # The table may be an array of the state.
                stage |= self._inputs.get(inner.mode.slot, Stage.FIXED)
        return stage or (Stage.FRAME if statement.reads else Stage.PIXEL)

    def _may_move(self, statement: Statement, is_sure_to_run: bool) -> bool:
        """Work that may fault or take long moves only if every pixel does it."""
        if not is_sure_to_run and may_fault(statement):
            return False
        for inner in Block((statement,), ()).walk():
            if isinstance(inner, Node):
                if inner.op == "call" or (inner.op == "gather" and inner.mode.slot in self._mutable):
                    return False
            elif isinstance(inner, Loop) and not is_sure_to_run:
                return False
        return True


def tidied(statements: Iterable[Statement], yields: Iterable[int]) -> Block:
    """Returns a block of only those statements that are needed, each as late as it can be."""
    return sink(prune(Block(tuple(statements), tuple(yields)), keep_faults=True))


class RasterPlan(NamedTuple):
    """Each stage yields what later ones take from it. `pixel` takes a column's values by `stored_value` nodes."""

    frame: Block
    row: Block
    column: Block
    pixel: Block
    inputs: dict[int, int]  # slots, by value


def raster_plan(folded: Folded, mutable: Set[int], state: Sequence[int], column_words: int) -> RasterPlan:
    """Splits the work of a raster scan, keeping at most `column_words` words for each column.

    The tables in the slots `mutable` may change at any pixel, and the inputs in `state` between frames.
    """
    body, ranges = folded
    inputs = dict.fromkeys(state, Stage.FRAME) | {COLUMN_SLOT: Stage.COLUMN, ROW_SLOT: Stage.ROW}
    hoister = _Rematerialiser(ranges, inputs, mutable)
    body = hoister.hoist(body)
    kept = hoister.worth_keeping(body, {Stage.ROW: _MOST_ROW_WORDS, Stage.COLUMN: column_words})

    def without_kept(statement: Statement) -> list[Statement] | None:
        if kept.isdisjoint(statement.results):
            return None
        stored = [value for value in statement.results if value in kept and hoister.stages[value] == Stage.COLUMN]
        loads: list[Statement] = [Node(value, "stored_value", (), Mode(), statement.source, False) for value in stored]
        if isinstance(statement, Node):
            return loads
        results = tuple(ranges.new(ranges[value]) if value in kept else value for value in statement.results)
        return [replace(statement, results=results), *loads]

    row, column = hoister.block(Stage.ROW, kept), hoister.block(Stage.COLUMN, kept)
    pixel = tidied(rewritten(body, without_kept).statements, body.yields)
    frame = hoister.block(Stage.FRAME, row.reads | column.reads | pixel.reads)
    given = {*hoister.slots, *frame.yields, *row.yields}
    for block in row, column, pixel:
        checked("hoist", block, ranges, (each for each in block.reads if each in given or not hoister.stage_of([each])))
    return RasterPlan(frame, row, column, pixel, hoister.slots)


class _Rematerialiser(RomHoister):
    """The pixel retains a copy of each row's and column's work, so that it can recompute what RAM has no room for."""

    def __init__(self, ranges: Ranges, inputs: Mapping[int, Stage], mutable: Set[int]) -> None:
        super().__init__(ranges, inputs, mutable)
        self._costs: dict[int, int] = {}  # of recomputing each value

    def worth_keeping(self, pixel: Block, room: dict[int, int]) -> set[int]:
        """Returns the values that save the pixel the most work, within each stage's `room` in words."""
        savings: dict[int, float] = {}

        def read(values: Iterable[int], depth: int) -> None:
            for value in sorted(self._costs.keys() & values):
                savings[value] = max(savings.get(value, 0), self._costs[value] / 2**depth)

        def search(block: Block, depth: int) -> None:
            for each in block.statements:
                if self._costs.keys().isdisjoint(each.results):
                    read(each.reads if isinstance(each, Node) else replace(each, body=Block((), ())).reads, depth)
                    for inner in () if isinstance(each, Node) else each.blocks:
                        search(inner, max(depth, 1) if isinstance(each, Loop) else depth + 1)
            read(block.yields, depth)

        search(pixel, 0)
        kept = set()
        for value in sorted(savings, key=lambda value: -savings[value]):
            stage, words = self.stages[value], stored_words(self._ranges[value])
            if 0 < words <= room[stage] and self._costs[value] > (stage == Stage.COLUMN):  # A load costs 1.
                kept.add(value)
                room[stage] -= words
        return kept

    def _left_behind(self, statement: Statement, stage: int, is_sure_to_run: bool) -> list[Statement]:
        if stage == Stage.FRAME or not statement.reads:
            return []
        alone = Block((statement,), ())
        cost = sum(
            _WIDE_COST if each.op in WIDE else 1 for each in alone.walk() if isinstance(each, Node) and each.args
        )
        cost += max(self._costs.get(value, 0) for value in statement.reads)
        self._costs.update(dict.fromkeys(statement.results, cost))
        # The earlier stage has made the checks.
        return [
            *rewritten(
                alone, lambda each: [replace(each, may_fault=False)] if isinstance(each, Node) else None
            ).statements
        ]
