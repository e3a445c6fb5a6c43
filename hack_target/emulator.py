"""Emulates the Hack computer, at one cycle an instruction.

A run starts in the interpreter, and a long one goes on in bursts of translated code. That code cannot detect a halt,
but a halted program repeats for ever, so the interpreter checks after each burst. If it finds a halt, the burst is
rolled back and interpreted. Every result is therefore the interpreter's, to the cycle.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hack_target import interpreter as cpu
from hack_target import machine
from hack_target.errors import AddressError, HackError
from hack_target.screen import as_words

DEFAULT_MAX_CYCLES = 10_000_000_000
_SLICE_CYCLES = 1 << 23  # Python sees Ctrl-C only between interpreted slices and translated bursts.
_BURST_CYCLES = 1 << 26
_JIT_THRESHOLD_CYCLES = 1 << 25
_RESYNC_WINDOWS = 4  # Kept in reserve for `_resync`, which takes up to two, of varying length in cycles.
_RESYNC_STEP_CYCLES = 1 << 16


class Computer:
    """Represents a ROM, the RAM and the CPU's registers. All hold unsigned words, and all but the ROM start at zero.

    With `profile`, it counts every jump, for `hack_target.profile`.
    """

    def __init__(self, rom: ArrayLike, profile: bool = False) -> None:
        self._rom = machine.as_rom(rom)
        self._ram = np.zeros(machine.KEYBOARD + 1, np.uint16)
        self._state = np.zeros(cpu.STATE_WORDS, np.int64)
        self._snapshot = np.zeros(machine.SCREEN, np.uint16)
        self._profile = profile
        self._tables = np.zeros(cpu.TABLE_WORDS if profile else 0, np.int64)
        self._interpret_until = _JIT_THRESHOLD_CYCLES
        self.halted = False
        self._reset_halt_detector()

    @property
    def rom(self) -> NDArray[np.uint16]:
        return self._rom

    @property
    def ram(self) -> NDArray[np.uint16]:
        """The data, screen and keyboard may be read or set between runs."""
        return self._ram

    @property
    def screen(self) -> NDArray[np.uint16]:
        """Returns a view of the screen's part of the RAM."""
        return self._ram[machine.SCREEN : machine.KEYBOARD]

    @property
    def pc(self) -> int:
        return int(self._state[cpu.PC])

    @property
    def a(self) -> int:
        return int(self._state[cpu.A])

    @property
    def d(self) -> int:
        return int(self._state[cpu.D])

    @property
    def cycles(self) -> int:
        """Returns the number of instructions executed so far, over all runs."""
        return int(self._state[cpu.CYCLES])

    @property
    def waiting(self) -> bool:
        """Returns whether it has halted in a loop that reads the keyboard, so that a key may make it go on."""
        return self.halted and bool(self._state[cpu.WAITING])

    @property
    def first_key_read(self) -> int | None:
        """Returns the cycle at which the program first read the keyboard since the last `press` or `run`."""
        cycle = int(self._state[cpu.FIRST_KEY_READ])
        return None if cycle == cpu.NONE else cycle

    def jump_counts(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Returns the number of jumps taken from each instruction, and the number to each."""
        if not self._profile:
            raise HackError("jumps are counted only by Computer(rom, profile=True)")
        return self._tables[cpu.DEPARTURES :][: len(self._rom)], self._tables[cpu.ARRIVALS :][: len(self._rom)]

    def press(self, key: int) -> None:
        """Hold a key down, or none for 0."""
        self._ram[machine.KEYBOARD] = as_words([key])[0]
        self.halted = False
        self._reset_halt_detector()

    def run(self, max_cycles: int = DEFAULT_MAX_CYCLES) -> bool:
        """Execute at most `max_cycles` more instructions, and return whether the program halted.

        It has halted when it runs out of instructions, or when a loop returns to the same registers and RAM without
        changing the screen. A bad address raises `AddressError` and leaves the computer before that instruction.
        """
        self._reset_halt_detector()  # The caller may have changed the RAM.
        return self.resume(max_cycles)

    def resume(self, max_cycles: int, stop_in_loop: bool = True) -> bool:
        """Runs on with the halt detector's state kept, so the caller must not have written to `ram` in between.

        A run in pieces then halts at the same cycle as a whole one. `stop_in_loop=False` turns loop detection off.
        """
        stop = self.cycles + max_cycles
        outcome = cpu.RUNNING
        while outcome == cpu.RUNNING and self.cycles < stop:
            if not (stop_in_loop and self._run_translated(stop)):
                outcome = self._execute(min(stop - self.cycles, _SLICE_CYCLES), stop_in_loop)
        self.halted = outcome == cpu.HALTED
        if outcome == cpu.BAD_ACCESS:
            raise self._fault(f"uses RAM[{self.a}], but the RAM ends at {machine.KEYBOARD}")
        if outcome == cpu.BAD_JUMP:
            raise self._fault(f"jumps to {self.a}, but the ROM ends at {machine.ROM_WORDS - 1}")
        return self.halted

    def _execute(self, budget: int, stop_in_loop: bool = True, use_jit: bool = False) -> int:
        memory = self._rom, self._ram, self._snapshot, self._state, self._tables if self._tables.size else None
        return cpu.execute(*memory, int(budget), stop_in_loop, use_jit)

    def _run_translated(self, stop: int) -> bool:
        """Run one burst, ending before cycle `stop`. Returns False if none is worthwhile, or it was rolled back."""
        if self.cycles < self._interpret_until or self._state[cpu.WINDOW] < cpu.LONGEST_BUSY_LOOP:
            return False
        if not self._tables.size:  # Count jumps during the next slice, to find the hot code.
            self._tables = np.zeros(cpu.TABLE_WORDS, np.int64)
            return False
        reserve = _RESYNC_WINDOWS * int(self._state[cpu.WINDOW_CYCLES])
        if stop - self.cycles < 2 * reserve:
            return False

        from hack_target.translator import translate_hot_blocks

        translate_hot_blocks(self._rom, self._tables, self._profile)
        mutable: list[NDArray[Any]] = [self._ram, self._snapshot, self._state]
        if self._profile:
            mutable.append(self._tables[cpu.DEPARTURES :])
        saved = [array.copy() for array in mutable]
        budget = min(stop - self.cycles - reserve, _BURST_CYCLES)
        committed = False
        try:
            committed = self._execute(budget, use_jit=True) == cpu.RUNNING and self._resync(stop)
        finally:
            if not committed:
                self._interpret_until = self.cycles
                for array, copy in zip(mutable, saved, strict=True):
                    array[:] = copy
        return committed

    def _resync(self, stop: int) -> bool:
        """Interpret until the halt detector's state is what it would be had it seen the burst. Returns whether it is.

        That needs one whole window between two snapshots with no halt in it, and a change to the RAM.
        """
        state = self._state
        state[cpu.QUIET_JUMPS], state[cpu.SNAPSHOT_REGISTERS], state[cpu.SNAPSHOTS] = 0, cpu.NONE, 0
        first_window = int(state[cpu.JUMPS_LEFT])
        while state[cpu.SNAPSHOTS] < 2:
            if self.cycles == stop or self._execute(min(stop - self.cycles, _RESYNC_STEP_CYCLES)) != cpu.RUNNING:
                return False
        jumps = first_window + state[cpu.SNAPSHOTS] * cpu.LONGEST_BUSY_LOOP - state[cpu.JUMPS_LEFT]
        return bool(state[cpu.QUIET_JUMPS] < jumps)

    def _reset_halt_detector(self) -> None:
        self._state[cpu.QUIET_JUMPS :] = 0
        self._state[cpu.SNAPSHOT_REGISTERS] = self._state[cpu.FIRST_KEY_READ] = cpu.NONE

    def _fault(self, cause: str) -> AddressError:
        instruction = machine.spell(int(self._rom[self.pc]))
        return AddressError(f"instruction {self.pc} ({instruction}), after {self.cycles:,} cycles, {cause}")
