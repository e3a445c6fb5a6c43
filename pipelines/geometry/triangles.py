"""The tables of a scene's meshes, and the surface at a hit on one. A surface's tables serve all of its instances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, Hit, Ray, SurfacePoint
from pipelines.memo import Memo
from pipelines.world import vectors
from pipelines.world.shapes import Instance
from pipelines.world.surface import Surface
from pipelines.world.transform import cofactors, stretch
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, clamp, maximum, minimum, product, sub, where
from vecfix.search import forest
from vecfix.search.instances import Instances, Query
from vecfix.search.mesh import TriangleMesh
from vecfix.search.triangle import Corners
from vecfix.tables import Between

Weights = tuple[Fix, Fix, Fix]  # barycentric, in Q2.30

# A hit point keeps this many steps from its triangle's edges, and a ray is spawned half as many above it. That puts
# it clear of the rounding in the test, on the right side of every neighbour.
_EDGE_STEPS = 8
SPAWN_OFFSET = Fix.from_raw(_EDGE_STEPS // 2)
_WEDGE_STEPS = 512  # from its edge, a wedge of one degree has room for that offset

_ZERO = Vec3(0, 0, 0)


class _Facet(NamedTuple):
    """This is a triangle in its surface's space, in Q2.30."""

    normal: Vec3
    width: Fix  # its least height, over the surface's longest side
    corner_normals: Corners


class _Map(NamedTuple):
    """This is how an instance takes its surface's facets to the world."""

    normals: q30.Basis  # the inverse transpose, scaled to lengthen nothing
    is_skewed: Mask  # it shortens some normals
    is_mirrored: Mask
    is_smooth: Mask
    is_backed: Mask  # some of its faces lie back to back
    edge_margin: Fix  # _EDGE_STEPS in the units of a facet's width, at most
    first_facet: Int32


@dataclass(frozen=True)
class Triangles:
    instances: Instances
    maps: Table[_Map]
    facets: Table[_Facet]
    first_solid: Int32  # among the primitives
    first_mesh: Int32
    has_smooth: bool
    shows_backs: Mask  # some ray may hit the back of a face

    @classmethod
    def of(cls, instances: Sequence[Instance], first_solid: int, first_mesh: int, memo: Memo) -> "Triangles":
        firsts = Int32(first_solid), Int32(first_mesh)
        number_of = {one: number for number, one in enumerate(dict.fromkeys(each.surface for each in instances))}
        numbers = [number_of[each.surface] for each in instances]
        meshes, facets = zip(*(_built(surface, memo) for surface in number_of), strict=True)
        matrices = np.array([(*each.transform.axes, each.transform.origin) for each in instances], np.float64)
        placed = list(map(forest.Instance, numbers, matrices.swapaxes(1, 2)))
        still = {n: placed[n] for n, each in enumerate(instances) if each.is_still}
        stillness = tuple((n, instances[n].surface.digest) for n in still), matrices[list(still)].tobytes()

        def join() -> tuple[forest.Forest, Table[_Facet]]:
            """Builds what does not change while instances move."""
            cells = np.concatenate(facets) if len(facets) > 1 else facets[0]
            moving = {each.mesh for n, each in enumerate(placed) if n not in still}
            merged = memo.get("merged", stillness, lambda: forest.Merged.of(meshes, still), is_shared=True)
            return forest.Forest(meshes, still, moving, merged), _facet_table(cells)

        digests = tuple(each.surface.digest for each in instances)
        trees, facet_table = memo.get("forest", (digests, stillness), join, is_shared=True)
        sizes = np.array([2 * mesh.half.max() for mesh in meshes])[numbers]
        maps = _maps(instances, matrices[:, :3], sizes, np.cumsum([0, *map(len, facets)])[numbers])
        return cls(Instances.of(trees, placed), maps, facet_table, *firsts, any(map(_is_smooth, instances)), Mask(True))

    @classmethod
    def empty(cls, first_solid: Int32, first_mesh: Int32) -> "Triangles":
        maps, facets = _maps((), np.empty((0, 3, 3)), np.empty(0), np.empty(0, int)), np.empty((0, 13), np.int32)
        return cls(Instances.empty(), maps, _facet_table(facets), first_solid, first_mesh, False, Mask(True))

    def instance_of(self, primitive: Int32) -> Int32:
        return sub(primitive, self.first_mesh, overflow="wrap")

    def normals(self, instance: Int32, number: Int32) -> list[Vec3]:
        """Returns a triangle's outward normal in the world, and then those at its corners."""
        normal, _, corner_normals = self._facet(instance, number)
        own = self.maps[instance]
        normals = [q30.clamp_abs(own.normals.to_world(each)) for each in (normal, *corner_normals)]
        return branch(own.is_skewed, lambda: list(map(q30.normalize, normals)), normals)

    def surface(self, ray: Ray, hit: Hit) -> SurfacePoint:
        assert hit.triangle
        instance, (number, corners, weights, *_) = self.instance_of(hit.primitive), hit.triangle
        facet, own = self._facet(instance, number), self.maps[instance]
        to_edge = q30.mul(reduce(minimum, weights), facet.width)
        weights = branch(to_edge <= own.edge_margin, lambda: _inset(weights, corners, _EDGE_STEPS), weights)
        position = _blend(corners, weights)
        face, *normals = (where(hit.is_back, -each, each) for each in self.normals(instance, number))
        offset = face.map(lambda each: product(each, SPAWN_OFFSET).narrow(q30.BITS, rounding="nearest"))

        def smooth() -> tuple[Vec3, Fix]:
            normal = q30.normalize(_blend(normals, weights))
            normal = where((q30.dot(normal, ray.direction) < 0) & (q30.dot(normal, face) > 0), normal, face)
            # Leaving from the curved surface that the normals imply keeps facets out of a shadow's edge (Hanika, 2021).
            gaps = (q30.dot(corner - position, each) for corner, each in zip(corners, normals, strict=True))
            return normal, sum(map(q30.mul, (clamp(gap, 0, 1024) for gap in gaps), weights), Fix(0))

        a, b, c = (normal != facet.normal for normal in facet.corner_normals)
        normal, rise = branch(own.is_smooth & (a | b | c) & self.has_smooth, smooth, (face, Fix(0)))

        # Inside a thin shell, a ray could start beyond the far wall, and light would leak in. A probe finds that.
        may_be_wedged = ~own.is_backed & (to_edge * (_EDGE_STEPS / _WEDGE_STEPS) <= own.edge_margin)
        start = position + where(own.is_backed, offset, -offset)
        probe = Query(start, face, 2 * rise + 6 * SPAWN_OFFSET, (instance, number))
        may_leak = (hit.is_back | own.is_backed) & ((rise > 0) | may_be_wedged) & self.shows_backs
        is_thin = branch(may_leak, lambda: self.instances.is_occluded(probe), Mask(False))
        retreat = branch(is_thin, lambda: _blend(corners, _inset(weights, corners, _WEDGE_STEPS)) - position, _ZERO)
        return SurfacePoint(position, face, normal, offset + where(is_thin, retreat, q30.mul(face, rise)))

    def _facet(self, instance: Int32, number: Int32) -> _Facet:
        return self.facets[self.maps[instance].first_facet + number]


def _blend(vectors: Sequence[Vec3], weights: Weights) -> Vec3:
    def component(a: Fix, b: Fix, c: Fix) -> Fix:
        total = product(a, weights[0]) + product(b, weights[1]) + product(c, weights[2])
        return total.narrow(q30.BITS, rounding="nearest", overflow="saturate")

    return vectors[0].map(component, *vectors[1:])


def _inset(weights: Weights, corners: Corners, steps: int) -> Weights:
    """Returns the weights of a point that is `steps` from every edge, or of the centre. They add up to 1."""

    def least(corner: Vec3, start: Vec3, end: Vec3) -> Fix:
        height = Vec3(*map(q30.narrow, (corner - start).wide_cross(q30.normalize(end - start))))
        distance = maximum(height.wide_dot(height).sqrt(saturate=True), Fix.from_raw(3 * steps))
        return q30.div(Fix.from_raw(steps), distance)

    a, b, c = corners
    floors = least(a, b, c), least(b, c, a), least(c, a, b)
    u, v, w = (maximum(weight - floor, 0) >> 1 for weight, floor in zip(weights, floors, strict=True))
    spare = maximum(q30.ONE - floors[0] - floors[1] - floors[2], 0) >> 1
    scale = q30.clamp_abs(q30.div(spare, maximum(u + v + w, EPSILON)), 16384)
    first, second = (
        minimum(floor + q30.mul(each << 1, scale), q30.ONE) for floor, each in zip(floors, (u, v), strict=False)
    )
    return first, second, q30.ONE - first - second


def _built(surface: Surface, memo: Memo) -> tuple[TriangleMesh, np.ndarray]:
    """Returns a surface's trees and raw facets. A pose refits the trees of its rest pose."""

    def build() -> tuple[TriangleMesh, np.ndarray]:
        facets = np.empty((len(surface.faces), 13), np.int32)
        scaled = ((surface.vertices - surface.box[0]) / (surface.size or 1)).T.copy()
        for batch in vectors.batches(len(facets)):
            normals = None if surface.normals is None else surface.normals[batch]
            _fill_facets(scaled.take(surface.faces[batch].T, 1), normals, facets[batch])
        like = _built(surface.rest, memo)[0] if surface.rest else None
        return TriangleMesh(surface.vertices, surface.faces, like), facets

    return memo.get("surface", (surface.digest,), build, is_shared=True)


def _facet_table(cells: np.ndarray) -> Table[_Facet]:
    return Table.packed(cells, _Facet(_ZERO, Fix(0), (_ZERO,) * 3), q30.RANGE)


def _fill_facets(corners: np.ndarray, normals: np.ndarray | None, facets: np.ndarray) -> None:
    """Writes a raw `_Facet` for each face. `corners` is indexed by axis, corner and face, which suits numpy best."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    across = np.array([u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))])
    area = vectors.lengths(across.T)
    longest = np.sqrt(reduce(np.maximum, (vectors.dot(edge.T, edge.T) for edge in (u, v, v - u))))
    flat = across / np.where(area > 0, area, 1)
    facets[:, :3] = np.rint(flat * 2.0**30).T
    facets[:, 3] = np.rint(np.minimum(area / np.maximum(longest, 1e-30), 1) * 2.0**30)
    is_flat = np.ones(len(facets), bool)
    if normals is not None:
        facets[:, 4:] = np.rint(normals.reshape(-1, 9) * np.float32(2**30))
        given = normals.transpose(1, 2, 0).copy()
        low, high = given.min(0), given.max(0)
        is_flat = ((low == 0) & (high == 0)).all(0) | (np.maximum(high - flat, flat - low) < 2.0**-20).all(0)
    facets[is_flat, 4:] = np.tile(facets[is_flat, :3], 3)


def _is_smooth(instance: Instance) -> bool:
    return instance.is_smooth and instance.surface.normals is not None


def _maps(instances: Sequence[Instance], axes: np.ndarray, sizes: np.ndarray, first_facets: np.ndarray) -> Table[_Map]:
    """`axes` has the shape (n, 3, 3), and `sizes` has the longest side of each instance's surface."""
    largest = np.maximum(abs(axes).max((1, 2)), 1e-100)
    axes = axes / largest[:, None, None]
    across = cofactors(axes)
    determinants, longest = vectors.dot(axes[:, 0], across[:, 0]), np.maximum(stretch(across), 1e-100)
    normals = across * (np.where(determinants < 0, -1, 1) / longest)[:, None, None]
    is_skewed = (abs(vectors.dot(normals[:, :, None], normals[:, None]) - np.eye(3)) > 2**-24).any((1, 2))
    least_steps = abs(determinants) / longest * largest * sizes * 65536
    columns = _Map(
        q30.Basis(*map(q30.vectors, normals.swapaxes(0, 1))),
        Mask(is_skewed),
        Mask(determinants < 0),
        Mask(list(map(_is_smooth, instances))),
        Mask(["is_backed" in each.surface.attributes for each in instances]),
        q30.of(_EDGE_STEPS / np.maximum(least_steps, _EDGE_STEPS)),
        Int32(first_facets),
    )
    return Table.of(columns, (q30.RANGE, None, None, None, None, None, Between(0, 2**28)))
