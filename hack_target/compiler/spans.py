"""Plans the scan by blocks, which runs down each column: its stages, and the spans into which a test cuts a column.

A comparison of a column's value with a row's changes only once where the rows' values rise or fall. So the scan finds
those places, and between them runs a copy of the block's work that is folded for the known outcome.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hack_target.compiler.hoisting import RomHoister, Stage, tidied
from hack_target.compiler.induction import Reduced, reduced
from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT, Layers, Paint
from hack_target.compiler.specialise import Specialiser
from vecfix.errors import Source
from vecfix.graph.prune import prune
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


class LayerPlan(NamedTuple):
    """`frame` and `rows` run once for each layer. The stages in a column read their values by `stored_value` nodes."""

    paint: Paint
    frame: Block
    rows: Reduced
    column: Block
    span: Reduced  # It yields the paint's `level` and `over`.
    blend: Block


class BlockPlan(NamedTuple):
    """Each stage yields what later ones read of it. A row's value is read by a `stored_value` node."""

    fixed_rows: Block
    frame: Block
    rows: Block
    column: Reduced
    test: SpanTest | None
    spans: list[Reduced]  # for a clear test and a set one, or else for all rows
    inputs: dict[int, int]  # slots, by value
    layers: LayerPlan | None


def plan(body: Block, folder: Specialiser, state: Sequence[int], keeps_rows: bool, layers: Layers | None) -> BlockPlan:
    """Splits a block's work, as `folder` gave it, into stages. The inputs in `state` change between frames."""
    ranges = folder.ranges
    inputs = dict.fromkeys(state, Stage.FRAME) | {COLUMN_SLOT: Stage.COLUMN}
    inputs |= {layers.slot: Stage.LAYER} if layers else {}
    hoister = RomHoister(ranges, inputs | {ROW_SLOT: Stage.FIXED_ROW if keeps_rows else Stage.PIXEL})
    block = whole = hoister.hoist(body)
    if layers:
        block = _behind_layers(whole, hoister, layers)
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
    stages, layered = {}, None
    if layers:
        count = 1 + len(layers.behind)  # of a level and its light
        paint = Paint.of(whole.yields[count:-count])
        span, blend = (
            prune(Block(whole.statements, yields), keep_faults=False)
            for yields in ((paint.level, *paint.over), whole.yields[-count:])
        )
        read |= {*span.reads, *blend.reads, *paint.rows}
        column, rows = (hoister.block(stage, read) for stage in (Stage.LAYER_COLUMN, Stage.LAYER_ROW))
        frame = hoister.block(Stage.LAYER, {*read, *column.reads, *rows.reads, paint.depth, *paint.columns})
        kept = [value for value in frame.yields if value in read | column.reads]
        loads = [Node(value, "stored_value", (), Mode(), Source("layer", ()), False) for value in kept]
        column = Block((*loads, *column.statements), (*column.yields, *kept))
        read |= {*column.reads, *rows.reads, *frame.reads, paint.depth, *paint.columns}
        by_row, invariant = (Stage.FIXED_ROW, Stage.ROW), (Stage.FIXED, Stage.FRAME, Stage.LAYER)
        row_loop = in_loop(with_row_values(rows, *by_row), ROW_SLOT, *invariant)
        span = with_row_values(span, *by_row, Stage.LAYER_ROW)
        loop = in_loop(span, ROW_SLOT, *invariant, Stage.COLUMN, Stage.LAYER_COLUMN)
        layered = LayerPlan(paint, frame, row_loop, column, loop, blend)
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
        layered,
    )


def _behind_layers(block: Block, hoister: RomHoister, layers: Layers) -> Block:
    """Returns the work that has nothing to do with any layer, which yields a level and its light."""
    stages = Stage.LAYER, Stage.LAYER_COLUMN, Stage.LAYER_ROW
    layered = {value for value, stage in hoister.stages.items() if stage in stages}
    layered.update(node.id for node in block.nodes("input") if node.mode.slot in (*layers.over, *layers.behind))
    rest = []
    for statement in block.statements:
        if layered.isdisjoint((*statement.reads, *statement.results)):
            rest.append(statement)
        else:
            layered.update(statement.results)
    return tidied(rest, block.yields[: 1 + len(layers.behind)])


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
