"""Spreads points over a placed mesh, so that its view and lighting can be judged without rendering it."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pipelines.assets.meshes.model import Part
from pipelines.scene.lowering.materials import materials_of
from pipelines.scene.staging.clouds import extent_of
from pipelines.scene.tables.camera import Camera
from pipelines.scene.tables.shapes import Mesh
from pipelines.scene.values import ONE
from pipelines.world.materials import BLUE, GREEN, Image, Material, Pattern
from pipelines.world.surface import Sides
from pipelines.world.transform import cofactors, composed, map_points
from pipelines.world.vectors import across, batches, dot, lengths, unit

_COUNT = 2048
_HULL = 0.125  # the brightest that a toon outline is taken to be
_STEPS = 0.7548776662, 0.5698402910  # of the R2 sequence, which covers a square evenly


class SurfaceSamples(NamedTuple):
    """Each array has a row for each sample."""

    weights: np.ndarray  # the area that it stands for; after `seen_by`, the solid angle
    points: np.ndarray
    normals: np.ndarray  # on the file's front; after `seen_by`, on the camera's side
    colors: np.ndarray
    emit: np.ndarray
    is_single_sided: np.ndarray
    is_mirror: np.ndarray  # polished metal, on which lamps make only highlights

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        """Half are spread by area and half by triangle, so that neither a wide floor nor a fine detail takes all."""
        placement = mesh.placement.transform.matrix
        groups = [each._replace(maps=composed(each.maps, placement)) for each in mesh.figure.parts(mesh.time)]
        extent = extent_of(mesh)
        covers = [extent.has_cover(each.surface) for each in groups]
        by_group, has_cover = [_areas(each) for each in groups], np.concatenate(covers)
        areas, starts = np.concatenate(by_group) * has_cover, np.cumsum([0, *map(len, by_group)])
        chances = areas / (np.cumsum(areas)[-1] or 1) + (has_cover / count if (count := has_cover.sum()) else 1)
        totals = np.cumsum(chances)
        chosen = np.searchsorted(totals, (np.arange(_COUNT) + 0.5) / _COUNT * totals[-1])
        owners = np.searchsorted(starts, chosen, "right") - 1
        parts, looks = [], materials_of(mesh)
        for owner in np.unique(owners):
            numbers = np.flatnonzero(owners == owner)
            parts.append(_sampled(looks, groups[owner], chosen[numbers] - starts[owner], numbers))
        counts, *fields = map(np.concatenate, zip(*parts, strict=True))
        return cls(areas[chosen] / chances[chosen] * counts + 1e-30, *fields)

    def seen_by(self, camera: Camera, size: tuple[int, int]) -> Self:
        """Weights each sample by how large it would be in the frame, if nothing hid it."""
        to_camera, weights = -np.array(camera.forward), self.weights
        if not camera.fit and (is_framed := (outside_frame(self.points, camera, size) <= 0).all(0)).any():
            weights = weights * is_framed
            if not camera.is_orthographic:
                offsets = camera.position - self.points
                to_camera, weights = unit(offsets), weights / (dot(offsets, offsets) + 1e-12)
        cosines = dot(self.normals, to_camera)[:, None]
        normals = np.where(cosines == 0, to_camera, self.normals * np.sign(cosines))
        return self._replace(weights=weights * (self.facing(to_camera) + 1e-6), normals=normals)

    def facing(self, to_camera: np.ndarray) -> np.ndarray:
        """Returns the share of each sample's area that shows from a direction."""
        cosines = dot(self.normals, to_camera)
        return np.where(self.is_single_sided, np.maximum(cosines, 0), np.abs(cosines))

    def mean(self, values: np.ndarray) -> float:
        return math.fsum((values * self.weights).tolist()) / math.fsum(self.weights.tolist())

    def quantile(self, values: np.ndarray, share: float) -> float:
        order = np.argsort(values, kind="stable")
        totals = np.cumsum(self.weights[order])
        return float(values[order[np.searchsorted(totals, share * totals[-1])]])


def outside_frame(points: np.ndarray, camera: Camera, size: tuple[int, int]) -> np.ndarray:
    """Returns a row for each edge of the frame and one for behind the camera, positive for the points beyond it."""
    x, y, depth = (dot(points - camera.position, np.array(axis)) for axis in camera.axes)
    height = camera.half_film(size)[1] or depth * camera.tangent
    width = height * size[0] / size[1]
    return np.array([x - width, -x - width, y - height, -y - height, -depth])


def _areas(group: Part) -> np.ndarray:
    """Returns each face's area, over all copies. The first copy stands for the rest."""
    vertices, faces = map_points(group.surface.vertices, group.maps[0]), group.surface.faces
    return np.concatenate([lengths(across(vertices[faces[part]])) for part in batches(len(faces))]) * len(group.maps)


def _sampled(looks: Sequence[Material], group: Part, faces: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, ...]:
    """Picks a point on each face. Returns whether it counts, and the other fields of its sample."""
    surface, (u, v) = group.surface, np.multiply.outer(_STEPS, numbers + 0.5) % 1
    shares = np.stack([np.minimum(u, v), np.abs(u - v), 1 - np.maximum(u, v)], -1)

    def between(corners: np.ndarray) -> np.ndarray:
        return dot(corners.swapaxes(1, 2), shares[:, None])

    def attribute(name: str, width: int, blank: int) -> np.ndarray:
        found = surface.attributes.get(name)
        return np.full((len(faces), width), float(blank)) if found is None else between(found[faces])

    @np.errstate(all="ignore")  # a file's coordinates and transforms may be any numbers
    def parameter(material: Material, name: str) -> np.ndarray:
        """Returns RGBA: a colour is in the first three, and opacity in the last."""
        values = np.ones((len(faces), 4))
        for each in material.textures_of(name):
            if isinstance(each, Pattern):
                values[:, :3] *= np.array(each.colors)[numbers % 2]
            else:
                values *= _texels(each, attribute(f"uv{each.uv_set}", 2, 0)) if isinstance(each, Image) else tints
        return values

    colors, emit = np.zeros((2, len(faces), 3))
    is_drawn, is_unlit, is_single_sided, is_mirror = np.zeros((4, len(faces)), bool)
    materials, tints = surface.material_numbers[faces] + 1, attribute("color", 4, 1)
    for number in np.unique(materials):
        look, has_it = looks[number], materials == number
        colors[has_it] = parameter(look, "color")[has_it, :3] * look.color
        emit[has_it] = parameter(look, "emit")[has_it, :3] * look.emit
        is_drawn[has_it] = parameter(look, "opacity")[has_it, 3] * look.opacity >= look.cutoff
        metal, roughness = parameter(look, "metal")[has_it, BLUE], parameter(look, "roughness")[has_it, GREEN]
        is_mirror[has_it] = (metal * look.metal > 0.5) & (roughness * look.roughness < 0.5)
        is_unlit[has_it] = look.is_unlit
        is_single_sided[has_it] = look.is_single_sided and (look.is_thin or not look.glass)
    maps, sides = group.maps[numbers % len(group.maps)], surface.sides[faces]
    corners = map_points(surface.vertices[surface.faces[faces]], maps[:, None])
    is_reversed = (dot(maps[:, 0], cofactors(maps)[:, 0]) < 0) ^ (sides & Sides.TURNED != 0)
    normals = unit(across(corners)) * np.where(is_reversed, -1, 1)[:, None]
    glow = colors * is_unlit[:, None]
    is_single_sided &= sides != Sides.DOUBLED
    is_hull = is_single_sided & (sides & Sides.INWARD != 0) & ((colors + emit).max(1) <= _HULL)  # its model hides it
    return is_drawn & ~is_hull, between(corners), normals, colors - glow, emit + glow, is_single_sided, is_mirror


def _texels(texture: Image, uvs: np.ndarray) -> np.ndarray:
    """Returns the nearest texels, as linear RGBA."""
    pixels, alpha, (across_, down, origin) = texture.picture.pixels, texture.picture.alpha, np.array(texture.transform)
    places = np.nan_to_num(uvs[:, :1] * across_ + uvs[:, 1:] * down + origin, posinf=0, neginf=0).T
    wrapped = {"repeat": places % 1, "mirror": 1 - np.abs(places % 2 - 1), "clamp": places.clip(0, 1)}
    column, row = (
        np.minimum(wrapped[mode][axis] * side, side - 1).astype(np.intp)
        for axis, (mode, side) in enumerate(zip(texture.wrap, pixels.shape[1::-1], strict=True))
    )
    found = np.ones((len(uvs), 4))
    found[:, :3] = pixels[row, column].reshape(len(uvs), -1) / ONE
    found[:, 3] = 1 if alpha is None else alpha[row, column] / 65_535
    return found
