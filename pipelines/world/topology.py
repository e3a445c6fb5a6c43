"""Finds how triangles join up, and which way is out.

Corner 3t + k is corner k of triangle t, and also names the edge from there to the triangle's next corner.
"""

from typing import NamedTuple

import numpy as np

from pipelines.world.vectors import across, batches, cross, dot, lengths, unit

_WELD_BITS = 21  # three such coordinates make one key
_MOST_HOLDERS = 256
_LAYER_COSINE = 0.9  # between two triangles on an edge that lie on each other, as a quad's two cuts nearly do
# For an edge of three or four triangles, the ways to sort them into two sides. A lone one stands for both of its side.
_SIDES = {3: [(0, 1, 2, 2), (0, 2, 1, 1), (1, 2, 0, 0)], 4: [(0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2)]}
_LEAST_VOLUME = 0.01  # six times a shell's, over its area to the power 1.5; a ball has 0.56
_NORMAL_STEPS = 251  # odd, so that no common normal falls between two steps


def welded(vertices: np.ndarray) -> np.ndarray:
    """Numbers vertices in the unit cube. Those at one place share a number, since files repeat them along seams."""
    x, y, z = np.rint(vertices * (2**_WELD_BITS - 2)).astype(np.int64).T
    return np.unique((x << _WELD_BITS | y) << _WELD_BITS | z, return_inverse=True)[1].astype(np.int32)


class Adjacency(NamedTuple):
    first: np.ndarray  # the two sides of each edge at which a surface goes on from one triangle to another
    second: np.ndarray
    loose: np.ndarray  # the edges that only one has
    crowded: np.ndarray  # one side of each that more than two have

    def turned(self, is_turned: np.ndarray) -> "Adjacency":
        """Returns the adjacency once those triangles' corners are reversed, which swaps their edges 0 and 1."""
        if not is_turned.any():
            return self
        return Adjacency(*(each + is_turned[each // 3] * np.array([1, -1, 0], np.int32)[each % 3] for each in self))


def inside_out(
    vertices: np.ndarray, faces: np.ndarray, places: np.ndarray, adjacency: Adjacency
) -> tuple[np.ndarray, np.ndarray]:
    """Marks the triangles to turn over, so that neighbours agree and closed shells face out. A cavity stays one.

    Also marks those of the shells that face inward as they are, and have at most small holes.
    """
    count, starts = len(faces), places[faces].ravel()
    first, second, loose, _ = adjacency
    if (disagree := starts[first] == starts[second]).any():
        a, b = first // 3 * 2, second // 3 * 2
        sides = components(2 * count, np.concatenate([a, a + 1]), np.concatenate([b + disagree, b + ~disagree]))
        is_turned, lowest = sides[::2] > sides[1::2], np.minimum(sides[::2], sides[1::2])
    else:
        is_turned, lowest = np.zeros(count, bool), components(count, first // 3, second // 3)
    shell = np.unique(lowest, return_inverse=True)[1]
    volumes, areas, origins = np.empty(count), np.empty(count), vertices[faces[lowest // (1 + disagree.any()), 0]]
    for part in batches(count):
        corners = vertices.take(faces[part], 0)
        normals = across(corners)
        volumes[part], areas[part] = dot(corners[:, 0] - origins[part], normals), np.sqrt(dot(normals, normals))
    signs = np.where(is_turned, -1, 1)
    is_turned ^= (np.bincount(shell, areas * signs) < 0)[shell]  # as most of the shell has it
    volume = np.bincount(shell, np.where(is_turned, -volumes, volumes))
    rims, area = (
        lengths(vertices[faces.ravel()[loose]] - vertices[faces.ravel()[next_corner(loose)]]),
        np.bincount(shell, areas) / 2,
    )
    rim = np.bincount(shell[loose // 3], rims, len(volume))
    is_inward = (volume < -_LEAST_VOLUME * area * np.sqrt(area)) & (rim * rim < area)
    volume[shell[loose // 3]] = 0
    if (volume < 0).any():
        is_turned ^= (volume[_holders(vertices, faces, shell, volume)] < 0)[shell]
    return is_turned, is_inward[shell]


def backed(vertices: np.ndarray, faces: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Marks the triangles that lie back to back with others, as the two sides of a card do, however each side is cut.

    Each corner of such a triangle is also a corner of one whose normal is the reverse of its own.
    """
    normals = np.concatenate([unit(across(vertices.take(faces[part], 0))) for part in batches(len(faces))])
    x, y, z = np.rint(normals * _NORMAL_STEPS).astype(np.int64).T
    directions, corners = ((x << 10) + y << 10) + z, places[faces].astype(np.int64) << 32
    keys = np.sort(corners + directions[:, None], None)
    found = np.flatnonzero(directions)
    for column in corners.T:
        wanted = column[found] - directions[found]
        found = found[keys[np.searchsorted(keys, wanted) % len(keys)] == wanted]
    return np.bincount(found, minlength=len(faces)) > 0


def _holders(vertices: np.ndarray, faces: np.ndarray, shell: np.ndarray, volume: np.ndarray) -> np.ndarray:
    """Returns, for each shell, the largest closed one whose box holds its own, or else the shell itself."""
    low, high = np.full((len(volume), 3), np.inf), np.full((len(volume), 3), -np.inf)
    for column in faces.T:
        np.minimum.at(low, shell, vertices[column])
        np.maximum.at(high, shell, vertices[column])
    holders = np.arange(len(volume))
    for each in np.argsort(np.abs(volume), kind="stable")[-_MOST_HOLDERS:]:
        if volume[each]:
            holders[((low > low[each]) & (high < high[each])).all(1)] = each
    return holders


def next_corner(corners: np.ndarray) -> np.ndarray:
    return corners + 1 - np.int32(3) * (corners - corners // 3 * 3 == 2)


def pair_keys(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Returns one number for each pair of indices, whichever comes first."""
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def adjacency_of(vertices: np.ndarray, faces: np.ndarray, places: np.ndarray) -> Adjacency:
    """Where a surface has two layers, as when its faces are listed in both windings, each layer is joined up alone."""
    ends = np.roll(triples := places[faces], -1, 1)
    is_long = triples != ends
    edges = np.flatnonzero(np.repeat(is_long[:, 0] & is_long[:, 1] & is_long[:, 2], 3)).astype(np.int32)
    keys = pair_keys(triples, ends).ravel()[edges]
    order = np.argsort(keys, kind="stable")
    runs = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
    edges, lengths, runs = edges[order], np.diff(runs), runs[:-1]
    links = [edges[runs[lengths == 2, None] + np.arange(2)]]
    for count in _SIDES:
        shared = edges[runs[lengths == count, None] + np.arange(count)]
        links += [_layers(vertices, faces, places, shared[part]) for part in batches(len(shared))]
    first, second = np.concatenate(links).T.copy()
    return Adjacency(first, second, edges[runs[lengths == 1]], edges[runs[lengths > 2]])


def _layers(vertices: np.ndarray, faces: np.ndarray, places: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Pairs up the edges to join, from rows of those in one place. Other junctions, such as a fin's, give none."""
    corners, orders = faces.ravel(), np.array(_SIDES[shared.shape[1]])
    start, end, tip = (vertices[corners[shared // 3 * 3 + (shared + step) % 3]] for step in range(3))
    wings = unit(cross(cross(end - start, tip - start), end - start))[:, orders]  # from the edge into each triangle
    nearness = np.minimum(dot(wings[:, :, 0], wings[:, :, 1]), dot(wings[:, :, 2], wings[:, :, 3]))
    a, b, c, d = np.take_along_axis(shared, orders[nearness.argmax(1)], 1)[nearness.max(1) > _LAYER_COSINE].T
    is_swapped = (places[corners[a]] == places[corners[c]]) & (places[corners[b]] != places[corners[c]])
    a, b = np.where(is_swapped, b, a), np.where(is_swapped, a, b)
    return np.concatenate([np.column_stack([a, c]), np.column_stack([b, d])[c != d]])


def components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Returns, for each of `count` things, the lowest that the links from `a` to `b` join it to."""
    root = np.arange(count, dtype=np.int32)
    while len(a):
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(higher := root.take(root), root):
            root = higher
        a, b = root.take(a), root.take(b)
        apart = np.flatnonzero(a != b)
        a, b = a.take(apart), b.take(apart)
    return root
