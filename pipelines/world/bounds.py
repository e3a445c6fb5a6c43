"""Bounds on shapes, and on their unions and intersections."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from pipelines import exact
from pipelines.exact import Triple
from pipelines.world.transform import IDENTITY, Transform
from pipelines.world.vectors import dot

# From directions of shape (n, 3) and any length, to the greatest dot product of each with a point of a convex set.
Support: TypeAlias = Callable[[np.ndarray], np.ndarray]

_ENDLESS = 8192.0  # the half side of the box that stands for all of space
_MOST_CUTS = 128  # the work grows as their square; to ignore the rest only loosens the bound
_SLACK = 1e-9  # keeps a face that another one lies on
# The normals of the faces of the polytope that is an intersection's hull.
_NORMALS = [exact.unit(each) for each in itertools.product((-1, 0, 1), repeat=3) if any(each)]


class HalfSpace(NamedTuple):
    """It holds the points whose dot product with the unit normal is at most the offset."""

    normal: Triple
    offset: float

    @classmethod
    def behind(cls, point: Triple, normal: Triple) -> "HalfSpace":
        return cls(exact.unit(normal), exact.dot(point, exact.unit(normal)))

    @property
    def complement(self) -> "HalfSpace":
        return HalfSpace(exact.scaled(self.normal, -1), -self.offset)


class Hull(NamedTuple):
    """This is a convex set, and the transform that puts it in the world."""

    support: Support
    transform: Transform

    def reach(self, directions: np.ndarray) -> np.ndarray:
        matrix = self.transform.matrix
        return self.support(dot(matrix[:3], directions[:, None])) + dot(directions, matrix[3])


class Bounds(NamedTuple):
    """A box and a sphere each hold the shape. An endless shape has only some half-spaces that it lies in.

    Kernels cull by the box and the sphere. Framing needs a closer fit, which is slower to find: `hulls` gives convex
    sets that together hold the shape.
    """

    low: Triple = (-_ENDLESS,) * 3
    high: Triple = (_ENDLESS,) * 3
    center: Triple = (0.0, 0.0, 0.0)
    radius: float = math.inf
    half_spaces: tuple[HalfSpace, ...] = ()
    hulls: Callable[[], list[Hull]] = list

    @classmethod
    def of_box(cls, low: Triple, high: Triple) -> "Bounds":
        diagonal = exact.moved(high, low, -1)
        return cls(low, high, exact.moved(low, diagonal, 0.5), exact.length(diagonal) / 2)

    @classmethod
    def union(cls, parts: Sequence["Bounds"]) -> "Bounds":
        if any(part.is_endless for part in parts):
            return cls()
        box = cls.of_box(_least([part.low for part in parts]), _greatest([part.high for part in parts]))
        radius = min(box.radius, max(part.reach_from(box.center) for part in parts))
        return box._replace(radius=radius, hulls=partial(_all_hulls, parts))

    @classmethod
    def intersection(cls, parts: Sequence["Bounds"]) -> "Bounds":
        low, high = _greatest([part.low for part in parts]), _least([part.high for part in parts])
        smallest, box = min(parts, key=lambda part: part.radius), cls.of_box(low, _greatest([low, high]))
        bounded = [part for part in parts if not part.is_endless]
        if cuts := tuple(each for part in parts for each in part.half_spaces):
            points = _corners(cuts, box.low, box.high)
            if points is None:
                return cls(half_spaces=cuts) if smallest.is_endless else smallest
            box = cls.union([cls.of_box(point, point) for point in points or [smallest.center]])
        elif not bounded:
            return smallest
        box = box._replace(hulls=partial(_polytope, bounded, cuts) if cuts or bounded[1:] else smallest.hulls)
        return box._replace(center=smallest.center, radius=smallest.radius) if smallest.radius < box.radius else box

    @property
    def is_endless(self) -> bool:
        return self.radius == math.inf

    def reach_from(self, point: Triple) -> float:
        return exact.length(exact.moved(self.center, point, -1)) + self.radius


def _least(points: Sequence[Triple]) -> Triple:
    x, y, z = map(min, zip(*points, strict=True))
    return x, y, z


def _greatest(points: Sequence[Triple]) -> Triple:
    x, y, z = map(max, zip(*points, strict=True))
    return x, y, z


def _all_hulls(parts: Sequence[Bounds]) -> list[Hull]:
    return [hull for part in parts for hull in part.hulls()]


def _polytope(parts: Sequence[Bounds], cuts: Sequence[HalfSpace]) -> list[Hull]:
    """Returns one hull around what the parts and the half-spaces share, or none if they share nothing."""
    if not all(hulls := [part.hulls() for part in parts]):
        return []
    if hulls:
        normals = np.array(_NORMALS)
        offsets = np.min([np.max([each.reach(normals) for each in own], axis=0) for own in hulls], axis=0)
        cuts = [*map(HalfSpace, _NORMALS, offsets.tolist()), *cuts]
    if not (points := _corners(cuts)):
        return []
    cloud = np.array(points)
    return [Hull(lambda directions: dot(directions[:, None], cloud).max(1), IDENTITY)]


def _corners(
    cuts: Sequence[HalfSpace], low: Triple = (-_ENDLESS,) * 3, high: Triple = (_ENDLESS,) * 3
) -> list[Triple] | None:
    """Returns the corners of what the cuts leave of a box, with repeats, or None if that is endless."""
    sides = [*map(HalfSpace, (exact.X, exact.Y, exact.Z), high)]
    sides += [HalfSpace(axis, offset).complement for axis, offset in zip((exact.X, exact.Y, exact.Z), low, strict=True)]
    planes, found = [*cuts[:_MOST_CUTS], *sides], []
    for plane in planes:
        (x, _, z), middle = exact.axes_around(plane.normal), exact.scaled(plane.normal, plane.offset)
        reach = 4 * _ENDLESS
        face = [exact.moved(middle, axis, length) for length in (reach, -reach) for axis in (x, z)]
        for other in planes:
            face = face and _clipped(face, other)
        found += face
    return None if any(abs(each) > _ENDLESS - 1 for corner in found for each in corner) else found


def _clipped(polygon: list[Triple], by: HalfSpace) -> list[Triple]:
    """This is Sutherland and Hodgman's method."""
    heights = [(corner, exact.dot(corner, by.normal) - by.offset - _SLACK) for corner in (*polygon, polygon[0])]
    kept = []
    for (start, here), (end, there) in pairwise(heights):
        if here <= 0:
            kept.append(start)
        if (here <= 0) != (there <= 0):
            kept.append(exact.moved(start, exact.moved(end, start, -1), here / (here - there)))
    return kept
