"""A texture atlas: one table of texels, which holds each picture and its mipmaps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.limits import MAX_SIDE
from pipelines.scene.assets import Picture
from pipelines.scene.values import ONE
from vecfix import Fix, Int32, Table, Vec3, add, maximum, minimum, mul
from vecfix.tables import Between

LEVELS = MAX_SIDE.bit_length()
_OPAQUE = np.iinfo(np.uint16).max
_WHITE = Picture.of(np.full((1, 1), ONE, np.int32))


class MipLevel(NamedTuple):
    """One mip level of a picture, column by column. Texture coordinates are whole numbers from 0 to 65535."""

    start: Int32
    width: Int32
    height: Int32

    def column_at(self, u: Int32) -> Int32:
        """The texel at the top of a column."""
        return add(self.start, mul(_share(u, self.width), self.height, overflow="wrap"), overflow="wrap")

    def texel_at(self, u: Int32, v: Int32) -> Int32:
        return add(self.column_at(u), _share(v, self.height), overflow="wrap")


def _share(coordinate: Int32, side: Int32) -> Int32:
    return mul(coordinate, side, overflow="wrap") >> 16


@dataclass(frozen=True)
class Atlas:
    levels: Table[MipLevel]
    texels: Table[Any]  # linear light; with `cutouts`, premultiplied light and alpha
    row_bits: Int32  # a place down any picture, in texels, fits 30 bits with this many after the point

    @classmethod
    def of(cls, pictures: Iterable[Picture | None], is_color: bool, cutouts: bool = False) -> "Atlas":
        """Pictures are numbered as they come, and None is plain white."""
        parts: list[NDArray[np.int32]] = []
        levels: list[tuple[int, ...]] = []
        known: dict[Picture | None, list[tuple[int, ...]]] = {}
        total = 0
        for picture in pictures:
            if picture not in known:
                known[picture] = []
                for mipmap in _mipmaps(_channels(picture or _WHITE, is_color, cutouts)):
                    known[picture].append((total, mipmap.shape[1], mipmap.shape[0]))
                    parts.append(mipmap.swapaxes(0, 1).reshape(-1, mipmap.shape[2]))
                    total += len(parts[-1])
            levels += (known[picture] + known[picture][-1:] * LEVELS)[:LEVELS]
        planes = [Fix.adopt(plane) for plane in np.concatenate(parts).T]
        light = Vec3(*planes[:3]) if is_color else planes[0]
        tallest = max(height for _, _, height in levels)
        return cls(
            Table.of(MipLevel(*Int32(np.transpose(levels)))),
            Table.of((light, planes[-1]) if cutouts else light, Between(0, 1)),
            Int32(min(30 - (tallest - 1).bit_length(), 24)),
        )

    def level(self, picture: Int32, footprint: Fix) -> MipLevel:
        """The level with about one texel to a pixel. `footprint` is a pixel's share of the picture's longer side."""
        whole = self.levels[picture * LEVELS]
        texels = mul(footprint, maximum(whole.width, whole.height), overflow="saturate").to_int()
        return self.levels[picture * LEVELS + minimum((texels >> 1).bit_length(), LEVELS - 1)]


def _channels(picture: Picture, is_color: bool, cutouts: bool) -> NDArray[np.int32]:
    height, width = picture.pixels.shape[:2]
    light = np.broadcast_to(picture.pixels.reshape(height, width, -1), (height, width, 3 if is_color else 1))
    if not cutouts:
        return light
    alpha = np.full((height, width), _OPAQUE) if picture.alpha is None else picture.alpha
    coverage, darkness = (
        (part * alpha[..., None].astype(np.int64) + _OPAQUE // 2) // _OPAQUE for part in (ONE, ONE - light)
    )
    return np.concatenate([coverage - darkness, coverage], axis=2, dtype=np.int32)


def _mipmaps(texels: NDArray[np.int32]) -> Iterator[NDArray[np.int32]]:
    yield texels
    while max(texels.shape[:2]) > 1:
        for _ in range(2):
            starts = np.arange(0, max(len(texels) - 1, 1), 2)  # an odd row out joins the last pair
            counts = np.diff(starts, append=len(texels)).astype(np.int32)[:, None, None]
            texels = ((np.add.reduceat(texels, starts, dtype=np.int32) + counts // 2) // counts).swapaxes(0, 1)
        yield texels
