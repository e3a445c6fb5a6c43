"""Packing pixels of fewer than eight bits into bytes."""

import numpy as np
from numpy.typing import NDArray


def depth_for(values: int) -> int:
    """Returns the fewest of 1, 2, 4 and 8 bits that hold this many values."""
    return next(depth for depth in (1, 2, 4, 8) if values <= 1 << depth)


def pack_rows(
    values: NDArray[np.uint8], depth: int, *, low_first: bool = False, alignment: int = 1
) -> NDArray[np.uint8]:
    """Packs rows, padded with 0. A row's first pixel goes in the highest bits of its first byte, or the lowest."""
    if depth == 1:
        rows = np.packbits(values, axis=1, bitorder="little" if low_first else "big")
    else:
        count = 8 // depth
        rows = np.zeros((len(values), -(-values.shape[1] // count)), np.uint8)
        for place in range(count):
            part = values[:, place::count]
            rows[:, : part.shape[1]] |= part << depth * (place if low_first else count - 1 - place)
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % alignment))) if alignment > 1 else rows
