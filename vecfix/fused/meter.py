"""Adds counters to the engine's own kernel: how often each block runs, and with how many live lanes.

No graph can count this itself, as a lane cannot see its neighbours.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vecfix import cache
from vecfix.fused.assembly import I32, I64, POINTER, Register
from vecfix.fused.blocks import BlockEmitter
from vecfix.fused.costs import lanes_for
from vecfix.fused.engine import Compiled, input_axes
from vecfix.fused.stages import KernelEmitter
from vecfix.graph import Block, Branch, Graph, Loop, Node
from vecfix.graph.fold import fold
from vecfix.graph.hoist import STAGES, Axes, hoist
from vecfix.job import Job
from vecfix.primitives import OPERATIONS


class Site(NamedTuple):
    """Names one block of the schedule. Its statements all run equally often."""

    stage: Axes
    block: Block
    owners: tuple[Branch | Loop, ...]  # what encloses it, outermost first

    @property
    def operations(self) -> list[Node]:
        return [node for node in self.block.statements if isinstance(node, Node) and OPERATIONS[node.op].cost]


class Meter:
    def __init__(self, graph: Graph, inputs: Sequence[np.ndarray], shape: tuple[int, int]) -> None:
        """Compiles the kernel for inputs that are laid out like these. The graph must have no calls."""
        self._graph, self.lanes, axes = graph, lanes_for(graph), input_axes(Job.of(graph, inputs, shape))
        self.schedule, name = hoist(fold(graph), axes, may_transpose=False), f"metered_{cache.digest(graph, axes)}"
        self.sites = [site for stage in STAGES for site in _sites(stage, self.schedule.stages[stage], ())]
        self._compiled = Compiled.of(name, graph, lambda: _MeteredKernel(name, graph, self))

    def run(self, inputs: Sequence[np.ndarray], shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray] | None:
        """Returns each site's runs and live lanes, and each element's count of operations, or None after a fault."""
        tallies, heat = np.zeros((len(self.sites), 2), np.int64), np.empty(shape, np.int32)
        faulty = self._compiled.call(self._graph, Job.of(self._graph, inputs, shape), [heat, tallies])
        return None if faulty else (tallies, heat)


def _sites(stage: Axes, block: Block, owners: tuple[Branch | Loop, ...]) -> Iterator[Site]:
    yield Site(stage, block, owners)
    for statement in block.statements:
        if not isinstance(statement, Node):
            for inner in statement.blocks:
                yield from _sites(stage, inner, (*owners, statement))


class _MeteredKernel(KernelEmitter):
    """Emits a kernel whose one output is each element's count of operations. The tallies' address follows it."""

    def __init__(self, name: str, graph: Graph, meter: Meter) -> None:
        super().__init__(name, graph, meter.schedule, 1, meter.lanes)
        tallies = self.argument(POINTER)
        self._counters = {
            id(site.block): (tallies.offset(2 * index, I64), len(site.operations))
            for index, site in enumerate(meter.sites)
        }
        self._heat = self.function.buffer(self.lanes)

    def statements(self, stage: Axes, column: Register, on_fault: str) -> list[Register]:
        function, present = self.function, None
        if stage & Axes.COLUMN:
            present = (function.lane_numbers(self.lanes) < (self.columns - column).to(I32).splat(self.lanes)).to(I32)
        self._heat.store(function.constant(0, I32, self.lanes))
        emitter = _MeteredEmitter(
            function,
            self.schedule,
            self.lanes,
            self.tables,
            self.values,
            on_fault,
            counters=self._counters,
            present=present,
            heat=self._heat,
        )
        yields = emitter.block(self.schedule.stages[stage])
        return [self._heat.load(I32, self.lanes)] if stage == Axes.ELEMENT else yields


@dataclass(kw_only=True)
class _MeteredEmitter(BlockEmitter):
    counters: Mapping[int, tuple[Register, int]]  # by block: the address of its two tallies, and its operations
    present: Register | None  # the lanes that lie inside the row; None where a stage has no lanes
    heat: Register

    def block(self, block: Block, live: Register | None = None) -> list[Register]:
        runs, operations = self.counters[id(block)]
        lanes: Register | int = 1
        if self.present is not None:
            counted = self.present.masked(live)
            lanes = (-self.function.intrinsic("vector.reduce.add", I32, 1, [counted])).to(I64)
            self.heat.store(self.heat.load(I32, self.lanes).intrinsic("sadd.sat", counted & operations))
        for tally, amount in (runs, 1), (runs.offset(1, I64), lanes):
            tally.store(tally.load(I64) + amount)
        return super().block(block, live)
