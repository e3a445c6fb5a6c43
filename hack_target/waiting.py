"""Code that idles for an exact number of cycles, however large, and a quick way to run through it.

A loop of depth 0 counts down in D, one cycle a lap. A deeper one counts in RAM, and each of its laps is the longest
loop of the depth below.
"""

from collections.abc import Iterator, Mapping

from hack_target.emulator import Computer
from hack_target.errors import HackError
from hack_target.listing import load
from hack_target.machine import LARGEST_CONSTANT as _MOST_LAPS

_SPIN_SETUP, _COUNTER_SETUP, _COUNTER_STEP = 3, 4, 4  # In cycles.


def wait(cycles: int, label: str) -> list[str]:
    """Code that takes `cycles` cycles. Its labels start with `label`."""
    lines = []
    for index, (depth, laps) in enumerate(_loops(cycles)):
        lines += _loop(depth, laps, f"{label}.{index}")
    return lines + ["D=0"] * _leftover(cycles)


def hurry_through(computer: Computer, cycles: int, symbols: Mapping[str, int]) -> None:
    """Run the code of `wait(cycles)`, cutting each count in RAM to one lap once it is seen to be right."""

    def run_loop(depth: int, laps: int) -> None:
        if depth == 0:
            computer.run(_duration(depth, laps))
            return
        counter = symbols[_counter(depth)]
        computer.run(_COUNTER_SETUP)
        if computer.ram[counter] != laps:
            raise HackError(f"a wait of {laps:,} laps is set to {computer.ram[counter]:,}")
        computer.ram[counter] = 1
        run_loop(depth - 1, _MOST_LAPS)
        computer.run(_COUNTER_STEP)

    for loop in _loops(cycles):
        run_loop(*loop)
    computer.run(_leftover(cycles))


def _loops(cycles: int) -> Iterator[tuple[int, int]]:
    """The depth and laps of loops that leave too few cycles for another."""
    while cycles >= _duration(0, 1):
        depth = 0
        while _duration(depth + 1, 1) <= cycles:
            depth += 1
        laps = min((cycles - _duration(depth, 0)) // _lap(depth), _MOST_LAPS)
        yield depth, laps
        cycles -= _duration(depth, laps)


def _leftover(cycles: int) -> int:
    return cycles - sum(_duration(*loop) for loop in _loops(cycles))


def _duration(depth: int, laps: int) -> int:
    return (_COUNTER_SETUP if depth else _SPIN_SETUP) + laps * _lap(depth)


def _lap(depth: int) -> int:
    return _duration(depth - 1, _MOST_LAPS) + _COUNTER_STEP if depth else 1


def _loop(depth: int, laps: int, label: str) -> list[str]:
    if depth == 0:
        return [*load(laps), f"@{label}", f"({label})", "D=D-1;JGT"]
    counter = f"@{_counter(depth)}"
    lap = _loop(depth - 1, _MOST_LAPS, f"{label}.lap")
    return [*load(laps), counter, "M=D", f"({label})", *lap, counter, "MD=M-1", f"@{label}", "D;JGT"]


def _counter(depth: int) -> str:
    return f"laps{depth}"
