"""The Hack emulator's speed on real programs: the verifier ROM over screens of noise, and the compiled classic scene.

The verifier's carries depend on the data and every screen is different, so the host cannot learn the branches.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import COMMAND, SCENES, Figure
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


def classic_rom() -> tuple[int, float]:
    """Its cycles, and the seconds of a whole `vecfix hack run` with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:

        def vecfix(*arguments: str | Path, cache: str = "cache") -> bytes:
            environment = os.environ | {"VECFIX_CACHE_DIR": str(Path(folder, cache))}
            return subprocess.check_output([COMMAND, *arguments], cwd=folder, env=environment, stderr=subprocess.PIPE)

        vecfix("hack", "compile", SCENES / "classic.toml", "-o", "rom.hack")
        start = time.perf_counter()
        outcome = json.loads(vecfix("hack", "run", "rom.hack", "--screen", "rom.screen.bin", "--json", cache="empty"))
        seconds = time.perf_counter() - start
        vecfix("render", SCENES / "classic.toml", "-f", "screen", "-o", "host")
        [expected] = Path(folder, "host").rglob("*.screen.bin")
        if not outcome["halted"] or Path(folder, "rom.screen.bin").read_bytes() != expected.read_bytes():
            raise RuntimeError("the classic ROM did not draw the host's frame")
    return outcome["cycles"], seconds


def figures() -> Iterator[Figure]:
    yield Figure("emulator, verifier ROM over noise", instructions_per_second() / 1e6, "M/s", at_least=400)
    cycles, seconds = classic_rom()
    yield Figure("classic.toml as a ROM, 512x256, cycles", cycles / 1e9, "G", at_most=6, detail=f"{cycles:,}")
    yield Figure("vecfix hack run of that ROM, empty cache", seconds, "s", at_most=20)
