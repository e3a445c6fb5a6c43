"""Timing, peak memory, and the figures that a benchmark reports."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
SCENES = ROOT / "scenes"
COMMAND = Path(sys.executable).with_name("vecfix")
SPECIALISE = "VECFIX_SPECIALISE"  # set to 1, it has special kernels compiled before the first frame

_PRINT_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class MissingPeer(Exception):
    """A peer is not installed. The message says how to install it."""

    @property
    def row(self) -> str:
        return f"  skipped: {self}"


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""

    def __str__(self) -> str:
        target = ""
        if self.at_most is not None:
            target = f"<= {self.at_most:g} {'met' if self.value <= self.at_most else 'MISSED'}"
        if self.at_least is not None:
            target = f">= {self.at_least:g} {'met' if self.value >= self.at_least else 'MISSED'}"
        return f"  {self.name:<54}{self.value:>9.4g} {self.unit:<6}{target:<16}{self.detail}".rstrip()


Row = Figure | str


def ratio(name: str, ours: float, theirs: float, at_most: float | None = None) -> Figure:
    """Returns the figure of two times, in seconds."""
    return Figure(name, ours / theirs, "×", at_most, detail=f"{ours:.3g} s and {theirs:.3g} s")


def unless_missing(rows: Iterable[Row]) -> Iterator[Row]:
    """Yields a peer's rows, or else how to install it. The rows must be lazy, as a generator's are."""
    try:
        yield from rows
    except MissingPeer as missing:
        yield missing.row


def seconds(action: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    action()
    return clock() - start


def best_seconds(
    action: Callable[[], object], repeats: int = 30, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Returns the shortest time, after one run to warm up. Noise only ever adds time."""
    action()
    return min(seconds(action, clock) for _ in range(repeats))


def peak_bytes(*command: str | Path) -> int:
    """Runs a command through a small process, since a child's peak memory starts at its parent's size."""
    peak = int(subprocess.check_output([sys.executable, "-c", _PRINT_PEAK, *command], cwd=ROOT))
    return peak * (1 if sys.platform == "darwin" else 1024)
