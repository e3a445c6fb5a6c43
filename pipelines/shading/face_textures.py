"""Textures that lie on triangles by their texture coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pipelines.assets.meshes.materials import TextureMap
from pipelines.assets.meshes.surface import Surface
from pipelines.assets.pictures.picture import Picture
from pipelines.geometry import q30
from pipelines.geometry.triangles import Weights
from pipelines.shading.mipmaps import Gradients
from pipelines.shading.textures import neighbours
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, clamp, fract, mix, product, tree, where
from vecfix.tables import Between

_MOST_TILES = 8000  # across one triangle

# A picture, and whether its clear texels are cut away.
Image = tuple[Picture, bool]
# A surface, and for each of its material numbers the map with that flag.
Mapped = tuple[Surface, Sequence[tuple[TextureMap | None, bool]]]


class _Face(NamedTuple):
    sampler: Int32  # -1 for none
    u: tuple[Fix, Fix, Fix]  # at its corners
    v: tuple[Fix, Fix, Fix]
    gradients: Gradients


class _Wrap(NamedTuple):
    repeats: Mask
    mirrors: Mask

    def folded(self, coordinate: Fix) -> Fix:
        """Into 0..1, unless it is to be clamped."""
        mirrored = 1 - abs(Fix.from_raw(coordinate.steps & 0x1FFFF) - 1)
        return where(self.repeats, fract(coordinate), where(self.mirrors, mirrored, coordinate))


class _Sampler(NamedTuple):
    first_level: Int32
    top_level: Fix  # counted from that one
    wraps: tuple[_Wrap, _Wrap]
    is_nearest: Mask


class _Level(NamedTuple):
    start: Int32  # among the texels
    size: tuple[Int32, Int32]


@dataclass(frozen=True)
class FaceTextures:
    """All of a scene's maps of one kind. A texel is a `Fix` or a `Vec3`, from 0 to 1."""

    faces: Table[_Face]
    samplers: Table[_Sampler]
    levels: Table[_Level]
    texels: Table[Any]

    @classmethod
    def of(cls, surfaces: Sequence[Mapped], levels_of: Callable[[Image], list[np.ndarray]]) -> "FaceTextures | None":
        """Faces are numbered through all the surfaces. A level has the shape (h, w, 1) or (h, w, 3)."""
        maps = list(dict.fromkeys((each, is_cut) for _, own in surfaces for each, is_cut in own if each))
        if not maps:
            return None
        pyramids = {image: levels_of(image) for image in dict.fromkeys((each.picture, is_cut) for each, is_cut in maps)}
        levels = [level for each in pyramids.values() for level in each]
        first_levels = dict(zip(pyramids, np.cumsum([0, *map(len, pyramids.values())]), strict=False))
        heights, widths, channels = np.array([level.shape for level in levels]).T
        cells = np.concatenate([level.reshape(-1, channels[0]) for level in levels], dtype=np.int32)
        across, down = (
            _Wrap(*(Mask([each.wrap[axis] == wrap for each, _ in maps]) for wrap in ("repeat", "mirror")))
            for axis in (0, 1)
        )
        samplers = _Sampler(
            Int32([first_levels[each.picture, is_cut] for each, is_cut in maps]),
            Fix([len(pyramids[each.picture, is_cut]) - 1 for each, is_cut in maps]),
            (across, down),
            Mask([each.is_nearest for each, _ in maps]),
        )
        starts, index = np.cumsum(heights * widths) - heights * widths, Between(0, 2**28)
        return cls(
            _face_table(surfaces, {each: number for number, each in enumerate(maps)}),
            Table.of(samplers, (index, Between(0, 15), None, None)),
            Table.of(_Level(Int32(starts), (Int32(widths), Int32(heights))), (index, Between(1, 2**14))),
            Table.packed(cells, Vec3(0, 0, 0) if channels[0] == 3 else Fix(0), Between(0, 1)),
        )

    def lookup(self, face: Int32, weights: Weights, level_for: Callable[[Gradients], Fix] | None = None) -> Any:
        """1 where the face has no such map. Trilinear; or without `level_for`, bilinear in the finest level."""
        row = self.faces[face]

        def filtered() -> Any:
            sampler = self.samplers[row.sampler]
            uv = [wrap.folded(interpolated(each, weights)) for wrap, each in zip(sampler.wraps, row[1:3], strict=True)]
            if level_for is None:
                return self._bilinear(sampler, uv, Int32(0))
            level = clamp(level_for(row.gradients), 0, sampler.top_level)
            level = where(sampler.is_nearest & (level < 0.5), Fix(0), level)
            finer, share = self._bilinear(sampler, uv, level.to_int()), fract(level)
            return branch(share > 0, lambda: mix(finer, self._bilinear(sampler, uv, level.to_int() + 1), share), finer)

        white = tree.map_leaves(lambda _: Fix(1), self.texels.layout.row)
        return tree.map_leaves(lambda each: clamp(each, 0, 1), branch(row.sampler >= 0, filtered, white))

    def _bilinear(self, sampler: _Sampler, uv: list[Fix], number: Int32) -> Any:
        level, is_nearest = self.levels[sampler.first_level + number], sampler.is_nearest & (number == 0)
        (left, right, across), (top, bottom, down) = map(neighbours, uv, level.size, (w.repeats for w in sampler.wraps))
        across, down = (where(is_nearest, where(share < 0.5, Fix(0), 1), share) for share in (across, down))

        def row(y: Int32) -> Any:
            start = level.start + y * level.size[0]
            return mix(self.texels[start + left], self.texels[start + right], across)

        return mix(row(top), row(bottom), down)


def interpolated(corners: Sequence[Fix], weights: Weights) -> Fix:
    a, b, c = map(product, corners, weights)
    return (a + b + c).narrow(q30.BITS, rounding="nearest", overflow="saturate")


def _face_table(surfaces: Sequence[Mapped], samplers: dict[tuple[TextureMap, bool], int]) -> Table[_Face]:
    """Each map's transform is applied here, in float64."""
    count = sum(len(surface.faces) for surface, _ in surfaces)
    numbers, uvs, sizes, start = np.full(count, -1, np.int32), np.zeros((count, 3, 2)), np.ones((count, 1, 2)), 0
    for surface, maps in surfaces:
        materials = surface.material_numbers % len(maps)
        groups = np.split(np.argsort(materials, kind="stable"), np.cumsum(np.bincount(materials)))
        for (each, is_cut), faces in zip(maps, groups, strict=False):
            if each:
                numbers[start + faces], sizes[start + faces] = samplers[each, is_cut], each.picture.pixels.shape[1::-1]
                uvs[start + faces] = _coordinates(surface, faces, each)
        start += len(surface.faces)
    (a, b, c), (d, e, f) = (map(Fix, each) for each in uvs.T)
    columns = _Face(Int32(numbers), (a, b, c), (d, e, f), Gradients.of(uvs * sizes))
    tiles, half = Between(-_MOST_TILES, _MOST_TILES), Between(-8192, 8192)
    return Table.of(columns, (None, tiles, tiles, (half, half, Between(-64, 64))))


def _coordinates(surface: Surface, faces: np.ndarray, texture: TextureMap) -> np.ndarray:
    """Where the picture tiles, each face is moved by whole periods to be near the origin."""
    given = surface.attributes.get(f"uv{texture.uv_set}")
    given = np.zeros((len(faces), 3, 2)) if given is None else given[faces].astype(np.float64)
    u, v, origin = np.array(texture.transform, np.float64)
    with np.errstate(all="ignore"):
        uvs = np.nan_to_num(given[..., :1] * u + given[..., 1:] * v + origin, posinf=0, neginf=0)
        middles = uvs.min(1, keepdims=True) / 2 + uvs.max(1, keepdims=True) / 2
        uvs -= np.floor(middles / 2) * 2 * [wrap != "clamp" for wrap in texture.wrap]
    return uvs.clip(-_MOST_TILES, _MOST_TILES)
