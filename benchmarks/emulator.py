"""The Hack emulator's speed on a real program: the verifier ROM over screens of noise.

Its carries depend on the data and every screen is different, so the host cannot learn the branches.
"""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Figure
from hack_target.emulator import Computer
from hack_target.screen import HEIGHT, WIDTH, pack
from hack_target.verifier import PASSED, VERDICT_CELL, verifier_rom

SCREENS = 32
REPEATS = 7


def instructions_per_second() -> float:
    """The best of several passes, each of about ten million instructions."""
    frames = np.random.default_rng(0).random((SCREENS, HEIGHT, WIDTH)) < 0.5
    return max(_one_pass(frames) for _ in range(REPEATS))


def _one_pass(frames: np.ndarray) -> float:
    computers = [Computer(verifier_rom(frame)) for frame in frames]
    for computer, frame in zip(computers, frames, strict=True):
        computer.screen[:] = pack(frame)
    start = time.perf_counter()
    for computer in computers:
        computer.run()
    seconds = time.perf_counter() - start
    if any(computer.ram[VERDICT_CELL] != PASSED for computer in computers):
        raise RuntimeError("the verifier failed a correct screen")
    return sum(computer.cycles for computer in computers) / seconds


def figures() -> Iterator[Figure]:
    yield Figure("emulator, verifier ROM over noise", instructions_per_second() / 1e6, "M/s", at_least=400)
