"""Normals for a mesh whose file has none."""

import numpy as np

from pipelines.assets.meshes.facets import CREASE_COSINE, Edges
from pipelines.assets.meshes.flats import Joins, find_joins
from pipelines.world.topology import Adjacency, components, next_corner
from pipelines.world.vectors import across, arccos, batches, dot, unit


def smooth_normals(vertices: np.ndarray, faces: np.ndarray, adjacency: Adjacency) -> np.ndarray | None:
    """Returns, at each corner, the mean by angle of the faces around it, up to any crease. Gives None if all stay flat.

    Where a flat face runs into a curve, the curve's faces are left out of the mean.
    """
    crosses, angles = np.empty((len(faces), 3)), np.empty((len(faces), 3))
    for part in batches(len(faces)):
        corners = vertices.take(faces[part], 0)
        sides = unit(np.roll(corners, -1, 1) - corners)
        crosses[part], angles[part] = across(corners), arccos(-dot(sides, np.roll(sides, 1, 1)))
    flat = unit(crosses)
    first, second, *_ = adjacency
    edges = Edges(first, second, dot(flat.take(first // 3, 0), flat.take(second // 3, 0)))
    is_smooth, is_bent = edges.cosines > CREASE_COSINE, edges.cosines <= 1 - 1e-10
    if not (is_smooth & is_bent).any():
        return None
    joins = find_joins(vertices, faces, crosses, edges)
    is_smooth &= ~joins.is_crease
    if not (is_smooth & is_bent).any():
        return None
    fan = _fans(faces.size, edges, is_smooth)
    if joins.is_tangent.any():
        angles *= _is_counted(fan, edges, is_smooth, joins).reshape(-1, 3)
    normals = np.empty((faces.size, 3), np.float32)
    for axis in range(3):
        normals[:, axis] = np.bincount(fan, (angles * flat[:, axis, None]).ravel()).take(fan)
    return unit(normals).reshape(-1, 3, 3)


def _fans(corners: int, edges: Edges, is_joined: np.ndarray) -> np.ndarray:
    """Returns a number for each corner, shared by those around a vertex that the chosen edges join."""
    first, second = edges.first[is_joined], edges.second[is_joined]
    return components(
        corners, np.concatenate([first, next_corner(first)]), np.concatenate([next_corner(second), second])
    )


def _is_counted(fan: np.ndarray, edges: Edges, is_smooth: np.ndarray, joins: Joins) -> np.ndarray:
    """Tangent edges cut a fan into sectors, and those on the curved side are left out.

    If that is all of them, as when one such edge ends at the vertex, only the polygons at the edges are left out.
    """
    curved = np.concatenate([joins.curved_sides, next_corner(joins.curved_sides)])
    is_cut = np.zeros(len(fan), bool)
    is_cut[fan[curved]] = True
    is_near = is_smooth & (is_cut.take(fan.take(edges.first)) | is_cut.take(fan.take(edges.second)))
    near = Edges(*(each[is_near] for each in edges))
    ranks = np.zeros(len(fan), np.int8)
    for is_joined in ~joins.is_tangent[is_near], near.is_coplanar:
        sector = _fans(len(fan), near, is_joined)
        is_curved = np.zeros(len(fan), bool)
        is_curved[sector[curved]] = True
        ranks += is_curved.take(sector)
    least = np.full(len(fan), 2, np.int8)
    np.minimum.at(least, fan, ranks)
    return ranks == least.take(fan)
