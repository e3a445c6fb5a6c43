"""A watertight ray and triangle test, after Woop, Benthin and Wald.

Corners are sheared into a space where the ray is the z axis. A corner rounds the same way for every triangle that
shares it, and each edge's side is the exact sign of a 64-bit sum, so no ray slips between neighbours.
"""

from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, Hit, Ray
from vecfix import Fix, Int32, Mask, Vec3, Wide, add, branch, maximum, minimum, mul, product, where

Corners = tuple[Vec3, Vec3, Vec3]
Weights = tuple[Fix, Fix, Fix]


class Shear(NamedTuple):
    """What the test needs of a ray."""

    runs_along_x: Mask
    runs_along_y: Mask
    origin: Vec3
    slopes: tuple[Fix, Fix]
    major_component: Fix  # the direction's largest component

    @classmethod
    def of(cls, ray: Ray) -> "Shear":
        x, y, z = abs(ray.direction)
        along_x, along_y = (x > y) & (x > z), y > z
        across, up, major_component = _permuted(ray.direction, along_x, along_y)
        major_component = where(major_component == 0, q30.ONE, major_component)
        slopes = q30.clamp_abs(q30.div(across, major_component)), q30.clamp_abs(q30.div(up, major_component))
        return cls(along_x, along_y, _permuted(ray.origin, along_x, along_y), slopes, major_component)

    def apply(self, corner: Vec3) -> Vec3:
        x, y, z = _permuted(corner, self.runs_along_x, self.runs_along_y) - self.origin
        return Vec3(x - q30.mul(z, self.slopes[0]), y - q30.mul(z, self.slopes[1]), z)


def intersect(index: Int32, corners: Corners, shear: Shear, best: Hit) -> Hit:
    a, b, c = map(shear.apply, corners)
    u, v, w = (edge.narrow(0, overflow="saturate") for edge in _edges(a, b, c))
    clockwise, anticlockwise = minimum(minimum(u, v), w) < 0, maximum(maximum(u, v), w) > 0

    def crossing() -> Hit:
        (u, v, w), total = _areas(a, b, c, clockwise)
        depth = (product(u, a.z) + product(v, b.z) + product(w, c.z)).over(total, saturate=True)
        hit = Hit(2 * index + Int32(anticlockwise ^ (shear.major_component < 0)), q30.div(depth, shear.major_component))
        return where((hit.distance > 0) & hit.is_before(best), hit, best)

    return branch(clockwise ^ anticlockwise, crossing, best)


def barycentrics(corners: Corners, shear: Shear, is_back: Mask) -> Weights:
    """The Q2.30 barycentric coordinates of the point where the ray meets the triangle."""
    a, b, c = map(shear.apply, corners)
    (u, v, w), total = _areas(a, b, c, is_back == (shear.major_component < 0))
    return q30.clamp_abs(q30.div(u, total)), q30.clamp_abs(q30.div(v, total)), q30.clamp_abs(q30.div(w, total))


def _permuted(vector: Vec3, along_x: Mask, along_y: Mask) -> Vec3:
    x, y, z = vector
    return where(along_x, Vec3(y, z, x), where(along_y, Vec3(z, x, y), vector))


def _edges(a: Vec3, b: Vec3, c: Vec3) -> list[Wide]:
    """Twice the signed area between the ray and the edge that faces each corner."""
    return [product(p.x, q.y) - product(p.y, q.x) for p, q in ((b, c), (c, a), (a, b))]


def _areas(a: Vec3, b: Vec3, c: Vec3, clockwise: Mask) -> tuple[list[Fix], Fix]:
    """The three areas of a triangle that is hit, made positive and cut alike to 29 bits, and their sum."""
    edges = _edges(*(Vec3(where(clockwise, -corner.x, corner.x), corner.y, 0) for corner in (a, b, c)))
    highs = [edge.narrow(31, rounding="floor", overflow="wrap").steps for edge in edges]
    lows = [edge.narrow(0, overflow="wrap").steps & (2**31 - 1) for edge in edges]
    high, low = highs[0] | highs[1] | highs[2], lows[0] | lows[1] | lows[2]
    excess = minimum(maximum(where(high == 0, low.bit_length() - 29, high.bit_length() + 2), 1), 31)
    areas = [
        Fix.from_raw(add(mul(high, 1 << (31 - excess), overflow="wrap"), low >> excess, overflow="wrap") & (2**29 - 1))
        for high, low in zip(highs, lows, strict=True)
    ]
    areas = [
        where(high | (low >> 29) == 0, Fix.from_raw(exact & (2**29 - 1)), area)
        for exact, area in zip(lows, areas, strict=True)
    ]
    return areas, maximum(areas[0] + areas[1] + areas[2], EPSILON)
