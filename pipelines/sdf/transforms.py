"""Moving shapes. A shape is moved by moving the point the opposite way, so all but `scale` return a point."""

from typing import Any

import numpy as np

from pipelines.sdf.arithmetic import Shape, mul_floor
from vecfix import Fix, Vec3, cos, product, sin, where
from vecfix.value import Value


def translate(p: Vec3, offset: Any) -> Vec3:
    return p - offset


def rotate_x(p: Vec3, angle: Any) -> Vec3:
    """Turns the shape's y toward z."""
    y, z = _rotate_2d(p.y, p.z, angle)
    return Vec3(p.x, y, z)


def rotate_y(p: Vec3, angle: Any) -> Vec3:
    """Turns the shape's z toward x."""
    z, x = _rotate_2d(p.z, p.x, angle)
    return Vec3(x, p.y, z)


def rotate_z(p: Vec3, angle: Any) -> Vec3:
    """Turns the shape's x toward y."""
    x, y = _rotate_2d(p.x, p.y, angle)
    return Vec3(x, y, p.z)


def mirror_x(p: Vec3) -> Vec3:
    """Makes what stands at positive x appear at negative x too."""
    return Vec3(abs(p.x), p.y, p.z)


def repeat(p: Vec3, spacing: Any) -> Vec3:
    """Copies the cell around the origin without end. An axis whose spacing is 0 does not repeat."""

    def wrapped(x: Fix, period: Any) -> Fix:
        if not isinstance(period, Value):  # too fine for a Fix, whose rounding would add up over the cells
            period = np.asarray(period)
            half = Fix(period / 2)
            return where(period == 0, x, (x + half) % np.where(period == 0, 1, period) - half)
        half = Fix(period) >> 1
        return where(period == 0, x, (x + half) % where(period == 0, Fix(1), period) - half)

    return p.map(wrapped, spacing)


def scale(p: Vec3, factor: Any, shape: Shape) -> Fix:
    """Returns the distance to `shape`, grown by `factor`."""
    return mul_floor(shape(p / factor), factor)


def _rotate_2d(a: Fix, b: Fix, angle: Any) -> tuple[Fix, Fix]:
    sine, cosine = sin(angle), cos(angle)
    first, second = product(a, cosine) + product(b, sine), product(b, cosine) - product(a, sine)
    return first.narrow(rounding="floor"), second.narrow(rounding="floor")
