"""From linear light to a 1-bit PNG, on the classic picture, against Pillow's Floyd-Steinberg."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.harness import SCENES, Figure, best_seconds
from pipelines import load_scene, render
from pipelines.dither.classic import classic_dither
from pipelines.dither.diffusion import FLOYD_STEINBERG
from pipelines.export.pictures import dithered_png

BLOCK = 16


def _tone_error(excess: NDArray[np.float64]) -> float:
    return np.abs(excess.reshape(len(excess) // BLOCK, BLOCK, -1, BLOCK).mean(axis=(1, 3))).mean()


def figures() -> Iterator[Figure]:
    frame = render(load_scene(SCENES / "classic.toml"))
    gray = frame.linear.raw
    pillow = best_seconds(partial(Image.fromarray(frame.gray).convert, "1"))
    yield Figure("Pillow's Floyd-Steinberg, a pixel", pillow / gray.size * 1e9, "ns")
    for name, dither, linear, target in (
        ("Floyd-Steinberg", FLOYD_STEINBERG, gray, 1),
        ("Floyd-Steinberg, from colour", FLOYD_STEINBERG, np.dstack([gray] * 3), None),
        ("the classic dither", classic_dither, gray, None),
    ):
        time = best_seconds(partial(dither, linear))
        yield Figure(name, time / pillow, "×", target, detail=f"{time / gray.size * 1e9:.1f} ns")
    # Pillow diffuses sRGB levels, not light, so to compare tones it is given the light in 8 bits.
    light = frame.linear.to_float().clip(0, 1)
    theirs = np.asarray(Image.fromarray(np.rint(255 * light).astype(np.uint8)).convert("1"))
    for name, bits in ("Floyd-Steinberg", FLOYD_STEINBERG(gray)), ("Pillow", theirs):
        yield Figure(f"{name}: mean error of tone in {BLOCK}×{BLOCK} blocks", 100 * _tone_error(bits - light), "%")
    yield Figure("encoding a 512×256 1-bit PNG", best_seconds(partial(dithered_png, frame)) * 1e3, "ms", 2)
