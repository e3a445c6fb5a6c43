"""What models' files say of each triangle: its material, vertex colours and textures. No pose changes these tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.materials import FileMaterial, TextureMap
from pipelines.assets.meshes.polygons import stacked
from pipelines.assets.meshes.surface import Surface
from pipelines.geometry.rays import Hit
from pipelines.geometry.triangles import Weights
from pipelines.shading.face_textures import FaceTextures, Image, interpolated
from pipelines.shading.mipmaps import pyramid
from pipelines.shading.spectrum import Spectrum, as_spectrum
from vecfix import Fix, Int32, Mask, Table, branch, clamp, tree, where
from vecfix.tables import Between

_SHARE = Between(0, 1)

# A surface at rest, and its materials by number. The last is for -1.
Painted = tuple[Surface, tuple[FileMaterial, ...]]


class Face(NamedTuple):
    material: Int32  # its number in its model, or -1
    is_backed: Mask  # another face lies on its back
    is_one_sided: Mask  # which is seen from there in its place, as this one is not glass
    opacity: Fix
    cutoff: Fix


@dataclass(frozen=True)
class Opacity:
    """A face's factor, times its map and its vertices' alpha."""

    faces: Table[Face]
    maps: FaceTextures | None
    corners: Table[tuple[Fix, ...]] | None

    def at(self, face: Int32, weights: Weights) -> Fix:
        opacity = self.faces[face].opacity
        if self.maps:
            opacity *= self.maps.lookup(face, weights)
        return opacity * clamp(interpolated(self.corners[face], weights), 0, 1) if self.corners else opacity


@dataclass(frozen=True)
class Faces:
    """Numbered through all the surfaces."""

    opacity: Opacity
    corner_colors: Table[tuple[Spectrum, ...]] | None
    color_maps: FaceTextures | None
    emit_maps: FaceTextures | None
    finish_maps: FaceTextures | None
    has_holes: bool
    has_one_sided: bool

    @classmethod
    def of(cls, surfaces: Sequence[Painted], is_color: bool) -> "Faces":
        def per_face(value: Callable[[FileMaterial], float]) -> np.ndarray:
            return np.concatenate([np.array(list(map(value, own)))[each.material_numbers] for each, own in surfaces])

        def textures(
            pick: Callable[[FileMaterial], TextureMap | None], levels_of: Callable[[Image], list[np.ndarray]]
        ) -> FaceTextures | None:
            mapped = [(each, [(pick(one), _is_cut(one, pick(one))) for one in own]) for each, own in surfaces]
            return FaceTextures.of(mapped, levels_of)

        def light(image: Image) -> list[np.ndarray]:
            return _levels(image, 3 if is_color else 1)

        cutoffs = per_face(lambda each: each.cutoff)
        is_backed = np.concatenate([each.is_backed for each, _ in surfaces])
        is_one_sided = is_backed & (per_face(lambda each: each.glass) == 0)
        rows = Face(
            Int32(np.concatenate([each.material_numbers for each, _ in surfaces])),
            Mask(is_backed),
            Mask(is_one_sided),
            Fix(per_face(lambda each: each.opacity)),
            Fix(cutoffs),
        )
        colors = alphas = None
        given, counts = zip(*((each.attributes.get("color"), len(each.faces)) for each, _ in surfaces), strict=True)
        if (corners := stacked(given, counts, 1)) is not None:
            corners = corners.swapaxes(0, 1)
            colors = Table.of(tuple(as_spectrum(each[:, :3], is_color) for each in corners), _SHARE)
            if (corners[:, cutoffs > 0, 3] < 1).any():
                alphas = Table.of(tuple(Fix(each[:, 3].astype(np.float64)) for each in corners), _SHARE)
        table = Table.of(rows, (Between(-1, 2**28), None, None, _SHARE, None))
        return cls(
            Opacity(table, textures(lambda each: each.opacity_map, _alpha_level), alphas),
            colors,
            textures(lambda each: each.color_map, light),
            textures(lambda each: each.emit_map, light),
            textures(lambda each: each.finish_map, lambda image: _levels(image, 3)),
            bool(cutoffs.any()),
            bool(is_one_sided.any()),
        )

    def __getitem__(self, face: Int32) -> Face:
        return self.opacity.faces[face]

    @property
    def has_mipmaps(self) -> bool:
        return bool(self.color_maps or self.emit_maps or self.finish_maps)

    def vertex_color(self, face: Int32, weights: Weights) -> Spectrum:
        assert self.corner_colors
        return tree.map_leaves(lambda *each: clamp(interpolated(each, weights), 0, 1), *self.corner_colors[face])


class Starts(NamedTuple):
    """Of one primitive."""

    face: Int32  # -1 if it has no faces in the tables
    material: Int32  # the row of its model's material 0

    def face_of(self, triangle: Int32) -> Int32:
        return where(self.face < 0, self.face, self.face + triangle)


@dataclass(frozen=True)
class Cutouts:
    """The test that lets a ray through a hole in a triangle. It reads the finest level, so holes keep their size."""

    starts: Table[Starts]
    opacity: Opacity
    cuts_shadows: bool

    def is_hole(self, hit: Hit) -> Mask:
        assert hit.triangle
        face, weights = self.starts[hit.primitive].face_of(hit.triangle.number), hit.triangle.barycentrics

        def test() -> Mask:
            row = self.opacity.faces[face]
            is_hidden = row.is_one_sided & hit.is_back
            if not self.cuts_shadows:
                return is_hidden
            return is_hidden | branch(row.cutoff > 0, lambda: self.opacity.at(face, weights) < row.cutoff, Mask(False))

        return branch(face >= 0, test, Mask(False))


def _is_cut(material: FileMaterial, texture: TextureMap | None) -> bool:
    return bool(texture and material.cutoff and material.opacity_map == texture)


def _levels(image: Image, channels: int) -> list[np.ndarray]:
    picture, is_cut = image
    levels = pyramid(np.atleast_3d(picture.pixels)[..., :channels], picture.alpha if is_cut else None)
    return [np.broadcast_to(level, (*level.shape[:2], channels)) for level in levels]


def _alpha_level(image: Image) -> list[np.ndarray]:
    assert image[0].alpha is not None
    alpha = image[0].alpha.astype(np.int32)[..., None]
    return [alpha + (alpha >> 15)]
