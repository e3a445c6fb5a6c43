"""Holds the large tables of a search, which stay the same while instances move.

Instances that hold still are merged into one wide tree, since overlapping trees cost a ray a walk each. That changes
no result, which the placed corners alone decide.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vecfix import Int32, Table, Vec3
from vecfix.search import wide
from vecfix.search.mesh import UNIT, TriangleMesh
from vecfix.search.triangle import Corners
from vecfix.search.walk import Trees
from vecfix.tables import Between

_MOST_MERGED = 1 << 19  # triangles
_WIDEST_MERGED = 1 << 12  # in typical triangles; any wider, and float32 would leave many tests in doubt


class Instance(NamedTuple):
    mesh: int
    transform: np.ndarray  # an affine map of shape (3, 4), in units


@dataclass(frozen=True)
class ForestTables:
    """Holds the tables of all the meshes, end to end."""

    corners: Table[Corners]
    trees: Trees
    order: Int32
    wide_nodes: Int32
    wide_leaves: Int32

    @classmethod
    def packed(cls, *arrays: np.ndarray) -> "ForestTables":
        corners, nodes, links, *flat = arrays
        table = Table.packed(corners.reshape(-1, 9), (Vec3(0, 0, 0),) * 3, Between(-8192, 8192))
        return cls(table, Trees.of(nodes, links), *map(Int32.adopt, flat))


@dataclass(frozen=True, eq=False)
class Merged:
    """Joins the instances that hold still in one tree."""

    numbers: list[int]
    box: tuple[np.ndarray, np.ndarray] | None = None  # its centre and half sides
    tree: wide.Tree | None = None

    @classmethod
    def of(cls, meshes: Sequence[TriangleMesh], still: Mapping[int, Instance]) -> "Merged":
        if not (numbers := _worth_merging(meshes, still)):
            return cls([])
        placed = [_placed(meshes[still[n].mesh], still[n].transform) for n in numbers]
        names = [
            np.column_stack([np.full(len(each), n), np.arange(len(each))])
            for n, each in zip(numbers, placed, strict=True)
        ]
        vertices = np.concatenate(placed).reshape(-1, 3)
        union = TriangleMesh(vertices, np.arange(len(vertices)).reshape(-1, 3))
        return cls(numbers, (union.center, union.half), union.named_tree(np.concatenate(names)))


class Forest:
    """`still` has, by number, the instances that will not move. `moving` are the meshes of the rest.

    Forests that differ only in their moving meshes can share what is `merged`.
    """

    def __init__(
        self,
        meshes: Sequence[TriangleMesh],
        still: Mapping[int, Instance],
        moving: set[int],
        merged: Merged | None = None,
    ) -> None:
        self.meshes, self.merged = meshes, merged or Merged.of(meshes, still)
        numbers = set(self.merged.numbers)
        apart = sorted(moving | {each.mesh for number, each in still.items() if number not in numbers})
        trees = {mesh: meshes[mesh].tree for mesh in apart} | ({-1: self.merged.tree} if self.merged.tree else {})
        starts = np.cumsum([(0, 0), *((len(each.nodes), len(each.leaves)) for each in trees.values())], axis=0)
        # By mesh, and -1 for the merged tree: its proportions, its detail, and its first node and leaf.
        self.wide = {mesh: (*tree[2:], start) for (mesh, tree), start in zip(trees.items(), starts, strict=False)}
        self.firsts = np.cumsum([(0, 0), *((len(each.corners), len(each.bvh.nodes)) for each in meshes)], axis=0)
        exact = zip(*((each.corners, *each.bvh) for each in meshes), strict=True)
        self.tables = ForestTables.packed(
            *(np.concatenate(parts) if len(parts) > 1 else parts[0] for parts in exact),
            wide.joined([tree.nodes for tree in trees.values()]),
            wide.joined([tree.leaves for tree in trees.values()]),
        )


def _placed(mesh: TriangleMesh, transform: np.ndarray) -> np.ndarray:
    return (mesh.corners * (UNIT * mesh.half)) @ transform[:, :3].T + (transform[:, :3] @ mesh.center + transform[:, 3])


def _worth_merging(meshes: Sequence[TriangleMesh], still: Mapping[int, Instance]) -> list[int]:
    """Returns the instances of the meshes that add the fewest triangles, except any that are vast beside the rest."""
    totals = Counter[int]()
    for each in still.values():
        totals[each.mesh] += len(meshes[each.mesh].corners)
    order = sorted(totals, key=totals.__getitem__)
    chosen = {
        mesh
        for mesh, total in zip(order, np.cumsum([totals[mesh] for mesh in order]), strict=True)
        if total <= _MOST_MERGED
    }
    numbers = np.array([number for number, each in still.items() if each.mesh in chosen])
    if len(numbers) < 2:
        return []
    maps, own = np.array([still[n].transform for n in numbers]), [meshes[still[n].mesh] for n in numbers]
    centers = np.einsum("nij,nj->ni", maps[..., :3], [mesh.center for mesh in own]) + maps[..., 3]
    radii, grains = (
        np.einsum("nij,nj->ni", abs(maps[..., :3]), sides).max(1)
        for sides in ([m.half for m in own], [m.grain for m in own])
    )
    typical = np.quantile(grains, 0.5, weights=[len(mesh.corners) for mesh in own], method="inverted_cdf")
    is_near = abs(centers - np.median(centers, axis=0)).max(1) + radii <= _WIDEST_MERGED / 2 * typical
    return numbers[is_near].tolist() if is_near.sum() > 1 else []
