"""The faces of a file as it has them, and cutting them into triangles."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from pipelines.limits import MAX_CONCAVE_CORNERS, MAX_TRIANGLES
from pipelines.world.surface import Attributes, Sides, stacked, stacked_attributes
from pipelines.world.vectors import dot

# What a file says of faces besides their shape. Each is there only if the file has it:
#   uv0, uv1, ...  texture coordinates, with v running down
#   color          linear RGBA
#   material       its number among the model's, or -1
#   node           the node that hides it, where one surface spans several
#   is_backed      another face lies on it, facing the other way
#   sides          how the file wound it, as `Sides`
#   file_tangent   glTF's, from which `with_tangents` makes `tangent`


class MeshError(Exception):
    """Says what is wrong with a mesh file, without the file's name."""


class Polygons(NamedTuple):
    vertices: np.ndarray  # (v, 3)
    corners: np.ndarray  # the vertex at each corner, face after face
    sizes: np.ndarray  # how many corners each face has
    normals: np.ndarray | None = None  # at each corner; zero where the file gives none
    attributes: Attributes = MappingProxyType({})  # at each corner

    @classmethod
    def indexed(
        cls, vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray, vertex_normals: np.ndarray | None = None
    ) -> "Polygons":
        check_corners(corners, len(vertices))
        return cls(vertices, corners, sizes, None if vertex_normals is None else vertex_normals[corners])

    @classmethod
    def joined(cls, parts: Sequence["Polygons"]) -> "Polygons":
        if len(parts) == 1:
            return parts[0]
        starts, counts = np.cumsum([0, *(len(each.vertices) for each in parts)]), [len(each.corners) for each in parts]
        return cls(
            np.concatenate([each.vertices for each in parts]),
            np.concatenate([each.corners + start for each, start in zip(parts, starts, strict=False)]),
            np.concatenate([each.sizes for each in parts]),
            stacked([each.normals for each in parts], counts),
            stacked_attributes([each.attributes for each in parts], counts),
        )

    def without_repeats(self, by_number: bool) -> "Polygons":
        """Returns the first of the faces that have the same edges and attributes, in either winding; itself if none
        repeats.

        Corners are compared by their place, or `by_number` if their vertices can move apart.
        """
        columns = [
            self.corners if by_number else self.vertices[self.corners],
            *(values for name, values in self.attributes.items() if name != "file_tangent"),
        ]
        keys = hashed_rows(columns, len(self.corners))
        ends, following = np.cumsum(self.sizes), np.arange(1, len(keys) + 1)
        following[ends[self.sizes > 0] - 1] -= self.sizes[self.sizes > 0]

        def by_face(edges: np.ndarray) -> np.ndarray:
            totals = np.append(np.uint64(0), np.cumsum(_mixed(edges)))
            return totals[ends] - totals[ends - self.sizes]

        _, firsts, groups = np.unique(by_face(keys + keys[following]), return_index=True, return_inverse=True)
        is_first = np.bincount(firsts, minlength=len(ends)) > 0
        if is_first.all():
            return self
        kept = np.repeat(is_first, self.sizes)
        normals = None if self.normals is None else self.normals[kept]
        attributes = {name: values[kept] for name, values in self.attributes.items()}
        windings = by_face(keys * np.uint64(3) + keys[following])
        if len(doubled := firsts[groups[windings != windings[firsts[groups]]]]):
            is_doubled = np.repeat(np.bincount(doubled, minlength=len(ends)) > 0, self.sizes)[kept]
            attributes["sides"] = (is_doubled * Sides.DOUBLED).astype(np.int8)
        return Polygons(self.vertices, self.corners[kept], self.sizes[is_first], normals, attributes)


def hashed_rows(arrays: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Returns a hash of each of the `count` rows that these arrays have side by side."""
    keys = np.zeros(count, np.uint64)
    for column in (each for values in arrays for each in values.reshape(count, -1).T):
        keys = _mixed(keys + (column.astype(np.float64) + 0).view(np.uint64))  # adding 0 makes -0 into 0
    return keys


def _mixed(keys: np.ndarray) -> np.ndarray:
    """Returns a hash of each: the output function of Steele, Lea and Flood's SplitMix64."""
    keys = keys + 0x9E3779B97F4A7C15
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        keys = (keys ^ keys >> shift) * factor
    return keys


def check_corners(corners: np.ndarray, vertices: int) -> None:
    if (strays := corners[(corners < 0) | (corners >= vertices)]).size:
        raise MeshError(f"a face uses vertex {strays[0]}, but there are {vertices}, counted from 0")


def strip_triangles(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Returns rows of three vertices, from triangle strips that lie one after another in `corners`."""
    steps = np.arange(len(corners)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    first = np.flatnonzero(steps < np.repeat(sizes, sizes) - 2)
    odd = steps[first] % 2
    return corners[np.column_stack([first, first + 1 + odd, first + 2 - odd])]


def check_count(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise MeshError(f"more than the limit of {MAX_TRIANGLES:,} triangles")


def triangulated(polygons: Polygons) -> np.ndarray:
    """Returns rows of three indices into `corners`. Faces of under three corners give none."""
    vertices, corners, sizes, *_ = polygons
    check_count(int(np.maximum(sizes - 2, 0).sum()))
    starts, triangles = np.cumsum(sizes) - sizes, [np.empty((0, 3), np.int32)]
    for size in np.unique(sizes[sizes >= 3]):
        rings = (starts[sizes == size, None] + np.arange(size)).astype(np.int32)
        if size > 3:
            outlines = _flattened(vertices[corners[rings]].astype(np.float64))
            is_convex = _is_convex(outlines)
            if size > MAX_CONCAVE_CORNERS and not is_convex.all():
                raise MeshError(f"a concave face has {size} corners, over the limit of {MAX_CONCAVE_CORNERS}")
            triangles += _ears(rings[~is_convex], outlines[~is_convex])
            rings = rings[is_convex]
        triangles.append(np.stack(np.broadcast_arrays(rings[:, :1], rings[:, 1:-1], rings[:, 2:]), -1).reshape(-1, 3))
    return np.concatenate(triangles)


def _flattened(points: np.ndarray) -> np.ndarray:
    """Returns each polygon in the two axes that show most of it, anticlockwise."""
    points = points - points[:, :1]
    normal = np.cumsum(np.cross(points, np.roll(points, -1, 1)), 1)[:, -1]
    axis = np.abs(normal).argmax(1)
    steps = np.where(dot(normal, np.eye(3)[axis])[:, None] < 0, [2, 1], [1, 2])
    return np.take_along_axis(points, ((axis[:, None] + steps) % 3)[:, None], 2)


def _turn(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """The result is positive for a turn to the left."""
    first, second = b - a, c - a
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _turns(outlines: np.ndarray) -> np.ndarray:
    return _turn(np.roll(outlines, 1, 1), outlines, np.roll(outlines, -1, 1))


def _is_convex(outlines: np.ndarray) -> np.ndarray:
    return np.asarray((_turns(outlines) > 0).all(1))


def _ears(rings: np.ndarray, outlines: np.ndarray) -> list[np.ndarray]:
    """Clips the ears of all polygons of one size in step."""
    triangles, rows = [], np.arange(len(rings))[:, None]
    tip = np.zeros_like(rows)
    while len(rings) and (size := rings.shape[1]) > 3:
        seeking = rows[:, 0]
        for _ in range(size):  # a polygon that crosses itself may have no ear, and then loses any corner
            seeking = seeking[~_is_ear(outlines[seeking], tip[seeking])]
            if not len(seeking):
                break
            tip[seeking] = (tip[seeking] + 1) % size
        triangles.append(rings[rows, (tip + np.arange(-1, 2)) % size])
        rest = (tip + np.arange(1, size)) % size
        rings, outlines, tip = rings[rows, rest], outlines[rows, rest], np.ones_like(rows)
    return [*triangles, rings.reshape(-1, 3)]


def _is_ear(outlines: np.ndarray, tip: np.ndarray) -> np.ndarray:
    rows = np.arange(len(outlines))[:, None]
    a, b, c = (outlines[rows, (tip + step) % outlines.shape[1]] for step in (-1, 0, 1))
    is_inside = (_turn(a, b, outlines) >= 0) & (_turn(b, c, outlines) >= 0) & (_turn(c, a, outlines) >= 0)
    is_own = (outlines == a).all(2) | (outlines == b).all(2) | (outlines == c).all(2)
    is_repeated = (a == b).all(2) | (b == c).all(2)
    return is_repeated[:, 0] | (_turn(a, b, c)[:, 0] > 0) & ~(is_inside & ~is_own).any(1)
