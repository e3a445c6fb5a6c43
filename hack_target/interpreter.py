"""Interprets Hack instructions in a loop that numba compiles, and detects when a program has halted.

A program has halted when its state repeats. Two forms of Brent's cycle detection, run at each jump taken, find that:

- An idle loop leaves the RAM unchanged, so only the registers are compared, with a saved checkpoint.
- A busy loop changes data and changes it back, so the data RAM is also compared, with a snapshot. `differences` counts
  the words that differ from it. A new snapshot is taken after each window of jumps, and the windows grow.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hack_target import machine
from hack_target.errors import HackError
from hack_target.machine import COMPUTE, JUMP, KEYBOARD, READ_M, ROM_WORDS, SCREEN, WRITE_A, WRITE_D, WRITE_M
from vecfix.native import intrinsic, native

U16 = NDArray[np.uint16]
I64 = NDArray[np.int64]

# Loops of up to this many jumps are detected. Both are under 65,536, so a 16-bit counter that wraps is not a halt.
_LONGEST_IDLE_LOOP, LONGEST_BUSY_LOOP = 32, 32767

RUNNING, HALTED, BAD_ACCESS, BAD_JUMP = range(4)

# These index `state`. The halt detector's start at QUIET_JUMPS, the number of jumps since the RAM last changed.
PC, A, D, CYCLES, WAITING, FIRST_KEY_READ = range(6)
QUIET_JUMPS, _CHECKPOINT, _KEY_READS, SNAPSHOT_REGISTERS, _DIFFERENCES, WINDOW, JUMPS_LEFT = range(6, 13)
SNAPSHOTS, SNAPSHOT_CYCLE, WINDOW_CYCLES, STATE_WORDS = range(13, 17)
_SINCE_CHECKPOINT, _SINCE_SNAPSHOT = 1, 2  # A bit of _KEY_READS says that the keyboard was read since then.
NONE = -1

# `tables` has the registers at a translated block's exit, then three arrays indexed by ROM address. Those hold
# a pointer to the block that starts there (or 0), the number of jumps taken from there, and the number to there.
ADDRESSES = ROM_WORDS + 1  # A program may run off the end of a full ROM.
EXIT_PC, EXIT_A, EXIT_D = range(3)
BLOCKS, DEPARTURES, ARRIVALS, TABLE_WORDS = (3 + table * ADDRESSES for table in range(4))
CYCLE_SHIFT = 32  # Translated blocks count in one int64: fuel = cycles left << CYCLE_SHIFT | jumps taken.

translated_blocks = {0}  # Only these may stand in the BLOCKS array.


@intrinsic
def _call(typing_context: Any, block: Any, ram: Any, tables: Any, a: Any, d: Any, fuel: Any) -> Any:
    """Calls a translated block, and returns the fuel left. There must be fuel for at least `len(rom)` cycles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        address, ram, tables, a, d, fuel = arguments
        word, pointer = ir.IntType(16), ir.IntType(8).as_pointer()
        memory = [builder.inttoptr(start, pointer) for start in (ram, tables)]
        passed = [*memory, builder.trunc(a, word), builder.trunc(d, word), fuel]
        prototype = ir.FunctionType(fuel.type, [value.type for value in passed])
        return builder.call(builder.inttoptr(address, prototype.as_pointer()), passed)

    return fuel(block, ram, tables, a, d, fuel), generate


def execute(
    rom: U16, ram: U16, snapshot: U16, state: I64, tables: I64 | None, budget: int, stop_in_loop: bool, use_jit: bool
) -> int:
    """Checks the arrays, runs up to `budget` instructions, and returns RUNNING, HALTED, BAD_ACCESS or BAD_JUMP.

    With `use_jit`, jumps enter translated blocks. Those skip the halt detector, so a halt may be reported late.
    """
    check_array("ROM", rom, np.uint16, min(np.size(rom), ROM_WORDS))
    check_array("RAM", ram, np.uint16, KEYBOARD + 1)
    check_array("snapshot", snapshot, np.uint16, SCREEN)
    check_array("state", state, np.int64, STATE_WORDS)
    if not all(0 <= register <= 0xFFFF for register in state[[PC, A, D]].tolist()):
        raise HackError("PC, A and D are words from 0 to 65535")
    if tables is not None:
        check_array("tables", tables, np.int64, TABLE_WORDS)
        if use_jit and not translated_blocks.issuperset(tables[BLOCKS:DEPARTURES].tolist()):
            raise HackError("the tables name a block that was never translated")
    return _execute(rom, ram, snapshot, state, tables, int(budget), bool(stop_in_loop), bool(use_jit))


def check_array(name: str, array: object, dtype: type[np.integer], length: int) -> None:
    """Checks an array's type and length, since compiled code does no bounds checks."""
    if not (isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == (length,) and array.flags.carray):
        raise HackError(f"the {name} should be a flat, contiguous, writable array of {length:,} {dtype.__name__}")


@native
def _execute(
    rom: U16, ram: U16, snapshot: U16, state: I64, tables: I64 | None, budget: int, stop_in_loop: bool, use_jit: bool
) -> int:
    """Indexes are unsigned, which spares numba's test for negative ones."""
    pc, a, d = state[PC], state[A], state[D]
    quiet_jumps, checkpoint = state[QUIET_JUMPS], state[_CHECKPOINT]
    key_reads, differences, jumps_left = state[_KEY_READS], state[_DIFFERENCES], state[JUMPS_LEFT]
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
                key_reads = _SINCE_CHECKPOINT | _SINCE_SNAPSHOT
                if state[FIRST_KEY_READ] == NONE:
                    state[FIRST_KEY_READ] = state[CYCLES] + budget - left
        y = np.int64(ram[np.uint64(a)]) if word & READ_M else a
        x = 0 if word & machine.ZERO_X else d
        x = ~x if word & machine.NOT_X else x
        y = 0 if word & machine.ZERO_Y else y
        y = ~y if word & machine.NOT_Y else y
        out = x + y if word & machine.ADD else x & y
        out = (~out if word & machine.NOT_OUT else out) & 0xFFFF

        jumps = False
        if word & JUMP:
            sign = machine.IF_NEGATIVE if out & 0x8000 else machine.IF_POSITIVE if out else machine.IF_ZERO
            jumps = word & sign != 0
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

        if tables is not None:  # numba decides this as it compiles, so short runs pay nothing.
            tables[np.uint64(DEPARTURES + pc)] += 1
            tables[np.uint64(ARRIVALS + target)] += 1
            if use_jit and tables[np.uint64(BLOCKS + target)] and left >= len(rom):
                block = tables[np.uint64(BLOCKS + target)]
                fuel = _call(block, ram.ctypes.data, tables.ctypes.data, a, d, left << CYCLE_SHIFT)
                pc, a, d = tables[EXIT_PC], tables[EXIT_A], tables[EXIT_D]
                left, jumps_taken = fuel >> CYCLE_SHIFT, fuel & (1 << CYCLE_SHIFT) - 1
                jumps_left = (jumps_left - jumps_taken - 2) % LONGEST_BUSY_LOOP + 1
                quiet_jumps, snapshot_registers = 0, NONE
                continue

        # Brent's method finds idle loops: the checkpoint moves when `quiet_jumps` reaches a power of two.
        pc = target
        registers = pc << 32 | a << 16 | d
        if registers == checkpoint and quiet_jumps and stop_in_loop:
            state[WAITING] = key_reads & _SINCE_CHECKPOINT
            outcome = HALTED
            break
        quiet_jumps += 1
        phase = quiet_jumps & (2 * _LONGEST_IDLE_LOOP - 1)
        if not phase & (phase - 1):
            checkpoint = registers
            key_reads &= _SINCE_SNAPSHOT

        # A busy loop, such as one that pushes and pops, is found in the same way.
        if registers == snapshot_registers and differences == 0 and stop_in_loop:
            state[WAITING] = key_reads & _SINCE_SNAPSHOT
            outcome = HALTED
            break
        jumps_left -= 1
        if jumps_left <= 0:
            for address in range(screen):
                snapshot[address] = ram[address]
            snapshot_registers, differences = registers, 0
            key_reads &= _SINCE_CHECKPOINT
            if tables is not None:
                now = state[CYCLES] + budget - left
                state[WINDOW_CYCLES], state[SNAPSHOT_CYCLE] = now - state[SNAPSHOT_CYCLE], now
                state[SNAPSHOTS] += 1
            jumps_left = state[WINDOW] = min(state[WINDOW] + state[WINDOW] // 8 + 4, LONGEST_BUSY_LOOP)

    state[PC], state[A], state[D] = pc, a, d
    state[QUIET_JUMPS], state[_CHECKPOINT] = quiet_jumps, checkpoint
    state[_KEY_READS], state[_DIFFERENCES], state[JUMPS_LEFT] = key_reads, differences, jumps_left
    state[SNAPSHOT_REGISTERS] = snapshot_registers
    state[CYCLES] += budget - left
    return HALTED if pc >= len(rom) else outcome
