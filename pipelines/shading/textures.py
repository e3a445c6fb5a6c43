"""Pictures wrapped onto shapes. All of a scene's pictures share one table of texels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.geometry.directions import bounded, limited, normalized
from pipelines.geometry.periods import Frequency
from pipelines.geometry.shapes import Shape, by_kind
from pipelines.geometry.surfaces import Surface, local_point
from pipelines.geometry.world import World
from pipelines.scene import raytrace as model
from pipelines.scene.assets import Picture
from pipelines.scene.memo import Memo
from pipelines.shading.light import Light
from vecfix import PI, TAU, Fix, Int32, Mask, Table, Vec3, atan2, clamp, div, length, maximum, mix, mul, where
from vecfix.tables import Between


class _Picture(NamedTuple):
    start: Int32
    size: tuple[Int32, Int32]
    tile: tuple[Frequency, Frequency]  # across and down a plane


class _Place(NamedTuple):
    """From 0 to 1 across and down the picture, and whether it repeats that way."""

    at: tuple[Fix, Fix]
    repeats: tuple[Mask, Mask]


@dataclass(frozen=True)
class Atlas:
    pictures: Table[_Picture]
    texels: Table[Light]

    @classmethod
    def of(cls, textures: Sequence[model.Texture], is_color: bool, memo: Memo) -> "Atlas":
        heights, widths = np.array([texture.pixels.shape[:2] for texture in textures]).T
        pictures = tuple(dict.fromkeys(texture.picture for texture in textures))
        start_of, texels = memo.get("texels", (pictures, is_color), lambda: _texel_table(pictures, is_color))
        starts = Int32([start_of[texture.picture] for texture in textures])
        tiles = np.array([texture.size for texture in textures])
        tile = Frequency.of(tiles), Frequency.of(tiles * heights / widths)
        return cls(Table.of(_Picture(starts, (Int32(widths), Int32(heights)), tile)), texels)

    def color(self, number: Int32, world: World, surface: Surface) -> Light:
        picture, shape = self.pictures[number], world.shapes[surface.shape]
        local, unit = local_point(world, surface)

        def tiled(coordinate: Fix, tile: Frequency) -> Fix:
            return Fix.from_raw(tile.phase(coordinate, unit) & 0xFFFF)

        cases = {
            "plane": lambda: _place(tiled(local.x, picture.tile[0]), tiled(local.z, picture.tile[1]), True, True),
            "sphere": lambda: _on_sphere(normalized(local)),
            "box": lambda: _on_face(shape, local, _outward(shape, surface)),
            "cylinder": lambda: _on_cylinder(shape, local, _outward(shape, surface)),
        }
        place = by_kind(shape.kind, cases, world.kinds)
        (left, right, across), (top, bottom, down) = map(_neighbours, place.at, picture.size, place.repeats)

        def row(y: Int32) -> Light:
            start = picture.start + y * picture.size[0]
            return mix(self.texels[start + left], self.texels[start + right], across)

        return mix(row(top), row(bottom), down)


def _texel_table(pictures: Sequence[Picture], is_color: bool) -> tuple[dict[Picture, int], Table[Light]]:
    """Where each picture starts, and the texels of all, row by row."""
    channels, starts, parts, total = 3 if is_color else 1, {}, [], 0
    for picture in pictures:
        texels = picture.pixels.reshape(-1, np.atleast_3d(picture.pixels).shape[2])
        starts[picture], total = total, total + len(texels)
        parts.append(np.broadcast_to(texels[:, :channels], (len(texels), channels)))
    planes = [Fix.adopt(plane) for plane in np.concatenate(parts).T]
    return starts, Table.of(Vec3(*planes) if is_color else planes[0], Between(0, 1))


def _place(u: Fix, v: Fix, repeats_across: bool = False, repeats_down: bool = False) -> _Place:
    return _Place((u, v), (Mask(repeats_across), Mask(repeats_down)))


def _outward(shape: Shape, surface: Surface) -> Vec3:
    return bounded(shape.axes.to_local(where(surface.hit.is_behind, -surface.normal, surface.normal)))


def _share(coordinate: Fix, half: Fix) -> Fix:
    """From 0 at `-half` to 1 at `half`."""
    return (limited(div(coordinate, maximum(half, Fix.from_raw(1)), overflow="saturate"), 1) + 1) >> 1


def _longitude(local: Vec3) -> Fix:
    return 0.5 + atan2(local.x, local.z) / TAU


def _on_sphere(direction: Vec3) -> _Place:
    return _place(_longitude(direction), atan2(length(direction.x, direction.z), direction.y) / PI, True)


def _on_face(shape: Shape, local: Vec3, outward: Vec3) -> _Place:
    x, y, z = local.map(_share, shape.half)
    across = where(outward.x > 8192, 1 - z, where(outward.x < -8192, z, where(outward.z < -8192, 1 - x, x)))
    return _place(across, where(outward.y > 8192, z, where(outward.y < -8192, 1 - z, 1 - y)))


def _on_cylinder(shape: Shape, local: Vec3, outward: Vec3) -> _Place:
    wall = _place(_longitude(local), 1 - _share(local.y, shape.half.y), True)
    return where(abs(outward.y) > 8192, _on_face(shape, local, outward), wall)


def _neighbours(share: Fix, texels: Int32, repeats: Mask) -> tuple[Int32, Int32, Fix]:
    """The texels on either side, and how far past the first the place is."""
    position = mul(clamp(share, 0, 1), texels) - 0.5
    before, last = position.to_int(), texels - 1
    first = where(before < 0, where(repeats, last, 0), before)
    second = where(before >= last, where(repeats, Int32(0), last), before + 1)
    return first, second, Fix.from_raw(position.steps & 0xFFFF)
