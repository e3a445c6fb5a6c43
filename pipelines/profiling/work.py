"""Counts one frame's work, and adds it up by operation, by library function, by line, and by branch and loop."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from pipelines.runtime.program import Program
from pipelines.runtime.scheduling import Scheduler
from pipelines.shaders.mistakes import is_library
from vecfix.errors import Line, Source
from vecfix.fused.meter import Meter, Site
from vecfix.graph import Branch, Node
from vecfix.graph.axes import Axes
from vecfix.primitives import OPERATIONS
from vecfix.splicing import inlined

LEVELS = {Axes.FRAME: "frame", Axes.ROW: "row", Axes.COLUMN: "column", Axes.ELEMENT: "pixel"}

_BAND_PIXELS = 1 << 16
_NAMES = {"scale": "multiply", "less": "compare", "equal": "compare", "within": "check", "index": "check"}
_TRIGONOMETRY = {"sin", "cos", "tan", "atan2"}
# These take a function, so one passed by name, as in `v.map(sin)`, is recorded under their name and not its own.
_HIGHER_ORDER = {"map", "branch", "loop", "for_each"}
_REGISTERS_TO_A_BLOCK = 4

_PIPELINES = Path(__file__).parents[1]
_NOWHERE = Line("<kernel>", 0)


@dataclass
class Lanes:
    """Counts operations issued for whole blocks of lanes, and those of them that a pixel needed."""

    issued: int = 0
    live: int = 0

    @property
    def share(self) -> float:
        return self.live / self.issued if self.issued else 1.0


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)  # operations in the frame, by level
    lanes: Lanes = field(default_factory=Lanes)  # of per-pixel work
    cost: int = 0  # an estimate, in instructions

    def add(self, level: str, issued: int, live: int, cost: int) -> None:
        self.counts[level] += live
        self.cost += cost
        if level == "pixel":
            self.lanes.issued += issued
            self.lanes.live += live


@dataclass
class Control(Tally):
    """A per-pixel branch or loop, with all that it encloses."""

    passes: int = 0  # of its body, over all pixels


@dataclass
class Work:
    heat: NDArray[np.int32]  # the operations that are each pixel's own
    block_lanes: int
    total: Tally = field(default_factory=Tally)
    operations: dict[str, Tally] = field(default_factory=partial(defaultdict, Tally))
    functions: dict[str, Tally] = field(default_factory=partial(defaultdict, Tally))
    lines: dict[Line, Tally] = field(default_factory=partial(defaultdict, Tally))
    controls: dict[tuple[str, Line], Control] = field(default_factory=partial(defaultdict, Control))
    costly: set[str] = field(default_factory=set)  # which of trigonometry, root and division some pixel may do


def measure(program: Program, scheduler: Scheduler) -> Work:
    """Counts the work of a frame traced as one tile. Raises the `FixError` of the first pixel that faults."""
    (width, height), lock = program.size, Lock()
    meter = Meter(inlined(program.graph), program.inputs(range(width), range(1)), (1, width))
    work, tallies = Work(np.empty((height, width), np.int32), meter.lanes), np.zeros((len(meter.sites), 2), np.int64)
    in_every_band = np.array([[bool(site.stage & Axes.ROW)] for site in meter.sites])
    faulty_bands: list[range] = []

    def count_band(rows: range) -> None:
        if not (measured := meter.run(program.inputs(range(width), rows), (len(rows), width))):
            faulty_bands.append(rows)
            return
        counted, work.heat[rows.start : rows.stop] = measured
        with lock:
            tallies[:] += counted * in_every_band if rows.start else counted

    step = max(1, _BAND_PIXELS // width)
    bands = (range(top, min(top + step, height)) for top in range(0, height, step))
    scheduler.run_each((partial(count_band, rows) for rows in bands), lambda _: None, lambda _: not faulty_bands)
    if faulty_bands:
        program.run(range(width), min(faulty_bands, key=lambda rows: rows.start), "fused")  # raises the fault
    for site, (runs, live) in zip(meter.sites, tallies.tolist(), strict=True):
        if live:
            _add_site(work, meter, site, runs, live)
    return work


def _add_site(work: Work, meter: Meter, site: Site, runs: int, live: int) -> None:
    level = LEVELS[site.stage]
    keys = [("branch" if isinstance(owner, Branch) else "loop", own_line(owner.source)) for owner in site.owners]
    controls = [work.controls[key] for key in dict.fromkeys(keys)] if level == "pixel" else []
    if controls and site.block is site.owners[-1].body and keys.count(keys[-1]) == 1:
        work.controls[keys[-1]].passes += live
    for node in site.operations:
        cost = runs * _weight(node, has_lanes=bool(meter.schedule.axes[node.id] & Axes.COLUMN))
        operation, function = work.operations[_NAMES.get(node.op, node.op)], work.functions[node.source.operation]
        for tally in work.total, operation, function, work.lines[own_line(node.source)], *controls:
            tally.add(level, runs * meter.lanes, live, cost)
        if level == "pixel":
            work.costly.update(_costly_kinds(node))


def _weight(node: Node, has_lanes: bool) -> int:
    return (OPERATIONS[node.op].cost + 2 * len(node.mode.signs)) * (_REGISTERS_TO_A_BLOCK if has_lanes else 1)


def _costly_kinds(node: Node) -> list[str]:
    function = node.source.operation
    may_be_series = function in _HIGHER_ORDER and node.op == "scale" and node.mode.overflow == "wrap"
    kinds = {
        "trigonometry": function in _TRIGONOMETRY or may_be_series,
        "root": node.op == "root",
        "division": node.op == "divide",
    }
    return [kind for kind, applies in kinds.items() if applies]


def own_line(source: Source) -> Line:
    """Returns the innermost line that the user wrote, or for a built-in renderer the innermost of all."""
    own = (line for line in source.lines if not is_library(line.file))
    return next(own, source.lines[0] if source.lines else _NOWHERE)


def place(line: Line) -> str:
    path, root = Path(line.file), _PIPELINES if is_library(line.file) else Path.cwd()
    return f"{(path.relative_to(root) if path.is_relative_to(root) else path).as_posix()}:{line.number}"
