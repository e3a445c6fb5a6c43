"""A mesh's convex hull is kept as a support function, which tells how far it reaches along a direction."""

import math

import numpy as np

from pipelines.assets.meshes.extent import Extent
from pipelines.scene.lowering.materials import materials_of
from pipelines.scene.tables import shapes
from pipelines.world.vectors import dot, lengths
from vecfix.lazy import cached_property

_FAN_OUT = 8
_TOLERANCE = 2**-11  # of a cloud's size
_DIRECTIONS_AT_ONCE = 256
_FEW_DIRECTIONS = 16  # for which a tree is not worth building
_POSED_POINTS = 1 << 20  # of all the poses of a clip, unless that allows fewer than _LEAST_POSES
_LEAST_POSES = 32


def extent_of(mesh: shapes.Mesh) -> Extent:
    """Measures the mesh with the materials that the scene gives it."""
    return Extent.of(mesh.model, mesh.figure, materials_of(mesh)[1:])


class Poses:
    """This keeps the poses that a scene's frames show. Ask for them all before measuring any.

    A long animation of a large mesh is measured at a bounded number of moments through its clip. The frame that is
    nearest to each moment stands for the others near it.
    """

    def __init__(self, frames: int) -> None:
        self._frames = frames
        self._found: dict[tuple[Extent, float], Pose] = {}

    def of(self, mesh: shapes.Mesh, extent: Extent) -> "Pose":
        figure, clip, moment, time = mesh.figure, mesh.clip, 0.0, 0.0
        if clip and clip.seconds and figure.is_animated:
            points = sum(len(each.surface.vertices) * len(each.maps) for each in figure.rest)
            time, most = clip.looped(mesh.time), max(_POSED_POINTS // points, _LEAST_POSES)
            moment = round(time / clip.seconds * most) * clip.seconds / most if self._frames > most else round(time, 9)
        pose = self._found.setdefault((extent, moment), Pose(extent))
        pose.nearest = min(pose.nearest, (abs(time - moment), mesh.time))
        return pose


class Pose:
    def __init__(self, extent: Extent) -> None:
        self._extent = extent
        self.nearest = math.inf, 0.0  # how far the nearest frame is from the moment, and its time

    @cached_property
    def cloud(self) -> "Cloud":
        return Cloud(self._extent.points(self.nearest[1]))


class Cloud:
    """This finds the support of many points, by branch and bound over a tree of boxes.

    It may fall short by `_TOLERANCE`, which bounds the work for a direction however many points there are.
    """

    def __init__(self, points: np.ndarray) -> None:
        self._points = np.asfortranarray(points)

    def __len__(self) -> int:
        return len(self._points)

    @cached_property
    def _size(self) -> float:
        return float(np.ptp(self._points, axis=0).max()) or 1.0

    @cached_property
    def _levels(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Levels run from the root down. They hold each node's first point, and the low and high corners of its box."""
        order = np.argsort(_morton_codes((self._points - self._points.min(0)) / self._size), kind="stable")
        points = lows = highs = self._points[order]
        levels = [(points, lows, highs)]
        while len(points) > _FAN_OUT:
            starts = np.arange(0, len(points), _FAN_OUT)
            points, lows, highs = points[starts], np.minimum.reduceat(lows, starts), np.maximum.reduceat(highs, starts)
            levels.insert(0, (points, lows, highs))
        return levels

    def __call__(self, directions: np.ndarray) -> np.ndarray:
        if len(directions) <= _FEW_DIRECTIONS:
            return np.array([dot(self._points, each).max() for each in directions])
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
    """Interleaves 10 bits of each axis, for points in the unit cube."""
    spread = np.array([int(f"{cell:b}", 8) for cell in range(1024)])
    x, y, z = spread[(points * 1023).astype(np.intp)].T
    return x << 2 | y << 1 | z
