"""The Hack CPU, an instruction at a time through numba, with the watch for a loop that means it has halted."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from hack_target.errors import HackError
from hack_target.machine import KEYBOARD, ROM_WORDS, SCREEN
from vecfix.native import native

_LONGEST_IDLE_LOOP = 32  # In jumps. Far below 65,536, so a counter that wraps around in D is not taken for idle.
LONGEST_BUSY_LOOP = 32767  # In jumps. Room for a loop that sweeps the screen, but not for a counter to wrap around.

RUNNING, HALTED, BAD_ACCESS, BAD_JUMP = range(4)

# The words of `state`. Those from QUIET_JUMPS on are the watch.
PC, A, D, CYCLES, WAITING, FIRST_KEY_READ = range(6)
QUIET_JUMPS, _LANDMARK, _LISTENED, SNAPSHOT_REGISTERS, _DIFFERENCES, WINDOW, JUMPS_LEFT = range(6, 13)
SNAPSHOTS, SNAPSHOT_CYCLE, WINDOW_CYCLES, STATE_WORDS = range(13, 17)
_SINCE_LANDMARK, _SINCE_SNAPSHOT = 1, 2  # The bits of _LISTENED: the keyboard has been read since then.
NONE = -1

# `tables` holds for each ROM address: its translated block or 0, the jumps from it, and the jumps to it.
ADDRESSES = 32769  # A program may run off the end of a full ROM.
EXIT_PC, EXIT_A, EXIT_D = range(3)  # Ahead of those, blocks leave the registers.
BLOCKS, DEPARTURES, ARRIVALS, TABLE_WORDS = (3 + table * ADDRESSES for table in range(4))
CYCLE_SHIFT = 32  # A block's clock is the cycles left, above this many bits that count the jumps taken.

COMPUTE = 1 << 15
READ_M, ZERO_X, NOT_X, ZERO_Y, NOT_Y, ADD, NOT_OUT = (1 << bit for bit in range(12, 5, -1))
WRITE_A, WRITE_D, WRITE_M, _IF_NEGATIVE, _IF_ZERO, _IF_POSITIVE = (1 << bit for bit in range(5, -1, -1))
JUMP = _IF_NEGATIVE | _IF_ZERO | _IF_POSITIVE

translated_blocks = {0}  # Every address that `tables` may give as a block's.


@intrinsic
def _call(typing_context: Any, block: Any, ram: Any, tables: Any, a: Any, d: Any, clock: Any) -> Any:
    """Run the translated block at an address. It needs a ROM's length of cycles, and returns its clock."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, ram, tables, a, d, clock = arguments
        word, pointer = ir.IntType(16), ir.IntType(8).as_pointer()
        memory = [builder.inttoptr(start, pointer) for start in (ram, tables)]
        passed = [*memory, builder.trunc(a, word), builder.trunc(d, word), clock]
        prototype = ir.FunctionType(clock.type, [value.type for value in passed])
        return builder.call(builder.inttoptr(address, prototype.as_pointer()), passed)

    return types.int64(block, ram, tables, a, d, clock), generate


def execute(
    rom: NDArray[np.uint16],
    ram: NDArray[np.uint16],
    snapshot: NDArray[np.uint16],
    state: NDArray[np.int64],
    tables: NDArray[np.int64] | None,
    budget: int,
    stop_in_loop: bool,
    sprinting: bool,
) -> int:
    """Run up to `budget` instructions, after checking all that the machine code takes on trust.

    With `sprinting`, translated blocks run where there are any. They do not watch for a halt, which may be seen late.
    """
    check_array("ROM", rom, np.uint16, min(np.size(rom), ROM_WORDS))
    check_array("RAM", ram, np.uint16, KEYBOARD + 1)
    check_array("snapshot", snapshot, np.uint16, SCREEN)
    check_array("state", state, np.int64, STATE_WORDS)
    if not all(0 <= register <= 0xFFFF for register in state[[PC, A, D]].tolist()):
        raise HackError("PC, A and D are words from 0 to 65535")
    if tables is not None:
        check_array("tables", tables, np.int64, TABLE_WORDS)
        if sprinting and not translated_blocks.issuperset(tables[BLOCKS:DEPARTURES].tolist()):
            raise HackError("the tables name a block that was never translated")
    return _execute(rom, ram, snapshot, state, tables, int(budget), bool(stop_in_loop), bool(sprinting))


def check_array(name: str, array: object, dtype: type[np.integer], length: int) -> None:
    """Neither numba nor a translated block checks an index."""
    if not (isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == (length,) and array.flags.carray):
        raise HackError(f"the {name} should be a flat, contiguous, writable array of {length:,} {dtype.__name__}")


@native
def _execute(
    rom: NDArray[np.uint16],
    ram: NDArray[np.uint16],
    snapshot: NDArray[np.uint16],
    state: NDArray[np.int64],
    tables: NDArray[np.int64] | None,
    budget: int,
    stop_in_loop: bool,
    sprinting: bool,
) -> int:
    """Indexes are unsigned, which spares numba's test for negative ones."""
    pc, a, d = state[PC], state[A], state[D]
    quiet_jumps, landmark = state[QUIET_JUMPS], state[_LANDMARK]
    listened, differences, jumps_left = state[_LISTENED], state[_DIFFERENCES], state[JUMPS_LEFT]
    snapshot_registers = state[SNAPSHOT_REGISTERS]
    screen, keyboard = len(snapshot), len(ram) - 1
    state[WAITING] = 0
    left = budget
    outcome = RUNNING
    while left > 0 and pc < len(rom):
        word = np.int64(rom[np.uint64(pc)])
        if not word & COMPUTE:
            a = word
            pc += 1
            left -= 1
            continue

        if a >= keyboard and word & (READ_M | WRITE_M):
            if a > keyboard:
                outcome = BAD_ACCESS
                break
            if word & READ_M:
                listened = _SINCE_LANDMARK | _SINCE_SNAPSHOT
                if state[FIRST_KEY_READ] == NONE:
                    state[FIRST_KEY_READ] = state[CYCLES] + budget - left
        y = np.int64(ram[np.uint64(a)]) if word & READ_M else a
        x = 0 if word & ZERO_X else d
        x = ~x if word & NOT_X else x
        y = 0 if word & ZERO_Y else y
        y = ~y if word & NOT_Y else y
        out = x + y if word & ADD else x & y
        out = (~out if word & NOT_OUT else out) & 0xFFFF

        jumps = False
        if word & JUMP:
            jumps = word & (_IF_NEGATIVE if out & 0x8000 else _IF_POSITIVE if out else _IF_ZERO) != 0
            if jumps and a & 0x8000:
                outcome = BAD_JUMP
                break
        if word & WRITE_M and a != keyboard:
            old = ram[np.uint64(a)]
            ram[np.uint64(a)] = out
            quiet_jumps = quiet_jumps if old == out else 0
            if a < screen:
                differences += np.int64(old == snapshot[np.uint64(a)]) - np.int64(out == snapshot[np.uint64(a)])
            elif old != out:
                snapshot_registers = NONE
        target = a
        a = out if word & WRITE_A else a
        d = out if word & WRITE_D else d
        left -= 1
        if not jumps:
            pc += 1
            continue

        if tables is not None:  # Decided when numba compiles, so short runs pay nothing.
            tables[np.uint64(DEPARTURES + pc)] += 1
            tables[np.uint64(ARRIVALS + target)] += 1
            if sprinting and tables[np.uint64(BLOCKS + target)] and left >= len(rom):
                block = tables[np.uint64(BLOCKS + target)]
                clock = _call(block, ram.ctypes.data, tables.ctypes.data, a, d, left << CYCLE_SHIFT)
                pc, a, d = tables[EXIT_PC], tables[EXIT_A], tables[EXIT_D]
                left, jumps_taken = clock >> CYCLE_SHIFT, clock & (1 << CYCLE_SHIFT) - 1
                jumps_left = (jumps_left - jumps_taken - 2) % LONGEST_BUSY_LOOP + 1
                quiet_jumps, snapshot_registers = 0, NONE
                continue

        # Brent's cycle detection over the jumps since the RAM last changed: the landmark moves at powers of two.
        pc = target
        registers = pc << 32 | a << 16 | d
        if registers == landmark and quiet_jumps and stop_in_loop:
            state[WAITING] = listened & _SINCE_LANDMARK
            outcome = HALTED
            break
        quiet_jumps += 1
        phase = quiet_jumps & (2 * _LONGEST_IDLE_LOOP - 1)
        if not phase & (phase - 1):
            landmark = registers
            listened &= _SINCE_SNAPSHOT

        # The same for a loop that changes data and changes it back, such as one that pushes and pops. It is seen later.
        if registers == snapshot_registers and differences == 0 and stop_in_loop:
            state[WAITING] = listened & _SINCE_SNAPSHOT
            outcome = HALTED
            break
        jumps_left -= 1
        if jumps_left <= 0:
            for address in range(screen):
                snapshot[address] = ram[address]
            snapshot_registers, differences = registers, 0
            listened &= _SINCE_LANDMARK
            if tables is not None:
                now = state[CYCLES] + budget - left
                state[WINDOW_CYCLES], state[SNAPSHOT_CYCLE] = now - state[SNAPSHOT_CYCLE], now
                state[SNAPSHOTS] += 1
            jumps_left = state[WINDOW] = min(state[WINDOW] + state[WINDOW] // 8 + 4, LONGEST_BUSY_LOOP)

    state[PC], state[A], state[D] = pc, a, d
    state[QUIET_JUMPS], state[_LANDMARK] = quiet_jumps, landmark
    state[_LISTENED], state[_DIFFERENCES], state[JUMPS_LEFT] = listened, differences, jumps_left
    state[SNAPSHOT_REGISTERS] = snapshot_registers
    state[CYCLES] += budget - left
    return HALTED if pc >= len(rom) else outcome
