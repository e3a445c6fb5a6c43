"""Finds how far a boolean's solid really reaches, which can be far less than its operands do.

An octree closes in on the surface, by a bound on the distance to it. Newton's method then takes each cell's centre to
just inside the solid. So thin parts are found, and nothing is found where a cut leaves a face of no thickness. Last,
the outermost points climb further out, which takes them to sharp rims and tips.
"""

import itertools
import math
from collections.abc import Callable, Hashable
from functools import reduce

import numpy as np

from pipelines import exact
from pipelines.scene.staging.clouds import Cloud
from pipelines.world.booleans import Boolean, Operand, Tree
from pipelines.world.bounds import Hull
from pipelines.world.shapes import Plane
from pipelines.world.transform import IDENTITY, Transform, axes_of, map_points
from pipelines.world.vectors import box_of, dot, lengths, unit

_MOST_OPERANDS = 1024  # that a scene has measured, in all; any other boolean is framed by its bounds
_MOST_CELLS = 4096
_MOST_LEVELS = 24
_ZOOMS = 4
_NEWTON_STEPS = 5
_STRIDES = 1 / np.array([[0.25, 1, 4, 16], [0.5, 2, 8, 32]])  # in half cells, for each round of climbing
_OFF_CENTRE = np.array([0.0037, 0.0061, -0.0083])  # keeps off planes of symmetry, where gradients are ambiguous
_DEPTH = 1e-5  # in half cells, to which a point is taken inside
_CLOSE = 0.005  # of a solid's width: bounds that fit this well are kept, since they are sure to hold it
_OCTANTS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_NUDGES = np.eye(4, 3, -1)  # none, and then one along each axis
_LATTICE = itertools.product(range(-3, 4), repeat=3)
_DIRECTIONS = unit(np.array([each for each in _LATTICE if math.gcd(*each) == 1], float))

_Distance = Callable[[np.ndarray], np.ndarray]


class BooleanHulls:
    """This keeps the hulls of a scene's solids. A boolean is measured once, however it is moved or copied."""

    def __init__(self) -> None:
        self._found: dict[Hashable, list[Hull]] = {}
        self._operands_left = _MOST_OPERANDS

    def of(self, tree: Tree) -> list[Hull]:
        if isinstance(tree, Operand) or tree.bounds().is_endless:
            return tree.bounds().hulls()
        if tree.operation == "union":
            return [hull for child in tree.children for hull in self.of(child)]
        space = tree.operands[0].transform
        own = tree.transformed(_inverse(space))
        if (form := _form(own)) not in self._found:
            if len(own.operands) > self._operands_left or own.bounds().is_endless:
                return tree.bounds().hulls()
            self._operands_left -= len(own.operands)
            self._found[form] = _measured(own)
        return [Hull(support, space.after(transform)) for support, transform in self._found[form]]


def _form(tree: Tree) -> Hashable:
    if isinstance(tree, Operand):
        return tree.shape, *tree.transform.matrix.round(9).ravel().tolist()
    return tree.operation, *map(_form, tree.children)


def _inverse(transform: Transform) -> Transform:
    linear = Transform(axes_of(zip(*transform.inverse_rows, strict=True)))
    return Transform(linear.axes, exact.scaled(linear.vector(transform.origin), -1))


def _measured(tree: Boolean) -> list[Hull]:
    bounds, distance = tree.bounds(), _distance_to(tree)
    if not (hulls := bounds.hulls()) or _are_tight(hulls, distance):
        return hulls
    points = _points_in(distance, bounds.low, bounds.high)
    return [Hull(Cloud(points), IDENTITY)] if len(points) else []


def _are_tight(hulls: list[Hull], distance: _Distance) -> bool:
    """True if the solid comes close to the hulls' furthest point in each direction, which is their reach's gradient."""
    nudged = (_DIRECTIONS[:, None] + _OFF_CENTRE + _NUDGES * 1e-7).reshape(-1, 3)
    reaches = np.max([each.reach(nudged) for each in hulls], axis=0).reshape(-1, 4)
    furthest = (reaches[:, 1:] - reaches[:, :1]) / 1e-7
    if not (slack := _CLOSE * float(np.ptp(furthest, axis=0).max())):
        return False
    points, depths = _drawn_inside(distance, furthest + _OFF_CENTRE * slack, slack)
    return bool(((depths < 0) & (lengths(points - furthest) < slack)).all())


def _distance_to(tree: Tree) -> _Distance:
    """The function is negative inside. It is never further from 0 than the point is from the surface."""
    if isinstance(tree, Boolean):
        first, *rest = map(_distance_to, tree.children)
        sign = -1 if tree.operation == "difference" else 1
        join = np.minimum if tree.operation == "union" else np.maximum
        return lambda points: reduce(join, (sign * each(points) for each in rest), first(points))
    if isinstance(shape := tree.shape, Plane):
        normal, offset = tree.bounds().half_spaces[0]
        return lambda points: dot(points, np.array(normal)) - offset
    matrix, scale = _inverse(tree.own_space).matrix, tree.transform.least_stretch
    return lambda points: shape.distance(map_points(points, matrix)) * scale


def _points_in(distance: _Distance, low: exact.Triple, high: exact.Triple) -> np.ndarray:
    """Searches a box, and then searches again around what was found, for as long as that is much smaller."""
    box, found = np.array([low, high]), np.empty((0, 3))
    for _ in range(_ZOOMS):
        centers, half = _surface_cells(distance, box)
        if not (len(centers) and half):
            break
        points, depths = _drawn_inside(distance, centers, half)
        if len(inside := points[depths < 0]):
            found = np.concatenate([found, _climbed(distance, inside, half)])
        least, most = box_of(found if len(found) else points[[depths.argmin()]])
        closer = np.array([least - 4 * half, most + 4 * half])
        if np.ptp(closer, axis=0).max() > np.ptp(box, axis=0).max() / 2:
            break
        box = closer
    return found


def _surface_cells(distance: _Distance, box: np.ndarray) -> tuple[np.ndarray, float]:
    """Returns the centres of the cubes that the surface may cross, and half their side."""
    half = float(np.ptp(box, axis=0).max()) * 0.51
    centers = (box[:1] + box[1:]) / 2 + _OFF_CENTRE * half
    for _ in range(_MOST_LEVELS):
        children = (centers[:, None] + _OCTANTS * (half / 2)).reshape(-1, 3)
        children = children[np.abs(distance(children)) <= half * 0.87]  # half a child's diagonal
        if len(children) > _MOST_CELLS:
            break
        centers, half = children, half / 2
    return centers, half


def _climbed(distance: _Distance, inside: np.ndarray, half: float) -> np.ndarray:
    """Adds a point for each direction, by stepping along it from the furthest one and back into the solid."""
    rows = np.arange(len(_DIRECTIONS))
    best = inside[[dot(inside, each).argmax() for each in _DIRECTIONS]]
    for strides in _STRIDES:
        starts = best[:, None] + _DIRECTIONS[:, None] * (strides * half)[:, None]
        points, depths = _drawn_inside(distance, starts.reshape(-1, 3), half)
        tried = np.where(depths.reshape(len(rows), -1, 1) < 0, points.reshape(starts.shape), best[:, None])
        best = tried[rows, dot(tried, _DIRECTIONS[:, None]).argmax(1)]
    return np.concatenate([best, inside])


def _drawn_inside(distance: _Distance, points: np.ndarray, half: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the points after Newton's method, and for each a number that is negative if it is then well inside."""
    offsets = _NUDGES * (step := _DEPTH * half / 8)
    for _ in range(_NEWTON_STEPS):
        values = distance(points[:, None] + offsets)
        gradients = (values[:, 1:] - values[:, :1]) / step
        strides = (values[:, 0] + _DEPTH * half) / np.maximum(lengths(gradients), 1e-9)
        points = points - unit(gradients) * strides.clip(-4 * half, 4 * half)[:, None]
    return points, distance(points) + _DEPTH * half / 2
