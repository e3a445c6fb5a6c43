"""Implements the exact, watertight test of a ray against a triangle, after Woop, Benthin and Wald (2013).

Corners are sheared into a space where the ray is the z axis. A corner rounds the same way for every triangle that
shares it, and each edge's side is the exact sign of a 64-bit sum, so no ray slips between neighbours.
"""

from typing import NamedTuple

from vecfix import Fix, Int32, Mask, Vec3, Wide, add, branch, clamp, maximum, minimum, mul, product, where

Corners = tuple[Vec3, Vec3, Vec3]

_ONE = Fix(16384)  # in Q2.30


class Shear(NamedTuple):
    """Holds a ray, ready to be tested against triangles."""

    runs_along_x: Mask
    runs_along_y: Mask
    origin: Vec3
    slopes: tuple[Fix, Fix]  # Q2.30
    major_component: Fix  # of the direction

    @classmethod
    def of(cls, origin: Vec3, direction: Vec3) -> "Shear":
        """Prepares a ray whose direction is Q2.30."""
        x, y, z = abs(direction)
        along_x, along_y = (x > y) & (x > z), y > z
        across, up, major = _permuted(direction, along_x, along_y)
        major = where(major == 0, _ONE, major)
        slopes = _ratio(across, major), _ratio(up, major)
        return cls(along_x, along_y, _permuted(origin, along_x, along_y), slopes, major)

    def apply(self, corner: Vec3) -> Vec3:
        x, y, z = _permuted(corner, self.runs_along_x, self.runs_along_y) - self.origin
        across, up = (product(z, slope).narrow(30, rounding="floor") for slope in self.slopes)
        return Vec3(x - across, y - up, z)


class Crossing(NamedTuple):
    distance: Fix  # 0 or less for a miss
    is_back: Mask  # the corners run clockwise, as the ray sees them
    barycentrics: tuple[Fix, Fix, Fix]  # Q2.30


def intersect(corners: Corners, shear: Shear) -> Crossing:
    a, b, c = map(shear.apply, corners)
    u, v, w = (edge.narrow(0, overflow="saturate") for edge in _edge_functions(a, b, c))
    any_negative, any_positive = minimum(minimum(u, v), w) < 0, maximum(maximum(u, v), w) > 0
    miss = Crossing(Fix(0), Mask(False), (Fix(0),) * 3)
    return branch(any_negative ^ any_positive, lambda: crossing(corners, shear), miss)


def crossing(corners: Corners, shear: Shear) -> Crossing:
    """Returns where the ray meets a triangle that its line is known to pass through."""
    a, b, c = map(shear.apply, corners)
    edges = _edge_functions(a, b, c)
    highs = [edge.narrow(31, rounding="floor", overflow="wrap").steps for edge in edges]
    lows = [edge.narrow(0, overflow="wrap").steps for edge in edges]
    sign = (highs[0] | highs[1] | highs[2]) >> 31  # all three have one sign, or are 0
    # Each magnitude is held as 31 low bits and the rest.
    highs = [
        add(high ^ sign, sign & Int32(low & (2**31 - 1) == 0), overflow="wrap")
        for high, low in zip(highs, lows, strict=True)
    ]
    lows = [add(low ^ sign, sign & 1, overflow="wrap") & (2**31 - 1) for low in lows]
    # All three are cut alike to 29 bits.
    high, low = highs[0] | highs[1] | highs[2], lows[0] | lows[1] | lows[2]
    excess = clamp(where(high == 0, low.bit_length() - 29, high.bit_length() + 2), 0, 31)
    factor = 1 << (31 - maximum(excess, 1))
    u, v, w = (
        Fix.from_raw(add(mul(high, factor, overflow="wrap"), low >> excess, overflow="wrap") & (2**29 - 1))
        for high, low in zip(highs, lows, strict=True)
    )
    total = maximum(u + v + w, Fix.from_raw(1))
    depth = (product(u, a.z) + product(v, b.z) + product(w, c.z)).over(total, saturate=True)
    distance = product(depth, _ONE).over(shear.major_component, saturate=True)
    first, second = _ratio(u, total), _ratio(v, total)
    barycentrics = first, second, maximum(_ONE - first - second, 0)
    return Crossing(distance, (sign == 0) ^ (shear.major_component < 0), barycentrics)


def _ratio(a: Fix, b: Fix) -> Fix:
    """Returns `a / b` in Q2.30, for a ratio from -1 to 1."""
    return clamp(product(a, _ONE).over(b, saturate=True), -_ONE, _ONE)


def _permuted(vector: Vec3, along_x: Mask, along_y: Mask) -> Vec3:
    x, y, z = vector
    return where(along_x, Vec3(y, z, x), where(along_y, Vec3(z, x, y), vector))


def _edge_functions(a: Vec3, b: Vec3, c: Vec3) -> list[Wide]:
    """Returns twice the signed area between the ray and the edge that faces each corner."""
    return [product(p.x, q.y) - product(p.y, q.x) for p, q in ((b, c), (c, a), (a, b))]
