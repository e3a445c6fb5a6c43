"""The Hack emulator's speed, on the verifier ROM over screens of noise, and the cycles that compiled ROMs take.

The verifier's carries depend on the data and every screen is different, so the host cannot learn the branches.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import COMMAND, SCENES, Figure
from benchmarks.processes import users_environment
from hack_target.compiler import compile_screen
from hack_target.emulator import Computer
from hack_target.screen import HEIGHT, WIDTH, pack
from hack_target.verifier import PASSED, VERDICT_CELL, verifier_rom
from pipelines import key_code, load_scene, load_shader
from pipelines.api.inputs import is_shader
from pipelines.api.playing import Playable
from pipelines.hack_rom import playing_program
from pipelines.hack_rom.checking import checked_cycles, host_frames

SCREENS = 32
REPEATS = 7

KEYS = [key_code(key) for key in (["up"] * 16 + ["right"] * 6) * 2 + ["left"] * 24]
PLAIN_WALLS = [{"symbol": symbol, "color": color} for symbol, color in zip("#=D", (0.8, 0.5, 0.3), strict=True)]
PLAYED = [
    ("labyrinth.toml with plain walls and no sprites", "labyrinth.toml", {"wall": PLAIN_WALLS, "sprite": []}, 2),
    ("labyrinth.toml", "labyrinth.toml", {}, 3),
    ("bricks.py", "bricks.py", {}, None),
    ("life.py", "life.py", {}, 1),
    ("snake.py", "snake.py", {}, 1),
]


def instructions_per_second() -> float:
    """Returns the best speed of several passes, each of about ten million instructions."""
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
    """Returns the classic ROM's cycles, and the seconds of a whole `vecfix hack run` with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:

        def vecfix(*arguments: str | Path, cache: str = "cache") -> bytes:
            environment = users_environment(Path(folder, cache))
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


def cycles_a_frame(path: Path, overrides: dict[str, Any]) -> list[int]:
    """Returns the cycles of each frame after the first. Every frame is checked against the host's."""
    playable = Playable((load_shader if is_shader(path) else load_scene)(path, overrides))
    return checked_cycles(compile_screen(playing_program(playable)), host_frames(playable, KEYS), KEYS)[1:]


def figures() -> Iterator[Figure]:
    yield Figure("emulator, verifier ROM over noise", instructions_per_second() / 1e6, "M/s", at_least=400)
    cycles, seconds = classic_rom()
    yield Figure("classic.toml as a ROM, 512x256, cycles", cycles / 1e9, "G", at_most=1, detail=f"{cycles:,}")
    yield Figure("vecfix hack run of that ROM, empty cache", seconds, "s", at_most=20)
    for name, file, overrides, target in PLAYED:
        counts = cycles_a_frame(SCENES / file, overrides)
        yield Figure(
            f"{name}, most cycles a frame", max(counts) / 1e6, "M", target, detail=f"mean {np.mean(counts):,.0f}"
        )
