"""The fused engine's own kernel, with counters: how often each block runs, and with how many live lanes.

No graph can count this itself, as a lane cannot see its neighbours. The kernel's one result is each pixel's operations.
"""

import ctypes
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import NDArray

from pipelines.program import Program
from vecfix.fused import engine, stages
from vecfix.fused.assembly import I32, I64, POINTER, Function, Register
from vecfix.fused.blocks import BlockEmitter
from vecfix.fused.engine import LANES
from vecfix.graph import Block, Branch, Loop, Node
from vecfix.graph.fold import fold
from vecfix.graph.hoist import STAGES, Axes, Schedule, hoist

_BOOKKEEPING = ("input", "const", "count", "note", "recall")
_kernel_numbers = count()


class Site(NamedTuple):
    """A block of the schedule. Its statements all run equally often."""

    stage: Axes
    block: Block
    owners: tuple[Branch | Loop, ...]  # what encloses it, outermost first

    @property
    def operations(self) -> list[Node]:
        return [node for node in self.block.statements if isinstance(node, Node) and node.op not in _BOOKKEEPING]


class Meter:
    def __init__(self, program: Program) -> None:
        self._program = program
        inputs = {slot: engine.axes_of(array) for slot, array in self._lanes(range(1)).items()}
        self.schedule = hoist(fold(program.graph), inputs)
        self.sites = [site for stage in STAGES for site in _sites(stage, self.schedule.stages[stage], ())]
        name = f"metered_{next(_kernel_numbers)}"
        kernel = _MeteredKernel(Function(name), self.schedule, inputs, list(program.graph.table_widths), self.sites)
        with global_compiler_lock:
            address = engine._build(name, kernel.emit()).get_pointer_to_function(name)
        self._call = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(address)

    def run(self, rows: range) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """For whole rows: each site's runs and live lanes, and the operations that are each pixel's own."""
        program, width = self._program, self._program.size[0]
        tallies, heat = np.zeros((len(self.sites), 2), np.int64), np.empty((len(rows), width), np.int32)
        scratch = np.empty((width + LANES) * len(self.schedule.stages[Axes.COLUMN].yields), np.int32)
        lanes, inputs = self._lanes(rows), program.inputs(range(width), rows)
        # A spare row, since a dead lane reads row 0 even of an empty table.
        tables = {
            slot: np.ascontiguousarray(inputs[slot] if len(inputs[slot]) else np.zeros(cells), np.int32)
            for slot, cells in program.graph.table_widths.items()
        }
        words = [len(rows), width, *(array.ctypes.data for array in (scratch, *lanes.values()))]
        for slot, table in tables.items():
            words += table.ctypes.data, len(inputs[slot])
        arguments = np.array([tallies.ctypes.data, *words, heat.ctypes.data], np.uint64)
        if self._call(arguments[1:].ctypes.data) >= 0:
            program.run(range(width), rows, "fused")  # raises the fault
        return tallies, heat

    def _lanes(self, rows: range) -> dict[int, NDArray[np.int32]]:
        x, y, *values = self._program.inputs(range(self._program.size[0]), rows)
        whole = len(rows), len(x)
        shaped = [x, y, *(value.reshape(()) if value.size == 1 else value for value in values)]
        return {
            slot: np.array(
                np.broadcast_to(shaped[slot], whole) if slot > 1 and shaped[slot].ndim else shaped[slot],
                np.int32,
                order="C",
            )
            for slot in self._program.graph.lane_slots
        }


def _sites(stage: Axes, block: Block, owners: tuple[Branch | Loop, ...]) -> Iterator[Site]:
    yield Site(stage, block, owners)
    for statement in block.statements:
        if not isinstance(statement, Node):
            for inner in statement.blocks:
                yield from _sites(stage, inner, (*owners, statement))


class _MeteredKernel(stages._Kernel):
    """The word before the engine's usual arguments is the address of the tallies."""

    def __init__(
        self, function: Function, schedule: Schedule, inputs: Mapping[int, Axes], tables: list[int], sites: list[Site]
    ) -> None:
        super().__init__(function, schedule, inputs, tables, LANES)
        del self._outputs[1:]
        tallies = function.arguments.offset(-1, I64).load(POINTER)
        self._counters = {
            id(site.block): (tallies.offset(2 * index, I64), len(site.operations)) for index, site in enumerate(sites)
        }
        self._heat = function.buffer(LANES)

    def _stage(self, stage: Axes, offset: Register, column: Register, on_fault: str) -> list[Register]:
        function, block, present = self._function, self._schedule.stages[stage], None
        if stage & Axes.COLUMN:
            numbers = Register(function, f"<{', '.join(f'i32 {lane}' for lane in range(LANES))}>", I32, LANES)
            present = (numbers < (self._columns - column).to(I32).spread(LANES)).to(I32)
        for node in block.statements:
            if isinstance(node, Node) and node.op == "input":
                start = self._inputs[node.mode.number].offset(column if stage == Axes.COLUMN else offset)
                self._values[node.id] = start.load() if present is None else self._load_lanes(start, column)
        self._heat.store(function.constant(0, I32, LANES))
        emitter = _MeteredEmitter(function, self._schedule, LANES, self._tables, self._values, on_fault)
        emitter.meter = _Counters(self._counters, present, self._heat)
        yields = emitter.block(block)
        return [self._heat.load(I32, LANES)] if stage == Axes.ELEMENT else yields


@dataclass
class _Counters:
    by_block: Mapping[int, tuple[Register, int]]  # the address of its two tallies, and its number of operations
    present: Register | None  # the lanes that lie inside the row; None where a stage has no lanes
    heat: Register

    def count(self, block: Block, live: Register | None) -> None:
        runs, operations = self.by_block[id(block)]
        lanes: Register | int = 1
        if self.present is not None:
            live = self.present if live is None else live & self.present
            lanes = (-live.function.intrinsic("vector.reduce.add", I32, 1, [live])).to(I64)
            self.heat.store(self.heat.load(I32, LANES).intrinsic("sadd.sat", live & operations))
        for tally, amount in (runs, 1), (runs.offset(1, I64), lanes):
            tally.store(tally.load(I64) + amount)


class _MeteredEmitter(BlockEmitter):
    meter: _Counters

    def block(self, block: Block, live: Register | None = None) -> list[Register]:
        self.meter.count(block, live)
        return super().block(block, live)
