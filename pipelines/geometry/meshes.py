"""The triangles of all of a scene's meshes, and the surface at a hit on one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pipelines.geometry import triangles
from pipelines.geometry.directions import (
    FINE,
    FINE_BITS,
    FINE_ONE,
    along,
    bounded,
    limited,
    normalized,
    over,
    stretched,
    times,
)
from pipelines.geometry.rays import WORLD, Hit, Ray
from pipelines.geometry.triangles import Corners, Shear, Weights
from pipelines.meshes.vectors import batches, lengths
from vecfix import Fix, Int32, Table, Vec3, branch, clamp, maximum, minimum, product, where
from vecfix.tables import Between

# A hit point keeps this many steps from its triangle's edges, and a ray leaves from half as many above it. That puts
# it clear of the rounding in the test, on the right side of every neighbour.
_EDGE_STEPS = 8
CLEARANCE = Fix.from_raw(_EDGE_STEPS // 2)

_ZERO = Vec3(0, 0, 0)


class _Facet(NamedTuple):
    shape: Int32
    face: Vec3
    least_weights: Weights
    normals: Corners


class Patch(NamedTuple):
    """Normals are on the side that was hit."""

    shape: Int32
    point: Vec3
    face: Vec3
    normal: Vec3
    lift: Vec3  # from the point to where a ray may leave


@dataclass(frozen=True)
class Meshes:
    corners: Table[Corners]
    facets: Table[_Facet]
    is_smooth: bool

    @classmethod
    def of(cls, placed: Sequence[Any], first_shape: int) -> "Meshes":
        """From each mesh's raw `corners` and unit `normals` (None if flat), both of shape (n, 3, 3)."""
        corners = np.concatenate([mesh.corners for mesh in placed]).reshape(-1, 9)
        facets, row = np.empty((len(corners), 16), np.int32), 0
        for shape, mesh in enumerate(placed, first_shape):
            for part in batches(len(mesh.corners)):
                rows = _facet_rows(shape, mesh.corners[part], None if mesh.normals is None else mesh.normals[part])
                facets[row : row + len(rows)], row = rows, row + len(rows)
        facet = _Facet(Int32(0), _ZERO, (Fix(0),) * 3, (_ZERO,) * 3)
        return cls(
            Table.packed(corners, (_ZERO,) * 3, Between(-2048, 2048)),
            Table.packed(facets, facet, (None, FINE, Between(0, 16384 / 3 + 1), FINE)),
            any(mesh.normals is not None for mesh in placed),
        )

    def boxes(self) -> np.ndarray:
        a, b, c = self.corners.cells.raw.reshape(-1, 3, 3).swapaxes(0, 1)
        return np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])

    def patch(self, triangle: Int32, ray: Ray, hit: Hit) -> Patch:
        corners, facet = self.corners[triangle], self.facets[triangle]
        weights = _inset(triangles.weights(corners, Shear.of(ray), hit.is_behind), facet.least_weights)
        point, face = bounded(_blend(corners, weights), WORLD), where(hit.is_behind, -facet.face, facet.face)
        lift = face.map(lambda each: product(each, CLEARANCE).narrow(FINE_BITS, rounding="nearest"))
        flat = Patch(facet.shape, point, face, face, lift)

        def smooth() -> Patch:
            normals = [where(hit.is_behind, -normal, normal) for normal in facet.normals]
            normal = normalized(_blend(normals, weights))
            normal = where((along(normal, ray.direction) < 0) & (along(normal, face) > 0), normal, face)
            # Leaving from the curved surface that the normals imply keeps facets out of a shadow's edge (Hanika, 2021).
            gaps = (along(corner - point, each) for corner, each in zip(corners, normals, strict=True))
            rise = sum(map(times, (clamp(gap, 0, 1024) for gap in gaps), weights), Fix(0))
            return flat._replace(normal=normal, lift=lift + stretched(face, rise))

        a, b, c = (normal != facet.face for normal in facet.normals)
        return branch(a | b | c, smooth, flat) if self.is_smooth else flat


def _blend(vectors: Sequence[Vec3], weights: Weights) -> Vec3:
    def component(a: Fix, b: Fix, c: Fix) -> Fix:
        total = product(a, weights[0]) + product(b, weights[1]) + product(c, weights[2])
        return total.narrow(FINE_BITS, rounding="nearest", overflow="saturate")

    return vectors[0].map(component, *vectors[1:])


def _inset(weights: Weights, least: Weights) -> Weights:
    """Each at least its least, and together exactly 1."""
    u, v, w = (maximum(weight - floor, 0) >> 1 for weight, floor in zip(weights, least, strict=True))
    spare = maximum(FINE_ONE - least[0] - least[1] - least[2], 0) >> 1
    scale = limited(over(spare, maximum(u + v + w, Fix.from_raw(1))), 16384)
    first = minimum(least[0] + times(u << 1, scale), FINE_ONE)
    second = minimum(least[1] + times(v << 1, scale), FINE_ONE)
    return limited(first), limited(second), limited(FINE_ONE - first - second)


def _facet_rows(shape: int, corners: np.ndarray, normals: np.ndarray | None) -> np.ndarray:
    edges = (np.roll(corners, -2, axis=1) - np.roll(corners, -1, axis=1)).astype(np.int64)  # each faces its corner
    across = np.cross(edges[:, 0], edges[:, 1]).astype(np.float64)
    area = np.maximum(lengths(across), 1)[:, None]
    face, least = across / area, _EDGE_STEPS * lengths(edges.astype(np.float64)) / area
    normals = np.tile(face, 3) if normals is None else normals.reshape(-1, 9)
    fine = np.rint(np.hstack([face, np.minimum(least, 1 / 3), normals]) * 2**FINE_BITS)
    return np.column_stack([np.full(len(corners), shape), fine]).astype(np.int32)
