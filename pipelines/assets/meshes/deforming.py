"""Morph targets and linear blend skinning."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.model import Part, Skin, Targets
from pipelines.assets.meshes.surface import Surface
from pipelines.assets.meshes.transforms import IDENTITY, cofactors, composed, map_points, map_vectors, stretch
from pipelines.assets.meshes.vectors import lengths, unit


class _Morph(NamedTuple):
    part: Part
    targets: Targets
    vertices: slice
    faces: slice


class Deformer:
    """Parts that deform, joined into one surface so that a ray walks one tree. Each vertex blends some bones.

    A bone is a node with a map from the part's space to the node's. A part with no skin has its own node as its bone.
    """

    def __init__(self, parts: Sequence[Part]) -> None:
        surfaces, bones, joints = [], [], []
        self._morphs: list[_Morph] = []
        first_vertex = first_face = first_bone = 0
        for part, copy in ((each, one) for each in parts for one in each.maps):
            vertices, faces = len(part.surface.vertices), len(part.surface.faces)
            bones.append(own := _bones(part, copy))
            surfaces.append(part.surface)
            joints.append(own.joints + first_bone)
            if part.targets:
                spans = slice(first_vertex, first_vertex + vertices), slice(first_face, first_face + faces)
                self._morphs.append(_Morph(part, part.targets, *spans))
            first_vertex, first_face = first_vertex + vertices, first_face + faces
            first_bone += len(own.nodes)
        self.unposed = Surface.joined(surfaces)
        self.nodes = np.concatenate([each.nodes for each in bones])
        self._binds = np.concatenate([each.inverse_binds for each in bones])
        self._joints, self._weights = _side_by_side(joints), _side_by_side([each.weights for each in bones])

    @property
    def morphed_nodes(self) -> set[int]:
        return {morph.part.node for morph in self._morphs}

    def vertices(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> np.ndarray:
        """From each node's map, and the morph weights of the nodes that do not have their own."""
        return map_points(self._morphed_vertices(weights), self._blended(world))

    def posed(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
        """The vertices, and the normals at the corners."""
        maps, normals, faces = self._blended(world), self.unposed.normals, self.unposed.faces
        if normals is not None:
            normals = normals.astype(np.float64)
            for morph in self._morphs:
                if morph.targets.normals is not None:
                    change = _weighted(morph.targets.normals, weights.get(morph.part.node, morph.part.weights))
                    normals[morph.faces] += change[morph.part.surface.faces]
            normals = unit(map_vectors(normals, cofactors(maps).take(faces, 0))).astype(np.float32)
        return map_points(self._morphed_vertices(weights), maps), normals

    def reach(self, distances: np.ndarray, stretches: np.ndarray, weights: Mapping[int, np.ndarray]) -> float:
        """At least how far a vertex gets from the origin, given the nodes' extremes and the greatest morph weights."""
        radius = lengths(self.unposed.vertices).max()
        for part, targets, *_ in self._morphs:
            radius += _weighted(lengths(targets.positions).max(1), abs(weights.get(part.node, part.weights)))
        bound = stretch(self._binds) * radius + lengths(self._binds[:, 3])
        return float((distances[self.nodes] + stretches[self.nodes] * bound).max())

    def _morphed_vertices(self, weights: Mapping[int, np.ndarray]) -> np.ndarray:
        vertices = self.unposed.vertices.copy()
        for part, targets, span, _ in self._morphs:
            vertices[span] += _weighted(targets.positions, weights.get(part.node, part.weights))
        return vertices

    def _blended(self, world: np.ndarray) -> np.ndarray:
        """Each vertex's map."""
        bones = composed(self._binds, world[self.nodes]).reshape(-1, 12)
        maps = np.zeros((len(self.unposed.vertices), 12))
        for joints, weights in zip(self._joints, self._weights, strict=True):
            maps += bones.take(joints, 0) * weights[:, None]
        return maps.reshape(-1, 4, 3)


def _bones(part: Part, copy: np.ndarray) -> Skin:
    """With weights that add up to 1. A vertex with no weight follows the part's node."""
    if not part.skin:
        column = np.ones((len(part.surface.vertices), 1))
        return Skin(np.array([part.node]), copy[None], np.zeros_like(column, np.intp), column)
    nodes, binds, joints, weights = part.skin
    joints, weights, total = joints.astype(np.intp), weights.astype(np.float64), np.zeros(len(weights))
    for column in weights.T:
        total += column
    joints[total == 0, 0], weights[total == 0, 0], total[total == 0] = len(nodes), 1, 1
    return Skin(np.append(nodes, part.node), np.concatenate([binds, [IDENTITY]]), joints, weights / total[:, None])


def _side_by_side(tables: list[np.ndarray]) -> np.ndarray:
    """A row for each influence and a column for each vertex, padded with zeros."""
    width = max(each.shape[1] for each in tables)
    return np.concatenate([np.pad(each, ((0, 0), (0, width - each.shape[1]))) for each in tables]).T.copy()


def _weighted(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros(targets.shape[1:])
    for target, weight in zip(targets, weights.tolist(), strict=False):
        if weight:
            total += target.astype(np.float64) * weight
    return total
