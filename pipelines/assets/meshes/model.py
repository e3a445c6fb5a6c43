"""A mesh in its file's own coordinates, tidied: triangles facing out, with a normal at each corner."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from pipelines.assets.meshes import topology
from pipelines.assets.meshes.normals import smooth_normals
from pipelines.assets.meshes.polygons import MeshError, Polygons, triangulated
from pipelines.assets.meshes.vectors import across, batches, dot, unit

_LARGEST, _SMALLEST = 1e20, 1e-20


@dataclass(frozen=True)
class Model:
    """Compared and hashed by its digest alone."""

    digest: str
    vertices: np.ndarray = field(compare=False, repr=False)  # (v, 3)
    faces: np.ndarray = field(compare=False, repr=False)  # (n, 3)
    normals: np.ndarray | None = field(compare=False, repr=False)  # (n, 3, 3), or None if flat
    box: np.ndarray = field(compare=False, repr=False)  # the low and the high corner
    grain: float = field(compare=False)  # a typical triangle's length, as a share of the model's

    @classmethod
    def of(cls, polygons: Polygons) -> "Model":
        vertices, faces, given = _triangles(polygons)
        box = np.transpose([(axis.min(), axis.max()) for axis in vertices.T])
        if (size := (box[1] - box[0]).max()) < _SMALLEST:
            raise MeshError(f"it is under {_SMALLEST:g} across")
        shrunk = (vertices - box[0]) / size
        places = topology.welded(shrunk)
        adjacency = topology.adjacency_of(places[faces])
        is_turned = topology.inside_out(shrunk, faces, places, adjacency)
        faces[is_turned] = faces[is_turned, ::-1]
        if given is not None:
            given[is_turned] = given[is_turned, ::-1]
        normals = _normals(shrunk, faces, adjacency.turned(is_turned), given)
        digest = hashlib.sha256(repr((vertices.shape, faces.shape)).encode())
        for array in (vertices, faces) if normals is None else (vertices, faces, normals):
            array.flags.writeable = False
            digest.update(np.ascontiguousarray(array).data)
        return cls(digest.hexdigest(), vertices, faces, normals, box, _grain(shrunk, faces))


def _triangles(polygons: Polygons) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Those with three separate corners, and their vertices. A flat sliver stays, or rounding would open a crack."""
    vertices = polygons.vertices.astype(np.float64)
    is_within = np.abs(vertices) <= _LARGEST
    if not is_within.all() and (strays := polygons.corners[~is_within[polygons.corners].all(1)]).size:
        raise MeshError(
            f"a face has a corner at {vertices[strays[0]].tolist()}; coordinates should be finite, within ±{_LARGEST:g}"
        )
    corners = triangulated(polygons)
    if not len(corners):
        raise MeshError("it has no faces; points and lines cannot be drawn")
    faces = polygons.corners[corners]
    if not any(across(vertices.take(faces[part], 0)).any() for part in batches(len(faces))):
        raise MeshError("none of its faces has any area")
    is_kept = np.concatenate([_has_three_corners(vertices.take(faces[part], 0)) for part in batches(len(faces))])
    faces, is_used = faces[is_kept], np.zeros(len(vertices), bool)
    is_used[faces] = True
    normals = None if polygons.normals is None else polygons.normals.astype(np.float32)[corners[is_kept]]
    return vertices[is_used], (np.cumsum(is_used, dtype=np.int32) - 1)[faces], normals


def _has_three_corners(corners: np.ndarray) -> np.ndarray:
    differs = corners != np.roll(corners, 1, 1)
    is_long = differs[..., 0] | differs[..., 1] | differs[..., 2]
    return is_long[:, 0] & is_long[:, 1] & is_long[:, 2]


def _normals(
    vertices: np.ndarray, faces: np.ndarray, adjacency: topology.Adjacency, given: np.ndarray | None
) -> np.ndarray | None:
    """The file's own, on the outer side of their faces, and computed ones where it has none."""
    if given is None:
        return smooth_normals(vertices, faces, adjacency)
    is_missing = np.empty(len(faces), bool)
    for part in batches(len(faces)):
        normals = unit(np.nan_to_num(given[part], posinf=0, neginf=0).astype(np.float64))
        flat = unit(across(vertices.take(faces[part], 0)))[:, None]
        is_missing[part] = dot(normals, normals).min(1) == 0
        is_inward = dot(normals[:, :1] + normals[:, 1:2] + normals[:, 2:], flat)[..., None] < 0
        normals = np.where(is_inward, -normals, normals)
        given[part] = np.where((dot(normals, flat) > 0)[..., None], normals, flat)  # else no surface could have it
    if is_missing.any() and (computed := smooth_normals(vertices, faces, adjacency)) is not None:
        given[is_missing] = computed[is_missing]
    return given


def _grain(vertices: np.ndarray, faces: np.ndarray) -> float:
    lengths = np.zeros(len(faces))
    for axis in vertices.T:
        a, b, c = axis[faces.T]
        lengths = np.maximum(lengths, np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c))
    return float(np.median(lengths))
