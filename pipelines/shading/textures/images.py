"""Pictures as textures: on a mesh by its file's coordinates, and on any other shape by the shape's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.sampling import in_tangent_plane
from pipelines.geometry.shapes.shape import TextureCoordinates
from pipelines.shading.faces import Painted
from pipelines.shading.spectrum import Spectrum
from pipelines.shading.textures.footprint import Footprint, Gradients, log2_raw
from pipelines.shading.textures.mipmaps import Level, Mipmaps, pyramid
from pipelines.shading.textures.texture import Context, Frequency, Kind, Slots, interpolated
from pipelines.world.materials import ALPHA, Image, Material
from pipelines.world.picture import Picture
from pipelines.world.surface import Surface
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, clamp, fract, maximum, mix, product, sub, tree, where
from vecfix.tables import Between

_MOST_TILES = 8000  # across one triangle
_WHITE = Image(Picture.of(np.full((1, 1), 1 << 16), np.full((1, 1), 65535, np.uint16)))
_BLANK = Material().textured("color", _WHITE), _WHITE  # fills the tables if no slot holds a picture


class _Wrap(NamedTuple):
    repeats: Mask
    mirrors: Mask

    def folded(self, coordinate: Fix) -> Fix:
        """Brings a coordinate into 0..1, unless it is to be clamped."""
        mirrored = 1 - abs(Fix.from_raw(coordinate.steps & 0x1FFFF) - 1)
        return where(self.repeats, fract(coordinate), where(self.mirrors, mirrored, coordinate))


class _Row(NamedTuple):
    first_level: Int32
    top_level: Fix  # counted from that one
    is_nearest: tuple[Mask, Mask]  # when magnified, and when minified
    first_face: Int32  # where the coordinates of its faces start
    wraps: tuple[_Wrap, _Wrap]
    tiling: tuple[Frequency, Frequency]


class _Corners(NamedTuple):
    u: tuple[Fix, Fix, Fix]
    v: tuple[Fix, Fix, Fix]
    gradients: Gradients


class _Place(NamedTuple):
    uv: list[Fix]  # from 0 to 1
    repeats: list[Mask]
    level: Fix  # log2 of the most texels that the footprint spans


@dataclass(frozen=True)
class Images(Kind):
    rows: Table[_Row]
    mipmaps: Mipmaps
    corners: Table[_Corners] | None  # of every face for its material's first image, then for its second, and so on
    is_on_solids: bool
    is_filtered: bool

    @classmethod
    def of(cls, slots: Slots) -> Self:
        some = next(filter(None, slots.textures), _BLANK)
        pairs = [each or some for each in slots.textures] or [some]
        images, pictures = [image for _, image in pairs], [(image.picture, _is_cut(own, image)) for own, image in pairs]
        distinct, name = tuple(dict.fromkeys(pictures)), f"images, filtered: {slots.is_filtered}"
        build = partial(_mipmaps, distinct, slots.channels, slots.is_filtered)
        mipmaps, counts = slots.memo.get((name, "texels"), (distinct, slots.channels.stop), build, is_shared=True)
        levels = dict(zip(distinct, zip(np.cumsum(counts) - counts, counts - 1, strict=True), strict=True))
        firsts, tops = np.transpose([levels[each] for each in pictures])

        used = set(images)
        painted = tuple(_with_only(used, each) for each in slots.painted)
        corners = slots.memo.get((name, "corners"), painted, lambda: _corner_table(painted), is_shared=True)
        layers = [[each for each in own.images if each in used].index(image) for own, image in pairs]
        across, down = (
            _Wrap(*(Mask([each.wrap[axis] == wrap for each in images]) for wrap in ("repeat", "mirror")))
            for axis in (0, 1)
        )
        heights, widths = np.array([each.picture.pixels.shape[:2] for each in images]).T
        tiles = np.array([each.size * slots.zoom for each in images])
        columns = _Row(
            Int32(firsts),
            Fix(tops * [each.has_mipmaps for each in images]),
            (Mask([each.is_nearest for each in images]), Mask([each.is_nearest_far for each in images])),
            Int32(np.multiply(layers, sum(len(each.surface.faces) for each in painted))),
            (across, down),
            (Frequency.of(tiles), Frequency.of(tiles * heights / widths)),
        )
        rows = Table.of(columns, (Between(0, 2**28), Between(0, 15), None, Between(0, 2**28), None, None))
        is_on_faces = slots.is_general or corners.cells.raw.size
        return cls(rows, mipmaps, corners if is_on_faces else None, slots.is_on_solids, slots.is_filtered)

    @property
    def needs_footprint(self) -> bool:
        return self.is_filtered

    def evaluate(self, slot: Int32, context: Context) -> Spectrum:
        """The lookup is trilinear if it is filtered, and else bilinear in the finest level."""
        row = self.rows[slot]

        def on_face() -> _Place:
            assert self.corners
            u, v, gradients = self.corners[row.first_face + context.face]
            uv = [
                wrap.folded(interpolated(each, context.weights)) for wrap, each in zip(row.wraps, (u, v), strict=True)
            ]
            level = context.footprint.level(context.interaction(), gradients) if context.footprint else Fix(0)
            return _Place(uv, [wrap.repeats for wrap in row.wraps], level)

        def on_solid() -> _Place:
            return _on_solid(row, self.mipmaps.levels[row.first_level], context)

        if self.corners and self.is_on_solids:
            uv, repeats, level = branch(context.face >= 0, on_face, on_solid)
        else:
            uv, repeats, level = on_face() if self.corners else on_solid()

        is_nearest, is_nearest_far = row.is_nearest[0], row.is_nearest[1] & (level > 0)

        def bilinear(number: Int32) -> Spectrum:
            level = self.mipmaps.levels[row.first_level + number]
            return self.mipmaps.bilinear(level, uv, repeats, is_nearest_far | (is_nearest & (number == 0)))

        level = clamp(level, 0, row.top_level) if self.is_filtered else Fix(0)
        level = where(is_nearest & (level < 0.5), Fix(0), level)
        finer, share = bilinear(level.to_int()), fract(level)
        value = branch(share > 0, lambda: mix(finer, bilinear(level.to_int() + 1), share), finer)
        return tree.map_leaves(lambda each: clamp(each, 0, 1), value)


def _on_solid(row: _Row, finest: Level, context: Context) -> _Place:
    interaction, footprint = context.interaction(), context.footprint
    here = interaction.uv(interaction.local_position)

    def tiled() -> list[Fix]:
        phases = map(Frequency.phase, row.tiling, here[:2], [interaction.unit] * 2)
        return [Fix.from_raw(phase & 0xFFFF) for phase in phases]

    level = _level_on_solid(row, finest, here, interaction, footprint) if footprint else Fix(0)
    return _Place(branch(here.is_tiled, tiled, [here.u, here.v]), [here.wraps_u, here.is_tiled], level)


def _level_on_solid(
    row: _Row, finest: Level, here: TextureCoordinates, interaction: SurfaceInteraction, footprint: Footprint
) -> Fix:
    """A coordinate's gradient g is measured by a step of about one footprint along each of two tangents.

    For the normal n and the ray's direction d, its gradient on the film has the length sqrt(g² + (g · d / n · d)²).
    """
    normal, direction, position = interaction.geometric_normal, interaction.ray.direction, interaction.local_position
    log_width, basis = footprint.log_steps(interaction), interaction.primitive.basis
    bits = clamp(log_width.to_int() + 1, 4, 22)

    def step(x: Fix, y: Fix) -> tuple[Fix, Fix, Fix]:
        """Goes towards the middle, so as to stay on one face. Returns the changes in u and v, and the step along d."""
        tangent = in_tangent_plane(normal, x, y)
        tangent = where(q30.dot(position, q30.clamp_abs(basis.to_local(tangent))) > 0, -tangent, tangent)
        there = interaction.uv(position + q30.mul(q30.clamp_abs(basis.to_local(tangent)), Fix.from_raw(1 << bits)))
        changes = [q30.clamp_abs(sub(a, b, overflow="saturate"), 256) for a, b in zip(there[:2], here[:2], strict=True)]
        across, down = (where(here.is_tiled, each, fract(each + 0.5) - 0.5) for each in changes)  # over a seam
        return across, down, q30.clamp_abs(q30.dot(tangent, direction))

    (*first, first_slope), (*second, second_slope) = step(q30.ONE, Fix(0)), step(Fix(0), q30.ONE)
    cosine = maximum(abs(q30.clamp_abs(q30.dot(normal, direction))), q30.ONE >> 12)

    def log_texels(a: Fix, b: Fix, side: Int32, tiling: Frequency) -> Fix:
        slant = q30.clamp_abs((product(a, first_slope) + product(b, second_slope)).over(cosine, saturate=True), 16000)
        change = log2_raw(Vec3(a, b, slant).length()) - 16
        return change + log2_raw(Fix.from_raw(side)) + where(here.is_tiled, log2_raw(tiling.high) - 16, 0)

    return maximum(*map(log_texels, first, second, finest[1:], row.tiling)) + log_width - Fix(bits)


def _is_cut(material: Material, image: Image) -> bool:
    """True if the picture's own alpha cuts holes, whose colours must then not bleed into its coarser levels."""
    return bool(material.cutoff) and image in material.textures_of("opacity")


def _mipmaps(
    pictures: Sequence[tuple[Picture, bool]], channels: slice, is_filtered: bool
) -> tuple[Mipmaps, np.ndarray]:
    """Returns the store, and how many levels each picture has in it."""
    pyramids = []
    for picture, is_cut in pictures:
        texels = np.atleast_3d(picture.pixels)[..., channels]
        if channels.start == ALPHA:
            assert picture.alpha is not None
            texels = picture.alpha.astype(np.int32)[..., None]
            texels += texels >> 15  # from 65,535ths
        levels = pyramid(texels, picture.alpha if is_cut else None) if is_filtered else [texels]
        pyramids.append([np.broadcast_to(each, (*each.shape[:2], channels.stop - channels.start)) for each in levels])
    return Mipmaps.of([level for each in pyramids for level in each]), np.array(list(map(len, pyramids)))


def _with_only(images: set[Image], painted: Painted) -> Painted:
    return painted._replace(images=tuple(tuple(each for each in own if each in images) for own in painted.images))


def _corner_table(surfaces: Sequence[Painted]) -> Table[_Corners]:
    """Each image's transform is applied here, in float64."""
    layers = max((len(own) for each in surfaces for own in each.images), default=0)
    count = sum(len(each.surface.faces) for each in surfaces)
    uvs, sizes, start = np.zeros((layers * count, 3, 2)), np.ones((layers * count, 1, 2)), 0
    for painted in surfaces:
        materials = painted.materials
        groups = np.split(np.argsort(materials, kind="stable"), np.cumsum(np.bincount(materials)))
        for images, faces in zip(painted.images, groups, strict=False):
            for layer, image in enumerate(images):
                rows = layer * count + start + faces
                uvs[rows], sizes[rows] = _coordinates(painted.surface, faces, image), image.picture.pixels.shape[1::-1]
        start += len(materials)
    (a, b, c), (d, e, f) = (map(Fix, each) for each in uvs.T)
    tiles, half = Between(-_MOST_TILES, _MOST_TILES), Between(-8192, 8192)
    columns = _Corners((a, b, c), (d, e, f), Gradients.of(uvs * sizes))
    return Table.of(columns, (tiles, tiles, (half, half, Between(-64, 64))))


def _coordinates(surface: Surface, faces: np.ndarray, image: Image) -> np.ndarray:
    """Where the picture tiles, each face is moved by whole periods to be near the origin."""
    given = surface.attributes.get(f"uv{image.uv_set}")
    given = np.zeros((len(faces), 3, 2)) if given is None else given[faces].astype(np.float64)
    u, v, origin = np.array(image.transform, np.float64)
    with np.errstate(all="ignore"):
        uvs = np.nan_to_num(given[..., :1] * u + given[..., 1:] * v + origin, posinf=0, neginf=0)
        middles = uvs.min(1, keepdims=True) / 2 + uvs.max(1, keepdims=True) / 2
        uvs -= np.floor(middles / 2) * 2 * [wrap != "clamp" for wrap in image.wrap]
    return uvs.clip(-_MOST_TILES, _MOST_TILES)
