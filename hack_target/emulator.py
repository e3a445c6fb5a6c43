"""The Hack computer, emulated through numba at one cycle an instruction."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hack_target import machine
from hack_target.errors import AddressError
from vecfix.native import native

DEFAULT_MAX_CYCLES = 10_000_000_000
_SLICE_CYCLES = 1 << 23  # Python sees Ctrl-C only between slices.
_LONGEST_IDLE_LOOP = 32  # In jumps. Far below 65,536, so a counter that wraps around in D is not taken for idle.
_LONGEST_BUSY_LOOP = 32767  # In jumps. Room for a loop that sweeps the screen, but not for a counter to wrap around.

_RUNNING, _HALTED, _BAD_ACCESS, _BAD_JUMP = range(4)
_PC, _A, _D, _CYCLES, _WAITING, _FIRST_KEY_READ = range(6)
_QUIET_JUMPS, _LANDMARK, _LISTENED, _SNAPSHOT_REGISTERS, _DIFFERENCES, _WINDOW, _JUMPS_LEFT = range(6, 13)
_SINCE_LANDMARK, _SINCE_SNAPSHOT = 1, 2  # The bits of _LISTENED: the keyboard has been read since then.
_NONE = -1

_COMPUTE = 1 << 15
_READ_M, _ZERO_X, _NOT_X, _ZERO_Y, _NOT_Y, _ADD, _NOT_OUT = (1 << bit for bit in range(12, 5, -1))
_WRITE_A, _WRITE_D, _WRITE_M, _IF_NEGATIVE, _IF_ZERO, _IF_POSITIVE = (1 << bit for bit in range(5, -1, -1))
_JUMP = _IF_NEGATIVE | _IF_ZERO | _IF_POSITIVE


class Computer:
    """A ROM, the RAM and the CPU's registers. All hold unsigned words, and all but the ROM start at zero."""

    def __init__(self, rom: ArrayLike) -> None:
        self._rom = machine.as_rom(rom)
        self._ram = np.zeros(machine.KEYBOARD + 1, np.uint16)
        self._state = np.zeros(_JUMPS_LEFT + 1, np.int64)
        self._snapshot = np.zeros(machine.SCREEN, np.uint16)
        self.halted = False
        self._watch_afresh()

    @property
    def ram(self) -> NDArray[np.uint16]:
        """Data, screen and keyboard, to read or set between runs."""
        return self._ram

    @property
    def screen(self) -> NDArray[np.uint16]:
        """A view of the screen's part of the RAM."""
        return self._ram[machine.SCREEN : machine.KEYBOARD]

    @property
    def pc(self) -> int:
        return int(self._state[_PC])

    @property
    def a(self) -> int:
        return int(self._state[_A])

    @property
    def d(self) -> int:
        return int(self._state[_D])

    @property
    def cycles(self) -> int:
        """Instructions executed so far, over all runs."""
        return int(self._state[_CYCLES])

    @property
    def waiting(self) -> bool:
        """It has halted in a loop that reads the keyboard, so a key may wake it."""
        return self.halted and bool(self._state[_WAITING])

    @property
    def first_key_read(self) -> int | None:
        """The cycle at which the program first read the keyboard since the last `press` or `run`."""
        cycle = int(self._state[_FIRST_KEY_READ])
        return None if cycle == _NONE else cycle

    def press(self, key: int) -> None:
        """Hold a key down, or none for 0."""
        self._ram[machine.KEYBOARD] = key
        self.halted = False
        self._watch_afresh()

    def run(self, max_cycles: int = DEFAULT_MAX_CYCLES) -> bool:
        """Go on for at most `max_cycles` more instructions, and say whether the program halted.

        It has halted when it runs out of instructions, or comes round a loop to the same registers and RAM without
        having changed the screen. A bad address raises `AddressError` and leaves the computer before that instruction.
        """
        self._watch_afresh()  # The caller may have changed the RAM.
        return self.resume(max_cycles)

    def resume(self, max_cycles: int, stop_in_loop: bool = True) -> bool:
        """As `run`, if the caller has not written to `ram`: a run in pieces then halts at the cycle of a whole one.

        Without `stop_in_loop`, the program goes round its last loop until the cycles are spent.
        """
        stop = self.cycles + max_cycles
        outcome = _RUNNING
        while outcome == _RUNNING and self.cycles < stop:
            budget = int(min(stop - self.cycles, _SLICE_CYCLES))
            outcome = _execute(self._rom, self._ram, self._snapshot, self._state, budget, stop_in_loop)
        self.halted = outcome == _HALTED
        if outcome == _BAD_ACCESS:
            raise self._fault(f"uses RAM[{self.a}], but the RAM ends at {machine.KEYBOARD}")
        if outcome == _BAD_JUMP:
            raise self._fault(f"jumps to {self.a}, but the ROM ends at {machine.ROM_WORDS - 1}")
        return self.halted

    def _watch_afresh(self) -> None:
        self._state[_QUIET_JUMPS:] = 0
        self._state[_SNAPSHOT_REGISTERS] = self._state[_FIRST_KEY_READ] = _NONE

    def _fault(self, cause: str) -> AddressError:
        instruction = machine.spell(int(self._rom[self.pc]))
        return AddressError(f"instruction {self.pc} ({instruction}), after {self.cycles:,} cycles, {cause}")


@native
def _execute(
    rom: NDArray[np.uint16],
    ram: NDArray[np.uint16],
    snapshot: NDArray[np.uint16],
    state: NDArray[np.int64],
    budget: int,
    stop_in_loop: bool,
) -> int:
    """Run up to `budget` instructions. Indexes are unsigned, which spares numba's test for negative ones."""
    pc, a, d = state[_PC], state[_A], state[_D]
    quiet_jumps, landmark = state[_QUIET_JUMPS], state[_LANDMARK]
    listened, differences, jumps_left = state[_LISTENED], state[_DIFFERENCES], state[_JUMPS_LEFT]
    snapshot_registers = state[_SNAPSHOT_REGISTERS]
    screen, keyboard = len(snapshot), len(ram) - 1
    state[_WAITING] = 0
    left = budget
    outcome = _RUNNING
    while left > 0 and pc < len(rom):
        word = np.int64(rom[np.uint64(pc)])
        if not word & _COMPUTE:
            a = word
            pc += 1
            left -= 1
            continue

        if a >= keyboard and word & (_READ_M | _WRITE_M):
            if a > keyboard:
                outcome = _BAD_ACCESS
                break
            if word & _READ_M:
                listened = _SINCE_LANDMARK | _SINCE_SNAPSHOT
                if state[_FIRST_KEY_READ] == _NONE:
                    state[_FIRST_KEY_READ] = state[_CYCLES] + budget - left
        y = np.int64(ram[np.uint64(a)]) if word & _READ_M else a
        x = 0 if word & _ZERO_X else d
        x = ~x if word & _NOT_X else x
        y = 0 if word & _ZERO_Y else y
        y = ~y if word & _NOT_Y else y
        out = x + y if word & _ADD else x & y
        out = (~out if word & _NOT_OUT else out) & 0xFFFF

        jumps = False
        if word & _JUMP:
            jumps = word & (_IF_NEGATIVE if out & 0x8000 else _IF_POSITIVE if out else _IF_ZERO) != 0
            if jumps and a & 0x8000:
                outcome = _BAD_JUMP
                break
        if word & _WRITE_M and a != keyboard:
            old = ram[np.uint64(a)]
            ram[np.uint64(a)] = out
            quiet_jumps = quiet_jumps if old == out else 0
            if a < screen:
                differences += np.int64(old == snapshot[np.uint64(a)]) - np.int64(out == snapshot[np.uint64(a)])
            elif old != out:
                snapshot_registers = _NONE
        target = a
        a = out if word & _WRITE_A else a
        d = out if word & _WRITE_D else d
        left -= 1
        if not jumps:
            pc += 1
            continue

        # Brent's cycle detection over the jumps since the RAM last changed: the landmark moves at powers of two.
        pc = target
        registers = pc << 32 | a << 16 | d
        if registers == landmark and quiet_jumps and stop_in_loop:
            state[_WAITING] = listened & _SINCE_LANDMARK
            outcome = _HALTED
            break
        quiet_jumps += 1
        phase = quiet_jumps & (2 * _LONGEST_IDLE_LOOP - 1)
        if not phase & (phase - 1):
            landmark = registers
            listened &= _SINCE_SNAPSHOT

        # The same for a loop that changes data and changes it back, such as one that pushes and pops. It is seen later.
        if registers == snapshot_registers and differences == 0 and stop_in_loop:
            state[_WAITING] = listened & _SINCE_SNAPSHOT
            outcome = _HALTED
            break
        jumps_left -= 1
        if jumps_left <= 0:
            for address in range(screen):
                snapshot[address] = ram[address]
            snapshot_registers, differences = registers, 0
            listened &= _SINCE_LANDMARK
            jumps_left = state[_WINDOW] = min(state[_WINDOW] + state[_WINDOW] // 8 + 4, _LONGEST_BUSY_LOOP)

    state[_PC], state[_A], state[_D] = pc, a, d
    state[_QUIET_JUMPS], state[_LANDMARK] = quiet_jumps, landmark
    state[_LISTENED], state[_DIFFERENCES], state[_JUMPS_LEFT] = listened, differences, jumps_left
    state[_SNAPSHOT_REGISTERS] = snapshot_registers
    state[_CYCLES] += budget - left
    return _HALTED if pc >= len(rom) else outcome
