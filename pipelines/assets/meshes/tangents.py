"""The tangents along which a normal map's red channel tilts a surface."""

from collections.abc import Sequence

import numpy as np

from pipelines.assets.meshes.polygons import hashed_rows
from pipelines.world.materials import Image, Material
from pipelines.world.surface import Sides, Surface
from pipelines.world.vectors import across, arccos, cross, dot, unit


@np.errstate(all="ignore")  # a file's coordinates and transforms may be any numbers
def with_tangents(surface: Surface, materials: Sequence[Material], *, follows_winding: bool) -> Surface:
    """Gives the attribute `tangent` to the faces that have a normal map, from `file_tangent` where that is usable.

    If it `follows_winding`, a face that has been turned over keeps its map on what the file has as its front.
    """
    maps = {
        n: image for n, each in enumerate(materials) for image in each.textures_of("normal") if isinstance(image, Image)
    }
    attributes = dict(surface.attributes)
    given = attributes.pop("file_tangent", None)
    if not len(faces := np.flatnonzero(np.isin(surface.material_numbers, list(maps)))):
        return surface
    corners, numbers = (
        (surface.vertices[surface.faces[faces]] - surface.box[0]) / (surface.size or 1),
        surface.material_numbers[faces],
    )
    flat, uvs = unit(across(corners))[:, None], np.zeros((len(faces), 3, 2))
    normals = np.repeat(flat, 3, 1) if surface.normals is None else surface.normals[faces].astype(np.float64)
    normals = np.where(normals.any(2, keepdims=True), normals, flat)
    for number in np.unique(numbers).tolist():
        image = maps[number]
        if (own := attributes.get(f"uv{image.uv_set}")) is not None:
            own, (u, v, _) = own[faces[numbers == number]], np.array(image.transform, np.float64)
            uvs[numbers == number] = own[..., :1] * u + own[..., 1:] * v
    tangents = _computed(corners, normals, uvs) if given is None or not given[faces].any(2).all() else given[faces]
    if given is not None:
        tangents = np.where(given[faces, :, :3].any(2, keepdims=True), given[faces], tangents)
    if follows_winding:
        is_turned = (surface.sides[faces] & Sides.TURNED != 0)[:, None, None]
        is_given = False if given is None else given[faces, :, :3].any(2, keepdims=True)
        # A computed handedness already follows the turned normal.
        tangents = tangents * np.where(is_turned, np.where(is_given, -1, [-1, -1, -1, 1]), 1)
    attributes["tangent"] = np.zeros((len(surface.faces), 3, 5), np.float32)
    attributes["tangent"][faces] = _bound(corners, flat, tangents)
    return Surface.hashed(surface.vertices, surface.faces, surface.normals, attributes)


def _computed(corners: np.ndarray, normals: np.ndarray, uvs: np.ndarray) -> np.ndarray:
    """Returns rows as glTF's. As in MikkTSpace, corners that are alike share their faces' mean by angle."""
    (first, second), ((u1, v1), (u2, v2)) = _edges(corners), _edges(uvs).swapaxes(1, 2)[..., None]
    orientation = np.sign(u1 * v2 - u2 * v1)  # v runs down, so an unmirrored map has -1
    along_u = np.nan_to_num((first * v2 - second * v1) * orientation, posinf=0, neginf=0)[:, None]
    sides = unit(np.roll(corners, -1, 1) - corners)
    angles = arccos(-dot(sides, np.roll(sides, 1, 1)))[..., None]
    shares = (unit(along_u - normals * dot(normals, along_u)[..., None]) * angles).reshape(-1, 3)
    hands = np.repeat(np.where(orientation > 0, -1.0, 1.0), 3, 0)
    keys = hashed_rows([corners.reshape(-1, 3), normals.astype(np.float32), uvs, hands], len(hands))
    groups = np.unique(keys, return_inverse=True)[1]
    means = unit(np.column_stack([np.bincount(groups, each)[groups] for each in shares.T]))
    return np.hstack([means, hands]).reshape(-1, 3, 4)


def _bound(corners: np.ndarray, flat: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    """Expresses tangents by their own triangles, as `world.surface` describes, so that they follow any pose."""
    (first, second), vectors = _edges(corners)[:, :, None], unit(tangents[..., :3].astype(np.float64))
    area = dot(cross(first, second), flat)
    b, c = dot(cross(vectors, second), flat) / area, dot(cross(first, vectors), flat) / area
    size = np.sqrt(dot(first, first) + dot(second, second) + dot(second - first, second - first))
    weights = np.stack([-b - c, b, c, dot(vectors, flat) / size], -1)
    weights = np.nan_to_num(weights / abs(weights).max((1, 2), keepdims=True), posinf=0, neginf=0)
    return np.dstack([weights, np.where(tangents[..., 3] < 0, -1, 1)])


def _edges(corners: np.ndarray) -> np.ndarray:
    """Returns the two edges from each triangle's first corner, with the edge as the first axis."""
    return (corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)
