"""A flat profile of a run: self cycles and calls for each routine.

A routine extends to the start of the next. A call is any arrival at its first instruction, except by its own loops.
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
    """The routines that a `Computer(rom, profile=True)` has run, costliest first. Their cycles sum to the run's."""
    departures, arrivals = computer.jump_counts()
    # executions[i] = executions[i - 1] - departures[i - 1] + arrivals[i], less 1 at the instruction not yet run.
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
