"""The node tree of the default scene."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.gltf.document import Document, Node, item
from pipelines.assets.meshes.hierarchy import Hierarchy
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.quaternions import from_matrices
from pipelines.limits import MAX_MESH_NODES


class Tree(NamedTuple):
    """A node of the file that has several parents is in the hierarchy once under each."""

    hierarchy: Hierarchy
    shown: list[tuple[int, int, Node]]  # each node to draw: its number in the hierarchy, its index in the file, and it
    numbers: dict[int, list[int]]  # in the hierarchy, by index in the file


def read_tree(document: Document) -> Tree:
    """A file with no nodes shows all of its meshes. Nodes outside the scene are not shown, but may be joints."""
    if not document.nodes:
        document = document.model_copy(
            update={"nodes": [Node(mesh=mesh) for mesh in range(len(document.meshes))] or [Node()], "scenes": []}
        )
    listed = list(range(len(document.nodes)))
    if document.scenes:
        listed = list(dict.fromkeys(item(document.scenes, document.scene, "scene").nodes))
        for index in listed:
            item(document.nodes, index, f"one of scenes[{document.scene}].nodes")
    visits = list(_walk(document, _roots(document, listed), 0))
    in_scene, seen = len(visits), {index for index, _ in visits}
    visits += _walk(document, _roots(document, [n for n in range(len(document.nodes)) if n not in seen]), in_scene)
    nodes = [document.nodes[index] for index, _ in visits]
    hierarchy = Hierarchy(
        tuple(node.name for node in nodes),
        np.array([parent for _, parent in visits]),
        np.array([node.translation for node in nodes], np.float64),
        np.array([node.rotation for node in nodes], np.float64),
        np.array([node.scale for node in nodes], np.float64),
        from_matrices(np.array([node.matrix or [np.nan] * 16 for node in nodes])),
    )
    is_hidden = hierarchy.with_descendants(n for n, node in enumerate(nodes) if not node.extensions.visibility.visible)
    numbers: dict[int, list[int]] = {}
    for number, (index, _) in enumerate(visits):
        numbers.setdefault(index, []).append(number)
    for n in np.flatnonzero(is_hidden).tolist():
        nodes[n] = Node(name=nodes[n].name, camera=nodes[n].camera)  # a hidden camera still sees
    return Tree(hierarchy, [(n, visits[n][0], nodes[n]) for n in range(in_scene)], numbers)


def _walk(document: Document, roots: list[int], number: int) -> Iterator[tuple[int, int]]:
    """Walks depth first, and yields each node's index, and the number of its parent's visit.

    Visits are numbered from `number`.
    """
    waiting = [(index, -1, 0) for index in reversed(roots)]
    ancestors: dict[int, None] = {}  # in order
    while waiting:
        index, parent, depth = waiting.pop()
        while len(ancestors) > depth:
            ancestors.popitem()
        if index in ancestors:
            raise MeshError(f"nodes[{index}] is its own ancestor; nodes should be a tree")
        ancestors[index] = None
        waiting += [(child, number, depth + 1) for child in reversed(document.nodes[index].children)]
        if (number := number + 1) + len(waiting) > MAX_MESH_NODES:
            raise MeshError(f"it has more than the limit of {MAX_MESH_NODES:,} nodes")
        yield index, parent


def _roots(document: Document, listed: list[int]) -> list[int]:
    """Some programs list every node in the scene, so those below another are left out."""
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
