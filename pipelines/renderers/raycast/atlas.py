"""The raycaster stores its pictures transposed, so that a column of a wall is one run of texels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.limits import MAX_SIDE
from pipelines.scene.values import ONE
from pipelines.shading.textures.mipmaps import Level, Mipmaps, pyramid
from pipelines.world.picture import Picture
from vecfix import Fix, Int32, Table, add, clamp, maximum, minimum, mul

LEVELS = MAX_SIDE.bit_length()
_OPAQUE = np.iinfo(np.uint16).max
_WHITE = Picture.of(np.full((1, 1), ONE, np.int32))


class MipLevel(Level):
    """Its `width` and `height` are those of the upright picture. Its coordinates are whole, from 0 to 65535."""

    def column_at(self, u: Int32) -> Int32:
        """Returns the texel at the top of a column."""
        return add(self.start, mul(_share(u, self.width), self.height, overflow="wrap"), overflow="wrap")

    def texel_at(self, u: Int32, v: Int32) -> Int32:
        return add(self.column_at(u), _share(v, self.height), overflow="wrap")


def _share(coordinate: Int32, side: Int32) -> Int32:
    return mul(coordinate, side, overflow="wrap") >> 16


class Strip(NamedTuple):
    """A column of pixels sees this column of texels. Places on it have the atlas's `row_bits` of fraction."""

    top: Int32
    last: Int32  # the greatest place, without its low 16 bits
    horizon: Int32
    rate: Int32  # for each half pixel

    def texel_at(self, down: Int32, bits: Int32) -> Int32:
        place = add(mul(self.rate, down, overflow="wrap"), self.horizon, overflow="wrap") >> 16
        return add(self.top, clamp(place & -1 << bits - 16, 0, self.last) >> bits - 16, overflow="wrap")


@dataclass(frozen=True)
class Atlas:
    levels: Table[MipLevel]
    texels: Table[Any]  # linear light; with `cutouts`, premultiplied light and alpha
    row_bits: Int32  # a place down any picture, in texels, fits 30 bits with this many after the point

    @classmethod
    def of(cls, pictures: Sequence[Picture | None], is_color: bool, cutouts: bool = False) -> "Atlas":
        """Pictures are numbered as they come, and None is plain white. Each has `LEVELS` levels, some of them alike."""
        pyramids = {each: pyramid(_channels(each or _WHITE, is_color, cutouts)) for each in dict.fromkeys(pictures)}
        mipmaps = Mipmaps.of([level.swapaxes(0, 1) for own in pyramids.values() for level in own])
        firsts = dict(zip(pyramids, np.cumsum([0, *map(len, pyramids.values())]), strict=False))
        numbers = [firsts[each] + min(n, len(pyramids[each]) - 1) for each in pictures for n in range(LEVELS)]
        starts, heights, widths = mipmaps.levels.cells.raw.reshape(-1, 3)[numbers].T
        levels = Table.of(MipLevel(Int32(starts), Int32(widths), Int32(heights)))
        return cls(levels, mipmaps.texels, Int32(min(30 - (int(heights.max()) - 1).bit_length(), 24)))

    def rows(self, level: MipLevel) -> Int32:
        """Returns a level's height as a place on a `Strip`, without its low 16 bits."""
        return mul(level.height, 1 << self.row_bits - 16, overflow="wrap")

    def level(self, picture: Int32, footprint: Fix) -> MipLevel:
        """Returns the level with about a texel to a pixel. `footprint` is a pixel's share of the longer side."""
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
