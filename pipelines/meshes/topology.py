"""How triangles join up: which way is out, and which corners share a smooth normal.

Corner 3t + k is corner k of triangle t, and also names the edge from there to the triangle's next corner.
"""

import numpy as np

from pipelines.meshes.vectors import across, batches, dot, unit

_WELD_BITS = 21  # three such coordinates make one key
_CREASE_COSINE = 0.77  # just under 40 degrees
_MOST_HOLDERS = 256


def welded(vertices: np.ndarray) -> np.ndarray:
    """A number for each vertex in the unit cube, shared by those at one place: files repeat them along seams."""
    x, y, z = np.rint(vertices * (2**_WELD_BITS - 2)).astype(np.int64).T
    return np.unique((x << _WELD_BITS | y) << _WELD_BITS | z, return_inverse=True)[1].astype(np.int32)


def inside_out(vertices: np.ndarray, faces: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The triangles to turn over, so that neighbours agree and closed shells face out. A cavity stays a cavity."""
    count, starts = len(faces), places[faces].ravel()
    first, second, loose = _seams(starts)
    a, b, disagree = first // 3 * 2, second // 3 * 2, starts[first] == starts[second]
    sides = _groups(2 * count, np.concatenate([a, a + 1]), np.concatenate([b + disagree, b + ~disagree]))
    is_turned = sides[::2] > sides[1::2]
    shell = np.unique(np.minimum(sides[::2], sides[1::2]), return_inverse=True)[1]
    volumes, areas = np.empty(count), np.empty(count)
    for part in batches(count):
        corners = vertices[faces[part]]
        normals = across(corners)
        volumes[part], areas[part] = dot(corners[:, 0], normals), np.sqrt(dot(normals, normals))
    signs = np.where(is_turned, -1, 1)
    is_turned ^= (np.bincount(shell, areas * signs) < 0)[shell]  # as most of the shell has it
    volume = np.bincount(shell, np.where(is_turned, -volumes, volumes))
    volume[shell[loose // 3]] = 0
    if not (volume < 0).any():
        return is_turned
    return is_turned ^ (volume[_holders(vertices, faces, shell, volume)] < 0)[shell]


def _holders(vertices: np.ndarray, faces: np.ndarray, shell: np.ndarray, volume: np.ndarray) -> np.ndarray:
    """For each shell, the largest closed one whose box holds its own; or itself."""
    low, high = np.full((len(volume), 3), np.inf), np.full((len(volume), 3), -np.inf)
    for column in faces.T:
        np.minimum.at(low, shell, vertices[column])
        np.maximum.at(high, shell, vertices[column])
    holders = np.arange(len(volume))
    for each in np.argsort(np.abs(volume), kind="stable")[-_MOST_HOLDERS:]:
        if volume[each]:
            holders[((low > low[each]) & (high < high[each])).all(1)] = each
    return holders


def smooth_normals(vertices: np.ndarray, faces: np.ndarray, places: np.ndarray) -> np.ndarray | None:
    """At each corner, the mean by angle of the faces around it, up to any crease. None if all stay flat."""
    flat, angles = np.empty((len(faces), 3)), np.empty((len(faces), 3))
    for part in batches(len(faces)):
        corners = vertices[faces[part]]
        edges = unit(np.roll(corners, -1, 1) - corners)
        flat[part], angles[part] = unit(across(corners)), _arccos(-dot(edges, np.roll(edges, 1, 1)))
    first, second, _ = _seams(places[faces].ravel())
    cosines = dot(flat[first // 3], flat[second // 3])
    is_smooth = cosines > _CREASE_COSINE
    if (cosines[is_smooth] > 1 - 1e-10).all():
        return None
    first, second = first[is_smooth], second[is_smooth]
    fan = _groups(faces.size, np.concatenate([first, _next(first)]), np.concatenate([_next(second), second]))
    normals = np.empty((faces.size, 3), np.float32)
    for axis in range(3):
        normals[:, axis] = np.bincount(fan, (angles * flat[:, axis, None]).ravel())[fan]
    return unit(normals).reshape(-1, 3, 3)


def _arccos(cosines: np.ndarray) -> np.ndarray:
    """To 0.0001, without libm (Abramowitz and Stegun, 4.4.45)."""
    x = np.minimum(np.abs(cosines), 1)
    angle = np.sqrt(1 - x) * (1.5707288 + x * (-0.2121144 + x * (0.0742610 - x * 0.0187293)))
    return np.where(cosines < 0, np.pi - angle, angle)


def _next(corners: np.ndarray) -> np.ndarray:
    return np.where(corners % 3 == 2, corners - 2, corners + 1)


def _seams(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two sides of each edge that just two triangles share, and the edges that only one has."""
    triples = starts.reshape(-1, 3)
    ends = np.roll(triples, -1, 1)
    edges = np.flatnonzero(np.repeat((triples != ends).all(1), 3)).astype(np.int32)
    keys = (np.minimum(triples, ends).astype(np.int64) << 32 | np.maximum(triples, ends)).ravel()[edges]
    order = np.argsort(keys, kind="stable")
    runs = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
    edges, lengths, runs = edges[order], np.diff(runs), runs[:-1]
    return edges[runs[lengths == 2]], edges[runs[lengths == 2] + 1], edges[runs[lengths == 1]]


def _groups(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each of `count` things, the lowest that the links from `a` to `b` join it to."""
    root = np.arange(count, dtype=np.int32)
    while len(a):
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(higher := root[root], root):
            root = higher
        a, b = root[a], root[b]
        a, b = a[a != b], b[a != b]
    return root
