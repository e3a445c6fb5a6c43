"""Keeps a scene's textures within a budget of pixels, by leaving out the finest mip levels of the largest."""

from collections.abc import Callable, Hashable

import numpy as np

from pipelines.assets.pictures.fitting import Size
from pipelines.limits import MAX_PICTURE_PIXELS
from pipelines.world.picture import Picture


class Pictures:
    """A picture that several materials use is made once, and counts once.

    The sizes are known only when all the files have been read. So pictures past the budget are only measured, and
    whoever reads the files must read them again for as long as `shrink` returns true.
    """

    def __init__(self, budget: int = MAX_PICTURE_PIXELS) -> None:
        self._budget = self._most = budget  # pixels of all pictures, and of each
        self._sizes: dict[Hashable, Size] = {}
        self._made: dict[Hashable, Picture] = {}
        self._pixels = 0

    def get(self, key: Hashable, size: Size, make: Callable[[Size], Picture]) -> Picture:
        """`make` is given the size of the finest level that is kept. Past the budget, a blank stands in."""
        if key not in self._made:
            width, height = kept = self._kept(size)
            fits = self._pixels + width * height <= self._budget or self._most == 1
            self._made[key] = make(kept) if fits else Picture.of(np.zeros((1, 1), np.int32))
            self._sizes[key] = size
            self._pixels += width * height
        return self._made[key]

    def shrink(self) -> bool:
        """If the pictures passed the budget, forgets them, sets a size at which they fit, and returns true."""
        if self._pixels <= self._budget or self._most == 1:
            return False
        while self._pixels > self._budget and self._most > 1:
            self._most //= 2
            self._pixels = sum(width * height for width, height in map(self._kept, self._sizes.values()))
        self._sizes, self._made, self._pixels = {}, {}, 0
        return True

    def _kept(self, size: Size) -> Size:
        width, height = size
        while width * height > self._most:
            width, height = max(width // 2, 1), max(height // 2, 1)
        return width, height
