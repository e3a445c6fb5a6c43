"""Spheres, boxes and cylinders. All are convex, so a ray's line is inside one for a single stretch.

The stretch is measured from where the line comes closest to the centre. Everything is then about as large as the
solid itself, and nothing cancels however far away the ray began.
"""

from collections.abc import Collection
from functools import partial, reduce
from typing import NamedTuple

from pipelines.geometry.directions import FINE_ONE, along, bounded, limited, normalized, over, stretched, times
from pipelines.geometry.rays import Hit, Ray
from pipelines.geometry.shapes import Shape, by_kind
from vecfix import Fix, Int32, Mask, Vec3, branch, maximum, minimum, mul, product, where

_GRAZING = Fix.from_raw(64)  # a fine slope that stands in for a smaller one, to divide by
_ROUNDING = Fix.from_raw(3)


class Span(NamedTuple):
    """Empty if it ends before it begins."""

    enter: Fix
    exit: Fix

    def overlap(self, other: "Span") -> "Span":
        return Span(maximum(self.enter, other.enter), minimum(self.exit, other.exit))


_EMPTY = Span(Fix(1), Fix(-1))


def nearer_hit(index: Int32, solid: Shape, ray: Ray, best: Hit, kinds: Collection[str]) -> Hit:
    """The ray's hit on this solid if that is nearer than `best`, and otherwise `best`."""
    offset = solid.center - ray.origin
    middle = along(offset, ray.direction)
    ahead = maximum(middle, 0)
    ahead += (ahead >> 19) + _ROUNDING  # a direction is a little short of full length
    passes_by = (product(solid.reach, solid.reach) + product(ahead, ahead) - offset.wide_dot(offset)).is_negative()

    def closely() -> Hit:
        distance = limited(middle, 16000)
        closest = bounded(stretched(ray.direction, distance) - offset, 8192)
        spans = {name: partial(span, solid, closest, ray.direction) for name, span in _SPANS.items()}
        span = by_kind(solid.kind, spans, kinds)
        enter, exit = (distance + limited(end, 8192) for end in span)
        # A ray that starts on the inner side must come out, whatever rounding in a corner would say.
        is_enclosed = ray.side == 2 * index + 1
        inside = (enter <= 0) | is_enclosed
        hit = Hit(2 * index + Int32(inside), where(inside, maximum(exit, 0), enter))
        return where(((span.enter <= span.exit) & (exit > 0) | is_enclosed) & hit.is_before(best), hit, best)

    return branch(~passes_by & (ray.side != 2 * index) & (middle - solid.reach <= best.distance), closely, best)


def _sphere(sphere: Shape, closest: Vec3, _: Vec3) -> Span:
    room = product(sphere.half.x, sphere.half.x) - closest.wide_dot(closest)
    half_chord = branch(~room.is_negative(), room.sqrt, -1)
    return Span(-half_chord, half_chord)


def _box(box: Shape, closest: Vec3, direction: Vec3) -> Span:
    return reduce(Span.overlap, map(_slab, box.half, box.axes.to_local(closest), box.axes.to_local(direction)))


def _cylinder(cylinder: Shape, closest: Vec3, direction: Vec3) -> Span:
    start, slope = cylinder.axes.to_local(closest), bounded(cylinder.axes.to_local(direction))
    upright = (abs(slope.x) < _GRAZING) & (abs(slope.z) < _GRAZING)
    level = Vec3(where(upright, _GRAZING, slope.x), 0, where(upright, 0, slope.z))
    heading = normalized(level)
    pace = maximum(along(level, heading), Fix.from_raw(1))
    middle, miss = -limited(along(start, heading), 8192), along(start, Vec3(heading.z, 0, -heading.x))
    room = product(cylinder.half.x, cylinder.half.x) - product(miss, miss)

    def through() -> Span:
        tube = Span(over(middle - room.sqrt(), pace), over(middle + room.sqrt(), pace))
        return tube.overlap(_slab(cylinder.half.y, start.y, slope.y))

    return branch(~room.is_negative(), through, _EMPTY)


_SPANS = {"sphere": _sphere, "box": _box, "cylinder": _cylinder}


def _slab(half: Fix, start: Fix, slope: Fix) -> Span:
    """Between two parallel faces."""
    start, pace = where(slope < 0, start, -start), maximum(abs(limited(slope)), Fix.from_raw(1))
    return Span(over(start - half, pace), over(start + half, pace))


def outward_normal(solid: Shape, point: Vec3, leaving: Vec3, kinds: Collection[str]) -> Vec3:
    """`leaving` is a direction that points out of the solid there. It settles which face an edge belongs to."""
    offset = point - solid.center
    cases = {
        "sphere": lambda: _sphere_normal(solid, offset),
        "box": lambda: _box_normal(solid, offset, leaving),
        "cylinder": lambda: _cylinder_normal(solid, offset, leaving),
    }
    return by_kind(solid.kind, cases, kinds)


def _sphere_normal(sphere: Shape, offset: Vec3) -> Vec3:
    factor, inverse = sphere.curvature
    lengthened = offset.map(lambda each: mul(each, factor, overflow="wrap"))
    return bounded(
        lengthened.map(lambda each: product(each, inverse).narrow(29, rounding="floor", overflow="saturate"))
    )


def _box_normal(box: Shape, offset: Vec3, leaving: Vec3) -> Vec3:
    slope = box.axes.to_local(leaving)
    gap = box.axes.to_local(offset).map(_toward, slope).map(lambda a, b: limited(a, 8192) - b, box.half)
    gap = gap.map(lambda each, slope: where(slope == 0, -16384, each), slope)
    x, y, z = (_toward_vector(axis, each) for axis, each in zip(box.axes, slope, strict=True))
    return where((gap.x >= gap.y) & (gap.x >= gap.z), x, where(gap.y >= gap.z, y, z))


def _cylinder_normal(cylinder: Shape, offset: Vec3, leaving: Vec3) -> Vec3:
    axis = cylinder.axes.y
    height, slope = limited(along(offset, axis), 8192), along(leaving, axis)
    spoke = bounded(offset - stretched(axis, height), 8192)
    through_wall: Mask = spoke.length() - cylinder.half.x > _toward(height, slope) - cylinder.half.y
    through_wall = (slope == 0) | (through_wall & (along(spoke, leaving) >= -times(cylinder.half.x, FINE_ONE >> 8)))
    return where(through_wall, normalized(spoke), _toward_vector(axis, slope))


def _toward(value: Fix, slope: Fix) -> Fix:
    return where(slope < 0, -value, value)


def _toward_vector(vector: Vec3, slope: Fix) -> Vec3:
    return where(slope < 0, -vector, vector)
