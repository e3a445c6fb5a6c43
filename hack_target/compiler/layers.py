"""Paints layers over a column of blocks, by the painter's algorithm.

The column's light is kept beside its levels, since a layer that is only partly opaque must be blended with it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hack_target.compiler import comparisons
from hack_target.compiler.comparisons import constant
from hack_target.compiler.flow import as_region
from hack_target.compiler.induction import Reduced
from hack_target.compiler.memory import HOISTED, X, Y
from hack_target.compiler.rom import RomWriter
from hack_target.compiler.spans import LayerPlan
from hack_target.compiler.words import SHORT, Cell, Value
from vecfix.graph.ranges import ANY
from vecfix.graph.statements import Node
from vecfix.primitives import ONE, WIDE

_PURPOSE = "sprites"


class SpanLoop(NamedTuple):
    """The scan's loop down a span. `write` takes its label, its work, and a function that stores its yields."""

    write: Callable[[str, Reduced, Callable[..., None]], None]
    stop: int  # the register of the row at which it stops. It starts at `Y`
    column: int  # the register that points just before the column's levels
    level: int  # and the one that points just before the next block's
    repeats: int  # levels to a block


class LayerWriter:
    def __init__(self, rom: RomWriter, plan: LayerPlan, loop: SpanLoop) -> None:
        assert rom.program.blocks and rom.program.blocks.layers
        self._rom, self._code, self._plan, self._layers = rom, rom.code, plan, rom.program.blocks.layers
        self._loop, self._rows = loop, rom.program.grid[1]
        memory, layers = rom.memory, self._layers
        rom.inputs |= {slot: memory.reserve(2, _PURPOSE) for slot in (layers.slot, *layers.over, *layers.behind)}
        self._layer, self._other, self._rank = (
            Value(place, SHORT) for place in (rom.inputs[layers.slot], *(memory.reserve(2, _PURPOSE) for _ in range(2)))
        )
        self._depths = memory.column(layers.total, ANY, _PURPOSE)
        self._firsts, self._stops, self._order = (memory.column(layers.total, SHORT, _PURPOSE) for _ in range(3))
        self._words = 2 * len(layers.behind)  # of a block's light
        self._lights = memory.reserve(self._words * self._rows, _PURPOSE)
        self._light = memory.reserve(1, _PURPOSE)  # It points just before the next block's.
        self._cell = Value(memory.reserve(2, _PURPOSE), SHORT)  # of this layer and row, in the rows' tables

    def start_frame(self) -> None:
        """Does each layer's work for the frame, and sorts the layers."""
        rom, code, plan, layer = self._rom, self._code, self._plan, self._layer
        code.emit(f"@{layer.place} M=0 (layers)")
        rom.operations.poll()
        rom.keep(plan.frame.yields)
        writer = rom.write(as_region(plan.frame, rom.ranges), 0)
        for value in plan.frame.yields:
            rom.kept[value] = rom.memory.column(self._layers.total, rom.ranges[value], _PURPOSE), layer
            rom.operations.scatter(*rom.kept[value], writer.value(value))
        tables = self._depths, self._firsts, self._stops
        for table, value in zip(tables, (plan.paint.depth, *plan.paint.columns), strict=True):
            rom.operations.scatter(table, layer, writer.value(value))
        if plan.rows.body.yields:
            first, stop = map(writer.value, plan.paint.columns)
            comparisons.less(code, first, stop, "layers.shown", "layers.next")
            code.emit(f"(layers.shown) @{Y} M=0 @{self._rows} D=A @{self._loop.stop} M=D")
            self._find_cell()
            self._loop.write("layers.row", plan.rows, self._tabulate)
        code.mark("layers.next")
        self._repeat(layer, "layers")
        self._sort()

    def start_column(self) -> None:
        self._code.copy(self._lights - 1, self._light)

    def store_light(self, channels: Sequence[Value]) -> None:
        for word in (word for channel in channels for word in self._code.pair(channel)):
            self._code.load(word)
            self._code.emit(f"@{self._light} AM=M+1 M=D")

    def paint(self) -> None:
        """Paints the layers that meet column `X`."""
        rom, code, plan, rank, loop = self._rom, self._code, self._plan, self._rank, self._loop
        code.emit(f"@{rank.place} M=0 (paint)")
        rom.operations.gather(self._order, rank, self._layer)
        for table, misses in (self._firsts, "JGT"), (self._stops, "JLE"):
            code.emit(f"@{self._layer.place} D=M @{table.start} A=D+A D=M @{X} D=D-M @paint.next D;{misses}")
        rom.operations.poll()
        rom.keep(plan.column.yields)
        writer = rom.write(as_region(plan.column, rom.ranges), 1 / self._rows)
        for value, register in zip(plan.paint.rows, (Y, loop.stop), strict=True):
            code.copy(writer.value(value).low, register)
        code.emit(f"@{Y} D=M @{loop.stop} D=D-M @paint.next D;JGE")
        rom.operations.short.multiple(Cell(Y), loop.repeats)
        code.emit(f"@{loop.column} D=D+M @{loop.level} M=D")
        rom.operations.short.multiple(Cell(Y), self._words)
        code.emit(f"@{self._lights - 1} D=D+A @{self._light} M=D")
        self._find_cell()
        loop.write("paint.block", plan.span, self._lay)
        code.mark("paint.next")
        self._repeat(rank, "paint")

    def _find_cell(self) -> None:
        self._rom.operations.short.multiple(self._layer.low, self._rows)
        self._code.emit(f"@{Y} D=D+M @{self._cell.place} M=D")

    def _tabulate(self, *results: Value) -> None:
        rom = self._rom
        for value, result in zip(self._plan.rows.body.yields, results, strict=True):
            rom.kept[value] = rom.memory.column(self._layers.total * self._rows, result.range, HOISTED), self._cell
            rom.operations.scatter(*rom.kept[value], result)
        self._code.emit(f"@{self._cell.place} M=M+1")

    def _lay(self, level: Value, *over: Value) -> None:
        rom, code, blend, loop = self._rom, self._code, self._plan.blend, self._loop
        opaque, not_opaque, clear, partial, done = (code.label() for _ in range(5))

        def store(level: Value, *light: Value) -> None:
            code.load(level.low)
            code.emit(f"@{loop.level} AM=M+1 M=D " * loop.repeats)
            self.store_light(light)
            code.jump(done)

        comparisons.less(code, over[-1], constant(ONE), not_opaque, opaque)
        code.mark(not_opaque)
        comparisons.equal(code, over[-1], constant(0), clear, partial)
        code.mark(partial)
        rom.operations.poll()
        for value, slot in zip(over, self._layers.over, strict=True):
            code.move(value, rom.input(slot))
        for word in range(self._words):
            address = rom.inputs[self._layers.behind[word // 2]] + word % 2
            code.emit(f"@{self._light} D=M @{word + 1} A=D+A D=M @{address} M=D")
        rom.operations.memoised = {each.id for each in blend.walk() if isinstance(each, Node) and each.op in WIDE}
        store(*map(rom.write(as_region(blend, rom.ranges), 1).value, blend.yields))
        rom.operations.memoised = set()
        code.emit(f"({clear}) @{loop.repeats} D=A @{loop.level} M=D+M @{self._words} D=A @{self._light} M=D+M")
        code.emit(f"@{done} 0;JMP ({opaque})")
        store(level, *over[:-1])
        code.emit(f"({done}) @{self._cell.place} M=M+1")

    def _sort(self) -> None:
        """Puts each layer's number at its rank, which counts those that are painted before it."""
        operations, code, layer, other, rank = self._rom.operations, self._code, self._layer, self._other, self._rank
        own, others = (Value(self._rom.memory.reserve(2, _PURPOSE), ANY) for _ in range(2))
        code.emit(f"@{layer.place} M=0 (sort) @{rank.place} M=0 @{other.place} M=0")
        operations.poll()
        operations.gather(self._depths, layer, own)
        code.mark("sort.other")
        operations.gather(self._depths, other, others)
        code.emit(f"@{other.place} D=M @{layer.place} D=D-M @sort.later D;JGT")
        comparisons.less(code, own, others, "sort.before", "sort.next")
        code.mark("sort.later")
        comparisons.less(code, others, own, "sort.next", "sort.before")
        code.emit(f"(sort.before) @{rank.place} M=M+1 (sort.next)")
        self._repeat(other, "sort.other")
        operations.scatter(self._order, rank, layer)
        self._repeat(layer, "sort")

    def _repeat(self, counter: Value, label: str) -> None:
        self._code.emit(f"@{counter.place} MD=M+1 @{self._layers.total} D=D-A @{label} D;JLT")
