"""Makes the blue-noise dither's table by Robert Ulichney's void-and-cluster method (1993).

Run `python tools/blue_noise.py`. It works in integers from a fixed seed, so every run writes the same bytes.
"""

import random
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from pipelines.dither.ordered import BLUE_NOISE_FILE

SIDE = 128
_SIGMA = Decimal("1.5")
_PEAK = 1 << 56


class _Dots:
    """Dots on a torus, and how crowded they make each of its cells."""

    def __init__(self, side: int) -> None:
        self._side = side
        distances = [min(offset, side - offset) for offset in range(side)]
        squares = np.add.outer(np.square(distances), np.square(distances))
        weights = np.array([_weight(square) for square in range(squares.max() + 1)], np.int64)
        self._bump = np.tile(weights[squares], (2, 2))
        self.crowding = np.zeros((side, side), np.int64)
        self.present = np.zeros((side, side), np.bool_)

    def toggle(self, cell: int) -> int:
        y, x = divmod(cell, self._side)
        bump = self._bump[self._side - y :, self._side - x :][: self._side, : self._side]
        self.crowding += -bump if self.present[y, x] else bump
        self.present[y, x] ^= True
        return cell

    def thin_tightest_cluster(self) -> int:
        return self.toggle(int(np.where(self.present, self.crowding, -1).argmax()))

    def fill_largest_void(self) -> int:
        return self.toggle(int(np.where(self.present, np.iinfo(np.int64).max, self.crowding).argmin()))


def _weight(square: int) -> int:
    """Returns a Gaussian with a faint long tail, which spaces the sparsest dots where the Gaussian has run out."""
    return int(_PEAK * (-square / (2 * _SIGMA**2)).exp()) + (_PEAK >> 12) // (1 + square) ** 2


def void_and_cluster(side: int) -> NDArray[np.uint16]:
    """Returns the order in which the cells of a side×side tile turn white."""
    dots, cells, seeds = _Dots(side), side * side, side * side // 10
    draw = random.Random(0).random  # the one method whose sequence Python promises to keep
    for cell in sorted(range(cells), key=lambda _: draw())[:seeds]:
        dots.toggle(cell)
    while dots.thin_tightest_cluster() != dots.fill_largest_void():
        pass
    sparse = [dots.thin_tightest_cluster() for _ in range(seeds)][::-1]
    for cell in sparse:
        dots.toggle(cell)
    # Past one half the same rule holds: the largest void among the dots is the tightest cluster of gaps.
    dense = [dots.fill_largest_void() for _ in range(cells - seeds)]
    return np.argsort(sparse + dense).astype("<u2").reshape(side, side)


if __name__ == "__main__":
    np.save(BLUE_NOISE_FILE, void_and_cluster(SIDE))
