"""Profiles a run: it counts each routine's own cycles and its calls.

Routines are found from labels if those name routines, and otherwise from calls. Each extends to the start of the next.
A call is any arrival at its first instruction, except by its own loops.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target.assembler import labels_in, symbols_loaded
from hack_target.emulator import Computer
from hack_target.machine import COMPUTE, JUMP, WRITE_A

_ROUTINE_LABEL = re.compile(r"(?P<owner>[^.$]+)(?P<member>\.[A-Za-z_]\w*)?")
_VM_ENTRY = "sys.init"


class Routine(NamedTuple):
    name: str
    first: int  # its first and last address in the ROM
    last: int
    cycles: int
    share: float  # of all cycles, from 0 to 1
    calls: int


def routines(computer: Computer, assembly: str | None = None) -> list[Routine]:
    """Returns the routines that a `Computer(rom, profile=True)` ran, costliest first, with all the run's cycles."""
    departures, arrivals = computer.jump_counts()
    # executions[i] = executions[i - 1] - departures[i - 1] + arrivals[i], less 1 at the instruction not yet run.
    change = arrivals - np.append(-1, departures[:-1])
    change[computer.pc : computer.pc + 1] -= 1
    executions = np.cumsum(change)

    jumps = _Jumps(computer.rom, departures, arrivals)
    names = _routine_starts(jumps, assembly)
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
    """Returns the profile as text, a routine a line."""
    width = max(len(name) for name in ["routine", *(routine.name for routine in found)])
    lines = [f"{'routine':<{width}} {'cycles':>15} {'share':>7} {'calls':>13} {'cycles a call':>16}"]
    for name, _, _, cycles, share, calls in found:
        each = f"{cycles / calls:,.1f}" if calls else "-"
        lines.append(f"{name:<{width}} {cycles:>15,} {share:>7.1%} {calls:>13,} {each:>16}")
    return "\n".join(lines)


class _Jumps:
    """Holds the jumps of a ROM, and how often each was taken. All arrays have an element for each instruction."""

    def __init__(self, rom: NDArray[np.uint16], departures: NDArray[np.int64], arrivals: NDArray[np.int64]) -> None:
        self.rom, self.departures = rom, departures
        self.targets = _constant_targets(rom)
        self.is_unconditional = rom & (COMPUTE | JUMP) == COMPUTE | JUMP
        is_jump = (rom & COMPUTE != 0) & (rom & JUMP != 0)
        self.is_direct = is_jump & (self.targets >= 0) & (self.targets < len(rom))
        self.indirect_arrivals = arrivals.copy()
        np.subtract.at(self.indirect_arrivals, self.targets[self.is_direct], departures[self.is_direct])

        # A call is an unconditional jump whose return address is loaded as a constant in the same basic block.
        self.is_call = np.zeros(len(rom), np.bool_)
        self.call_loads: list[int] = []  # addresses of the other `@` instructions in calls; one loads the callee
        start = 0
        for jump in np.flatnonzero(is_jump).tolist():
            if self.is_unconditional[jump] and jump + 1 in rom[start : max(start, jump - 1)]:
                self.is_call[jump] = True
                self.call_loads += (at for at in range(start, jump) if rom[at] < COMPUTE and rom[at] != jump + 1)
            start = jump + 1


def _routine_starts(jumps: _Jumps, assembly: str | None) -> dict[int, str | None]:
    """Maps each entry address, 0 included, to its name or None. Of several labels at one address, the last wins."""
    labels = {name: at for name, at in labels_in(assembly or "").items() if at < len(jumps.rom)}
    loaded = symbols_loaded(assembly or "")
    if _VM_ENTRY in map(str.lower, labels) or {"LCL", "ARG"} <= set(loaded.values()):
        if functions := _vm_functions(jumps, labels, loaded):
            return {0: "(start)", **_shared_stubs(jumps, functions, loaded), **functions}
    elif named := {at: name for name, at in labels.items() if _names_routine(name, labels)}:
        return {0: "(start)", **named}
    return dict.fromkeys([0, *_call_targets(jumps)])


def _names_routine(label: str, labels: Mapping[str, int]) -> bool:
    """Returns whether a label starts a routine. `RETURN.12` does not, nor `multiply.loop` beside `multiply`."""
    parts = _ROUTINE_LABEL.fullmatch(label)
    return parts is not None and not (parts["member"] and parts["owner"] in labels)


def _vm_functions(jumps: _Jumps, labels: Mapping[str, int], loaded: Mapping[int, str]) -> dict[int, str]:
    """Returns the functions in a VM translator's output: `Sys.init`, and the labels that calls load.

    A label of the form `Class.name` also counts, as an unused function, if nothing loads it or falls through to it.
    """
    called, used = {loaded.get(at) for at in jumps.call_loads}, set(loaded.values())

    def is_uncalled(name: str, at: int) -> bool:
        parts = _ROUTINE_LABEL.fullmatch(name)
        return bool(parts and parts["member"] and name not in used and (at == 0 or jumps.is_unconditional[at - 1]))

    uncalled = {at: name for name, at in labels.items() if is_uncalled(name, at)}
    return uncalled | {at: name for name, at in labels.items() if name in called or name.lower() == _VM_ENTRY}


def _shared_stubs(jumps: _Jumps, functions: Mapping[int, str], loaded: Mapping[int, str]) -> dict[int, str | None]:
    """Returns the stubs that a VM translator shares between functions, such as `return`. A stub may have no label."""
    called = jumps.targets[jumps.is_call & jumps.is_direct].tolist()
    entries = {int(jumps.targets[at]): loaded.get(at - 1) for at in _jumps_between(jumps, [*functions, *called])}
    return dict.fromkeys(called) | entries


def _call_targets(jumps: _Jumps) -> Iterator[int]:
    """Yields the targets of calls and tail calls. A jump is a call too if an indirect one returned just after it."""
    taken = jumps.is_unconditional & jumps.is_direct & (jumps.departures > 0)
    called = jumps.targets[taken & (jumps.is_call | np.append(jumps.indirect_arrivals[1:] > 0, False))].tolist()
    # A call may pass the callee's address to a shared stub, which jumps there indirectly.
    passed = (int(word) for word in jumps.rom[jumps.call_loads] if 0 < word < len(jumps.rom))
    called += [at for at in passed if jumps.indirect_arrivals[at] > 0 and not jumps.is_call[at - 1]]
    yield from called
    yield from (int(jumps.targets[at]) for at in _jumps_between(jumps, called) if taken[at])


def _jumps_between(jumps: _Jumps, starts: list[int]) -> list[int]:
    """Returns the addresses of the direct jumps from one routine into another."""
    bounds, places = np.unique(starts), np.flatnonzero(jumps.is_direct)
    leaves = np.searchsorted(bounds, places, "right") != np.searchsorted(bounds, jumps.targets[places], "right")
    return places[leaves].tolist()


def _constant_targets(rom: NDArray[np.uint16]) -> NDArray[np.int64]:
    """Returns the constant that the code before each instruction has left in A, or -1."""
    is_constant = rom & COMPUTE == 0
    last_write = np.maximum.accumulate(np.where(is_constant | (rom & WRITE_A != 0), np.arange(len(rom)), 0))
    after = np.where(is_constant[last_write], rom[last_write].astype(np.int64), -1)
    return np.append(-1, after[:-1])
