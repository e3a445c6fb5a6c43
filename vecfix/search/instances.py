"""Places meshes in the world, and searches among their triangles.

A placed corner is rounded to Q16.16, the same way for every triangle that shares it, so an instance is as watertight as
its mesh. Hits are ordered by distance, then instance, then triangle, and a search gives the first that it allows.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from vecfix import Fix, Int32, Mask, Table, Vec3, add, clamp, count, for_each, gather, kernel, tree, where
from vecfix.graph import Graph
from vecfix.primitives import MAX, Mode
from vecfix.search import limbs, triangle, wide
from vecfix.search.bvh import MOST_BOXES, Bvh
from vecfix.search.forest import Forest, ForestTables, Instance
from vecfix.search.mesh import COORDINATE_BITS, CORNER_WORDS, PLACEMENT_WORDS
from vecfix.search.triangle import Corners, Shear
from vecfix.search.walk import PADDING, Box, BoxTest, Trees
from vecfix.tables import Between
from vecfix.value import compute

EXTENT = 2048  # every placed corner lies within this of the origin, on each axis
WORLD = 8192  # and the origin of every ray within this

_MAX_SHIFT = 24
_VISITS_A_TURN = 4


class Key(NamedTuple):
    """Gives a hit's place in the order."""

    distance: Fix
    instance: Int32
    triangle: Int32

    def is_before(self, other: "Key") -> Mask:
        by_number = (self.instance < other.instance) | (
            (self.instance == other.instance) & (self.triangle < other.triangle)
        )
        return (self.distance < other.distance) | ((self.distance == other.distance) & by_number)


class Query(NamedTuple):
    origin: Vec3
    direction: Vec3  # Q2.30, of unit length; a zero direction hits nothing
    max_distance: Fix  # a hit lies before this
    skip: tuple[Int32, Int32] = (Int32(-1), Int32(-1))  # an instance and its triangle, which do not count
    after: Key = Key(Fix(0), Int32(MAX), Int32(MAX))  # a hit comes after this, whose distance is not negative

    def allows(self, hit: Key) -> Mask:
        is_skipped = (hit.instance == self.skip[0]) & (hit.triangle == self.skip[1])
        return self.after.is_before(hit) & ~is_skipped & (hit.distance > 0)

    def clamped(self) -> "Query":
        return self._replace(
            origin=clamp(self.origin, -WORLD, WORLD),
            direction=clamp(self.direction, -16384.25, 16384.25),
            max_distance=where(self.direction == 0, Fix(0), self.max_distance),
        )


class Placement(NamedTuple):
    """A vertex v goes to `position + ((rows · v >> 29) + fraction >> shift)`, in raw values."""

    rows: tuple[Vec3, Vec3, Vec3]
    fraction: Vec3
    shift: Int32
    position: Vec3
    first_triangle: Int32
    first_node: Int32

    def apply(self, vertex: Vec3) -> Vec3:
        def component(row: Vec3, fraction: Fix, position: Fix) -> Fix:
            scaled = row.wide_dot(vertex).narrow(COORDINATE_BITS, rounding="floor", overflow="wrap")
            return add(add(scaled, fraction, overflow="wrap") >> self.shift, position, overflow="wrap")

        return Vec3(*map(component, self.rows, self.fraction, self.position))

    def apply_to_box(self, box: Box) -> Box:
        center, half = (
            (box.low + box.high).map(lambda x: x >> 1),
            (box.high - box.low).map(lambda x: (x >> 2) + Fix.from_raw(1)),
        )
        reach = Vec3(
            *(
                abs(row).wide_dot(half).narrow(COORDINATE_BITS - 1, overflow="saturate") >> self.shift
                for row in self.rows
            )
        )
        center, reach = clamp(self.apply(center), -WORLD, WORLD), clamp(reach, 0, WORLD) + Fix.from_raw(2 * PADDING)
        return Box(center - reach, center + reach)


@dataclass(frozen=True)
class Instances:
    meshes: ForestTables
    placements: Table[Placement]
    tree: Trees  # over the instances
    wide_nodes: Int32
    frames: Int32

    @classmethod
    def of(cls, forest: Forest, instances: Sequence[Instance]) -> "Instances":
        """Places the meshes. The instances that the forest has merged must not have moved."""
        numbers, transforms = (
            np.array([each.mesh for each in instances]),
            np.array([each.transform for each in instances]),
        )

        def each(field: str) -> np.ndarray:
            return np.array([getattr(mesh, field) for mesh in forest.meshes])[numbers]

        # Lengths are in steps. BLAS may reorder a sum, and so move a corner, so the sums are written out.
        given, (x, y, z) = transforms[..., :3] * 65536, each("center").T[..., None]
        linear = given * each("half")[:, None]
        centers = given[..., 0] * x + given[..., 1] * y + given[..., 2] * z + transforms[..., 3] * 65536
        reach = abs(linear[..., 0]) + abs(linear[..., 1]) + abs(linear[..., 2])
        if not (reach.max() < 2**30 and abs(centers).max() <= WORLD * 65536):
            raise ValueError(f"a placed mesh must have its centre within ±{WORLD}, and reach less than 16384 from it")
        shifts = np.minimum(30 - np.frexp(reach.max(1))[1], _MAX_SHIFT)
        whole, scales = np.floor(centers + 0.5), np.ldexp(1.0, shifts)[:, None]
        columns = (linear.reshape(-1, 9) * scales, (centers + 0.5 - whole) * scales, shifts, whole)
        placements = np.rint(np.column_stack([*columns, forest.firsts[numbers]])).astype(np.int32)
        boxes = _world_boxes(linear, centers, each("hull"), each("radius"))
        bvh = Bvh.of(boxes)
        upper = _upper_level(forest, numbers, linear, centers, boxes)
        return cls._packed(forest.tables, placements, bvh.naming_items(), bvh.links, *upper)

    @classmethod
    def empty(cls) -> "Instances":
        """Returns tables with no rows, which must not be searched."""

        def blank(*widths: int) -> list[np.ndarray]:
            return [np.empty((0, width) if width else 0, np.int32) for width in widths]

        return cls._packed(
            ForestTables.packed(*blank(CORNER_WORDS, 8, 8, 0, 0, 0)), *blank(PLACEMENT_WORDS, 8, 8, 0, 0)
        )

    @classmethod
    def _packed(cls, meshes: ForestTables, *arrays: np.ndarray) -> "Instances":
        (placements, nodes, links, *flat), zero = arrays, Vec3(0, 0, 0)
        row = Placement((zero,) * 3, zero, Int32(0), zero, Int32(0), Int32(0))
        bounds = Between(-16384, 16384), None, Between(0, _MAX_SHIFT), None, Between(0, 2**28), None
        return cls(meshes, Table.packed(placements, row, bounds), Trees.of(nodes, links), *map(Int32.adopt, flat))

    def nearest(self, query: Query) -> tuple[Int32, Int32]:
        """Returns the instance and the triangle of the first hit, or -1 for both. Use it in a kernel."""
        operands, mode = self._operands(query), Mode(bounds=(-1, MOST_BOXES), search=TriangleSearch)
        instance, number = (compute(Int32, "search", *operands, mode=mode._replace(column=each)) for each in (0, 1))
        return instance, number

    def is_occluded(self, query: Query) -> Mask:
        """Returns whether there is any hit. Use it in a kernel."""
        return compute(
            Mask, "search", *self._operands(query), mode=Mode(any_hit=True, bounds=(-1, 0), search=TriangleSearch)
        )

    def corners(self, instance: Int32, number: Int32) -> Corners:
        """Returns a triangle's corners, in the world."""
        placement = self.placements[instance]
        own = self.meshes.corners[placement.first_triangle + number]
        a, b, c = (clamp(placement.apply(corner), -EXTENT, EXTENT) for corner in own)
        return a, b, c

    def _operands(self, query: Query) -> list[Any]:
        """Returns the query's values, then the `count` of each table, which names it."""
        meshes, trees = self.meshes, self.meshes.trees
        tables = meshes.corners, trees.nodes, trees.links, meshes.order, meshes.wide_nodes, meshes.wide_leaves
        others = self.placements, self.tree.nodes, self.tree.links, self.wide_nodes, self.frames
        return [*tree.values_in(query.clamped()), *map(count, tables + others)]

    def walk(self, query: Query, *, any_hit: bool) -> Key:
        """Traces the search in the graph's other operations."""
        shear, ray = Shear.of(query.origin, query.direction), BoxTest.of(query.origin, query.direction)

        def is_done(best: Key) -> Mask:
            return (best.instance >= 0) & any_hit

        def search_instance(instance: Int32, _: Int32, best: Key) -> Key:
            placement = self.placements[instance]

            def test(place: Int32, best: Key) -> Key:
                number = gather(self.meshes.order, placement.first_triangle + place)
                hit = Key(triangle.intersect(self.corners(instance, number), shear).distance, instance, number)
                return where(query.allows(hit) & hit.is_before(best), hit, best)

            return self.meshes.trees.walk(
                placement.first_node,
                Vec3(
                    *(
                        query.direction.wide_dot(Vec3(*axis)).narrow(31, overflow="saturate")
                        for axis in zip(*placement.rows, strict=True)
                    )
                ),
                lambda box, best: ray.meets(placement.apply_to_box(box), best.distance),
                lambda first, items, best: for_each(first + items, test, best, start=first),
                is_done,
                best,
                _VISITS_A_TURN,
            )

        nothing = Key(query.max_distance, Int32(-1), Int32(-1))
        return self.tree.walk(
            Int32(0),
            query.direction,
            lambda box, best: ray.meets(box, best.distance),
            search_instance,
            is_done,
            nothing,
            _VISITS_A_TURN,
        )


def _upper_level(
    forest: Forest, meshes: np.ndarray, linear: np.ndarray, centers: np.ndarray, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the wide nodes over the frames, and the frames: their own, each lone instance's, and a merged tree's."""
    merged = forest.merged.numbers
    rows = [
        (linear[n], centers[n], n, boxes[n], *forest.wide[meshes[n]])
        for n in np.setdiff1d(np.arange(len(meshes)), merged)
    ]
    if forest.merged.box:
        (middle, halves), box = forest.merged.box, [*boxes[merged, :3].min(0), *boxes[merged, 3:].max(0)]
        rows.append((np.diag(halves * 65536), middle * 65536, 0, box, *forest.wide[-1]))
    bvh = Bvh.of(np.array([row[3] for row in rows]))
    low, high = bvh.nodes[0, :3], bvh.nodes[0, 3:6]
    center, half = (low + high) // 2, float((high - low).max())
    nodes = wide.nodes(
        (bvh.nodes[:, :6] - np.tile(center, 2)) / half,
        *wide.references(bvh, np.ones(3), np.maximum(~bvh.naming_items(1)[:, 6], 1)),
    )
    rows.insert(0, (np.eye(3) * half, center, 0, boxes[0], np.ones(3), 1, (0, 0)))
    linear, centers, instances, _, proportions, details, starts = map(np.array, zip(*rows, strict=True))
    return nodes, wide.frames(linear, centers, proportions, details, np.column_stack([instances, starts]))


def _world_boxes(linear: np.ndarray, centers: np.ndarray, hulls: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Returns a raw, padded box around each instance."""
    lows, highs = hulls[..., :3], hulls[..., 3:]
    middles = np.einsum("nij,nbj->nbi", linear, (lows + highs) / 2)
    halves = np.einsum("nij,nbj->nbi", abs(linear), (highs - lows) / 2)
    reach = np.linalg.norm(linear, axis=2) * radii[:, None]
    low, high = np.maximum((middles - halves).min(1), -reach), np.minimum((middles + halves).max(1), reach)
    boxes = np.hstack([centers + low - 2 * PADDING, centers + high + 2 * PADDING])
    return np.rint(boxes).clip(-2 * EXTENT * 65536, 2 * EXTENT * 65536).astype(np.int32)


@cache
def _blank() -> tuple[Query, Instances]:
    """Returns operands of the right types, with no rows in their tables."""
    zero = Vec3(0, 0, 0)
    return Query(zero, zero, Fix(0)), Instances.empty()


@kernel
def _distance(query: Query, instances: Instances, instance: Int32, number: Int32) -> Fix:
    query = query.clamped()
    return triangle.intersect(instances.corners(instance, number), Shear.of(query.origin, query.direction)).distance


def distance_graph() -> Graph:
    """Returns the exact test alone. Its inputs are those of a `search`, then an instance and a triangle."""
    return _distance.bind(*_blank(), Int32(0), Int32(0)).graph


class TriangleSearch:
    """Implements `primitives.Search`. Each `search` node names this class."""

    @staticmethod
    def modules() -> Iterable[Any]:
        from vecfix.search.fused.routines import modules  # This imports LLVM.

        return modules(distance_graph)

    @staticmethod
    def on_limbs(query: np.ndarray, tables: Sequence[np.ndarray]) -> np.ndarray:
        return limbs.search(query, tables, distance_graph())

    @staticmethod
    def lowered(operands: Sequence[Int32], any_hit: bool, walk: Callable[..., Key] | None) -> list[Any]:
        blank = _blank()
        pairs = zip(tree.values_in(blank), operands, strict=True)
        query, instances = tree.with_values(blank, (like.adopt(symbol=each._symbol) for like, each in pairs))
        best = (walk or Instances.walk)(instances, query, any_hit=any_hit)
        return [best.instance >= 0] if any_hit else [best.instance, best.triangle]
