"""The Cornell box against Mitsuba 3: the light that both converge to, and their time and noise on one thread.

`python -m benchmarks.cornell` writes Mitsuba's block means for the tests, after a change to the scene.
"""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import ROOT, SCENES, Figure, MissingPeer, Row, best_seconds
from benchmarks.mitsuba_scene import LLVM, SCALAR, MitsubaScene
from pipelines import load_scene, render
from pipelines.scene import Scene

Picture = NDArray[np.float64]
Renderer = Callable[[int, int], Picture]  # from samples and seed

SIDE, BLOCK = 128, 16
TIMED_SAMPLES = 64
PASS_SAMPLES, PASSES = 256, 10
# Slower than Mitsuba's default, which is timed, but with that the noise of the lamp's edge is 1% of its blocks.
EVEN_SAMPLER = "multijitter"
TEST_DATA = ROOT / "tests" / "pipelines" / "data" / "cornell_mitsuba.json"


def figures() -> Iterator[Row]:
    peers = {SCALAR: _timed(MitsubaScene(_cornell(SIDE), SCALAR).render)}
    try:
        peers[LLVM] = _timed(MitsubaScene(_cornell(SIDE), LLVM).render)
    except MissingPeer as missing:
        yield missing.row
    faster = min(peers, key=lambda variant: peers[variant][0])
    our_time, our_picture = _timed(_ours)
    their_passes = _passes(MitsubaScene(_cornell(SIDE), faster, EVEN_SAMPLER).render, PASSES)
    our_passes = _passes(_ours, PASSES)
    yield from _agreement(block_means(our_passes), block_means(their_passes))

    error = partial(_error, reference=their_passes.mean(axis=0))
    for variant, (seconds, picture) in peers.items():
        name = f"Mitsuba {variant}, {SIDE}×{SIDE}, {TIMED_SAMPLES} samples"
        yield Figure(name, seconds, "s", detail=error(picture))
    yield Figure("pathtrace, the same samples and depth", our_time, "s", detail=error(our_picture))
    yield Figure("pathtrace against the faster variant", our_time / peers[faster][0], "×", 1)


def block_means(pictures: Picture) -> Picture:
    count, height, width, channels = pictures.shape
    return pictures.reshape(count, height // BLOCK, BLOCK, width // BLOCK, BLOCK, channels).mean(axis=(2, 4))


def _agreement(ours: Picture, theirs: Picture) -> Iterator[Figure]:
    """Compares the passes' block means. Their spread tells how much of a difference is noise."""
    reference = theirs.mean(axis=0)
    apart = 100 * (ours.mean(axis=0) / reference - 1)
    noise = 100 * np.hypot(_standard_error(ours), _standard_error(theirs)) / reference
    row, column, channel = worst = np.unravel_index(np.abs(apart).argmax(), apart.shape)
    detail = f"row {row}, column {column}, {'RGB'[channel]}; standard error {noise[worst]:.2f}%"
    name = f"worst {BLOCK}×{BLOCK} block against Mitsuba, {PASSES * PASS_SAMPLES:,} samples"
    yield Figure(name, abs(apart[worst]), "%", 2, detail=detail)
    yield Figure("mean signed difference of the blocks", apart.mean(), "%")


def _cornell(side: int, **overrides: int) -> Scene:
    return load_scene(SCENES / "cornell.toml", {"size": [side, side], **overrides})


def _ours(samples: int, seed: int) -> Picture:
    return render(_cornell(SIDE, samples=samples, seed=seed), workers=1).linear.to_float()


def _timed(renderer: Renderer) -> tuple[float, Picture]:
    """Returns the best CPU time, and the picture. Its seed is one that no pass uses."""
    draw = partial(renderer, TIMED_SAMPLES, 0)
    return best_seconds(draw, 2, time.process_time), draw()


def _passes(renderer: Renderer, count: int) -> Picture:
    return np.array([renderer(PASS_SAMPLES, seed) for seed in range(1, count + 1)])


def _standard_error(passes: Picture) -> Picture:
    return passes.std(axis=0, ddof=1) / np.sqrt(len(passes))


def _error(picture: Picture, reference: Picture) -> str:
    """Describes the RMS error of clamped light. Unclamped, the pixels on the lamp's edge would outweigh all others."""
    return f"RMS error {np.sqrt(np.mean((picture.clip(0, 1) - reference.clip(0, 1)) ** 2)):.4f}"


def write_test_data(path: Path, side: int = 64, passes: int = 64) -> None:
    blocks = block_means(_passes(MitsubaScene(_cornell(side), LLVM).render, passes))
    means = blocks.mean(axis=0)
    data = {
        "source": f"Mitsuba {version('mitsuba')} by Wenzel Jakob and others, https://www.mitsuba-renderer.org",
        "made by": f"python -m benchmarks.cornell: scenes/cornell.toml, {LLVM}, {passes * PASS_SAMPLES} samples",
        "largest relative standard error": round((_standard_error(blocks) / means).max(), 4),
        "side": side,
        "block": BLOCK,
        "means": means.round(6).tolist(),
    }
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in data.items())
    path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    write_test_data(TEST_DATA)
