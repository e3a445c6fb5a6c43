"""Pictures that a shader samples."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from pipelines.assets.pictures.arrays import light_of
from pipelines.assets.pictures.reading import read_linear
from pipelines.shading.textures.mipmaps import Level, Mipmaps
from pipelines.world.picture import grey_if_colourless
from vecfix import Fix, Int32, Vec2, clamp, fract


class Texture:
    """This is a picture as linear light. Its samples are a `Fix` if it is grey, and otherwise a `Vec3`.

    `file` is an array, or is relative to the Python file that makes the texture.

    `u` and `v` run from 0 to 1, from the top left.
    Beyond that the picture repeats, or with `repeat=False` its edges go on. A `Vec2` may stand for both.
    """

    def __init__(self, file: str | os.PathLike[str] | np.ndarray, *, repeat: bool = True) -> None:
        if isinstance(file, str | os.PathLike):
            pixels = read_linear(Path(sys._getframe(1).f_globals.get("__file__", "")).parent / file)
        else:
            pixels = grey_if_colourless(light_of(np.asarray(file)).over_white())
        self.height, self.width = pixels.shape[:2]
        self.repeat = repeat
        self._mipmaps = Mipmaps.of([np.atleast_3d(pixels)])

    def texel(self, x: Any, y: Any = None) -> Any:
        """Returns the texel at a column and row, which are rounded down."""
        x, y = _pair(x, y)
        x, y = (self._inside(_whole(place), side) for place, side in ((x, self.width), (y, self.height)))
        return self._mipmaps.texels[y * self.width + x]

    def nearest(self, u: Any, v: Any = None) -> Any:
        """Returns the texel that holds the place."""
        u, v = self._confined(u, v)
        return self.texel(u * self.width, v * self.height)

    def bilinear(self, u: Any, v: Any = None) -> Any:
        """Returns a blend of the four texels whose centres surround the place."""
        level = Level(Int32(0), Int32(self.width), Int32(self.height))
        return self._mipmaps.bilinear(level, self._confined(u, v), [self.repeat] * 2)

    __call__ = bilinear

    def _confined(self, u: Any, v: Any) -> list[Fix]:
        return [fract(Fix(each)) if self.repeat else clamp(Fix(each)) for each in _pair(u, v)]

    def _inside(self, place: Int32, side: int) -> Int32:
        return place % side if self.repeat else clamp(place, 0, side - 1)


def _pair(first: Any, second: Any) -> tuple[Any, Any]:
    x, y = Vec2.split(first) if second is None else (first, second)
    return x, y


def _whole(place: Any) -> Int32:
    return place if isinstance(place, Int32) else Fix(place).to_int()
