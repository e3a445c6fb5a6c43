"""`vecfix sprites`: sprites a second of a rigged character, and how time and memory grow with a kit."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.batches import run_render
from benchmarks.harness import Figure, MissingPeer, Row
from tools.make_penguin import penguin

_DIRECTIONS, _SECONDS = 8, 0.96  # of the clip
_SCALE = "26"  # which gives a cell of 60x66


class _Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def figures() -> Iterator[Row]:
    if sys.platform == "win32":
        raise MissingPeer("peak memory is read with getrusage, which Windows lacks")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def cost(models: Path, poses: int, look: str = "ink") -> _Cost:
            fps = str((poses - 0.5) / _SECONDS)
            options = "--directions", str(_DIRECTIONS), "--clips", "Waddle", "--fps", fps, "--scale", _SCALE
            output, before = Path(tempfile.mkdtemp(dir=folder)), os.times()
            # Each run differs a little, so that none finds its models' measures in the cache.
            unique = "--set", f"style.angle={40 + hash(output) % 10**9 / 10**12}"
            run = run_render(models, output, *options, *unique, "--look", look, verb="sprites")
            return _Cost(run.seconds, sum(os.times()[2:4]) - sum(before[2:4]), run.megabytes)

        (model := folder / "character.glb").write_bytes(penguin(39, 1024))
        for look in "photo", "ink":
            _, short, long = (cost(model, poses, look) for poses in (2, 2, 127))  # the first fills the kernel cache
            count = 125 * _DIRECTIONS
            detail = f"{(long.processor_seconds - short.processor_seconds) / count * 1e3:.1f} ms of processor time each"
            rate = count / (long.seconds - short.seconds)
            yield Figure(f"sprites a second in {look}, two cores", rate, "", at_least=400, detail=detail)

        def kit(count: int) -> _Cost:
            (models := folder / f"kit-{count}").mkdir()
            for number in range(count):
                (models / f"{number}.glb").write_bytes(penguin(18, 200 + number))
            return cost(models, 2)

        few, many = kit(6), kit(60)
        times, memory = many.processor_seconds / few.processor_seconds, many.megabytes / few.megabytes
        yield Figure("processor time, 60 models against 6", times, "×", 11, detail=f"{many.processor_seconds:.1f} s")
        yield Figure("peak memory, 60 models against 6", memory, "×", 1.2, detail=f"{many.megabytes:.0f} MB")
