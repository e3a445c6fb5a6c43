"""Telling the flat faces of a CAD part from the facets of its curves, where they meet at shallow edges.

A border is judged by the cross-section through it, which has up to four facets in a row:

    behind | near | far | beyond

`near` is a flat face if it is over twice as wide as `far` and is not part of a curve that comes from `behind`, or if
`far` and `beyond` are equal chords of an arc that is tangent to it. The border is then tangent if the surface curves
on, as in a fillet, and a crease if not, as at a chamfer. Free forms have few coplanar triangles, and are left alone.
"""

from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.facets import CREASE_COSINE, Borders, Edges, Facets
from pipelines.world.vectors import arccos

_WIDER = 2.2  # over 2, which is reached where a curve's step is halved
_MUCH_WIDER = 8
# Between facets of like width, a border is not judged if its bend is slight and the facets are small.
_SLIGHT_COSINE = 0.9975  # 4 degrees
_LEAST_RISE = 5e-4  # width times bend, as a share of the model's size


class Joins(NamedTuple):
    is_crease: np.ndarray  # for each edge: sharp, however shallow
    is_tangent: np.ndarray  # for each edge: one side is flat, and gives its normal to the other
    curved_sides: np.ndarray  # the corners at which those other sides start


def find_joins(vertices: np.ndarray, faces: np.ndarray, crosses: np.ndarray, edges: Edges) -> Joins:
    """`vertices` are in the unit cube."""
    is_crease, is_tangent = np.zeros((2, len(edges.first)), bool)
    if not edges.is_coplanar.any():
        return Joins(is_crease, is_tangent, edges.first[:0])
    facets = Facets(vertices, faces, crosses, edges)
    a, b = facets.of_side.reshape(-1, 2).T
    is_open, is_wanted = _is_in_doubt(facets, edges.cosines), np.zeros(len(faces), bool)
    is_wanted[a[is_open]] = is_wanted[b[is_open]] = True
    borders, sides, rows = facets.borders(np.flatnonzero((a != b) & (is_wanted[a] | is_wanted[b])))
    sides, rows = sides[is_open[sides // 2]], rows[is_open[sides // 2]]
    creases, tangents = _judged(borders, facets)
    flat_sides = sides[tangents[rows] & ~tangents[rows ^ 1]]
    is_crease[sides[creases[rows] & ~tangents[rows ^ 1]] // 2] = is_tangent[flat_sides // 2] = True
    return Joins(is_crease, is_tangent, facets.starts[flat_sides ^ 1])


def _is_in_doubt(facets: Facets, cosines: np.ndarray) -> np.ndarray:
    """Returns the edges that may bound a flat face. A finely divided curve has few."""
    a, b = facets.of_side.reshape(-1, 2).T
    is_open = (a != b) & (cosines > CREASE_COSINE) & (facets.is_polygon[a] | facets.is_polygon[b])
    slight = np.flatnonzero(is_open & (cosines > _SLIGHT_COSINE))
    first, second = facets.widths(2 * slight), facets.widths(2 * slight + 1)
    wide, narrow = np.maximum(first, second), np.minimum(first, second)
    is_open[slight] = (wide > _WIDER * narrow) | (wide * arccos(cosines[slight]) > _LEAST_RISE)
    is_machined = facets.is_exact[a[slight]] | facets.is_exact[b[slight]]
    is_open[slight] &= is_machined | (wide > _MUCH_WIDER * narrow)
    return is_open


class _Step(NamedTuple):
    """This has, for each border row, one facet of its cross-section, and the border that leads there."""

    width: np.ndarray
    is_polygon: np.ndarray
    is_exact: np.ndarray
    is_smooth: np.ndarray
    bend: np.ndarray
    radius: np.ndarray  # of the circle that has the border's two facets as chords

    @classmethod
    def over(cls, rows: np.ndarray, borders: Borders, facets: Facets) -> "_Step":
        """A row of -1 leads nowhere."""
        a, b, cosine, exists = borders.width[rows], borders.width[rows ^ 1], borders.cosine[rows], rows >= 0
        radius = np.sqrt(np.abs(a * a + b * b + 2 * a * b * cosine) / np.maximum(4 * (1 - cosine * cosine), 1e-12))
        facet = borders.facet[rows ^ 1]
        is_polygon, is_exact = exists & facets.is_polygon[facet], exists & facets.is_exact[facet]
        return cls(b, is_polygon, is_exact, exists & (cosine > CREASE_COSINE), borders.bend[rows], radius)


def _judged(borders: Borders, facets: Facets) -> tuple[np.ndarray, np.ndarray]:
    """Tells whether each row is a crease, and whether it is tangent with the flat face on the near side."""
    rows, exits = np.arange(len(borders.facet)), borders.exits()
    behind, near, far, beyond = (_Step.over(each, borders, facets) for each in (exits[rows ^ 1], rows ^ 1, rows, exits))
    comes_on = behind.is_smooth & (behind.width * _WIDER > near.width)
    goes_on = beyond.is_smooth & (beyond.width * _WIDER > far.width)
    # A shaft's flat is a chord of its circle too, but has equal facets on both sides.
    is_on_circle = (
        behind.is_smooth & _is_near(behind.radius, far.radius, 0.01) & ~_is_near(behind.width, far.width, 0.003)
    )
    is_on_circle &= beyond.is_smooth & _is_near(beyond.radius, far.radius, 0.01)
    is_in_curve = is_on_circle | comes_on & (far.bend < 1.25 * behind.bend)

    is_alike = far.is_smooth & (near.width < _WIDER * far.width) & (far.width < _WIDER * near.width)
    is_free_form = (np.bincount(borders.facet, is_alike & ~far.is_polygon) > 0)[borders.facet]

    is_machined = near.is_exact & far.is_exact | (near.is_exact | far.is_exact) & ~comes_on
    is_wide = near.width > far.width * np.where(is_machined, _WIDER, _MUCH_WIDER)
    is_wide &= ~is_in_curve & ~is_free_form & (is_machined | near.is_polygon & ~comes_on)
    starts_arc = near.is_polygon & far.is_polygon & beyond.is_polygon & ~is_free_form
    starts_arc &= _is_near(far.width, beyond.width, 0.1) & _is_near(2 * far.bend, beyond.bend, 0.06) & ~is_on_circle

    is_fillet = beyond.is_smooth & (beyond.width < _WIDER * far.width) & (far.bend < 1.5 * beyond.bend)
    has_peer = np.bincount(borders.facet, far.is_smooth & (far.width < _WIDER * near.width)) > 0
    is_tangent = starts_arc | is_wide & np.where(far.is_exact, is_fillet, has_peer[borders.facet[rows ^ 1]])
    is_ridge = near.is_exact & far.is_exact & ~comes_on & ~goes_on & ~is_on_circle & is_alike
    return ~is_tangent & (is_wide | is_ridge), is_tangent


def _is_near(a: np.ndarray, b: np.ndarray, share: float) -> np.ndarray:
    return np.abs(a - b) <= share * np.maximum(a, b)
