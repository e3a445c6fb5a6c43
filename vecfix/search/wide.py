"""Builds the float32 tables that `fused` walks. They only have to be conservative: no result's bits depend on them.

All are flat arrays of 32-bit words. A reference is a node's offset in words, or `~offset` for a leaf. A tree lies in a
frame, which maps a cube of ±1 to the world. Lengths in the world are in steps.
"""

from enum import IntEnum
from functools import reduce
from typing import NamedTuple

import numpy as np

from vecfix.search.bvh import WIDTH, Bvh

# A node is six rows of four floats, which are its children's low and high faces, and then their four references. The
# root is node 1, so that a reference of 0 can mean the end.
NODE_WORDS, REFERENCES = 32, 6 * WIDTH

_NOWHERE = 1e10
_THINNEST = 2**-12
_ROW = np.dtype((np.void, 4 * WIDTH))  # numpy moves a leaf's row faster as one item than as four.
_SIZE_MARGIN = 2**-20  # This covers float32's rounding of a triangle's corners and of its size.
_LEAVES_AT_ONCE = 1 << 12  # This keeps temporary arrays small.


class Leaf(IntEnum):
    """A leaf has these rows, each with a word for each of four triangles. A vector takes three rows of floats."""

    CORNER = 0
    FIRST_EDGE = 3
    SECOND_EDGE = 6
    NORMAL = 9  # This is the edges' cross product.
    SIZE = 12  # This is the longest edge, in the tree's proportions. It is negative where there is no triangle.
    AREA = 13  # This is the normal's length, in the same proportions.
    INSTANCE = 14  # This int is added to the frame's first instance.
    TRIANGLE = 15


class Frame(IntEnum):
    """A frame has these columns. The centre and the three firsts are ints, and the rest are floats."""

    INVERSE = 0  # The matrix is stored row by row.
    ROW_LENGTHS = 9  # A step in the world can move each coordinate this far.
    EDGE_SLACK = 12  # This takes a step in the world, times a size, to the units of an edge function.
    PLANE_SLACK = 13  # This takes a step, times an area, to the units of a plane's equation.
    ROUNDING = 14  # float32 can err by this for each step from a ray's origin to the far side of the tree.
    RADIUS = 15
    CENTER = 16
    FIRST_INSTANCE = 19
    FIRST_NODE = 20  # This and the next are offsets in words.
    FIRST_LEAF = 21
    CENTER_FRACTION = 22
    DETAIL = 25  # A unit along each axis spans this many typical triangles.
    COLUMN_LENGTHS = 28  # A unit along each axis is this many steps.
    STRETCH = 31  # A unit of size is at most this many steps.


LEAF_WORDS, FRAME_WORDS = 16 * WIDTH, 32


def proportions_of(half: np.ndarray) -> np.ndarray:
    """Returns the lengths that sizes give to a unit of each axis, for a tree whose box has these half sides."""
    return np.maximum(half / (half.max() or 1), _THINNEST)


class Shape(NamedTuple):
    """A refit keeps this much of a wide tree."""

    members: np.ndarray  # These come from `Bvh.widened`.
    references: np.ndarray
    items: np.ndarray  # Each leaf has four triangles' numbers, with -1 for an empty place.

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
    detail: float  # This is one over a typical triangle's size.

    @classmethod
    def of(
        cls,
        shape: Shape,
        boxes: np.ndarray,
        corners: np.ndarray,
        proportions: np.ndarray,
        names: np.ndarray | None = None,
    ) -> "Tree":
        """Fills the tables from the binary nodes' boxes and from corners of shape (n, 3, 3), all within ±1.

        `names` has an instance's number and a triangle's for each triangle.
        """
        table = _aligned(len(shape.items), LEAF_WORDS).reshape(-1, LEAF_WORDS // WIDTH, WIDTH)
        floats = table.view(np.float32)
        for start in range(0, len(table), _LEAVES_AT_ONCE):
            batch = slice(start, start + _LEAVES_AT_ONCE)
            _fill_leaves(floats[batch], shape.items[batch], corners, proportions)
        table[:, Leaf.TRIANGLE] = shape.items
        if names is not None:
            table[:, Leaf.INSTANCE :] = names[shape.items].swapaxes(1, 2)
        sizes = np.sort(floats[:: len(table) // 256 + 1, Leaf.SIZE, 0])
        typical = sizes[len(sizes) // 2]
        return cls(nodes(boxes, shape.members, shape.references), table.reshape(-1), proportions, 1 / float(typical))


def _fill_leaves(leaves: np.ndarray, items: np.ndarray, corners: np.ndarray, proportions: np.ndarray) -> None:
    """Writes the leaves' rows of floats. An empty place gets zeros and a negative size."""
    triangles, scales = corners.take(items, 0), proportions[:, None, None]
    triangles[items < 0] = 0
    a, b, c = triangles.transpose(2, 3, 0, 1).copy()  # Each is indexed by axis, leaf and place.
    edges = b - a, c - a, c - b
    u, v = (edge.astype(np.float64) for edge in edges[:2])
    normal = np.array([u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))])
    longest = np.sqrt(reduce(np.maximum, (np.square(edge * scales.astype(np.float32)).sum(0) for edge in edges)))
    size = np.where(items < 0, -1, longest * (1 + _SIZE_MARGIN) + _SIZE_MARGIN)
    area = np.sqrt(np.square(normal * (proportions.prod() / scales)).sum(0))
    rows = np.concatenate([a, *edges[:2], normal, size[None], area[None]], dtype=np.float32)
    leaves.view(_ROW)[:, : Leaf.INSTANCE] = rows.view(_ROW).swapaxes(0, 1)


def references(bvh: Bvh, proportions: np.ndarray, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the wide nodes' members and references, given the offset of each binary node that is a leaf."""
    members, rows = bvh.widened(tuple(proportions))
    return members, np.where(rows < 0, ~leaves[members], (rows + 1) * NODE_WORDS)


def nodes(boxes: np.ndarray, members: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Returns the table of wide nodes, given each binary node's box."""
    table = _aligned(len(members) + 1, NODE_WORDS)
    faces = np.vstack([boxes, [[_NOWHERE] * 3 + [-_NOWHERE] * 3]]).astype(np.float32).take(members, 0)
    table[1:, :REFERENCES] = faces.swapaxes(1, 2).reshape(-1, REFERENCES).view(np.int32)
    table[1:, REFERENCES : REFERENCES + WIDTH] = references
    return table.reshape(-1)


def frames(
    linear: np.ndarray, centers: np.ndarray, proportions: np.ndarray, details: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """Returns a row for each map from the cube to the world. `firsts` has each one's first instance, node and leaf."""
    # The exact test's shear rounds down, which moves a triangle by 0 to 1 step. Half of that is allowed for here.
    linear, centers = _invertible(linear), centers + 0.5
    inverse, determinants = np.linalg.inv(linear), abs(np.linalg.det(linear))
    row_lengths, column_lengths = np.linalg.norm(inverse, axis=2), np.linalg.norm(linear, axis=1)
    scaled = linear / proportions[:, None]
    # Gershgorin's theorem bounds the stretch.
    stretch = np.sqrt(abs(np.einsum("nki,nkj->nij", scaled, scaled)).sum(2).max(1))
    skew = (row_lengths * column_lengths).mean(1)  # This is 1 where the axes are at right angles.
    rounding = np.minimum(skew * skew * 2**-20, 2**24)  # The cap leaves every test in doubt, but finite.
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
    """Returns zeros that start on a cache line."""
    memory = np.zeros(rows * words + 32, np.int32)
    start = -memory.ctypes.data // 4 % 32
    return memory[start : start + rows * words].reshape(rows, words)
