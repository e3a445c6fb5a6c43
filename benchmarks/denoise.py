"""The error, flicker and cost of `denoise` at 16 samples, against plain path tracing at 256."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Figure, Row, best_seconds
from benchmarks.lit_scenes import NAMES, displayed, lit_scene
from pipelines import render

SIZE, MOVING_SIZE = [256, 192], [128, 96]
FEW, MANY, REFERENCE = 16, 256, 1024
SEEDS = 1, 2, 3
STRIDE = 0.01  # The camera moves this far in a frame.


def figures() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name in NAMES:
            yield from _figures(name, partial(lit_scene, name, Path(folder)))


def _figures(name: str, scene: Any) -> Iterator[Figure]:
    plain, denoised = partial(scene, samples=MANY), partial(scene, samples=FEW, denoise=True)
    reference = _shown(scene(size=SIZE, samples=REFERENCE))
    ours = _rms(np.array([_shown(denoised(size=SIZE, seed=seed)) for seed in SEEDS]) - reference)
    theirs = _rms(_shown(plain(size=SIZE, seed=SEEDS[0])) - reference)
    yield Figure(f"{name}: RMS error over that of {MANY} plain", ours / theirs, "×", 1, detail=f"{ours:.4f}")

    ours, theirs = (_flicker(each(size=MOVING_SIZE)) for each in (denoised, plain))
    yield Figure(f"{name}: flicker over that of {MANY} plain", ours / theirs, "×", 1, detail=f"{ours:.4f}")

    pair = denoised(size=SIZE), plain(size=SIZE, samples=FEW)
    after, before = (render(each).linear.to_float().mean() for each in pair)
    yield Figure(f"{name}: change in mean light", 100 * abs(after / before - 1), "%", 1)
    slower, quicker = (best_seconds(partial(render, each, workers=1), 3, time.process_time) for each in pair)
    yield Figure(f"{name}: cost of the filter and its planes", FEW * (slower / quicker - 1), "samples", 8)


def _flicker(scene: Any) -> float:
    """Returns the second difference of three frames, which steady motion hardly has."""
    x, y, z = scene.camera.position
    cameras = (scene.camera.model_copy(update={"position": (x + STRIDE * frame, y, z)}) for frame in range(3))
    return _rms(np.diff([_shown(scene.seen_by(each)) for each in cameras], 2, axis=0))


def _shown(scene: Any) -> np.ndarray:
    return displayed(render(scene).linear.to_float(), scene)


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
