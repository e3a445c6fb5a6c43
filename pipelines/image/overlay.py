"""Captions lie over a frame in solid colours. They are painted on each form of it, and leave its light as it is."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.runtime.lettering import Lettering


class Overlay(NamedTuple):
    indices: NDArray[np.int16]  # Each pixel has an index into `lights`, or -1 where the picture shows.
    lights: tuple[tuple[int, ...], ...]  # Each is raw red, green and blue.

    @classmethod
    def of(cls, captions: Sequence[Lettering], size: tuple[int, int]) -> "Overlay | None":
        """Draws each caption over those before it. Returns None if none is visible."""
        if not (captions := [caption for caption in captions if caption.is_visible]):
            return None
        indices = np.full(size[::-1], -1, np.int16)
        lights: dict[tuple[int, ...], int] = {}
        for caption in captions:
            box = 0, 0, np.broadcast_to(True, caption.size[::-1])
            for light, bitmaps in (caption.background, [box]), (caption.light, caption.bitmaps):
                if light:
                    _draw(indices, caption, bitmaps, lights.setdefault(light, len(lights)))
        return cls(indices, tuple(lights))

    @property
    def is_grey(self) -> bool:
        return all(len(set(light)) == 1 for light in self.lights)

    def rotated(self, turns: int) -> "Overlay":
        return self._replace(indices=np.rot90(self.indices, turns))

    def over(self, picture: NDArray[Any], value_of: Callable[[tuple[int, ...]], Any]) -> NDArray[Any]:
        """Returns a copy of a picture, with each caption's pixels set to the value that stands for their light."""
        painted, is_covered = picture.copy(), self.indices >= 0
        painted[is_covered] = np.array([value_of(light) for light in self.lights])[self.indices[is_covered]]
        return painted


def _draw(
    indices: NDArray[np.int16], caption: Lettering, bitmaps: Sequence[tuple[int, int, NDArray[np.bool_]]], index: int
) -> None:
    """Enlarges only what lies in the frame, so no scale or length of text costs more than the frame does."""
    scale, (height, width) = caption.scale, indices.shape
    for x, y, bitmap in bitmaps:
        left, top = caption.corner[0] + x * scale, caption.corner[1] + y * scale
        x0, x1 = max(left, 0), min(left + bitmap.shape[1] * scale, width)
        y0, y1 = max(top, 0), min(top + bitmap.shape[0] * scale, height)
        if x0 < x1 and y0 < y1:
            rows, columns = np.arange(y0 - top, y1 - top) // scale, np.arange(x0 - left, x1 - left) // scale
            indices[y0:y1, x0:x1][bitmap[np.ix_(rows, columns)]] = index
