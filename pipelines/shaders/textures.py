"""Pictures that a shader samples."""

import os
import sys
from pathlib import Path
from typing import Any

from pipelines.assets.pictures.reading import read_linear
from vecfix import Fix, Int32, Table, Vec2, Vec3, clamp, fract, mix
from vecfix.tables import Between


class Texture:
    """A picture as linear light: its samples are a `Fix` if it is grey, and otherwise a `Vec3`.

    `file` is relative to the Python file that makes the texture. `u` and `v` run from 0 to 1, from the top left.
    Beyond that the picture repeats, or with `repeat=False` its edges go on. A `Vec2` may stand for both.
    """

    def __init__(self, file: str | os.PathLike[str], *, repeat: bool = True) -> None:
        folder = Path(sys._getframe(1).f_globals.get("__file__", "")).parent
        pixels = read_linear(folder / file)
        self.height, self.width = pixels.shape[:2]
        self.repeat = repeat
        planes = [Fix.adopt(plane) for plane in pixels.reshape(self.height * self.width, -1).T]
        self._texels: Table[Any] = Table.of(Vec3(*planes) if pixels.ndim == 3 else planes[0], Between(0, 1))

    def texel(self, x: Any, y: Any = None) -> Any:
        """At a column and row, which are rounded down."""
        x, y = _pair(x, y)
        x, y = (self._inside(_whole(place), side) for place, side in ((x, self.width), (y, self.height)))
        return self._texels[y * self.width + x]

    def nearest(self, u: Any, v: Any = None) -> Any:
        """The texel that holds the place."""
        return self.texel(*self._in_texels(u, v))

    def bilinear(self, u: Any, v: Any = None) -> Any:
        """A blend of the four texels whose centres surround the place."""
        x, y = (place - 0.5 for place in self._in_texels(u, v))
        top, bottom = (mix(self.texel(x, row), self.texel(x + 1, row), fract(x)) for row in (y, y + 1))
        return mix(top, bottom, fract(y))

    __call__ = bilinear

    def _in_texels(self, u: Any, v: Any) -> tuple[Fix, Fix]:
        u, v = _pair(u, v)
        confined = fract if self.repeat else clamp
        return confined(Fix(u)) * self.width, confined(Fix(v)) * self.height

    def _inside(self, place: Int32, side: int) -> Int32:
        return place % side if self.repeat else clamp(place, 0, side - 1)


def _pair(first: Any, second: Any) -> tuple[Any, Any]:
    x, y = Vec2.split(first) if second is None else (first, second)
    return x, y


def _whole(place: Any) -> Int32:
    return place if isinstance(place, Int32) else Fix(place).to_int()
