"""Decoded samples, in the one form that every file format is brought to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.pictures.fitting import Size

Box = tuple[int, int, int, int]  # left, top, right, bottom


class Samples(NamedTuple):
    """Holds unsigned integers from 0 to `maxval`, at most 65,535, or floats of linear light from 0 to 1."""

    colour: NDArray[Any]  # (h, w, channels): grey with 0 for black, RGB, or CMYK
    alpha: NDArray[Any] | None  # (h, w), straight
    maxval: int

    @classmethod
    def of(cls, array: NDArray[Any], maxval: int) -> "Samples":
        """Splits an array of grey or RGB, either of which may be followed by alpha."""
        array = np.atleast_3d(array)
        return cls(array, None, maxval) if array.shape[2] % 2 else cls(array[..., :-1], array[..., -1], maxval)

    def unpremultiplied(self) -> "Samples":
        """Converts premultiplied alpha to straight alpha."""
        assert self.alpha is not None
        alpha = np.where(self.alpha > 0, self.alpha, self.maxval)[..., None]
        if self.colour.dtype.kind == "f":
            return self._replace(colour=np.minimum(self.colour / alpha, 1))
        colour = (self.colour.astype(np.uint32) * self.maxval + alpha // 2) // alpha
        return self._replace(colour=np.minimum(colour, self.maxval))


@dataclass(frozen=True)
class Raster:
    """One stored picture. It is read in parts, so that a large one is never copied whole."""

    size: Size
    crop: Callable[[Box], Samples]

    @classmethod
    def of(cls, array: NDArray[Any], to_samples: Callable[[NDArray[Any]], Samples]) -> "Raster":
        return cls((array.shape[1], array.shape[0]), lambda box: to_samples(array[box[1] : box[3], box[0] : box[2]]))

    @classmethod
    def plain(cls, array: NDArray[Any], maxval: int) -> "Raster":
        return cls.of(array, lambda part: Samples.of(part, maxval))


def rescaled(levels: NDArray[Any], maxval: int, new_maxval: int) -> NDArray[Any]:
    """Returns the nearest level on another scale."""
    if maxval != new_maxval:
        levels = (levels.astype(np.uint32 if maxval < 1 << 16 else np.uint64) * new_maxval + maxval // 2) // maxval
    return levels.astype(np.min_scalar_type(new_maxval), copy=False)
