"""The corners of a box that half-spaces have cut down, which bound an intersection."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pipelines import exact
from pipelines.exact import Triple

ENDLESS = 8192.0  # the half side of the box that stands for all of space

_MOST_CUTS = 128  # the work grows as their square; to ignore the rest only loosens the bound
_SLACK = 1e-9  # keeps a face that another one lies on


class HalfSpace(NamedTuple):
    """The points whose dot product with the unit normal is at most the offset."""

    normal: Triple
    offset: float

    @classmethod
    def behind(cls, point: Triple, normal: Triple) -> "HalfSpace":
        return cls(exact.unit(normal), exact.dot(point, exact.unit(normal)))

    @property
    def complement(self) -> "HalfSpace":
        return HalfSpace(exact.scaled(self.normal, -1), -self.offset)


def corners(
    cuts: Sequence[HalfSpace], low: Triple = (-ENDLESS,) * 3, high: Triple = (ENDLESS,) * 3
) -> list[Triple] | None:
    """Of what is left of the box, with repeats. None if that is endless."""
    sides = [*map(HalfSpace, (exact.X, exact.Y, exact.Z), high)]
    sides += [HalfSpace(axis, offset).complement for axis, offset in zip((exact.X, exact.Y, exact.Z), low, strict=True)]
    planes, found = [*cuts[:_MOST_CUTS], *sides], []
    for plane in planes:
        (x, _, z), middle = exact.axes_around(plane.normal), exact.scaled(plane.normal, plane.offset)
        reach = 4 * ENDLESS
        face = [exact.moved(middle, axis, length) for length in (reach, -reach) for axis in (x, z)]
        for other in planes:
            face = face and _clipped(face, other)
        found += face
    return None if any(abs(each) > ENDLESS - 1 for corner in found for each in corner) else found


def _clipped(polygon: list[Triple], by: HalfSpace) -> list[Triple]:
    """Sutherland and Hodgman's method."""
    heights = [(corner, exact.dot(corner, by.normal) - by.offset - _SLACK) for corner in (*polygon, polygon[0])]
    kept = []
    for (start, here), (end, there) in pairwise(heights):
        if here <= 0:
            kept.append(start)
        if (here <= 0) != (there <= 0):
            kept.append(exact.moved(start, exact.moved(end, start, -1), here / (here - there)))
    return kept
