"""Whole runs of `vecfix render`: how time and memory grow, reruns, and frames a second on two cores."""

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.baseline import run_baseline
from benchmarks.harness import SCENES, Figure, MissingPeer, Row, peak_bytes, unless_missing

_VECFIX = "from pipelines.cli import main; main()"
_MOVING_CAMERA = "\n[camera]\nposition = {{ 0 = [-1, 0, 1], {last} = [1, 1, 0] }}\n"


class Run(NamedTuple):
    seconds: float
    megabytes: float


def figures() -> Iterator[Row]:
    if sys.platform == "win32":
        raise MissingPeer("peak memory is read with getrusage, which Windows lacks")
    spheres = (SCENES / "spheres.toml").read_text()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def animate(frames: int, formats: str) -> Run:
            scene = folder / "moving.toml"
            scene.write_text(spheres + _MOVING_CAMERA.format(last=frames - 1))
            return run_render(scene, Path(tempfile.mkdtemp(dir=folder)), "-f", formats, "--set", "exposure=0")

        animate(2, "png,screen,gif")  # fills the kernel cache
        short, long = (animate(frames, "png,screen,gif") for frames in (200, 2000))
        memory, times = long.megabytes / short.megabytes, long.seconds / short.seconds
        yield Figure("peak memory, 2,000 frames against 200", memory, "×", 1.2, detail=f"{long.megabytes:.0f} MB")
        yield Figure("time, 2,000 frames against 200", times, "×", 11, detail=f"{long.seconds:.1f} s")
        frame = animate(2000, "png,screen").seconds / 2000
        yield Figure("a frame to png and screen, two cores", frame * 1e3, "ms", detail=f"{1 / frame:.0f} a second")
        yield from unless_missing(_against_baseline(frame))

        poster = run_render(
            SCENES / "spheres.toml", folder / "poster", "--size", "8192x8192", "--set", "ambient=[0,0,0.1]"
        )
        yield Figure("peak memory, a colour still of 8192×8192", poster.megabytes, "MB", 2000)

        (folder / "many").mkdir()
        for index in range(200):
            (folder / "many" / f"{index}.toml").write_text(f"{spheres}\n[camera]\nposition = [{index / 100}, 0, 0]\n")
        _, *reruns = (run_render(folder / "many", folder / "many-out") for _ in range(4))
        yield Figure("a rerun of 200 finished scenes", min(run.seconds for run in reruns), "s", 2)


def _against_baseline(frame: float) -> Iterator[Figure]:
    yield Figure("that frame against baseline.c", frame / run_baseline().seconds, "×", 1)


def run_render(scenes: Path, output: Path, *options: str, verb: str = "render") -> Run:
    """Runs `vecfix render` or another batch, and returns its time, with start-up, and its peak memory."""
    command = [sys.executable, "-c", _VECFIX, verb, str(scenes), "-o", str(output), "-j", "2", *options]
    start = time.perf_counter()
    peak = peak_bytes(*command)
    return Run(time.perf_counter() - start, peak / 1e6)
