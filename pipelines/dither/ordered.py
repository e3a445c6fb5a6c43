"""Ordered dithers: each pixel is compared with its own entry in a repeating table, so nothing crawls between frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands, luminance, raw_light
from pipelines.dither import Dither

BLUE_NOISE_FILE = Path(__file__).with_name("blue_noise.npy")


@dataclass(frozen=True)
class Ordered(Dither):
    """Dithers by a square table of ranks: the order, from 0, in which pixels turn white. Its side is a power of 2."""

    ranks: Callable[[], NDArray[np.int32]]

    def threshold(self, x: Any, y: Any, table: Any) -> Any:
        """Returns the least raw light that is white at a pixel. `table` holds the ranks, row by row.

        It takes numpy arrays on the host, and an `Int32` pair and a `Table` in a Hack ROM.
        """
        side = len(self.ranks())
        rank = table[(y & side - 1) * side + (x & side - 1)] if side > 1 else 0
        return (2 * rank + 1) * (WHITE // (2 * side * side))  # the middle of its step, so that tone rounds to nearest

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        linear = raw_light(linear)
        bits = np.empty(linear.shape[:2], np.bool_)
        for band, thresholds in self.banded_thresholds(linear):
            np.greater_equal(luminance(linear[band]), thresholds, out=bits[band])
        return bits.view(np.uint8)

    def banded_thresholds(self, linear: NDArray[np.int32]) -> Iterator[tuple[slice, NDArray[np.int32]]]:
        """Yields each band of a frame's rows, with the thresholds of its pixels."""
        (height, width), tile = linear.shape[:2], _thresholds(self)
        strip, strip_rows = np.tile(tile, -(-width // len(tile)))[:, :width], np.arange(height) % len(tile)
        return ((band, strip[strip_rows[band]]) for band in bands(linear))


@lru_cache(maxsize=8)
def _thresholds(dither: Ordered) -> NDArray[np.int32]:
    y, x = np.indices(dither.ranks().shape)
    return np.full(x.shape, dither.threshold(x, y, dither.ranks().ravel()), np.int32)


@cache
def _bayer_ranks(side: int) -> NDArray[np.int32]:
    ranks = _single_rank()
    while len(ranks) < side:
        ranks = np.block([[4 * ranks, 4 * ranks + 2], [4 * ranks + 3, 4 * ranks + 1]])
    return ranks


@cache
def _blue_noise_ranks() -> NDArray[np.int32]:
    """Loads the table that tools/blue_noise.py makes."""
    return np.load(BLUE_NOISE_FILE).astype(np.int32)


def _single_rank() -> NDArray[np.int32]:
    return np.zeros((1, 1), np.int32)


BAYER_2, BAYER_4, BAYER_8, BAYER = (Ordered(partial(_bayer_ranks, side)) for side in (2, 4, 8, 16))
BLUE_NOISE = Ordered(_blue_noise_ranks)
THRESHOLD = Ordered(_single_rank)
