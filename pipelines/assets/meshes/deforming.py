"""Morph targets and linear blend skinning."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.model import Part, Skin, Targets
from pipelines.assets.meshes.surface import Surface
from pipelines.assets.meshes.transforms import IDENTITY, composed, stretch
from pipelines.assets.meshes.vectors import lengths
from vecfix.native import native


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
        self._joints, self._weights = _padded(joints), _padded([each.weights for each in bones])

    @property
    def morphed_nodes(self) -> set[int]:
        return {morph.part.node for morph in self._morphs}

    def vertices(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> np.ndarray:
        """From each node's map, and the morph weights of the nodes that do not have their own."""
        return self._skinned(world, weights)[0]

    def posed(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
        """The vertices, and the normals at the corners."""
        vertices, maps = self._skinned(world, weights)
        if self.unposed.normals is None:
            return vertices, None
        normals = np.array(self.unposed.normals, np.float32, order="C")
        for part, targets, _, span in self._morphs:
            if targets.normals is not None:
                normals[span] += _weighted(targets.normals, weights.get(part.node, part.weights))[part.surface.faces]
        _turn_normals(maps, np.ascontiguousarray(self.unposed.faces, np.int32), normals)
        return vertices, normals

    def reach(self, distances: np.ndarray, stretches: np.ndarray, weights: Mapping[int, np.ndarray]) -> float:
        """At least how far a vertex gets from the origin, given the nodes' extremes and the greatest morph weights."""
        radius = lengths(self.unposed.vertices).max()
        for part, targets, *_ in self._morphs:
            radius += _weighted(lengths(targets.positions).max(1), abs(weights.get(part.node, part.weights)))
        bound = stretch(self._binds) * radius + lengths(self._binds[:, 3])
        return float((distances[self.nodes] + stretches[self.nodes] * bound).max())

    def _skinned(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The vertices, and the map that took each there."""
        vertices = self.unposed.vertices.copy()
        for part, targets, span, _ in self._morphs:
            vertices[span] += _weighted(targets.positions, weights.get(part.node, part.weights))
        bones, maps = composed(self._binds, world[self.nodes]), np.zeros((len(vertices), 4, 3))
        _skin(np.ascontiguousarray(bones), self._joints, self._weights, vertices, maps)
        return vertices, maps


@native
def _skin(bones: np.ndarray, joints: np.ndarray, weights: np.ndarray, vertices: np.ndarray, maps: np.ndarray) -> None:
    """Adds each vertex's bones to its map, and moves it by that."""
    for vertex in range(len(vertices)):
        for influence in range(joints.shape[1]):
            bone, weight = joints[vertex, influence], weights[vertex, influence]
            for cell in range(12 if weight else 0):
                maps[vertex, cell // 3, cell % 3] += bones[bone, cell // 3, cell % 3] * weight
        x, y, z = vertices[vertex, 0], vertices[vertex, 1], vertices[vertex, 2]
        for axis in range(3):
            turned = x * maps[vertex, 0, axis] + y * maps[vertex, 1, axis] + z * maps[vertex, 2, axis]
            vertices[vertex, axis] = turned + maps[vertex, 3, axis]


@native
def _turn_normals(maps: np.ndarray, faces: np.ndarray, normals: np.ndarray) -> None:
    """By the cofactors of their vertices' maps, which keeps them at right angles to a stretched surface."""
    for face in range(len(faces)):
        for corner in range(3):
            vertex, x, y, z = faces[face, corner], 0.0, 0.0, 0.0
            for axis in range(3):
                a, b, share = (axis + 1) % 3, (axis + 2) % 3, np.float64(normals[face, corner, axis])
                x += share * (maps[vertex, a, 1] * maps[vertex, b, 2] - maps[vertex, a, 2] * maps[vertex, b, 1])
                y += share * (maps[vertex, a, 2] * maps[vertex, b, 0] - maps[vertex, a, 0] * maps[vertex, b, 2])
                z += share * (maps[vertex, a, 0] * maps[vertex, b, 1] - maps[vertex, a, 1] * maps[vertex, b, 0])
            length = np.sqrt(x * x + y * y + z * z)
            scale = 1 / length if length > 0 else 0.0
            normals[face, corner, 0], normals[face, corner, 1] = x * scale, y * scale
            normals[face, corner, 2] = z * scale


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


def _padded(tables: list[np.ndarray]) -> np.ndarray:
    """End to end, padded with zeros to the most influences."""
    width = max(each.shape[1] for each in tables)
    return np.concatenate([np.pad(each, ((0, 0), (0, width - each.shape[1]))) for each in tables])


def _weighted(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros(targets.shape[1:])
    for target, weight in zip(targets, weights.tolist(), strict=False):
        if weight:
            total += target.astype(np.float64) * weight
    return total
