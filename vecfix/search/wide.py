"""The float32 tables that `fused` walks. No bit of a result depends on them: they only have to be conservative.

All are flat arrays of 32-bit words. A reference is a node's offset in words, or `~offset` for a leaf. A tree lies in a
frame, which maps a cube of ±1 to the world. Lengths in the world are in steps.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vecfix.native import native
from vecfix.search.bvh import WIDTH, Bvh

# A node is six rows of four floats, which are its children's low and high faces, and then their four references. The
# root is node 1, so that a reference of 0 can mean the end.
NODE_WORDS, REFERENCES = 32, 6 * WIDTH

_NOWHERE = 1e10
_THINNEST = 2**-12


class Leaf(IntEnum):
    """A leaf's rows, each with a word for each of four triangles."""

    CORNER = 0  # three rows of floats
    FIRST_EDGE = 3
    SECOND_EDGE = 6
    NORMAL = 9  # the edges' cross product
    SIZE = 12  # the longest edge, in the tree's proportions; negative where there is no triangle
    AREA = 13  # the length of the normal, likewise
    INSTANCE = 14  # ints: added to the frame's first
    TRIANGLE = 15


class Frame(IntEnum):
    """A frame's columns."""

    INVERSE = 0  # nine floats, row by row
    ROW_LENGTHS = 9  # three: how far a step in the world can move each coordinate
    EDGE_SLACK = 12  # takes a step in the world, times a size, to the units of an edge function
    PLANE_SLACK = 13  # and times an area, to those of a plane's equation
    ROUNDING = 14  # what float32 can err by, for each step from a ray's origin to the far side of the tree
    RADIUS = 15
    CENTER = 16  # three ints
    FIRST_INSTANCE = 19
    FIRST_NODE = 20  # in words
    FIRST_LEAF = 21
    CENTER_FRACTION = 22  # three floats
    DETAIL = 25  # three: typical triangles for a unit along each axis
    COLUMN_LENGTHS = 28  # three: steps for that unit
    STRETCH = 31  # steps for a unit of size, at most


LEAF_WORDS, FRAME_WORDS = 16 * WIDTH, 32


def proportions_of(half: np.ndarray) -> np.ndarray:
    """The lengths that sizes give to a unit of each axis, for a tree whose box has these half sides."""
    return np.maximum(half / (half.max() or 1), _THINNEST)


class Shape(NamedTuple):
    """What a refit keeps of a wide tree."""

    members: np.ndarray  # as `Bvh.widened` gives it
    references: np.ndarray
    items: np.ndarray  # for each leaf, four numbers or -1

    @classmethod
    def of(cls, bvh: Bvh, proportions: np.ndarray) -> "Shape":
        is_leaf, places = bvh.nodes[:, 7] > 0, np.arange(WIDTH)
        firsts, counts = ~bvh.nodes[is_leaf, 6:7], bvh.nodes[is_leaf, 7:8]
        items = np.where(places < counts, bvh.order[firsts + np.minimum(places, counts - 1)], -1)
        return cls(*references(bvh, proportions, (np.cumsum(is_leaf) - 1).clip(0) * LEAF_WORDS), items)


class Tree(NamedTuple):
    nodes: np.ndarray
    leaves: np.ndarray
    proportions: np.ndarray
    detail: float  # one over a typical triangle's size

    @classmethod
    def of(
        cls,
        shape: Shape,
        boxes: np.ndarray,
        corners: np.ndarray,
        proportions: np.ndarray,
        names: np.ndarray | None = None,
    ) -> "Tree":
        """From the binary nodes' boxes and corners of shape (n, 3, 3), within ±1. `names` are instance and triangle."""
        table = _aligned(len(shape.items), LEAF_WORDS).reshape(-1, LEAF_WORDS // WIDTH, WIDTH)
        floats = table.view(np.float32)
        _fill_leaves(floats, np.ascontiguousarray(shape.items, np.int32), corners, proportions)
        table[:, Leaf.TRIANGLE] = shape.items
        if names is not None:
            table[:, Leaf.INSTANCE :] = names[shape.items].swapaxes(1, 2)
        typical = np.median(floats[:: len(table) // 256 + 1, Leaf.SIZE, 0])
        return cls(nodes(boxes, shape.members, shape.references), table.reshape(-1), proportions, 1 / float(typical))


_FIRST_EDGE, _SECOND_EDGE, _NORMAL, _SIZE, _AREA = map(int, list(Leaf)[1:6])


@native
def _fill_leaves(leaves: np.ndarray, items: np.ndarray, corners: np.ndarray, proportions: np.ndarray) -> None:
    """The rows of floats, which start as zeros."""
    volume = proportions[0] * proportions[1] * proportions[2]
    for leaf in range(len(items)):
        for lane in range(WIDTH):
            item, first, second, third, area = items[leaf, lane], 0.0, 0.0, 0.0, 0.0
            if item < 0:
                leaves[leaf, _SIZE, lane] = -1
                continue
            for axis in range(3):
                a, b, c = corners[item, 0, axis], corners[item, 1, axis], corners[item, 2, axis]
                leaves[leaf, axis, lane] = a
                leaves[leaf, _FIRST_EDGE + axis, lane], leaves[leaf, _SECOND_EDGE + axis, lane] = b - a, c - a
                ab, ac, bc = (b - a) * proportions[axis], (c - a) * proportions[axis], (c - b) * proportions[axis]
                first, second, third = first + ab * ab, second + ac * ac, third + bc * bc
            for axis in range(3):
                i, j = (axis + 1) % 3, (axis + 2) % 3
                normal = np.float64(leaves[leaf, _FIRST_EDGE + i, lane]) * leaves[leaf, _SECOND_EDGE + j, lane]
                normal -= np.float64(leaves[leaf, _FIRST_EDGE + j, lane]) * leaves[leaf, _SECOND_EDGE + i, lane]
                leaves[leaf, _NORMAL + axis, lane] = normal
                scaled = normal * (volume / proportions[axis])
                area += scaled * scaled
            leaves[leaf, _SIZE, lane] = np.sqrt(max(first, second, third)) + 2.0**-20
            leaves[leaf, _AREA, lane] = np.sqrt(area)


def references(bvh: Bvh, proportions: np.ndarray, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The wide nodes' members and references, given the offset of each binary node that is a leaf."""
    members, rows = bvh.widened(tuple(proportions))
    return members, np.where(rows < 0, ~leaves[members], (rows + 1) * NODE_WORDS)


def nodes(boxes: np.ndarray, members: np.ndarray, references: np.ndarray) -> np.ndarray:
    """From each binary node's box."""
    table = _aligned(len(members) + 1, NODE_WORDS)
    faces = np.vstack([boxes, [[_NOWHERE] * 3 + [-_NOWHERE] * 3]]).astype(np.float32)[members]
    table[1:, :REFERENCES] = faces.swapaxes(1, 2).reshape(-1, REFERENCES).view(np.int32)
    table[1:, REFERENCES : REFERENCES + WIDTH] = references
    return table.reshape(-1)


def frames(
    linear: np.ndarray, centers: np.ndarray, proportions: np.ndarray, details: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """A row for each map from the cube to the world. `firsts` has each one's first instance, node and leaf."""
    # The exact test's shear rounds down, which moves a triangle by 0 to 1 step. Half of that is allowed for here.
    linear, centers = _invertible(linear), centers + 0.5
    inverse, determinants = np.linalg.inv(linear), abs(np.linalg.det(linear))
    row_lengths, column_lengths = np.linalg.norm(inverse, axis=2), np.linalg.norm(linear, axis=1)
    scaled = linear / proportions[:, None]
    stretch = np.sqrt(abs(np.einsum("nki,nkj->nij", scaled, scaled)).sum(2).max(1))  # by Gershgorin's theorem
    skew = (row_lengths * column_lengths).mean(1)  # 1 where the axes are at right angles
    rounding = np.minimum(skew * skew * 2**-20, 2**24)  # which leaves every test in doubt, and every slack finite
    scalars = stretch / determinants, stretch * stretch / determinants, rounding, column_lengths.sum(1)
    table = np.zeros((len(linear), FRAME_WORDS), np.int32)
    table.view(np.float32)[:, : Frame.CENTER] = np.column_stack([inverse.reshape(-1, 9), row_lengths, *scalars])
    table[:, Frame.CENTER : Frame.CENTER_FRACTION] = np.column_stack([np.floor(centers), firsts])
    rest = centers % 1, proportions * details[:, None], column_lengths, stretch
    table.view(np.float32)[:, Frame.CENTER_FRACTION :] = np.column_stack(rest)
    return table.reshape(-1)


def joined(tables: list[np.ndarray]) -> np.ndarray:
    if len(tables) == 1:
        return tables[0]
    return np.concatenate(tables, out=_aligned(1, sum(map(len, tables)))[0])


def _invertible(linear: np.ndarray) -> np.ndarray:
    """A map that flattens an axis to under an eighth of a step is widened to that."""
    x, y, z = np.moveaxis(linear, 2, 0)
    largest_face = np.linalg.norm([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=2).max(0)
    is_flat = abs(np.linalg.det(linear)) <= largest_face / 8
    if not is_flat.any():
        return linear
    linear, (left, stretches, right) = linear.copy(), np.linalg.svd(linear[is_flat])
    linear[is_flat] = left * np.maximum(stretches, 1 / 8)[:, None] @ right
    return linear


def _aligned(rows: int, words: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    memory = np.zeros(rows * words + 32, np.int32)
    start = -memory.ctypes.data // 4 % 32
    return memory[start : start + rows * words].reshape(rows, words)
