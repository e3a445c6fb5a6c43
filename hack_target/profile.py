"""Where a run's cycles went, by routine.

In assembly, a routine starts at a label with no `.` or `$`, and lasts until the next one. `multiply.loop` is local, as
`multiply` is a label too. A VM translator's `Math.multiply` starts a routine, as `Math` is not; `Math.multiply$LOOP`
and `RETURN.12` never do. Code before the first routine is `(start)`.

A routine's cycles are its own instructions, without those of the routines it calls. A call is any arrival at its first
instruction from outside it, so the label that a call returns to should be a local one.

Without labels, a routine starts at the target of each jump that the program later came back from, and of each
jump from one such routine into another.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.assembler import labels_in
from hack_target.emulator import Computer
from hack_target.interpreter import COMPUTE, JUMP, WRITE_A

_ROUTINE_LABEL = re.compile(r"(?P<owner>[^.$]+)(?P<member>\.[A-Za-z_]\w*)?")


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
    targets = _constant_targets(computer.rom)

    names = _named_starts(assembly, len(executions)) if assembly else {}
    starts = sorted({0, *(names or _call_targets(computer.rom, targets, departures, arrivals))})
    found = []
    for first, end in zip(starts, [*starts[1:], len(executions)], strict=True):
        if cycles := int(executions[first:end].sum()):
            name = names.get(first, "(start)") if names else f"ROM[{first}-{end - 1}]"
            loops = departures[first:end][targets[first:end] == first].sum()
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


def _named_starts(assembly: str, length: int) -> dict[int, str]:
    """Of several routines at one address, all but the last are empty."""
    labels = labels_in(assembly)
    return {
        address: label
        for label, address in labels.items()
        if address < length
        and (parts := _ROUTINE_LABEL.fullmatch(label))
        and not (parts["member"] and parts["owner"] in labels)
    }


def _constant_targets(rom: NDArray[np.uint16]) -> NDArray[np.int64]:
    """For each instruction, the constant that the code before it has left in A, or -1."""
    is_constant = rom & COMPUTE == 0
    last_write = np.maximum.accumulate(np.where(is_constant | (rom & WRITE_A != 0), np.arange(len(rom)), 0))
    after = np.where(is_constant[last_write], rom[last_write].astype(np.int64), -1)
    return np.append(-1, after[:-1])


def _call_targets(
    rom: NDArray[np.uint16], targets: NDArray[np.int64], departures: NDArray[np.int64], arrivals: NDArray[np.int64]
) -> list[int]:
    """A call is a jump whose next address is reached by a computed one. A tail call leaves what was called."""
    is_direct = (targets >= 0) & (targets < len(rom))
    computed_arrivals = arrivals.copy()
    np.subtract.at(computed_arrivals, targets[is_direct], departures[is_direct])
    always_jumps = rom & (COMPUTE | JUMP) == COMPUTE | JUMP
    jumps = np.flatnonzero(always_jumps & is_direct & (departures > 0))
    is_call = np.append(computed_arrivals, 0)[jumps + 1] > 0
    called = np.unique(targets[jumps[is_call]])
    is_tail_call = np.searchsorted(called, jumps, "right") != np.searchsorted(called, targets[jumps], "right")
    return targets[jumps[is_call | is_tail_call]].tolist()
