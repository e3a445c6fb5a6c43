"""The Hack computer, emulated through numba at one cycle an instruction."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hack_target import machine
from hack_target.errors import AddressError
from vecfix.native import native

DEFAULT_MAX_CYCLES = 1_000_000_000
_SLICE_CYCLES = 1 << 23  # Python sees Ctrl-C only between slices.
_LONGEST_IDLE_LOOP = 32  # In jumps. Far below 65,536, so a counter that wraps around in D is not taken for idle.

_RUNNING, _HALTED, _BAD_ACCESS, _BAD_JUMP = range(4)
_PC, _A, _D, _CYCLES, _QUIET_JUMPS, _LANDMARK = range(6)

_COMPUTE = 1 << 15
_READ_M, _ZERO_X, _NOT_X, _ZERO_Y, _NOT_Y, _ADD, _NOT_OUT = (1 << bit for bit in range(12, 5, -1))
_WRITE_A, _WRITE_D, _WRITE_M, _IF_NEGATIVE, _IF_ZERO, _IF_POSITIVE = (1 << bit for bit in range(5, -1, -1))
_JUMP = _IF_NEGATIVE | _IF_ZERO | _IF_POSITIVE


class Computer:
    """A ROM, the RAM and the CPU's registers. All hold unsigned words, and all but the ROM start at zero."""

    def __init__(self, rom: ArrayLike) -> None:
        self._rom = machine.as_rom(rom)
        self._ram = np.zeros(machine.KEYBOARD + 1, np.uint16)
        self._state = np.zeros(_LANDMARK + 1, np.int64)
        self.halted = False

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

    def run(self, max_cycles: int = DEFAULT_MAX_CYCLES) -> bool:
        """Go on for at most `max_cycles` more instructions, and say whether the program halted.

        It has halted when it runs out of instructions, or comes round a loop to the same registers without having
        changed the RAM. A bad address raises `AddressError` and leaves the computer just before that instruction.
        """
        self._state[_QUIET_JUMPS] = 0  # The caller may have changed the RAM, say by pressing a key.
        stop = self.cycles + max_cycles
        outcome = _RUNNING
        while outcome == _RUNNING and self.cycles < stop:
            outcome = _execute(self._rom, self._ram, self._state, int(min(stop - self.cycles, _SLICE_CYCLES)))
        self.halted = outcome == _HALTED
        if outcome == _BAD_ACCESS:
            raise self._fault(f"uses RAM[{self.a}], but the RAM ends at {machine.KEYBOARD}")
        if outcome == _BAD_JUMP:
            raise self._fault(f"jumps to {self.a}, but the ROM ends at {machine.ROM_WORDS - 1}")
        return self.halted

    def _fault(self, cause: str) -> AddressError:
        instruction = machine.spell(int(self._rom[self.pc]))
        return AddressError(f"instruction {self.pc} ({instruction}), after {self.cycles:,} cycles, {cause}")


@native
def _execute(rom: NDArray[np.uint16], ram: NDArray[np.uint16], state: NDArray[np.int64], budget: int) -> int:
    """Run up to `budget` instructions. Indexes are unsigned, which spares numba's test for negative ones."""
    pc, a, d = state[_PC], state[_A], state[_D]
    quiet_jumps, landmark = state[_QUIET_JUMPS], state[_LANDMARK]
    keyboard = len(ram) - 1
    left = budget
    outcome = _RUNNING
    while left > 0 and pc < len(rom):
        word = np.int64(rom[np.uint64(pc)])
        if not word & _COMPUTE:
            a = word
            pc += 1
            left -= 1
            continue

        if a > keyboard and word & (_READ_M | _WRITE_M):
            outcome = _BAD_ACCESS
            break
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
            quiet_jumps = quiet_jumps if ram[np.uint64(a)] == out else 0
            ram[np.uint64(a)] = out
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
        if registers == landmark and quiet_jumps:
            outcome = _HALTED
            break
        quiet_jumps += 1
        phase = quiet_jumps & (2 * _LONGEST_IDLE_LOOP - 1)
        landmark = landmark if phase & (phase - 1) else registers

    state[_PC], state[_A], state[_D] = pc, a, d
    state[_QUIET_JUMPS], state[_LANDMARK] = quiet_jumps, landmark
    state[_CYCLES] += budget - left
    return _HALTED if pc >= len(rom) else outcome
