"""Facets, the groups of coplanar triangles, and the borders at which they meet."""

from typing import NamedTuple

import numpy as np

from pipelines.world.topology import components, next_corner, pair_keys
from pipelines.world.vectors import arccos, batches, cross, dot, lengths, unit

CREASE_COSINE = 0.77  # just under 40 degrees
_COPLANAR_COSINE = 1 - 8e-6  # a quarter of a degree, as files round their coordinates
_EXACT_COSINE = 1 - 1e-7  # a tenth of that, which a free form seldom meets by chance
_MOST_EXITS = 6  # of one facet, by its longest edges; a facet of a curve has four
_AHEAD_COSINE = 0.4
_AXIS_PAIRS = (0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)


class Edges(NamedTuple):
    """These are the edges that two triangles share. Edge k has the sides 2k and 2k + 1."""

    first: np.ndarray  # the corner at which one side starts
    second: np.ndarray
    cosines: np.ndarray  # of the bend

    @property
    def is_coplanar(self) -> np.ndarray:
        return self.cosines > _COPLANAR_COSINE


class Borders(NamedTuple):
    """Rows 2k and 2k + 1 are one border, seen from each of its facets."""

    facet: np.ndarray
    length: np.ndarray  # of its longest edge
    outward: np.ndarray  # the unit vector in the facet's plane that points across the border
    width: np.ndarray  # of the facet, along `outward`
    bend: np.ndarray  # radians
    cosine: np.ndarray

    def exits(self) -> np.ndarray:
        """Returns, for each, the border by which a straight walk across it leaves the next facet, or -1."""
        order, counts = np.lexsort((-self.length, self.facet)), np.bincount(self.facet)
        starts, rows = np.cumsum(counts) - counts, np.arange(len(order))
        exits, best = np.full(len(order), -1), np.full(len(order), _AHEAD_COSINE, np.float32)
        for step in range(_MOST_EXITS):
            rows = rows[counts[self.facet[rows]] > step]
            tried = order[starts[self.facet[rows]] + step]
            cosines = -dot(self.outward.take(rows, 0), self.outward.take(tried, 0))
            is_better = cosines > best[rows]
            exits[rows[is_better]], best[rows[is_better]] = tried[is_better], cosines[is_better]
        return exits[np.arange(len(order)) ^ 1]


class Facets:
    """Each has the number of its first triangle."""

    def __init__(self, vertices: np.ndarray, faces: np.ndarray, crosses: np.ndarray, edges: Edges) -> None:
        """`crosses` are the triangles' normals, twice as long as their areas."""
        self._vertices, self._corners, self._cosines = vertices, faces.ravel(), edges.cosines
        count, inner = len(faces), edges.is_coplanar
        facet = components(count, edges.first[inner] // 3, edges.second[inner] // 3)
        self.starts = np.column_stack([edges.first, edges.second]).ravel()  # the corner at which each side starts
        self.of_side = facet[self.starts // 3]
        self.is_polygon = np.bincount(facet, minlength=count) > 1  # not a single triangle
        self.is_exact = np.bincount(self.of_side[::2][edges.cosines > _EXACT_COSINE], minlength=count) > 0
        self._crosses = np.column_stack([np.bincount(facet, each, count) for each in crosses.T])
        is_outline = np.ones(faces.size, bool)
        is_outline[edges.first[inner]] = is_outline[edges.second[inner]] = False
        outline = np.flatnonzero(is_outline)
        self._tensors = np.zeros((len(_AXIS_PAIRS), count))  # the sum of e eᵀ / |e| over each outline's edges e
        for part in batches(len(outline)):
            along, owner = self._along(outline[part]), facet[outline[part] // 3]
            direction = unit(along)
            for total, (i, j) in zip(self._tensors, _AXIS_PAIRS, strict=True):
                np.add.at(total, owner, along[:, i] * direction[:, j] * (1 + (i != j)))

    def widths(self, sides: np.ndarray) -> np.ndarray:
        """Measures, across each side, its facet's area over half the outline that runs the same way: exact for a
        rectangle.
        """
        widths, areas = np.empty(len(sides), np.float32), lengths(self._crosses)
        for part in batches(len(sides)):
            along, facet = unit(self._along(self.starts[sides[part]])), self.of_side[sides[part]]
            terms = zip(self._tensors, _AXIS_PAIRS, strict=True)
            parallel = sum(each[facet] * along[:, i] * along[:, j] for each, (i, j) in terms)
            widths[part] = areas[facet] / np.maximum(parallel, 1e-9)
        return widths

    def borders(self, edges: np.ndarray) -> tuple[Borders, np.ndarray, np.ndarray]:
        """Returns the borders that these edges lie on; the edges' sides; and each side's row of the borders."""
        a, b = self.of_side[2 * edges], self.of_side[2 * edges + 1]
        sides, keys = 2 * edges + (a > b), pair_keys(a, b)
        order = np.lexsort((-lengths(self._along(self.starts[sides])), keys))
        sides, is_longest = sides[order], np.diff(keys[order], prepend=-1) != 0
        longest = _with_twins(sides[is_longest])
        facet, cosine, along = self.of_side[longest], self._cosines[longest // 2], self._along(self.starts[longest])
        outward = unit(cross(along, self._crosses.take(facet, 0))).astype(np.float32)
        borders = Borders(facet, lengths(along), outward, self.widths(longest), arccos(cosine), cosine)
        return borders, _with_twins(sides), _with_twins(2 * (np.cumsum(is_longest) - 1))

    def _along(self, corners: np.ndarray) -> np.ndarray:
        ends = self._vertices.take(self._corners[next_corner(corners)], 0)
        return ends - self._vertices.take(self._corners[corners], 0)


def _with_twins(sides: np.ndarray) -> np.ndarray:
    return np.column_stack([sides, sides ^ 1]).ravel()
