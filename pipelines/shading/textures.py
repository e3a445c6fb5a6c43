"""Image textures. All of a scene's pictures share one table of texels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.scene import materials as model
from pipelines.scene.assets import Picture
from pipelines.scene.memo import Memo
from pipelines.shading.spectrum import Spectrum
from vecfix import Fix, Int32, Mask, Table, Vec3, add, branch, clamp, mix, mul, product, where
from vecfix.tables import Between


class Frequency(NamedTuple):
    """One over a period, with 32 fraction bits. Dividing by a `Fix` 0.1 would drift a whole period in 1,600 units."""

    high: Fix
    low: Fix  # the next 16 bits

    @classmethod
    def of(cls, periods: Any) -> "Frequency":
        steps = np.rint(2**32 / np.clip(periods, 2**-14, None)).astype(np.int64)
        return cls(Fix.from_raw(steps >> 16), Fix.from_raw(steps & 0xFFFF))

    def phase(self, distance: Fix, unit: Int32) -> Int32:
        """The low 32 bits of `distance × unit / period` in Q16.16: bit 16 is set in every second period."""
        coarse = product(distance, self.high).narrow(rounding="floor", overflow="wrap")
        rest = product(distance, self.low).narrow(31, rounding="floor", overflow="wrap") >> 1
        return mul(add(coarse, rest, overflow="wrap").steps, unit, overflow="wrap")


class _Image(NamedTuple):
    start: Int32  # among the texels
    size: tuple[Int32, Int32]
    tiling: tuple[Frequency, Frequency]


@dataclass(frozen=True)
class Atlas:
    images: Table[_Image]
    texels: Table[Spectrum]

    @classmethod
    def of(cls, textures: Sequence[model.Texture], is_color: bool, zoom: int, memo: Memo) -> "Atlas":
        heights, widths = np.array([texture.pixels.shape[:2] for texture in textures]).T
        pictures = tuple(dict.fromkeys(texture.picture for texture in textures))
        start_of, texels = memo.get("texels", (pictures, is_color), lambda: _texel_table(pictures, is_color))
        starts = Int32([start_of[texture.picture] for texture in textures])
        tiles = np.array([texture.size * zoom for texture in textures])
        tiling = Frequency.of(tiles), Frequency.of(tiles * heights / widths)
        return cls(Table.of(_Image(starts, (Int32(widths), Int32(heights)), tiling)), texels)

    def lookup(self, number: Int32, interaction: SurfaceInteraction) -> Spectrum:
        """Bilinear."""
        image, (u, v, wraps_u, is_tiled) = self.images[number], interaction.uv

        def tiled() -> tuple[Fix, ...]:
            phases = map(Frequency.phase, image.tiling, (u, v), [interaction.unit] * 2)
            return tuple(Fix.from_raw(phase & 0xFFFF) for phase in phases)

        uv = branch(is_tiled, tiled, (u, v))
        (left, right, across), (top, bottom, down) = map(neighbours, uv, image.size, (wraps_u, is_tiled))

        def row(y: Int32) -> Spectrum:
            start = image.start + y * image.size[0]
            return mix(self.texels[start + left], self.texels[start + right], across)

        return mix(row(top), row(bottom), down)


def _texel_table(pictures: Sequence[Picture], is_color: bool) -> tuple[dict[Picture, int], Table[Spectrum]]:
    """Where each picture starts, and the texels of all, row by row."""
    channels, starts, parts, total = 3 if is_color else 1, {}, [], 0
    for picture in pictures:
        texels = picture.pixels.reshape(-1, np.atleast_3d(picture.pixels).shape[2])
        starts[picture], total = total, total + len(texels)
        parts.append(np.broadcast_to(texels[:, :channels], (len(texels), channels)))
    planes = [Fix.adopt(plane) for plane in np.concatenate(parts).T]
    return starts, Table.of(Vec3(*planes) if is_color else planes[0], Between(0, 1))


def neighbours(coordinate: Fix, texels: Int32, wraps: Mask) -> tuple[Int32, Int32, Fix]:
    """The texels on either side of a coordinate from 0 to 1, and the weight of the second."""
    position = mul(clamp(coordinate, 0, 1), texels) - 0.5
    before, last = position.to_int(), texels - 1
    first = where(before < 0, where(wraps, last, 0), before)
    second = where(before >= last, where(wraps, Int32(0), last), before + 1)
    return first, second, Fix.from_raw(position.steps & 0xFFFF)
