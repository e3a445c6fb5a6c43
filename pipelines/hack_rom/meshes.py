"""The search among triangles, for a ROM. Its scene holds still, so every triangle is placed before it is compiled.

One tree in world space needs no code to place corners and boxes, and takes a third of the room of a two-level walk.
"""

from contextvars import Context
from typing import NamedTuple

import numpy as np

from vecfix import Int32, Mask, Table, Vec3, branch, count, for_each, kernel, loop, tree, where
from vecfix.primitives import MAX
from vecfix.search import triangle
from vecfix.search.bvh import Bvh
from vecfix.search.instances import Instances, Key, Query
from vecfix.search.walk import PADDING, Box, BoxTest
from vecfix.tracing import active_trace

_MOST_COPIES = 64  # instances may add this many triangles; more would outweigh the two-level walk's code
_LEAF_SIZE = 4


class _Node(NamedTuple):
    """Nodes lie in depth-first order, so a ray that meets the box goes on to the next."""

    box: Box
    skip: Int32  # the node after all of its descendants
    first: Int32  # its triangles, of which an inner node has none
    stop: Int32


class _Triangle(NamedTuple):
    corners: triangle.Corners
    instance: Int32
    number: Int32


class _World(NamedTuple):
    nodes: Table[_Node]
    triangles: Table[_Triangle]


class WorldWalk:
    """Stands in for `Instances.walk` in one trace, whose searches then share their tables."""

    def __init__(self) -> None:
        self._worlds: dict[int | None, _World | None] = {}  # by the slot of the placements

    def __call__(self, instances: Instances, query: Query, *, any_hit: bool) -> Key:
        trace = active_trace()
        assert trace
        key = instances.placements.cells.symbol_in(trace).slot
        if key not in self._worlds:
            values = tree.values_in(instances)
            raws = [trace.inputs[slot] for each in values if (slot := each.symbol_in(trace).slot) is not None]
            known = tree.with_values(instances, (each.adopt(raw) for each, raw in zip(values, raws, strict=True)))
            self._worlds[key] = Context().run(_placed, known)  # outside the trace
        world = self._worlds[key]
        return _walk(world, query, any_hit) if world else instances.walk(query, any_hit=any_hit)


def _placed(instances: Instances) -> _World | None:
    total = int(count(instances.meshes.corners))
    firsts = instances.placements[Int32(np.arange(int(count(instances.placements))))].first_triangle.raw
    ends = np.append(np.unique(firsts), total)
    sizes = ends[np.searchsorted(ends, firsts, side="right")] - firsts
    if sizes.sum() > total + _MOST_COPIES:
        return None
    names = np.repeat(np.arange(len(sizes)), sizes), np.concatenate([np.arange(size) for size in sizes])
    corners = kernel(Instances.corners)(instances, *map(Int32, names), engine="limbs")
    cells = np.column_stack([*(each.raw for each in tree.values_in(corners)), *names]).astype(np.int32)
    points = cells[:, :9].reshape(-1, 3, 3)
    bvh = Bvh.of(np.hstack([points.min(1) - 2 * PADDING, points.max(1) + 2 * PADDING]), _LEAF_SIZE)
    zero, blank = Vec3(0, 0, 0), Int32(0)
    return _World(
        Table.packed(_depth_first(bvh), _Node(Box(zero, zero), blank, blank, blank)),
        Table.packed(cells[bvh.order], _Triangle((zero,) * 3, blank, blank)),
    )


def _depth_first(bvh: Bvh) -> np.ndarray:
    rows: list[list[int]] = []

    def visit(node: int) -> None:
        *box, child, items = bvh.nodes[node].tolist()
        first = ~child if items else 0
        rows.append(row := [*box, 0, first, first + items])
        for each in range(0 if items else 2):
            visit((child >> 2) + each)
        row[6] = len(rows)

    visit(0)
    return np.array(rows, np.int32)


def _walk(world: _World, query: Query, any_hit: bool) -> Key:
    shear, ray = triangle.Shear.of(query.origin, query.direction), BoxTest.of(query.origin, query.direction)

    def test(place: Int32, best: Key) -> Key:
        corners, instance, number = world.triangles[place]
        hit = Key(triangle.intersect(corners, shear).distance, instance, number)
        return where(query.allows(hit) & hit.is_before(best), hit, best)

    def step(state: tuple[Int32, Key]) -> tuple[Int32, Key]:
        at, best = state
        node = world.nodes[at]
        is_met = ray.meets(node.box, best.distance)
        return branch(is_met, lambda: (at + 1, for_each(node.stop, test, best, start=node.first)), (node.skip, best))

    def goes_on(state: tuple[Int32, Key]) -> Mask:
        at, best = state
        return (at < count(world.nodes)) & ~((best.instance >= 0) & any_hit)

    start = Int32(0), Key(query.max_distance, Int32(-1), Int32(-1))
    return loop(goes_on, step, start, limit=MAX, on_limit="stop")[1]
