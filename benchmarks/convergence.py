"""The error of `pathtrace`'s displayed picture against that of Mitsuba 3's best sampler, in the same processor time."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.cornell import Picture, Renderer
from benchmarks.harness import Figure, Row, best_seconds
from benchmarks.lit_scenes import NAMES, displayed, lit_scene, matte_still_life, under_lamps
from benchmarks.mitsuba_scene import LLVM, MitsubaScene
from pipelines import render
from pipelines.scene import Scene

SIZE = [96, 96]
SAMPLERS = {"independent": 64, "stratified": 64, "multijitter": 64, "orthogonal": 49, "ldsampler": 64}  # and samples
SEEDS = 101, 102, 103
REFERENCE_PASSES = 8  # of 256 samples


def figures() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for each in NAMES:
            yield _at_equal_time(each, folder)
        matte = matte_still_life(folder, size=SIZE, samples=256)
        apart = _light(matte).mean() / MitsubaScene(matte, LLVM, "multijitter").render(256).mean() - 1
        yield Figure("mean light under a sky picture, from Mitsuba's", 100 * abs(apart), "%", 1)
    many, few = (best_seconds(partial(_light, under_lamps(n, size=SIZE)), 2, time.process_time) for n in (200, 8))
    yield Figure("time with 200 lamps, over that with 8", many / few, "×")


def _at_equal_time(name: str, folder: Path) -> Figure:
    """Each renderer is measured from its own converged picture, since their rough metals differ."""
    scene = lit_scene(name, folder, size=SIZE)

    def ours(samples: int, seed: int) -> Picture:
        return _light(lit_scene(name, folder, size=SIZE, samples=samples, seed=seed))

    def error(pictures: list[Picture], reference: Picture) -> float:
        return float(np.sqrt(np.mean((displayed(np.array(pictures), scene) - displayed(reference, scene)) ** 2)))

    reference, peers = _reference(MitsubaScene(scene, LLVM, "multijitter").render), []
    for sampler, samples in SAMPLERS.items():
        pictures, spent = _timed(MitsubaScene(scene, LLVM, sampler).render, samples)
        peers.append((error(pictures, reference), spent, sampler))
    their_error, spent, sampler = min(peers, key=lambda peer: peer[0] ** 2 * peer[1])
    timed = partial(_light, lit_scene(name, folder, size=SIZE, samples=64))
    samples = int(64 * spent / best_seconds(timed, len(SEEDS), time.process_time))
    our_error = error([ours(samples, seed) for seed in SEEDS], _reference(ours))
    detail = f"{our_error:.4f} at {samples} samples; {sampler} has {their_error:.4f}, in {spent:.2f} s"
    return Figure(f"{name}: RMS error over Mitsuba's, at equal time", our_error / their_error, "×", 0.7, detail=detail)


def _timed(renderer: Renderer, samples: int) -> tuple[list[Picture], float]:
    """Returns a picture for each seed, and the least processor time that one took."""
    pictures, times = [], [time.process_time()]
    for seed in SEEDS:
        pictures.append(renderer(samples, seed))
        times.append(time.process_time())
    return pictures, np.diff(times).min()


def _light(scene: Scene) -> Picture:
    return render(scene, workers=1).linear.to_float()


def _reference(renderer: Renderer) -> Picture:
    return np.mean([renderer(256, seed) for seed in range(1, REFERENCE_PASSES + 1)], axis=0)
