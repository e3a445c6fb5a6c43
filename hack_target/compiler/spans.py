"""Plans the scan by blocks, which runs down each column: its stages, and the spans into which a test cuts a column.

A comparison of a column's value with a row's changes only once where the rows' values rise or fall. So the scan finds
those places, and between them runs a copy of the block's work that is folded for the known outcome.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hack_target.compiler.hoisting import RomHoister, Stage, tidied
from hack_target.compiler.induction import Reduced, reduced
from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT
from hack_target.compiler.specialise import Specialiser
from vecfix.errors import Source
from vecfix.graph.statements import Block, Branch, Node
from vecfix.primitives import Mode

_MOST_RUNS = 4
_MOST_COPIED = 400  # statements


class SpanTest(NamedTuple):
    """The test `less(*operands)` changes at most once in each run of rows, and in the first from `first_outcome`."""

    mask: int
    operands: tuple[int, ...]
    row_value: int
    runs: list[range]
    first_outcome: bool


class BlockPlan(NamedTuple):
    """Each stage yields what later ones read of it. A row's value is read by a `stored_value` node."""

    fixed_rows: Block
    frame: Block
    rows: Block
    column: Reduced
    test: SpanTest | None
    spans: list[Reduced]  # for a clear test and a set one, or else for all rows
    inputs: dict[int, int]  # slots, by value


def plan(body: Block, folder: Specialiser, state: Sequence[int], keeps_rows: bool) -> BlockPlan:
    """Splits a block's work, as `folder` gave it, into stages. The inputs in `state` change between frames."""
    ranges = folder.ranges
    inputs = dict.fromkeys(state, Stage.FRAME) | {COLUMN_SLOT: Stage.COLUMN}
    hoister = RomHoister(ranges, inputs | {ROW_SLOT: Stage.FIXED_ROW if keeps_rows else Stage.PIXEL})
    block = hoister.hoist(body)
    test = _span_test(block, hoister, folder)
    blocks = [hoister.hoist(folder.assuming(block, test.mask, -n), False) for n in range(2)] if test else [block]

    def with_row_values(block: Block, *stages: Stage) -> Block:
        wanted = sorted(value for value in block.reads if hoister.stage_of([value]) in stages)
        rows = [value for value, slot in hoister.slots.items() if slot == ROW_SLOT]
        source = Source("row", ())
        reads = [Node(each, "stored_value", (*rows,), Mode(), source, False) for each in wanted if each not in rows]
        return tidied([*reads, *block.statements], block.yields)

    def in_loop(block: Block, slot: int, *invariant: Stage) -> Reduced:
        return reduced(block, slot, folder.series, lambda value: hoister.stage_of([value]) in invariant, ranges)

    read = set(test.operands if test else ()).union(*(each.reads for each in blocks))
    blocks = [with_row_values(each, Stage.FIXED_ROW, Stage.ROW) for each in blocks]
    stages = {}
    for stage in Stage.COLUMN, Stage.ROW, Stage.FRAME, Stage.FIXED_ROW:
        stages[stage] = hoister.block(stage, read)
        read |= stages[stage].reads
    return BlockPlan(
        stages[Stage.FIXED_ROW],
        stages[Stage.FRAME],
        with_row_values(stages[Stage.ROW], Stage.FIXED_ROW),
        in_loop(stages[Stage.COLUMN], COLUMN_SLOT, Stage.FIXED, Stage.FRAME),
        test,
        [in_loop(each, ROW_SLOT, Stage.FIXED, Stage.FRAME, Stage.COLUMN) for each in blocks],
        hoister.slots,
    )


def _span_test(block: Block, hoister: RomHoister, folder: Specialiser) -> SpanTest | None:
    """Returns the first comparison of a column's value with a row's that a branch or a select depends on."""
    masks = {each.mask for each in block.statements if isinstance(each, Branch)}
    masks.update(node.args[0] for node in block.nodes("select"))
    for node in block.nodes("less") if block.size <= _MOST_COPIED else ():
        for place, (value, other) in enumerate([node.args, node.args[::-1]]):
            is_by_row = hoister.stages.get(value) == Stage.FIXED_ROW and value in folder.series
            if node.id in masks and is_by_row and hoister.stage_of([other]) == Stage.COLUMN:
                runs, rises = _runs(folder.series[value].cells)
                if len(runs) <= _MOST_RUNS:
                    return SpanTest(node.id, node.args, value, runs, rises == (place == 0))
    return None


def _runs(cells: Sequence[int]) -> tuple[list[range], bool]:
    """Runs that rise and fall by turns, and whether the first rises."""
    moves = [(row, b > a) for row, (a, b) in enumerate(pairwise(cells), start=1) if a != b]
    turns = [row for (_, before), (row, after) in pairwise(moves) if before != after]
    return [range(*ends) for ends in pairwise([0, *turns, len(cells)])], moves[0][1]
