"""What every scan of the screen needs: places in RAM, the code of its stages, routines, and start-up."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from hack_target import screen
from hack_target.compiler import faults, shared, wide
from hack_target.compiler.flow import Region, as_region
from hack_target.compiler.memory import Column, Memory, X, Y, clear
from hack_target.compiler.operations import Operations, Saving
from hack_target.compiler.peephole import tidy
from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT, ScreenProgram
from hack_target.compiler.regions import RegionWriter
from hack_target.compiler.slots import assign_slots
from hack_target.compiler.words import Code, Value
from hack_target.machine import SCREEN
from vecfix.graph.fold import Folded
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


class Callee(NamedTuple):
    """An outlined routine, folded for the ranges of the arguments at all of its calls."""

    folded: Folded
    arguments: Sequence[Range]


class _Linkage(NamedTuple):
    arguments: list[Value]
    results: list[int]
    back: int


def varying_inputs(program: ScreenProgram) -> dict[int, Range]:
    """The bounds of each input that changes as the ROM runs, by slot."""
    slots = [carry.slot for carry in program.carries] + [store.slot for store in program.stores]
    changing = {slot: Range(*program.bounds.get(slot, ANY)) for slot in slots}
    return changing | {COLUMN_SLOT: Range(0, program.width - 1), ROW_SLOT: Range(0, program.height - 1)}


class RomWriter:
    """`calls` is as for `Operations`."""

    def __init__(
        self, program: ScreenProgram, ranges: Values[Range], callees: Mapping[int, Callee], calls: Set[int]
    ) -> None:
        self.program, self.ranges, self.varying = program, ranges, varying_inputs(program)
        self.memory = memory = Memory()
        self.operations = Operations(memory, calls)
        self.code = self.operations.code
        self.places: dict[int, int] = {}  # of the values that outlive their stage
        self.kept: dict[int, tuple[Column, Value]] = {}  # for a `column_value` node, its table and the index
        self.inputs = {COLUMN_SLOT: X, ROW_SLOT: Y} | {
            slot: memory.variable(program.inputs[slot].item()) for slot, _ in program.carries
        }
        self.stored = {
            slot: memory.column(len(cells), self.varying[slot], "tables", cells)
            for slot, cells in {store.slot: program.inputs[store.slot] for store in program.stores}.items()
        }
        self._tables: dict[tuple[int, ...], Column] = {}
        self._callees = callees
        self._linkages = {number: self._linkage(callee) for number, callee in callees.items()}

    def input(self, slot: int) -> Value:
        return Value(self.inputs[slot], self.varying[slot])

    def write(self, region: Region, frequency: float) -> RegionWriter:
        """Writes a stage that runs this often for each pixel. The writer knows where its yields then lie."""
        self.operations.frequency = frequency
        return self._write(region, self.ranges, self.places, self.inputs)

    def draft(self, start: str) -> Draft:
        """The scan has been written, and `start` sets its registers."""
        operations = self.operations
        operations.memoised, operations.frequency = set(), 1
        for number, callee in self._callees.items():
            self._routine(number, callee.folded)
        lines = tidy(self.code.lines + operations.stubs.lines)
        routines = wide.library(operations.wide_routines) | shared.library(operations.shared_routines)
        faults.handlers(handlers := Code())
        routines["fault"] = handlers.lines
        sites = faults.site_comments(operations.sites)
        return Draft(self._start(start), lines, routines, sites, self.memory, self.stored, operations.savings)

    def _write(
        self, region: Region, ranges: Values[Range], places: Mapping[int, int], inputs: Mapping[int, int]
    ) -> RegionWriter:
        nodes = (step for step in region.steps if isinstance(step, Node) and step.op == "input")
        placed = {node.id: inputs[node.mode.slot] for node in nodes} | dict(places)
        slots = assign_slots(region, ranges, placed.keys())
        first = self.memory.reserve(2 * (max(slots.values(), default=-1) + 1), "values")
        placed |= {value: first + 2 * slot for value, slot in slots.items()}
        writer = RegionWriter(self.operations, ranges, placed, self._node)
        writer.region(region)
        return writer

    def _node(self, node: Node, operands: Sequence[Value], result: Value) -> None:
        code, number = self.code, node.mode.slot
        match node.op:
            case "column_value":
                self.operations.gather(*self.kept[node.id], result)
            case "gather":
                self.operations.gather(self._table(node), operands[0], result)
            case "call":
                for operand, argument in zip(operands, self._linkages[number].arguments, strict=True):
                    code.move(operand, argument)
                back = code.label("back")
                code.emit(f"@{back} D=A @routine{number} 0;JMP ({back})")
            case "call_result":
                code.move(Value(self._linkages[number].results[node.mode.column], Range(*node.mode.bounds)), result)
            case _:
                self.operations.node(node, operands, result)

    def _table(self, node: Node) -> Column:
        slot, width, column = key = node.mode.slot, node.mode.width, node.mode.column
        if slot in self.stored:
            if width > 1:
                raise ValueError("a table that is stored into has one value a row")
            return self.stored[slot]
        if key not in self._tables:
            cells = self.program.inputs[slot][column::width]
            self._tables[key] = self.memory.column(
                len(cells), Range(int(cells.min()), int(cells.max())), "tables", cells
            )
        return self._tables[key]

    def _linkage(self, callee: Callee) -> _Linkage:
        arguments = [Value(self.memory.reserve(2, "values"), bounds) for bounds in callee.arguments]
        results = [self.memory.reserve(2, "values") for _ in callee.folded.body.yields]
        return _Linkage(arguments, results, self.memory.reserve(1, "values"))

    def _routine(self, number: int, folded: Folded) -> None:
        (arguments, results, back), ranges = self._linkages[number], Values(folded.ranges)
        self.code.emit(f"(routine{number}) @{back} M=D")
        inputs = {~place: argument.place for place, argument in enumerate(arguments)}
        writer = self._write(as_region(folded.body, ranges), ranges, {}, inputs)
        for value, place in zip(folded.body.yields, results, strict=True):
            self.code.move(writer.value(value), Value(place, ANY))
        self.code.emit(f"@{back} A=M 0;JMP")

    def _start(self, registers: str) -> list[str]:
        code = Code()
        code.mark("start")
        faults.break_seal(code)
        clear(code, SCREEN, screen.WORDS)
        code.lines += wide.start_up(self.operations.wide_routines, self.operations.short.tables)
        self.memory.initialise(code)
        code.emit(registers)
        return code.lines
