"""Applies morph targets and linear blend skinning. Every sum has a fixed order, so all machines give the same bits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.model import Part, Skin, Targets
from pipelines.world.surface import Surface, mirrored
from pipelines.world.transform import IDENTITY_MATRIX, cofactors, composed, stretch
from pipelines.world.vectors import dot, lengths
from vecfix.lazy import cached_property


class _Morph(NamedTuple):
    part: Part
    targets: Targets
    vertices: slice


class _Normals(NamedTuple):
    """Lists a surface's normals in order of their vertices. A smooth vertex's corners share one, which saves work."""

    directions: np.ndarray
    vertices: np.ndarray
    of_corners: np.ndarray  # This gives each face's three places among the directions.

    @classmethod
    def of(cls, surface: Surface) -> "_Normals":
        assert surface.normals is not None
        order = np.argsort(surface.faces, axis=None, kind="stable")
        vertices, directions = surface.faces.take(order), surface.normals.reshape(-1, 3).take(order, 0)
        is_new = np.append(True, (vertices[1:] != vertices[:-1]) | (directions[1:] != directions[:-1]).any(1))
        places = np.empty_like(order)
        places[order] = np.cumsum(is_new) - 1
        return cls(directions[is_new].astype(np.float32), vertices[is_new], places.reshape(-1, 3))


class Deformer:
    """Joins the parts that deform into one surface, so that a ray walks one tree. Each vertex blends some bones.

    A bone is a node with a map from the part's space to the node's. A part with no skin has its own node as its bone.
    """

    def __init__(self, parts: Sequence[Part], world: np.ndarray) -> None:
        """`world` has each node's map in a typical pose. A part that it mirrors is wound the other way."""
        surfaces, joints, signs = [], [], []
        self._bones: list[Skin] = []
        self._morphs: list[_Morph] = []
        first_vertex = first_bone = 0
        for part, copy in ((each, one) for each in parts for one in each.maps):
            vertices = slice(first_vertex, first_vertex + len(part.surface.vertices))
            self._bones.append(own := _bones(part, copy))
            is_mirrored = _is_mirrored(own, world)
            surfaces.append(_rewound(part.surface) if is_mirrored else part.surface)
            signs.append(np.full(len(part.surface.vertices), -1 if is_mirrored else 1, np.float32))
            joints.append(own.joints + first_bone)
            if part.targets:
                self._morphs.append(_Morph(part, part.targets, vertices))
            first_vertex, first_bone = vertices.stop, first_bone + len(own.nodes)
        self.unposed = Surface.joined(surfaces)
        self._signs = np.concatenate(signs)
        self.nodes = np.concatenate([each.nodes for each in self._bones])
        self._binds = np.concatenate([each.inverse_binds for each in self._bones])
        influences = zip(_by_influence(joints), _by_influence([each.weights for each in self._bones]), strict=True)
        self._influences = [(joints, shares) for joints, shares in influences if shares.any()]
        self._parts, self._mirrors = parts, _mirrors(self._binds, world[self.nodes])
        self._flipped = {self._mirrored_parts(world): self}

    def wound_for(self, world: np.ndarray) -> "Deformer":
        """Returns itself, or another for a pose that mirrors other parts."""
        if (_mirrors(self._binds, world[self.nodes]) == self._mirrors).all():
            return self
        if (key := self._mirrored_parts(world)) not in self._flipped:
            self._flipped[key] = Deformer(self._parts, world)
        return self._flipped[key]

    def _mirrored_parts(self, world: np.ndarray) -> tuple[bool, ...]:
        return tuple(_is_mirrored(each, world) for each in self._bones)

    @cached_property
    def _normals(self) -> _Normals:
        return _Normals.of(self.unposed)

    @property
    def morphed_nodes(self) -> set[int]:
        return {morph.part.node for morph in self._morphs}

    def vertices(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> np.ndarray:
        """Returns the posed vertices, given each node's map and any morph weights that replace a part's own."""
        return self._skinned(world, weights)[0]

    def posed(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
        """Returns the posed vertices, and the normals at the faces' corners."""
        vertices, maps = self._skinned(world, weights)
        if self.unposed.normals is None:
            return vertices, None
        owners, normals = self._normals.vertices, self._normals.directions.copy()
        for part, targets, span in self._morphs:
            if targets.normals is not None:
                own = slice(*np.searchsorted(owners, [span.start, span.stop]))
                shifts = _weighted(targets.normals, weights.get(part.node, part.weights))
                normals[own] += shifts[owners[own] - span.start]
        normals *= self._signs[owners, None]  # the cofactors of a mirror turn a normal inwards
        return vertices, _turned(normals, maps[:3].take(owners, 2)).take(self._normals.of_corners, 0)

    def reach(self, distances: np.ndarray, stretches: np.ndarray, weights: Mapping[int, np.ndarray]) -> float:
        """Bounds a vertex's distance from the origin, given the nodes' extremes and the greatest morph weights."""
        radius = lengths(self.unposed.vertices).max()
        for part, targets, _ in self._morphs:
            radius += _weighted(lengths(targets.positions).max(1), abs(weights.get(part.node, part.weights)))
        bound = stretch(self._binds) * radius + lengths(self._binds[:, 3])
        return float((distances[self.nodes] + stretches[self.nodes] * bound).max())

    def _skinned(self, world: np.ndarray, weights: Mapping[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Returns the vertices, and the maps that took them there. Those have the vertex last, for numpy's speed."""
        vertices = self.unposed.vertices.copy()
        for part, targets, span in self._morphs:
            vertices[span] += _weighted(targets.positions, weights.get(part.node, part.weights))
        bones, maps = composed(self._binds, world[self.nodes]).transpose(1, 2, 0), np.zeros((4, 3, len(vertices)))
        for joints, shares in self._influences:
            maps += bones.take(joints, 2) * shares
        x, y, z = vertices.T.copy()
        return (x * maps[0] + y * maps[1] + z * maps[2] + maps[3]).T, maps


def _mirrors(binds: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    maps = composed(binds, nodes)
    return dot(maps[:, 0], cofactors(maps)[:, 0]) < 0


def _is_mirrored(skin: Skin, world: np.ndarray) -> bool:
    """Tells whether most vertices follow a bone that mirrors them."""
    mirrors = _mirrors(skin.inverse_binds, world[skin.nodes])
    strongest = np.take_along_axis(skin.joints, skin.weights.argmax(1)[:, None], 1)
    return bool(2 * np.count_nonzero(mirrors[strongest]) > len(strongest))


def _rewound(surface: Surface) -> Surface:
    normals = None if surface.normals is None else surface.normals[:, ::-1]
    attributes = mirrored(surface.attributes)
    return Surface(f"rewound {surface.digest}", surface.vertices, surface.faces[:, ::-1].copy(), normals, attributes)


def _turned(normals: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Maps each normal by the cofactors of its own axes, which keeps it at right angles to a stretched surface."""
    others, shares = ((1, 2), (2, 0), (0, 1)), normals.T.astype(np.float64, order="C")
    across = np.array([[axes[a, i] * axes[b, j] - axes[a, j] * axes[b, i] for i, j in others] for a, b in others])
    turned = shares[0] * across[0] + shares[1] * across[1] + shares[2] * across[2]
    length = lengths(turned.T)
    return (turned * np.divide(1, length, out=np.zeros_like(length), where=length > 0)).T.astype(np.float32, order="C")


def _bones(part: Part, copy: np.ndarray) -> Skin:
    """Returns the part's skin, with weights that add up to 1. A vertex with no weight follows the part's node."""
    if not part.skin:
        column = np.ones((len(part.surface.vertices), 1))
        return Skin(np.array([part.node]), copy[None], np.zeros_like(column, np.intp), column)
    nodes, binds, joints, weights = part.skin
    joints, weights, total = joints.astype(np.intp), weights.astype(np.float64), np.zeros(len(weights))
    for column in weights.T:
        total += column
    joints[total == 0, 0], weights[total == 0, 0], total[total == 0] = len(nodes), 1, 1
    return Skin(
        np.append(nodes, part.node), np.concatenate([binds, [IDENTITY_MATRIX]]), joints, weights / total[:, None]
    )


def _by_influence(tables: list[np.ndarray]) -> np.ndarray:
    """Joins the parts' joints or weights as (influence, vertex). Parts with fewer influences are padded with zeros."""
    width = max(each.shape[1] for each in tables)
    return np.concatenate([np.pad(each, ((0, 0), (0, width - each.shape[1]))) for each in tables]).T.copy()


def _weighted(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.zeros(targets.shape[1:])
    for target, weight in zip(targets, weights.tolist(), strict=False):
        if weight:
            total += target.astype(np.float64) * weight
    return total
