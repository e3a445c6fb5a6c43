"""The exact distance from a point `p` to each shape, negative inside. Shapes stand at the origin, with y up."""

from functools import reduce
from typing import Any

from pipelines.sdf.arithmetic import as_size, dot, mul_floor, unit
from vecfix import Fix, Vec3, clamp, length, maximum, minimum, product, where


def sphere(p: Vec3, radius: Any) -> Fix:
    return p.length() - radius


def box(p: Vec3, half_size: Any) -> Fix:
    """Returns the distance to a box that reaches `half_size`, one number or three, either way along each axis."""
    return _from_slabs(*(abs(p) - half_size))


def plane(p: Vec3, normal: Any = None, offset: Any = 0) -> Fix:
    """Returns the distance to a plane that faces `normal`, or else up, and lies `offset` along it."""
    return (p.y if normal is None else dot(p, unit(normal))) - offset


def capsule(p: Vec3, start: Any, end: Any, radius: Any) -> Fix:
    """Returns the distance to a rod with round ends."""
    offset, span = p - start, Vec3.of(end) - start
    extent = as_size(span.length())
    axis = span / extent
    along = clamp(dot(offset, axis), 0, extent)
    return sphere(offset - axis.map(mul_floor, along), radius)


def cylinder(p: Vec3, radius: Any, half_height: Any) -> Fix:
    return _from_slabs(length(p.x, p.z) - radius, abs(p.y) - half_height)


def cone(p: Vec3, radius: Any, height: Any) -> Fix:
    """Returns the distance to a cone whose base lies at y = 0, and its tip at y = `height`."""
    radius, height = Fix(radius), as_size(height)
    slope = length(radius, height)
    sine, cosine = radius / slope, height / slope
    past_rim = length(p.x, p.z) - radius
    off_slope = (product(past_rim, cosine) + product(p.y, sine)).narrow(rounding="floor")
    up_slope = (product(p.y, cosine) - product(past_rim, sine)).narrow(rounding="floor")
    past_ends = up_slope - clamp(up_slope, 0, slope)
    return where(maximum(past_rim, off_slope) < 0, maximum(-p.y, off_slope), length(off_slope, past_ends))


def torus(p: Vec3, radius: Any, tube_radius: Any) -> Fix:
    """Returns the distance to a ring that lies flat."""
    return length(length(p.x, p.z) - radius, p.y) - tube_radius


def _from_slabs(*distances: Fix) -> Fix:
    """Returns the distance to the overlap of regions whose edges meet at right angles."""
    return length(*(maximum(distance, 0) for distance in distances)) + minimum(reduce(maximum, distances), 0)
