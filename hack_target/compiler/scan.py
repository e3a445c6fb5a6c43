"""The whole ROM for a folded graph: start-up, the scan over rows and pixels, the drawing, and the routines.

A column's work is done while the first row is drawn, and kept in tables for the other rows.
"""

from collections.abc import Mapping, Set
from typing import NamedTuple

import numpy as np

from hack_target import screen
from hack_target.compiler import faults, shared, wide
from hack_target.compiler.flow import Condition, Region, as_region
from hack_target.compiler.memory import SCREEN_WORD, Column, Memory, X, Y, clear
from hack_target.compiler.memos import worth_memoising
from hack_target.compiler.operations import Operations, Saving
from hack_target.compiler.peephole import tidy
from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT, ScreenProgram
from hack_target.compiler.regions import RegionWriter
from hack_target.compiler.slots import assign_slots
from hack_target.compiler.staging import Stages
from hack_target.compiler.words import SHORT, Code, Value
from hack_target.machine import SCREEN
from vecfix.graph.ranges import ANY, Range
from vecfix.graph.statements import Node, Values


class Draft(NamedTuple):
    """The parts of a listing, which may be too long for the ROM."""

    start: list[str]
    code: list[str]
    routines: dict[str, list[str]]
    sites: list[str]
    memory: Memory
    stored: Mapping[int, Column]
    savings: list[Saving]


def varying_inputs(program: ScreenProgram) -> dict[int, Range]:
    """The bounds of each input that changes as the ROM runs, by slot."""
    slots = [carry.slot for carry in program.carries] + [store.slot for store in program.stores]
    changing = {slot: Range(*program.bounds.get(slot, ANY)) for slot in slots}
    return changing | {COLUMN_SLOT: Range(0, program.width - 1), ROW_SLOT: Range(0, program.height - 1)}


class ListingWriter:
    """Lays out the RAM for three stages, and writes their code. `calls` is as for `Operations`."""

    def __init__(self, program: ScreenProgram, stages: Stages, ranges: Values[Range], calls: Set[int]) -> None:
        self._program, self._ranges, self._varying = program, ranges, varying_inputs(program)
        self._memory = memory = Memory()
        self._operations = Operations(memory, calls)
        self._code = self._operations.code
        self._row, self._column, self._pixel = (as_region(block, ranges) for block in stages)
        self._bits = memory.column(16, SHORT, "drawing", 1 << np.arange(16))
        self._stored = {
            slot: memory.column(len(cells), self._varying[slot], "tables", cells)
            for slot, cells in {store.slot: program.inputs[store.slot] for store in program.stores}.items()
        }
        self._tables: dict[tuple[int, ...], Column] = {}
        self._cached = {
            value: memory.column(program.width, ranges[value], "the work of each column")
            for value in self._column.yields
        }
        self._inputs = {COLUMN_SLOT: X, ROW_SLOT: Y} | {
            slot: memory.variable(program.inputs[slot].item()) for slot, _ in program.carries
        }
        self._x = ranges.new(self._varying[COLUMN_SLOT])
        self._row_places = {value: memory.reserve(2, "the work of each row") for value in self._row.yields}
        self._operations.memoised = worth_memoising(self._pixel, ranges, self._stored.keys())
        self._writers = self._place_values()

    def _place_values(self) -> list[RegionWriter]:
        """One set of slots serves all three stages, as none runs during another."""
        layouts = []
        for region in self._row, self._column, self._pixel:
            inputs = (step for step in region.steps if isinstance(step, Node) and step.op == "input")
            placed = {node.id: self._inputs[node.mode.slot] for node in inputs} | self._row_places | {self._x: X}
            layouts.append((placed, assign_slots(region, self._ranges, placed.keys())))
        most = max(max(slots.values(), default=-1) for _, slots in layouts) + 1
        first = self._memory.reserve(2 * most, "values")
        places = [placed | {value: first + 2 * slot for value, slot in slots.items()} for placed, slots in layouts]
        return [RegionWriter(self._operations, self._ranges, each, self._table) for each in places]

    def _table(self, node: Node) -> tuple[Column, int]:
        if node.op == "column_value":
            return self._cached[node.id], self._x
        slot, width, column = key = node.mode.slot, node.mode.width, node.mode.column
        if slot in self._stored:
            if width > 1:
                raise ValueError("a table that is stored into has one value a row")
            return self._stored[slot], node.args[0]
        if key not in self._tables:
            cells = self._program.inputs[slot][column::width]
            bounds = Range(int(cells.min()), int(cells.max()))
            self._tables[key] = self._memory.column(len(cells), bounds, "tables", cells)
        return self._tables[key], node.args[0]

    def draft(self) -> Draft:
        operations, code = self._operations, self._code
        row, column, pixel = self._writers
        code.mark("row")
        self._stage(row, self._row, 1 / self._program.width)
        code.emit("@pixel 0;JMP (column)")
        self._stage(column, self._column, 1 / self._program.height)
        for value, table in self._cached.items():
            operations.scatter(table, column.value(self._x), column.value(value))
        code.emit(f"@pixel.start 0;JMP (pixel) @{Y} D=M @column D;JEQ (pixel.start)")
        self._stage(pixel, self._pixel, 1)
        self._finish_pixel(pixel)
        self._advance()
        lines = tidy(code.lines + operations.stubs.lines)
        routines = wide.library(operations.wide_routines) | shared.library(operations.shared_routines)
        faults.handlers(handlers := Code())
        sites = faults.site_comments(operations.sites)
        routines["fault"] = handlers.lines
        return Draft(self._start(), lines, routines, sites, self._memory, self._stored, operations.savings)

    def _stage(self, writer: RegionWriter, region: Region, frequency: float) -> None:
        self._operations.frequency = frequency
        writer.region(region)

    def _start(self) -> list[str]:
        code = Code()
        code.mark("start")
        faults.break_seal(code)
        clear(code, SCREEN, screen.WORDS)
        code.lines += wide.start_up(self._operations.wide_routines)
        self._memory.initialise(code)
        code.emit(f"@{X} M=0 @{Y} M=0 @{SCREEN} D=A @{SCREEN_WORD} M=D")
        return code.lines

    def _finish_pixel(self, writer: RegionWriter) -> None:
        code, yields = self._code, self._pixel.yields
        code.mark("draw")
        black, white = code.label(), code.label()
        writer.jump(Condition("set", yields[:1]), white, black)
        code.emit(f"({black}) @{X} D=M @15 D=D&A @{self._bits.start} A=D+A D=M @{SCREEN_WORD} A=M M=D|M ({white})")
        for store in self._program.stores:
            wanted, done = code.label(), code.label()
            if store.when is not None:
                writer.jump(Condition("set", (yields[store.when],)), wanted, done)
            code.mark(wanted)
            index, value = (writer.value(yields[place]) for place in (store.index, store.value))
            self._operations.scatter(self._stored[store.slot], index, value)
            code.mark(done)
        carries = self._program.carries
        targets = [Value(self._inputs[carry.slot], self._varying[carry.slot]) for carry in carries]
        writer.copy_all([writer.value(yields[carry.result]) for carry in carries], targets)

    def _advance(self) -> None:
        code, last = self._code, self._program.width - 1
        if self._program.serpentine:
            code.emit(f"@{Y} D=M @1 D=D&A @draw.right D;JEQ @{X} D=M @draw.down D;JEQ @{X} M=D-1")
            code.emit(f"@15 D=D&A @pixel D;JNE @{SCREEN_WORD} M=M-1 @pixel 0;JMP (draw.right)")
        code.emit(f"@{X} D=M @{last} D=D-A @draw.down D;JEQ @{X} MD=M+1")
        code.emit(f"@15 D=D&A @pixel D;JNE @{SCREEN_WORD} M=M+1 @pixel 0;JMP (draw.down)")
        words_on = screen.ROW_WORDS
        if not self._program.serpentine:
            code.emit(f"@{X} M=0")
            words_on -= last // screen.WORD_BITS
        code.emit(f"@{words_on} D=A @{SCREEN_WORD} M=D+M @{Y} MD=M+1 @{self._program.height} D=D-A @row D;JLT")
        code.emit("(halt) @halt 0;JMP")
