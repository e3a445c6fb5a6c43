"""A caption as it stands in one frame, which needs no font to draw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Lettering:
    """`corner` is in the frame's pixels. Other lengths are in the font's, each a square of `scale` of those."""

    corner: tuple[int, int]  # This is the top left of the box.
    scale: int
    size: tuple[int, int]
    bitmaps: tuple[tuple[int, int, NDArray[np.bool_]], ...]  # Each has its x and y in the box.
    light: tuple[int, ...]  # This is the ink's raw red, green and blue.
    background: tuple[int, ...] | None
    is_visible: bool

    def fits(self, frame: tuple[int, int]) -> bool:
        spans = zip(self.corner, self.size, frame, strict=True)
        return all(0 <= start <= side - length * self.scale for start, length, side in spans)
