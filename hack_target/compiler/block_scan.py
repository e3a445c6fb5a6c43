"""Scans the screen by blocks: it runs down each column, keeps the levels, and draws four columns at a time.

A column's values stay in registers, and a row's in tables.
"""

from collections.abc import Callable

from hack_target.compiler import comparisons, sums
from hack_target.compiler.flow import as_region
from hack_target.compiler.induction import Reduced
from hack_target.compiler.layers import LayerWriter, SpanLoop
from hack_target.compiler.memory import HOISTED, X, Y
from hack_target.compiler.memos import cut_at_keys, worth_memoising
from hack_target.compiler.patterns import LANES, PatternWriter
from hack_target.compiler.program import ROW_SLOT
from hack_target.compiler.regions import RegionWriter
from hack_target.compiler.rom import Draft, RomWriter
from hack_target.compiler.spans import BlockPlan, SpanTest
from hack_target.compiler.words import Value
from vecfix.graph.ranges import Range
from vecfix.graph.statements import Block
from vecfix.primitives import WIDE

_MOST_UNPOLLED = 64  # wide operations in a column


class BlockScan:
    def __init__(self, rom: RomWriter, plan: BlockPlan) -> None:
        program = rom.program
        assert program.blocks
        self._rom, self._plan, self._code = rom, plan, rom.code
        self._columns, self._rows = program.grid
        self._patterns = PatternWriter(rom.code, rom.memory, program.blocks, program.width, program.height)
        self._repeats = program.blocks.size // self._patterns.side  # cells to a block's side
        self._length = self._rows * self._repeats
        self._levels = rom.memory.reserve(LANES * self._length, "drawing")  # a ring of columns
        self._column, self._level, self._cells_left, self._stop, self._has_run = (
            rom.memory.reserve(1, "drawing") for _ in range(5)
        )
        self._after_column, self._after_span = (rom.memory.reserve(1, "drawing") for _ in range(2))
        loop = SpanLoop(self._write_loop, self._stop, self._column, self._level, self._repeats)
        self._layers = plan.layers and LayerWriter(rom, plan.layers, loop)
        rom.places |= {value: rom.inputs[slot] for value, slot in plan.inputs.items()}

    def draft(self) -> Draft:
        rom, plan, code = self._rom, self._plan, self._code
        self._tabulate("fixed_rows", plan.fixed_rows, 0)
        rom.start_frame(plan.frame)
        self._tabulate("rows", plan.rows, 1 / self._columns)
        if self._layers:
            self._layers.start_frame()
        self._keep(plan.column.entry, 0)
        self._patterns.start_frame()
        code.copy(self._levels + (LANES - 1) * self._length - 1, self._column)
        code.emit(f"@{self._cells_left} M=0 (lanes)")
        for source in self._patterns.sources:
            back = code.label("back")
            code.emit(f"@{back} D=A @column 0;JMP ({back}) @{self._column} D=M @{source} M=D")
        code.mark("draw")
        rom.operations.poll()
        self._patterns.draw(again="lanes")
        rom.finish_frame()
        self._write_column()
        for number, span in enumerate(plan.spans):
            self._write_span(number, span)
        return rom.draft()

    def _keep(self, block: Block, frequency: float) -> RegionWriter:
        self._rom.keep(block.yields)
        return self._rom.write(as_region(block, self._rom.ranges), frequency)

    def _tabulate(self, label: str, block: Block, frequency: float) -> None:
        rom, code = self._rom, self._code
        if block.statements:
            code.emit(f"@{Y} M=0 ({label})")
            rom.operations.poll()
            writer, y = rom.write(as_region(block, rom.ranges), frequency), rom.input(ROW_SLOT)
            for value in block.yields:
                rom.kept[value] = rom.memory.column(self._rows, rom.ranges[value], HOISTED), y
                rom.operations.scatter(*rom.kept[value], writer.value(value))
            code.emit(f"@{Y} MD=M+1 @{self._rows} D=D-A @{label} D;JLT @{Y} M=0")

    def _write_column(self) -> None:
        """Writes a routine that moves on by a cell, and at a new block fills the ring's next column."""
        code, test, back = self._code, self._plan.test, f"@{self._after_column} A=M"
        code.mark("pixel")  # the owner of the local labels, so that a profile does not list them
        code.emit(f"(column) @{self._after_column} M=D @{self._cells_left} MD=M-1 {back} D;JGE")
        code.emit(f"@{X} D=M @{self._columns} D=D-A {back} D;JGE @{Y} M=0")
        code.copy(self._repeats - 1, self._cells_left)
        code.emit(f"@{self._length} D=A @{self._column} MD=D+M @{self._levels + LANES * self._length - 1} D=D-A")
        code.emit(f"@column.start D;JLT @{self._levels - 1} D=A @{self._column} M=D (column.start)")
        code.emit(f"@{self._column} D=M @{self._level} M=D")
        self._rom.operations.poll()
        if self._layers:
            self._layers.start_column()
        writer = self._keep(self._plan.column.body, 1 / self._rows)
        number = int(test.first_outcome) if test else 0
        if test:
            for run in test.runs:
                self._call_span(number, f"@{self._find_edge(test, run, bool(number), writer)} D=M")
                number ^= 1
        self._call_span(number, f"@{self._rows} D=A")
        if self._layers:
            self._layers.paint()
        self._step(self._plan.column, writer)
        code.emit(f"@{X} M=M+1 {back} 0;JMP")

    def _find_edge(self, test: SpanTest, run: range, outcome: bool, writer: RegionWriter) -> int:
        """Searches from the last column's edge for the run's first row without this outcome. Returns its register."""
        rom, code = self._rom, self._code
        edge = Value(rom.memory.variable(run.start), Range(0, self._rows))
        cell = (
            edge if test.row_value in self._plan.inputs else Value(rom.memory.variable(0), rom.ranges[test.row_value])
        )
        a, b = (cell if each == test.row_value else writer.value(each) for each in test.operands)

        def jump(same: str, changed: str) -> None:
            if cell is not edge:
                rom.operations.gather(rom.kept[test.row_value][0], edge, cell)
            comparisons.less(code, a, b, *((same, changed) if outcome else (changed, same)))

        up, onward, done = (code.label() for _ in range(3))
        code.emit(f"({up}) @{edge.place} MD=M-1 @{run.start} D=D-A @{onward} D;JLT")
        jump(onward, up)
        code.emit(f"({onward}) @{edge.place} MD=M+1 @{run.stop} D=D-A @{done} D;JGE")
        jump(onward, done)
        code.mark(done)
        return edge.place

    def _call_span(self, number: int, load_stop: str) -> None:
        back = self._code.label("back")
        self._code.emit(f"{load_stop} @{self._stop} M=D @{back} D=A @span{number} 0;JMP ({back})")

    def _write_span(self, number: int, span: Reduced) -> None:
        """Writes a routine that gives the levels from row `Y` up to `_stop`."""
        code, back = self._code, f"@{self._after_span} A=M"
        code.emit(f"(span{number}) @{self._after_span} M=D @{Y} D=M @{self._stop} D=D-M {back} D;JGE")

        def store(level: Value, *light: Value) -> None:
            code.load(level.low)
            code.emit(f"@{self._level} AM=M+1 M=D " * self._repeats)
            if self._layers:
                self._layers.store_light(light)

        self._write_loop(f"span{number}.block", span, store)
        code.emit(f"{back} 0;JMP")

    def _write_loop(self, label: str, span: Reduced, store: Callable[..., None]) -> None:
        """Writes the loop from row `Y` up to `_stop`. `store` takes the yields, which an unchanged key repeats."""
        rom, code = self._rom, self._code
        self._keep(span.entry, 1 / self._rows)
        rows = (value for value, slot in self._plan.inputs.items() if slot == ROW_SLOT)
        *heads, tail = cut_at_keys(span.body, span.body.reads.difference(rows, span.steps), rom.ranges, self._rows)
        places, done = dict(rom.places), code.label()
        code.emit(f"@{self._has_run} M=0 " * bool(heads) + f"({label})")
        for head in heads:
            changed, found = code.label(), [*map(rom.write(as_region(head, rom.ranges), 1).value, head.yields)]
            lasts = [each._replace(place=rom.memory.reserve(2, "values")) for each in found]
            for value, last in zip(found, lasts, strict=True):
                comparisons.equal(code, value, last, same := code.label(), changed)
                code.mark(same)
            code.emit(f"@{self._has_run} D=M @{done} D;JNE ({changed})")
            for key, value, last in zip(head.yields, found, lasts, strict=True):
                code.move(value, last)
                rom.places[key] = last.place
        if self._rows * sum(getattr(each, "op", "") in WIDE for each in tail.walk()) > _MOST_UNPOLLED:
            rom.operations.poll()
        region = as_region(tail, rom.ranges)
        rom.operations.memoised = worth_memoising(region, rom.ranges, frozenset())
        writer = rom.write(region, 1)  # its slots are its own, so the level stays until it runs again
        rom.operations.memoised, rom.places = set(), places
        code.emit(f"@{self._has_run} M=1 " * bool(heads) + f"({done})")
        store(*map(writer.value, tail.yields))
        self._step(span, writer)
        code.emit(f"@{Y} MD=M+1 @{self._stop} D=D-M @{label} D;JLT")

    def _step(self, loop: Reduced, writer: RegionWriter) -> None:
        for variable, step in loop.steps.items():
            sums.add(self._code, "+", writer.value(variable), writer.value(step), writer.value(variable), None, None)
