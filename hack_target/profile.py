"""Where a run's cycles went, by routine.

A routine lasts until the next one starts. Its cycles are its own instructions, without those of the routines it calls.
A call is any arrival at its first instruction from outside it or by recursion, so the label that a call returns to
should be a local one.
"""

from typing import NamedTuple

import numpy as np

from hack_target.emulator import Computer
from hack_target.routines import Jumps, routine_starts


class Routine(NamedTuple):
    name: str
    first: int  # its first and last address in the ROM
    last: int
    cycles: int
    share: float  # of all cycles, from 0 to 1
    calls: int


def routines(computer: Computer, assembly: str | None = None) -> list[Routine]:
    """Those that a `Computer(rom, profile=True)` has run, the costliest first. Their cycles add up to its own."""
    departures, arrivals = computer.jump_counts()
    # Each instruction runs as often as the one before it, but for jumps, and for the one that the run has stopped at.
    change = arrivals - np.append(-1, departures[:-1])
    change[computer.pc : computer.pc + 1] -= 1
    executions = np.cumsum(change)

    jumps = Jumps(computer.rom, departures, arrivals)
    names = routine_starts(jumps, assembly)
    starts = sorted(names)
    found = []
    for first, end in zip(starts, [*starts[1:], len(executions)], strict=True):
        if cycles := int(executions[first:end].sum()):
            name = names[first] or f"ROM[{first}-{end - 1}]"
            loops = departures[first:end][(jumps.targets[first:end] == first) & ~jumps.is_call[first:end]].sum()
            calls = int(executions[first] + (computer.pc == first) - loops)
            found.append(Routine(name, first, end - 1, cycles, cycles / computer.cycles, calls))
    return sorted(found, key=lambda routine: -routine.cycles)


def table(found: list[Routine]) -> str:
    """The profile as text, a routine a line."""
    width = max(len(name) for name in ["routine", *(routine.name for routine in found)])
    lines = [f"{'routine':<{width}} {'cycles':>15} {'share':>7} {'calls':>13} {'cycles a call':>16}"]
    for name, _, _, cycles, share, calls in found:
        each = f"{cycles / calls:,.1f}" if calls else "-"
        lines.append(f"{name:<{width}} {cycles:>15,} {share:>7.1%} {calls:>13,} {each:>16}")
    return "\n".join(lines)
