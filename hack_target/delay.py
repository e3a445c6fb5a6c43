"""Writes delay loops that take an exact number of cycles, and fast-forwards the emulator through them.

A loop of depth 0 counts down in D, at one cycle an iteration. A loop of depth n counts down in RAM, and its body is
the longest loop of depth n - 1.
"""

from collections.abc import Iterator, Mapping

from hack_target.emulator import Computer
from hack_target.errors import HackError
from hack_target.listing import load
from hack_target.machine import LARGEST_CONSTANT as _MAX_COUNT

_SPIN_SETUP, _COUNTER_SETUP, _COUNTER_STEP = 3, 4, 4  # In cycles.


def delay(cycles: int, label: str) -> list[str]:
    """Returns code that takes `cycles` cycles. Its labels start with `label`."""
    lines = []
    for index, (depth, count) in enumerate(_loops(cycles)):
        lines += _loop(depth, count, f"{label}.{index}")
    return lines + ["D=0"] * _leftover(cycles)


def fast_forward(computer: Computer, cycles: int, symbols: Mapping[str, int]) -> None:
    """Run the code of `delay(cycles)`. Each RAM counter is checked and then set to 1, which skips its other passes."""

    def run_loop(depth: int, count: int) -> None:
        if depth == 0:
            computer.run(_duration(depth, count))
            return
        counter = symbols[_counter(depth)]
        computer.run(_COUNTER_SETUP)
        if computer.ram[counter] != count:
            raise HackError(f"a delay loop of {count:,} iterations is set to {computer.ram[counter]:,}")
        computer.ram[counter] = 1
        run_loop(depth - 1, _MAX_COUNT)
        computer.run(_COUNTER_STEP)

    for loop in _loops(cycles):
        run_loop(*loop)
    computer.run(_leftover(cycles))


def _loops(cycles: int) -> Iterator[tuple[int, int]]:
    """Yields the (depth, count) of each loop, longest first, until too few cycles are left for another."""
    while cycles >= _duration(0, 1):
        depth = 0
        while _duration(depth + 1, 1) <= cycles:
            depth += 1
        count = min((cycles - _duration(depth, 0)) // _period(depth), _MAX_COUNT)
        yield depth, count
        cycles -= _duration(depth, count)


def _leftover(cycles: int) -> int:
    return cycles - sum(_duration(*loop) for loop in _loops(cycles))


def _duration(depth: int, count: int) -> int:
    return (_COUNTER_SETUP if depth else _SPIN_SETUP) + count * _period(depth)


def _period(depth: int) -> int:
    return _duration(depth - 1, _MAX_COUNT) + _COUNTER_STEP if depth else 1


def _loop(depth: int, count: int, label: str) -> list[str]:
    if depth == 0:
        return [*load(count), f"@{label}", f"({label})", "D=D-1;JGT"]
    counter = f"@{_counter(depth)}"
    body = _loop(depth - 1, _MAX_COUNT, f"{label}.lap")
    return [*load(count), counter, "M=D", f"({label})", *body, counter, "MD=M-1", f"@{label}", "D;JGT"]


def _counter(depth: int) -> str:
    return f"laps{depth}"
