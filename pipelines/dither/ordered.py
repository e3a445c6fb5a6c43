"""Ordered dithers: each pixel is compared with its own entry in a repeating table, so nothing crawls between frames."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands, luminance, raw_light

BLUE_NOISE_FILE = Path(__file__).with_name("blue_noise.npy")


@dataclass(frozen=True)
class Ordered:
    """A dither, given by a square table of the order, from 0, in which its pixels turn white as the light rises."""

    ranks: Callable[[], NDArray[np.int32]]

    def __call__(self, linear: NDArray[np.int32]) -> NDArray[np.bool_]:
        linear = raw_light(linear)
        height, width = linear.shape[:2]
        ranks = self.ranks()
        side = len(ranks)
        # Each threshold is in the middle of its step, so the share of white is the nearest that the table can give.
        thresholds = ((2 * ranks.astype(np.int64) + 1) * WHITE // (2 * ranks.size)).astype(np.int32)
        strip = np.tile(thresholds, -(-width // side))[:, :width]
        strip_rows = np.arange(height) % side
        bits = np.empty((height, width), np.bool_)
        for band in bands(linear):
            np.greater_equal(luminance(linear[band]), strip[strip_rows[band]], out=bits[band])
        return bits


@cache
def _bayer_ranks() -> NDArray[np.int32]:
    ranks = _single_rank()
    while len(ranks) < 16:
        ranks = np.block([[4 * ranks, 4 * ranks + 2], [4 * ranks + 3, 4 * ranks + 1]])
    return ranks


@cache
def _blue_noise_ranks() -> NDArray[np.int32]:
    """Made by tools/blue_noise.py."""
    return np.load(BLUE_NOISE_FILE).astype(np.int32)


def _single_rank() -> NDArray[np.int32]:
    return np.zeros((1, 1), np.int32)


BAYER = Ordered(_bayer_ranks)
BLUE_NOISE = Ordered(_blue_noise_ranks)
THRESHOLD = Ordered(_single_rank)
