"""The store of pictures and their mip levels, which scenes, models, the raycaster and shaders all read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vecfix import Fix, Int32, Mask, Table, Vec3, clamp, mix, mul, where
from vecfix.tables import Between

_INDEX, _SIDE = Between(0, 2**28), Between(1, 2**14)
_TEXELS = {1: Fix(0), 2: (Fix(0), Fix(0)), 3: Vec3(0, 0, 0), 4: (Vec3(0, 0, 0), Fix(0))}  # by the number of channels


class Level(NamedTuple):
    start: Int32  # among the texels, which lie row by row
    width: Int32
    height: Int32


@dataclass(frozen=True)
class Mipmaps:
    """A texel is a `Fix` or a `Vec3`, from 0 to 1. With an alpha channel, it is a pair of that and its alpha."""

    levels: Table[Level]  # of one picture after another, each from its finest
    texels: Table[Any]

    @classmethod
    def of(cls, levels: Sequence[np.ndarray]) -> "Mipmaps":
        """Each level is raw Q16.16, of shape (height, width, channels)."""
        heights, widths, (channels, *_) = np.array([level.shape for level in levels]).T
        cells = np.concatenate([level.reshape(-1, channels) for level in levels], dtype=np.int32)
        columns = Level(Int32(np.cumsum(heights * widths) - heights * widths), Int32(widths), Int32(heights))
        return cls(Table.of(columns, (_INDEX, _SIDE, _SIDE)), Table.packed(cells, _TEXELS[channels], Between(0, 1)))

    def bilinear(self, level: Level, uv: Sequence[Fix], repeats: Sequence[Any], is_nearest: Any = False) -> Any:
        """Blends the four texels whose centres surround a place, whose coordinates are held from 0 to 1."""
        (left, right, across), (top, bottom, down) = map(_neighbours, uv, level[1:], repeats)
        across, down = (where(is_nearest, where(share < 0.5, Fix(0), 1), share) for share in (across, down))

        def row(y: Int32) -> Any:
            start = level.start + y * level.width
            return mix(self.texels[start + left], self.texels[start + right], across)

        return mix(row(top), row(bottom), down)


def pyramid(texels: np.ndarray, alpha: np.ndarray | None = None) -> list[np.ndarray]:
    """Returns levels of shape (height, width, channels), halved by a box filter down to one texel.

    With `alpha`, a clear texel lends no colour to a coarser level, and takes its own from there.
    """
    levels, weights = [texels], [] if alpha is None else [alpha[..., None].astype(np.float32) + 2**-10]
    sums = texels.astype(np.float32) * (weights[0] if weights else 1)
    while sums.shape[:2] != (1, 1):
        sums = _halved(sums)
        weights += [_halved(weights[-1])] if weights else []
        levels.append(np.rint(sums / weights[-1] if weights else sums).clip(0, 1 << 16).astype(np.int32))
    for number in reversed(range(len(weights) - 1)):
        fine, coarse = levels[number : number + 2]
        rows, columns = (np.arange(fine.shape[axis]) * coarse.shape[axis] // fine.shape[axis] for axis in (0, 1))
        levels[number] = np.where(weights[number] < 1, coarse[rows][:, columns], fine)
    return levels


def _halved(image: np.ndarray) -> np.ndarray:
    for _ in range(2):
        if (count := len(image)) % 2 == 0:
            image = (image[::2] + image[1::2]) / 2
        elif half := count // 2:  # each new row covers a little over two
            before = np.arange(half, dtype=np.float32)[:, None, None]
            image = (image[:-1:2] * (half - before) + image[1::2] * half + image[2::2] * (before + 1)) / count
        image = image.swapaxes(0, 1)
    return image


def _neighbours(coordinate: Fix, texels: Int32, repeats: Mask) -> tuple[Int32, Int32, Fix]:
    """Returns the texels on either side of a coordinate, and the weight of the second."""
    position = mul(clamp(coordinate, 0, 1), texels) - 0.5
    before, last = position.to_int(), texels - 1
    first = where(before < 0, where(repeats, last, 0), before)
    second = where(before >= last, where(repeats, Int32(0), last), before + 1)
    return first, second, Fix.from_raw(position.steps & 0xFFFF)
