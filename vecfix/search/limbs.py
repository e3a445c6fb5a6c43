"""Implements the `search` operation for whole arrays of rays.

Walking a tree node by node would cost thousands of small numpy calls. Here every pair of a ray and a box moves down a
level at once, in float64, which only rules triangles out. The exact test then runs on limbs, on all that are left.
"""

from collections.abc import Sequence

import numpy as np

from vecfix import engines
from vecfix.graph import Graph
from vecfix.search.mesh import COORDINATE_BITS, PLACEMENT_WORDS
from vecfix.search.walk import PADDING

_PAIRS_AT_ONCE = 1 << 16


def search(query: np.ndarray, tables: Sequence[np.ndarray], exact_test: Graph) -> np.ndarray:
    """Returns each ray's instance and triangle, of shape (2, rays), for raw queries of shape (12, rays)."""
    corners, mesh_nodes, _, order, _, _, placements, world_nodes, *_ = tables
    corners, placements = corners.reshape(-1, 3, 3), placements.reshape(-1, PLACEMENT_WORDS)
    # A ray that runs along a face counts as moving a little.
    origins, inverses = query[:3].T, 2**30 / np.where(query[3:6], query[3:6], 2**-30).T
    best = np.stack([query[6], *np.full((2, query.shape[1]), -1, np.int32)])

    def meets(rays: np.ndarray, center: np.ndarray, half: np.ndarray) -> np.ndarray:
        middle, spread = (center - origins[rays]) * inverses[rays], (half + 2 * PADDING) * abs(inverses[rays])
        return (middle - spread).max(1).clip(0) <= np.minimum((middle + spread).min(1), best[0, rays])

    def meets_placed(rays: np.ndarray, instances: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        own = placements[instances]
        rows = np.ldexp(own[:, :9], -COORDINATE_BITS - own[:, 12:13]).reshape(-1, 3, 3)
        center = np.einsum("nij,nj->ni", rows, (low + high) / 2) + own[:, 13:16]
        return meets(rays, center, np.einsum("nij,nj->ni", abs(rows), (high - low) / 2))

    def test(rays: np.ndarray, instances: np.ndarray, triangles: np.ndarray) -> None:
        [distances] = engines.run(exact_test, [*query[:, rays], *tables, instances, triangles], "limbs")
        hits = np.stack([distances, instances, triangles])
        is_skipped = (hits[1:] == query[7:9, rays]).all(0)
        counts = (hits[0] > 0) & _is_before(query[9:, rays], hits) & _is_before(hits, best[:, rays]) & ~is_skipped
        rays, hits = rays[counts], hits[:, counts]
        ranked = np.lexsort([*hits[::-1], rays])
        firsts = ranked[np.unique(rays[ranked], return_index=True)[1]]
        best[:, rays[firsts]] = hits[:, firsts]

    def in_meshes(pairs: np.ndarray) -> None:
        """Each column is a ray, an instance and a node of its mesh."""
        rays, instances, at = pairs
        nodes = mesh_nodes.reshape(-1, 8)[placements[instances, 17] + at]
        is_met = meets_placed(rays, instances, nodes[:, :3], nodes[:, 3:6])
        children, (rays, instances, places) = _expanded(pairs[:, is_met], nodes[is_met])
        triangles = order[placements[instances, 16] + places]
        own = corners[placements[instances, 16] + triangles]
        candidates.append(
            np.stack([rays, instances, triangles])[:, meets_placed(rays, instances, own.min(1), own.max(1))]
        )
        waiting.append((in_meshes, children))

    def in_world(pairs: np.ndarray) -> None:
        nodes = world_nodes.reshape(-1, 8)[pairs[2]]
        is_met = meets(pairs[0], (nodes[:, :3] + nodes[:, 3:6]) / 2, (nodes[:, 3:6] - nodes[:, :3]) / 2)
        children, (rays, _, instances) = _expanded(pairs[:, is_met], nodes[is_met])
        waiting.extend([(in_meshes, np.stack([rays, instances, 0 * rays])), (in_world, children)])

    rays, candidates = np.flatnonzero(query[6] > 0), list[np.ndarray]()
    waiting = [(in_world, np.stack([rays, 0 * rays, 0 * rays]))]
    while waiting:
        visit, pairs = waiting.pop()
        if pairs.shape[1] > _PAIRS_AT_ONCE:
            waiting += ((visit, half) for half in np.array_split(pairs, 2, axis=1))
        elif pairs.size:
            visit(pairs)
        if (count := sum(each.shape[1] for each in candidates)) > (_PAIRS_AT_ONCE if waiting else 0):
            test(*np.hstack(candidates).astype(np.int32).reshape(3, count))
            candidates.clear()
    return best[1:]


def _expanded(pairs: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the pairs with each inner node replaced by its two children, and with each leaf by its items."""
    inner, counts = nodes[:, 7] == 0, nodes[:, 7]
    children, items = np.repeat(pairs[:, inner], 2, axis=1), np.repeat(pairs, counts, axis=1)
    children[2] = ((nodes[inner, 6:7] >> 2) + np.arange(2)).reshape(-1)
    items[2] = np.repeat(~nodes[:, 6] - (np.cumsum(counts) - counts), counts) + np.arange(items.shape[1])
    return children, items


def _is_before(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Compares hits column by column, in lexicographic order."""
    first = (these != those).argmax(0), np.arange(these.shape[1])
    return these[first] < those[first]
