"""How far a peer's picture is from ours, as a display shows them."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Figure
from pipelines import Frame
from vecfix import Fix

Picture = NDArray[np.uint8]  # sRGB of shape (height, width, 3)


def srgb(light: NDArray[np.float64]) -> Picture:
    return Frame(Fix(light.clip(0, 1))).rgb


def difference(peer: str, ours: Picture, theirs: Picture, at_least: float | None = None) -> Figure:
    apart = np.abs(ours.astype(int) - theirs).max(axis=-1)
    close, detail = 100 * (apart <= 2).mean(), f"mean difference {apart.mean():.3f}"
    return Figure(f"pixels within 2 sRGB levels of {peer}", close, "%", at_least=at_least, detail=detail)
