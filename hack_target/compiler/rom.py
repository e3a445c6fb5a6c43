"""Writes what every scan of the screen needs: places in RAM, the code of its stages, routines, and start-up."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from types import MappingProxyType
from typing import NamedTuple

from hack_target import screen
from hack_target.compiler import faults, shared, wide
from hack_target.compiler.counting import counted
from hack_target.compiler.flow import Region, as_region
from hack_target.compiler.folding import Callee, FoldedProgram
from hack_target.compiler.lookups import Lookup
from hack_target.compiler.memory import ARRAYS, FRAMES, LOOKUPS, Column, Memory, X, Y, clear
from hack_target.compiler.operations import Operations, Saving
from hack_target.compiler.packing import Escaped, Packed, stored
from hack_target.compiler.peephole import tidy
from hack_target.compiler.polling import Poller
from hack_target.compiler.program import COLUMN_SLOT, ROW_SLOT, varying_inputs
from hack_target.compiler.regions import RegionWriter
from hack_target.compiler.slots import assign_slots
from hack_target.compiler.words import Code, Value, stored_words
from hack_target.machine import SCREEN
from vecfix.graph.dependences import array_sizes
from vecfix.graph.fold import Folded
from vecfix.graph.ranges import ANY, Range
from vecfix.graph.statements import Block, Node, Values
from vecfix.primitives import WIDE


class Draft(NamedTuple):
    """Holds the parts of a listing, which may be too long for the ROM."""

    start: list[str]
    code: list[str]
    routines: dict[str, list[str]]
    sites: list[str]
    memory: Memory
    stored: Mapping[int, Column]
    savings: list[Saving]


class Tradeoffs(NamedTuple):
    """Each of these gives up speed for room."""

    column_words: int  # of hoisted work, that each column may keep
    calls: frozenset[int] = frozenset()  # as for `Operations`
    packs: bool = False  # large tables take a byte a cell where they can
    is_compact: bool = False  # all products and quotients go by the general routines


class _Linkage(NamedTuple):
    arguments: list[Value]
    results: list[int]
    back: int


class RomWriter:
    def __init__(self, folded: FoldedProgram, tradeoffs: Tradeoffs) -> None:
        program, ranges = folded.program, Values(folded.folder.ranges)
        self.program, self.ranges, self.varying = program, ranges, varying_inputs(program)
        self.memory = memory = Memory()
        self.operations = Operations(memory, tradeoffs.calls, tradeoffs.is_compact)
        self.code = self.operations.code
        self.places: dict[int, int] = {}  # of the values that outlive their stage
        self.kept: dict[int, tuple[Column, Value]] = {}  # for a `stored_value` node, its table and the index
        self.inputs = {COLUMN_SLOT: X, ROW_SLOT: Y} | {
            slot: memory.variable(program.inputs[slot].item()) for slot, _ in program.carries
        }
        self.stored = {
            slot: memory.column(len(cells), self.varying[slot], "tables", cells)
            for slot, cells in {store.slot: program.inputs[store.slot] for store in program.stores}.items()
        }
        self.computed: dict[int, Column] = {}  # the tables of `lookups`, by slot
        self._words_of_a_frame = memory.used
        for slot in (*program.animation.state, program.animation.key) if program.animation else ():
            if (first := program.inputs[slot]).ndim:
                self.stored[slot] = memory.column(len(first), self.varying[slot], ARRAYS, first)
            self.inputs[slot] = self.stored[slot].start if first.ndim else memory.variable(first.item())
        self._tables: dict[tuple[int, ...], Column | Escaped | Packed] = {}
        self._callees, self._update, self._packs = folded.callees, folded.update, tradeoffs.packs
        self._linkages = {number: self._linkage(callee) for number, callee in self._callees.items()}
        self._poller = program.animation and Poller(self.code, memory, program.animation.period)
        if self._poller:
            self.operations.poll = self._poller.poll

    def keep(self, values: Iterable[int]) -> None:
        """Gives places to values that later stages read."""
        self.places |= {value: self.memory.reserve(2, "values") for value in values if value not in self.places}

    def fill(self, lookup: Lookup) -> None:
        code, (key, (low, high), work), again = self.code, lookup, self.code.label("fill")
        index = Value(self.memory.variable(low), self.ranges[key])
        code.emit(f"({again})")
        self.operations.frequency = 0
        writer = self._write(as_region(work, self.ranges), self.ranges, {key: index.place}, {})
        for value in work.yields:
            table = self.memory.column(high - low + 1, self.ranges[value], LOOKUPS)
            self.computed[~value] = table._replace(start=table.start - low)
            self.operations.scatter(self.computed[~value], index, writer.value(value))
        code.emit(f"@{index.place} MD=M+1 @{high} D=D-A @{again} D;JLE")

    def start_frame(self, work: Block) -> None:
        self.code.emit(f"(frame) @{X} M=0 @{Y} M=0")
        if self._update:
            self.memory.initialise(self.code, self._words_of_a_frame)
        self.keep(work.yields)
        self.write(as_region(work, self.ranges), 0)

    def finish_frame(self) -> None:
        """Halts, or else waits out the frame, reads the key, counts the frame and updates the state."""
        code, animation = self.code, self.program.animation
        if not (animation and self._update and self._poller):
            code.emit("(halt) @halt 0;JMP")
            return
        self._poller.wait()
        code.mark("update")
        self._poller.read(self.inputs[animation.key])
        code.emit(f"@{FRAMES} M=M+1 @{X} M=0 @{Y} M=0")
        body, ranges = self._update.body, Values(self._update.ranges)
        self.operations.memoised, self.operations.frequency = set(), 0
        writer = self._write(as_region(body, ranges), ranges, {}, self.inputs, array_sizes(body))
        writer.copy_all([*map(writer.value, body.yields)], [*map(self.input, animation.state)])
        code.emit("@frame 0;JMP")
        self._poller.write_routine()

    def input(self, slot: int) -> Value:
        return Value(self.inputs[slot], self.varying[slot], self.stored[slot].rows if slot in self.stored else 0)

    def write(self, region: Region, frequency: float) -> RegionWriter:
        """Writes a stage that runs this often for each pixel. The writer knows where its yields then lie."""
        self.operations.frequency = frequency
        return self._write(region, self.ranges, self.places, self.inputs)

    def draft(self) -> Draft:
        """Call it once the scan has been written."""
        operations = self.operations
        operations.memoised, operations.frequency = set(), 1
        for number, callee in self._callees.items():
            self._routine(number, callee.folded)
        lines = tidy(self.code.lines + operations.stubs.lines)
        routines = wide.library(operations.wide_routines) | shared.library(operations.shared_routines)
        if self._poller and self.program.animation and self.program.animation.period:
            routines = counted({"": lines} | routines, self._poller.cycles_left, self.memory.reserve(1, "values"))
            lines = routines.pop("")
        faults.handlers(handlers := Code(), self.program.blocks.size if self.program.blocks else 1)
        routines["fault"] = handlers.lines
        sites = faults.site_comments(operations.sites)
        return Draft(self._start(), lines, routines, sites, self.memory, self.stored, operations.savings)

    def _write(
        self,
        region: Region,
        ranges: Values[Range],
        places: Mapping[int, int],
        inputs: Mapping[int, int],
        sizes: Mapping[int, int] = MappingProxyType({}),
    ) -> RegionWriter:
        """Places a region's values and writes it. Only the update has arrays, whose cells `sizes` counts."""
        nodes = [step for step in region.steps if isinstance(step, Node)]
        placed = {node.id: inputs[node.mode.slot] for node in nodes if node.op == "input"} | dict(places)
        arrays = {node.id: node.mode.slot for node in nodes if node.op == "array"}
        placed |= {
            value: self._constant_array(slot, ranges[value]) for value, slot in arrays.items() if slot not in inputs
        }
        homes = {value: inputs[slot] for value, slot in arrays.items() if slot in inputs}
        state = self.program.animation.state if self.program.animation else ()
        copies = [(value, region.yields[state.index(arrays[value])]) for value in homes]
        layouts = {value: (cells, stored_words(ranges[value])) for value, cells in sizes.items()}
        for values in assign_slots(region, ranges, placed.keys(), layouts, copies):
            if (place := next((homes[value] for value in values if value in homes), None)) is None:
                layout = layouts.get(values[0])
                place = self.memory.reserve(prod(layout), ARRAYS) if layout else self.memory.reserve(2, "values")
            placed |= dict.fromkeys(values, place)
        writer = RegionWriter(self.operations, ranges, placed, self._node, sizes)
        writer.region(region)
        return writer

    def _constant_array(self, slot: int, bounds: Range) -> int:
        cells = self.program.inputs[slot]
        return self.memory.column(len(cells), bounds, "tables", cells).start

    def _node(self, node: Node, operands: Sequence[Value], result: Value) -> None:
        code, number = self.code, node.mode.slot
        match node.op:
            case "stored_value":
                self.operations.gather(*self.kept[node.id], result)
            case "gather":
                if isinstance(table := self._table(node), Column):
                    self.operations.gather(table, operands[0], result)
                else:
                    table.gather(self.operations, operands[0], result)
            case "call":
                for operand, argument in zip(operands, self._linkages[number].arguments, strict=True):
                    code.move(operand, argument)
                back = code.label("back")
                code.emit(f"@{back} D=A @routine{number} 0;JMP ({back})")
            case "call_result":
                code.move(Value(self._linkages[number].results[node.mode.column], Range(*node.mode.bounds)), result)
            case _:
                if self._poller and node.op in WIDE:
                    self._poller.poll_at_times()
                self.operations.node(node, operands, result)

    def _table(self, node: Node) -> Column | Escaped | Packed:
        slot, width, column = key = node.mode.slot, node.mode.width, node.mode.column
        if slot in self.computed:
            return self.computed[slot]
        if slot in self.stored:
            if width > 1:
                raise ValueError("a table that is stored into has one value a row")
            return self.stored[slot]
        if key not in self._tables:
            self._tables[key] = stored(self.memory, self.program.inputs[slot][column::width], self._packs)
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

    def _start(self) -> list[str]:
        code = self.operations.start
        code.mark("start")
        faults.erase_note(code)
        code.copy(0, FRAMES)
        clear(code, SCREEN, screen.WORDS)
        code.lines += wide.start_up(self.operations.wide_routines, self.operations.short.tables)
        self.memory.initialise(code)
        return code.lines
