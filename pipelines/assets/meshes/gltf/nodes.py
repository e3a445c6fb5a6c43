"""The node tree of the default scene, and where it puts each mesh."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.gltf.document import Document, Node, item
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.vectors import cross, dot, mapped
from pipelines.limits import MAX_MESH_NODES


class Transform(NamedTuple):
    axes: np.ndarray  # where x, y and z go
    origin: np.ndarray

    @classmethod
    def of(cls, node: Node) -> "Transform":
        if node.matrix is not None:
            columns = np.reshape(node.matrix, (4, 4))
            return cls(columns[:3, :3], columns[3, :3])
        spin, w = np.array(node.rotation[:3], float), node.rotation[3]
        twist = 2 * cross(spin, np.eye(3)) / (dot(spin, spin) + w * w or 1)  # a zero quaternion does not turn
        axes = (np.eye(3) + w * twist + cross(spin, twist)) * np.reshape(node.scale, (3, 1))
        return cls(axes, np.array(node.translation, float))

    def points(self, points: np.ndarray) -> np.ndarray:
        return mapped(points, self.axes) + self.origin

    def within(self, outer: "Transform") -> "Transform":
        return Transform(mapped(self.axes, outer.axes), outer.points(self.origin))


_IDENTITY = Transform(np.eye(3), np.zeros(3))


def instances(document: Document) -> Iterator[tuple[int, Transform]]:
    """The index of each mesh that is drawn, and its place. A file with no nodes gives all of its meshes."""
    if not document.nodes:
        yield from ((mesh, _IDENTITY) for mesh in range(len(document.meshes)))
        return
    for index, transform in walk(document):
        if (mesh := document.nodes[index].mesh) is not None:
            item(document.meshes, mesh, f"nodes[{index}].mesh")
            yield mesh, transform


def walk(document: Document) -> Iterator[tuple[int, Transform]]:
    """Depth first, with each node's transform to the scene. A node with several parents is visited under each."""
    waiting = [(index, _IDENTITY, 0) for index in _roots(document)]
    ancestors: dict[int, None] = {}  # in order
    visits = len(waiting)
    while waiting:
        index, outer, depth = waiting.pop()
        while len(ancestors) > depth:
            ancestors.popitem()
        if index in ancestors:
            raise MeshError(f"nodes[{index}] is its own ancestor; nodes should be a tree")
        ancestors[index] = None
        node = document.nodes[index]
        if (visits := visits + len(node.children)) > MAX_MESH_NODES:
            raise MeshError(f"its scene has more than the limit of {MAX_MESH_NODES:,} nodes")
        transform = Transform.of(node).within(outer)
        waiting += [(child, transform, depth + 1) for child in node.children]
        yield index, transform


def _roots(document: Document) -> list[int]:
    """Some programs list every node in the scene, so those below another are left out. No scene means all nodes."""
    listed = list(range(len(document.nodes)))
    if document.scenes:
        listed = list(dict.fromkeys(item(document.scenes, document.scene, "scene").nodes))
    for index in listed:
        item(document.nodes, index, f"one of scenes[{document.scene}].nodes")
    below = _descendants(document, listed)
    roots = [index for index in listed if index not in below]
    reached = _descendants(document, roots)
    return roots + [index for index in listed if index in below and index not in reached]  # the latter lead to a cycle


def _descendants(document: Document, nodes: list[int]) -> set[int]:
    found: set[int] = set()
    waiting = list(nodes)
    while waiting:
        for child in document.nodes[index := waiting.pop()].children:
            if child not in found:
                item(document.nodes, child, f"one of nodes[{index}].children")
                found.add(child)
                waiting.append(child)
    return found
