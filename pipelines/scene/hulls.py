"""Convex hulls of a scene's objects, as support functions: how far each reaches along a direction."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.posing import Figure
from pipelines.assets.meshes.vectors import dot, lengths
from pipelines.scene import shapes

# From directions of shape (n, 3) and any length, to the greatest dot product of each with a point of the set.
Support: TypeAlias = Callable[[np.ndarray], np.ndarray]

_FAN_OUT = 8
_TOLERANCE = 2**-11  # of a cloud's size
_DIRECTIONS_AT_ONCE = 256
_OUTLINE_AXES = [
    each for each in itertools.product(range(-3, 4), repeat=3) if each > (0, 0, 0) and math.gcd(*each) == 1
]


class Hull(NamedTuple):
    """A convex set, and where its own axes and origin go in the world."""

    support: Support
    axes: exact.Axes
    origin: exact.Triple


def hulls_of(shape: shapes.SceneObject) -> Iterator[Hull]:
    """Sets that together have the object's convex hull. An unbounded object has none."""
    match shape:
        case shapes.Sphere():
            yield Hull(lengths, _stretched((exact.X, exact.Y, exact.Z), (shape.radius,) * 3), shape.center)
        case shapes.Box():
            yield Hull(_cube, _stretched(exact.rotated_axes(shape.rotate), shape.size), shape.center)
        case shapes.Cylinder() | shapes.Cone():
            axes = exact.axes_around(exact.moved(shape.top, shape.base, -1))
            for end, radius in (shape.base, shape.radius), (shape.top, getattr(shape, "top_radius", shape.radius)):
                yield Hull(_disc, _stretched(axes, (radius,) * 3), end)
        case shapes.Mesh(figure=figure, clip=clip) if clip and figure.is_animated:
            yield Hull(_outline_of(figure, round(clip.looped(shape.time), 9)), *shape.placement.affine())
        case shapes.Mesh(figure=figure) if not figure.is_empty:
            yield Hull(_cloud_of(figure), *shape.placement.affine())


def _stretched(axes: exact.Axes, factors: exact.Triple) -> exact.Axes:
    x, y, z = map(exact.scaled, axes, factors)
    return x, y, z


def _cube(directions: np.ndarray) -> np.ndarray:
    """Of side 1."""
    return dot(np.abs(directions), np.full(3, 0.5))


def _disc(directions: np.ndarray) -> np.ndarray:
    """Of radius 1, around y."""
    return lengths(directions * (1, 0, 1))


@lru_cache(maxsize=1)
def _cloud_of(figure: Figure) -> "Cloud":
    return Cloud(figure.points())


@lru_cache(maxsize=1024)
def _outline_of(figure: Figure, time: float) -> Support:
    """Of a pose. To keep it small, only the points that reach furthest along some axes count."""
    points = figure.points(time)
    columns = (points - points[0]).T.astype(np.float32)
    heights = (x * columns[0] + y * columns[1] + z * columns[2] for x, y, z in _OUTLINE_AXES)
    points = points[sorted({int(end) for each in heights for end in (each.argmin(), each.argmax())})]
    return lambda directions: dot(directions[:, None], points).max(1)


class Cloud:
    """The support function of many points, by branch and bound over a tree of boxes.

    It may fall short by `_TOLERANCE`, which bounds the work for a direction however many points there are.
    """

    def __init__(self, points: np.ndarray) -> None:
        low = points.min(0)
        self._size = float((points.max(0) - low).max()) or 1.0
        points = points[np.argsort(_morton_codes((points - low) / self._size), kind="stable")]
        lows = highs = points
        self._levels: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []  # each node's first point, and its box
        while True:
            self._levels.insert(0, (points, lows, highs))
            if len(points) <= _FAN_OUT:
                break
            starts = np.arange(0, len(points), _FAN_OUT)
            points, lows, highs = points[starts], np.minimum.reduceat(lows, starts), np.maximum.reduceat(highs, starts)

    def __call__(self, directions: np.ndarray) -> np.ndarray:
        starts = range(0, len(directions), _DIRECTIONS_AT_ONCE)
        return np.concatenate([self._search(directions[start : start + _DIRECTIONS_AT_ONCE]) for start in starts])

    def _search(self, directions: np.ndarray) -> np.ndarray:
        best, slack = np.full(len(directions), -np.inf), lengths(directions) * (self._size * _TOLERANCE)
        queries, nodes = np.arange(len(directions)), np.zeros(len(directions), np.intp)
        for points, lows, highs in self._levels:
            nodes = (nodes[:, None] * _FAN_OUT + np.arange(_FAN_OUT)).ravel()
            queries, nodes = queries.repeat(_FAN_OUT)[nodes < len(points)], nodes[nodes < len(points)]
            along = directions[queries]
            np.maximum.at(best, queries, dot(along, points[nodes]))
            may_beat = dot(along, np.where(along > 0, highs[nodes], lows[nodes])) > (best + slack)[queries]
            queries, nodes = queries[may_beat], nodes[may_beat]
        return best


def _morton_codes(points: np.ndarray) -> np.ndarray:
    """For points in the unit cube: 10 bits of each axis, interleaved."""
    spread = np.array([int(f"{cell:b}", 8) for cell in range(1024)])
    x, y, z = spread[(points * 1023).astype(np.intp)].T
    return x << 2 | y << 1 | z
