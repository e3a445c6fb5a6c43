"""From a file's polygons to a surface, whose triangles face out and have a normal at each corner."""

import numpy as np

from pipelines.assets.meshes.normals import smooth_normals
from pipelines.assets.meshes.polygons import MeshError, Polygons, triangulated
from pipelines.world import topology
from pipelines.world.surface import Attributes, Sides, Surface, without_unused
from pipelines.world.vectors import across, batches, box_of, dot, unit

LARGEST, SMALLEST = 1e20, 1e-20


class NothingToDraw(MeshError):
    """No face has any area."""


def surface_of(polygons: Polygons, *, can_deform: bool = False, smooths: bool = True) -> Surface:
    """If it `can_deform`, every vertex and face is kept, since a pose may open a face that has no area.

    Unless it `smooths`, a face with no normals of its own is flat.
    """
    vertices, faces, corners = _triangles(polygons, can_deform)
    box = box_of(vertices)
    if (size := (box[1] - box[0]).max()) < SMALLEST and not can_deform:
        raise NothingToDraw(f"it is under {SMALLEST:g} across")
    shrunk = (vertices - box[0]) / (size or 1)
    places = topology.welded(shrunk)
    adjacency = topology.adjacency_of(shrunk, faces, places)
    if len(adjacency.crowded) and (single := polygons.without_repeats(can_deform)) is not polygons:
        return surface_of(single, can_deform=can_deform, smooths=smooths)
    is_turned, is_inward = topology.inside_out(shrunk, faces, places, adjacency)
    attributes = {}
    if _has_two_looks(polygons.attributes) and (is_backed := topology.backed(shrunk, faces, places)).any():
        is_turned &= ~is_backed
        is_inward &= ~is_backed
        attributes["is_backed"] = np.repeat(is_backed[:, None], 3, 1)
    faces[is_turned], corners[is_turned] = faces[is_turned, ::-1], corners[is_turned, ::-1]
    given = None if polygons.normals is None else polygons.normals.astype(np.float32)[corners]
    normals = _normals(shrunk, faces, adjacency.turned(is_turned) if smooths else None, given)
    attributes |= {name: values[corners] for name, values in polygons.attributes.items()}
    sides = is_turned * Sides.TURNED + is_inward * Sides.INWARD
    if "sides" in attributes:
        sides = np.where(attributes["sides"][:, 0], Sides.DOUBLED, sides)
    if sides.any():
        attributes["sides"] = np.repeat(sides.astype(np.int8)[:, None], 3, 1)
    return Surface.hashed(vertices, faces, normals, attributes)


def _triangles(polygons: Polygons, keeps_all: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the vertices, faces and polygons' corners of those with three separate corners.

    A flat sliver stays, or rounding would open a crack.
    """
    vertices = polygons.vertices.astype(np.float64)
    is_within = np.abs(vertices) <= LARGEST
    if not is_within.all() and (strays := polygons.corners[~is_within[polygons.corners].all(1)]).size:
        raise MeshError(
            f"a face has a corner at {vertices[strays[0]].tolist()}; coordinates should be finite, within ±{LARGEST:g}"
        )
    corners = triangulated(polygons)
    if not len(corners):
        raise NothingToDraw("it has no faces; points and lines cannot be drawn")
    faces = polygons.corners[corners]
    if keeps_all:
        return vertices, faces.astype(np.int32), corners
    if not any(across(vertices.take(faces[part], 0)).any() for part in batches(len(faces))):
        raise NothingToDraw("none of its faces has any area")
    is_kept = np.concatenate([_has_three_corners(vertices.take(faces[part], 0)) for part in batches(len(faces))])
    return *without_unused(vertices, faces[is_kept]), corners[is_kept]


def _has_two_looks(attributes: Attributes) -> bool:
    """Tells whether it could matter which of two faces in one place is seen."""
    return "material" in attributes and (
        len(attributes.keys() - {"node", "sides"}) > 1 or np.ptp(attributes["material"]) > 0
    )


def _has_three_corners(corners: np.ndarray) -> np.ndarray:
    differs = corners != np.roll(corners, 1, 1)
    is_long = differs[..., 0] | differs[..., 1] | differs[..., 2]
    return is_long[:, 0] & is_long[:, 1] & is_long[:, 2]


def _normals(
    vertices: np.ndarray, faces: np.ndarray, adjacency: topology.Adjacency | None, given: np.ndarray | None
) -> np.ndarray | None:
    """Returns the file's normals, on the outer side of their faces. Given `adjacency`, it computes any others."""
    if given is None:
        return smooth_normals(vertices, faces, adjacency) if adjacency else None
    is_missing = np.empty(len(faces), bool)
    for part in batches(len(faces)):
        normals = unit(np.nan_to_num(given[part], posinf=0, neginf=0).astype(np.float64))
        flat = unit(across(vertices.take(faces[part], 0)))[:, None]
        is_missing[part] = dot(normals, normals).min(1) == 0
        is_inward = dot(normals[:, :1] + normals[:, 1:2] + normals[:, 2:], flat)[..., None] < 0
        normals = np.where(is_inward, -normals, normals)
        given[part] = np.where((dot(normals, flat) > 0)[..., None], normals, flat)  # else no surface could have it
    if adjacency and is_missing.any() and (computed := smooth_normals(vertices, faces, adjacency)) is not None:
        given[is_missing] = computed[is_missing]
    return given
