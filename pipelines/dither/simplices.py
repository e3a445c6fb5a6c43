"""The geometry of a palette, exactly, in Python integers: its Delaunay triangulation and barycentric coordinates.

Points are raw linear RGB. A palette may span a line, a plane or a solid, so a simplex has up to four vertices.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import gcd
from operator import mul

Point = tuple[int, ...]
Simplex = tuple[int, ...]  # the numbers of its points, ascending
Affine = tuple[int, ...]  # a coefficient for each coordinate, and then the constant
Metric = tuple[Point, ...]  # a symmetric 3×3 matrix

_LUMINANCE = 54, 183, 19  # Rec. 709, out of 256
_ABOVE = -1  # the vertex at infinity, over the lifted points


def colour_metric(luminance: int, chroma: int) -> Metric:
    """Returns the matrix of the squared distance `luminance·Y² + chroma·((R − Y)² + (B − Y)²)`."""
    red, blue = ([256 * (channel == own) - _LUMINANCE[channel] for channel in range(3)] for own in (0, 2))
    terms = (luminance, _LUMINANCE), (chroma, red), (chroma, blue)
    return tuple(tuple(sum(weight * axis[i] * axis[j] for weight, axis in terms) for j in range(3)) for i in range(3))


def dot(a: Iterable[int], b: Iterable[int]) -> int:
    return sum(map(mul, a, b))


def apply(metric: Metric, vector: Point) -> Point:
    return tuple(dot(row, vector) for row in metric)


def barycentric(corners: Sequence[Point], metric: Metric) -> tuple[list[Affine], int]:
    """Returns each corner's weight in the nearest point of their affine hull, and the weights' denominator.

    The denominator is 0 if the corners are not independent, and otherwise positive.
    """
    origin = corners[0]
    edges = [tuple(a - b for a, b in zip(corner, origin, strict=True)) for corner in corners[1:]]
    duals, count = [apply(metric, edge) for edge in edges], len(edges)
    gram = [[dot(duals[i], edges[j]) if max(i, j) < count else int(i == j) for j in range(3)] for i in range(3)]
    adjugate = [cross(gram[i - 2], gram[i - 1]) for i in range(3)]
    total = dot(gram[0], adjugate[0])
    slopes = [[dot(row, column) for column in zip(*duals, strict=True)] for row in adjugate[:count]]
    weights = [(*slope, -dot(slope, origin)) for slope in slopes]
    first = tuple(total * (i == 3) - sum(weight[i] for weight in weights) for i in range(4))
    return [first, *weights], total


def triangulate(points: Sequence[Point], heights: Sequence[int], metric: Metric) -> list[Simplex]:
    """Returns the simplices under the lower hull of the points, each lifted to its height.

    Where heights are squared lengths, that is the Delaunay triangulation. The hull grows a point at a time.
    """
    seed: Simplex = (0,)
    for number in range(1, len(points)):
        if len(seed) < 4 and barycentric([points[each] for each in (*seed, number)], metric)[1]:
            seed = (*seed, number)
    weights, total = barycentric([points[each] for each in seed], metric)
    # Each facet's function of (r, g, b, 1, height) is positive inside the hull.
    floor = (-dot((heights[each] for each in seed), column) for column in zip(*weights, strict=True))
    facets = {seed: (*floor, total)}
    for corner, weight in zip(seed, weights, strict=True):
        facets[_ABOVE, *(each for each in seed if each != corner)] = (*weight, 0)
    ridges: dict[Simplex, set[Simplex]] = {}
    for facet in facets:
        _link(ridges, facet)
    for number in range(len(points)):
        _add_point(facets, ridges, number, (*points[number], 1, heights[number]))
    return sorted(facet for facet, plane in facets.items() if plane[-1] > 0)


def _add_point(facets: dict[Simplex, Affine], ridges: dict[Simplex, set[Simplex]], number: int, lifted: Point) -> None:
    """Replaces the facets that the point lies beyond with a cone from their horizon."""
    sides = {facet: dot(plane, lifted) for facet, plane in facets.items()}
    for facet in [facet for facet, side in sides.items() if side < 0]:
        plane = facets.pop(facet)
        for ridge in combinations(facet, len(facet) - 1):
            ridges[ridge].remove(facet)
            for other in [other for other in ridges[ridge] if sides.get(other, -1) >= 0]:
                # Of all the planes through the ridge, this one holds the point.
                joined = [sides[other] * a - sides[facet] * b for a, b in zip(plane, facets[other], strict=True)]
                new, divisor = tuple(sorted((*ridge, number))), gcd(*joined)
                facets[new] = tuple(each // divisor for each in joined)
                _link(ridges, new)


def _link(ridges: dict[Simplex, set[Simplex]], facet: Simplex) -> None:
    for ridge in combinations(facet, len(facet) - 1):
        ridges.setdefault(ridge, set()).add(facet)


def cross(a: Sequence[int], b: Sequence[int]) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
