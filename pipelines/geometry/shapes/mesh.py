"""A triangle mesh. The triangles of all of a scene's meshes share one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.placing import Placed, Placement
from pipelines.assets.meshes.vectors import batches, lengths
from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, WORLD, Hit, Ray
from pipelines.geometry.shapes import triangle
from pipelines.geometry.shapes.shape import Layout, Primitive, Shape, ShapeSample, TextureCoordinates
from pipelines.geometry.shapes.triangle import Corners, Shear, Weights
from pipelines.scene import shapes
from vecfix import Fix, Int32, Table, Vec3, branch, clamp, maximum, minimum, product, where
from vecfix.tables import Between

# A hit point keeps this many steps from its triangle's edges, and a ray is spawned half as many above it. That puts
# it clear of the rounding in the test, on the right side of every neighbour.
_EDGE_STEPS = 8
SPAWN_OFFSET = Fix.from_raw(_EDGE_STEPS // 2)

_ZERO = Vec3(0, 0, 0)


@dataclass(frozen=True)
class Mesh(Shape[shapes.Mesh]):
    placement: Placement
    is_smooth: bool

    @classmethod
    def of(cls, model: shapes.Mesh) -> Self:
        return cls(model.placement, model.smooth)

    def scaled(self, factor: int) -> Self:
        scale, position = (exact.scaled(each, factor) for each in (self.placement.scale, self.placement.position))
        return replace(self, placement=self.placement._replace(scale=scale, position=position))

    def feature_size(self) -> float:
        return self.placement.size

    def extent(self) -> float:
        return max(self.placement.reach, *map(abs, self.placement.position))

    def layout(self) -> Layout:
        return Layout(self.placement.position, exact.rotated_axes(self.placement.rotate))

    def bounds(self) -> np.ndarray:
        a, b, c = self.placement.placed(False).corners.swapaxes(0, 1)
        return np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])

    def areas(self) -> np.ndarray:
        """A part is a triangle."""
        a, b, c = self.placement.placed(False).corners.astype(np.int64).swapaxes(0, 1)
        return lengths(np.cross(b - a, c - a).astype(np.float64)) / 2**33

    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        raise TypeError("triangles are intersected one by one")

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        raise TypeError("triangles are intersected one by one")

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        return TextureCoordinates(Fix(0), Fix(0))

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        assert primitive.triangles
        index = primitive.first_triangle + part
        a, b, c = primitive.triangles.corners[index]
        offset = a - reference + q30.mul(b - a + q30.mul(c - b, v), q30.sqrt(u))
        return ShapeSample.of_point(offset, primitive.triangles.facets[index].face, is_two_sided=True)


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
class Triangles:
    corners: Table[Corners]
    facets: Table[_Facet]
    is_smooth: bool

    @classmethod
    def of(cls, placed: Sequence[Placed], first_shape: int) -> "Triangles":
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
            Table.packed(facets, facet, (None, q30.RANGE, Between(0, 16384 / 3 + 1), q30.RANGE)),
            any(mesh.normals is not None for mesh in placed),
        )

    def patch(self, index: Int32, ray: Ray, hit: Hit) -> Patch:
        corners, facet = self.corners[index], self.facets[index]
        weights = _inset(triangle.barycentrics(corners, Shear.of(ray), hit.is_back), facet.least_weights)
        point, face = q30.clamp_abs(_blend(corners, weights), WORLD), where(hit.is_back, -facet.face, facet.face)
        lift = face.map(lambda each: product(each, SPAWN_OFFSET).narrow(q30.BITS, rounding="nearest"))
        flat = Patch(facet.shape, point, face, face, lift)

        def smooth() -> Patch:
            normals = [where(hit.is_back, -normal, normal) for normal in facet.normals]
            normal = q30.normalize(_blend(normals, weights))
            normal = where((q30.dot(normal, ray.direction) < 0) & (q30.dot(normal, face) > 0), normal, face)
            # Leaving from the curved surface that the normals imply keeps facets out of a shadow's edge (Hanika, 2021).
            gaps = (q30.dot(corner - point, each) for corner, each in zip(corners, normals, strict=True))
            rise = sum(map(q30.mul, (clamp(gap, 0, 1024) for gap in gaps), weights), Fix(0))
            return flat._replace(normal=normal, lift=lift + q30.mul(face, rise))

        a, b, c = (normal != facet.face for normal in facet.normals)
        return branch(a | b | c, smooth, flat) if self.is_smooth else flat


def _blend(vectors: Sequence[Vec3], weights: Weights) -> Vec3:
    def component(a: Fix, b: Fix, c: Fix) -> Fix:
        total = product(a, weights[0]) + product(b, weights[1]) + product(c, weights[2])
        return total.narrow(q30.BITS, rounding="nearest", overflow="saturate")

    return vectors[0].map(component, *vectors[1:])


def _inset(weights: Weights, least: Weights) -> Weights:
    """Each at least its least, and together exactly 1."""
    u, v, w = (maximum(weight - floor, 0) >> 1 for weight, floor in zip(weights, least, strict=True))
    spare = maximum(q30.ONE - least[0] - least[1] - least[2], 0) >> 1
    scale = q30.clamp_abs(q30.div(spare, maximum(u + v + w, EPSILON)), 16384)
    first = minimum(least[0] + q30.mul(u << 1, scale), q30.ONE)
    second = minimum(least[1] + q30.mul(v << 1, scale), q30.ONE)
    return q30.clamp_abs(first), q30.clamp_abs(second), q30.clamp_abs(q30.ONE - first - second)


def _facet_rows(shape: int, corners: np.ndarray, normals: np.ndarray | None) -> np.ndarray:
    edges = (np.roll(corners, -2, axis=1) - np.roll(corners, -1, axis=1)).astype(np.int64)  # each faces its corner
    across = np.cross(edges[:, 0], edges[:, 1]).astype(np.float64)
    area = np.maximum(lengths(across), 1)[:, None]
    face, least = across / area, _EDGE_STEPS * lengths(edges.astype(np.float64)) / area
    normals = np.tile(face, 3) if normals is None else normals.reshape(-1, 9)
    fine = np.rint(np.hstack([face, np.minimum(least, 1 / 3), normals]) * 2**q30.BITS)
    return np.column_stack([np.full(len(corners), shape), fine]).astype(np.int32)
