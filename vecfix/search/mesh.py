"""Holds a triangle mesh in its own coordinates, with the trees that are built once for it."""

import numpy as np

from vecfix.lazy import cached_property
from vecfix.search import wide
from vecfix.search.bvh import WIDTH, Bvh

COORDINATE_BITS = 29  # a mesh's box runs from -2^29 to 2^29 on each axis
CORNER_WORDS, PLACEMENT_WORDS = 9, 18  # in a row of each of those tables
FIRST_TRIANGLE_WORD = 16  # of a placement
UNIT = np.float32(2**-COORDINATE_BITS)


class TriangleMesh:
    """Triangles are numbered as `faces` lists them. Given a mesh `like` it, with the same faces, trees are refitted."""

    def __init__(self, vertices: np.ndarray, faces: np.ndarray, like: "TriangleMesh | None" = None) -> None:
        axes = np.ascontiguousarray(vertices.T)
        low, high = axes.min(1), axes.max(1)
        self.center, self.half = (low + high) / 2, (high - low) / 2
        self.proportions = wide.proportions_of(self.half)
        scaled = (vertices - self.center) / np.where(self.half, self.half, 1) * 2**COORDINATE_BITS
        self.corners = np.rint(scaled).clip(-(2**COORDINATE_BITS), 2**COORDINATE_BITS).astype(np.int32).take(faces, 0)
        a, b, c = np.ascontiguousarray(self.corners.swapaxes(0, 1))
        boxes = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
        self.bvh: Bvh = like.bvh.refitted(boxes) if like else Bvh.of(boxes, WIDTH, tuple(self.proportions))
        self.shape: wide.Shape = like.shape if like else wide.Shape.of(self.bvh, self.proportions)

    @cached_property
    def tree(self) -> wide.Tree:
        return self.named_tree(None)

    def named_tree(self, names: np.ndarray | None) -> wide.Tree:
        return wide.Tree.of(
            self.shape, self.bvh.nodes[:, :6] * UNIT, self.corners.astype(np.float32) * UNIT, self.proportions, names
        )

    @cached_property
    def grain(self) -> np.ndarray:
        """Returns the sides of a typical triangle's box, in the mesh's own units."""
        return np.median(np.ptp(self.corners[:: len(self.corners) // 256 + 1], axis=1), axis=0) * UNIT * self.half

    @cached_property
    def radius(self) -> float:
        """Returns the radius of a sphere about the centre that holds the mesh, where its box is a cube of ±1."""
        scaled = self.corners.reshape(-1, 3).astype(np.float32) * UNIT
        return float(np.sqrt(np.einsum("ni,ni->n", scaled, scaled).max())) + 2**-20

    @cached_property
    def hull(self) -> np.ndarray:
        """Returns 16 nodes' boxes, within ±1, that hold the mesh. Turned, they are tighter than its own box."""
        nodes, members = self.bvh.nodes, np.zeros(1, np.int64)
        for _ in range(4):
            inner = nodes[members[nodes[members, 7] == 0], 6] >> 2
            members = np.concatenate([members[nodes[members, 7] != 0], inner, inner + 1])
        return np.resize(nodes[members, :6], (16, 6)) * 2.0**-COORDINATE_BITS
