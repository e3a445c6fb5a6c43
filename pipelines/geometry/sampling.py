"""Warps from uniform numbers to points and directions. Everything is Q2.30, and `u` and `v` run from 0 to 1."""

import numpy as np

from pipelines.geometry import q30
from vecfix import TAU, Fix, Int32, Table, Vec3, cos, product, sin, where


def signed(u: Fix) -> Fix:
    """Returns 2u - 1."""
    return u - (q30.ONE - u)


def sample_circle(u: Fix, radius: Fix) -> tuple[Fix, Fix]:
    """The point is right to the 16 bits of the sine and cosine."""
    angle = q30.mul(TAU, u)
    x, y = (product(q30.clamp_abs(each, 1), radius).narrow(rounding="floor") for each in (cos(angle), sin(angle)))
    return x, y


def sample_circle_precisely(u: Fix, radius: Fix) -> tuple[Fix, Fix]:
    """A step of Newton's method puts the point at the radius to 30 bits."""
    x, y = sample_circle(u, q30.ONE)
    error = q30.ONE - q30.narrow(product(x, x) + product(y, y))
    radius = q30.clamp_abs(radius + q30.mul(radius, error >> 1), 16385)
    return q30.clamp_abs(q30.mul(x, radius)), q30.clamp_abs(q30.mul(y, radius))


def sample_disc(u: Fix, v: Fix) -> tuple[Fix, Fix]:
    return sample_circle(v, q30.sqrt(u))


def sample_sphere(u: Fix, v: Fix) -> Vec3:
    x, z = sample_circle(v, q30.sin_from_cos(signed(u)))
    return Vec3(x, signed(u), z)


def in_tangent_plane(normal: Vec3, x: Fix, y: Fix) -> Vec3:
    """Returns the vector (x, y) at right angles to a direction, in the basis of Duff and others (2017)."""
    sign = where(normal.z < 0, Int32(-1), 1)
    projection = q30.clamp_abs(q30.narrow(product(normal.x, x) + product(normal.y, y)))
    factor = q30.div(projection >> 1, q30.HALF + (abs(normal.z) >> 1))
    return q30.clamp_abs(Vec3(x, y, 0) - q30.mul(Vec3(normal.x, normal.y, 0), factor) - Vec3(0, 0, projection * sign))


def sample_positions(samples: int) -> Table[tuple[Fix, Fix]]:
    """Returns an N-rooks pattern over the pixel, from 0 to 1, with its rows permuted by the golden ratio."""
    columns = np.arange(samples)
    rows = np.argsort(np.argsort((5 * 10**9 + columns * 6180339887) % 10**10))
    return Table.of((Fix((columns + 0.5) / samples), Fix((rows + 0.5) / samples)))
