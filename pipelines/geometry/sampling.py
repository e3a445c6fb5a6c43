"""The random numbers of a path, and the even spreads of points and directions that are made from them."""

import math
from typing import NamedTuple

from pipelines.geometry.directions import FINE_ONE, bounded, limited, other_side, over, stretched, times, unscaled
from vecfix import TAU, Fix, Int32, Vec3, add, cos, maximum, mul, product, random_bits, sin, where

# From one sample to the next, each number moves on by an irrational share of its range, which spreads a pixel's samples
# evenly. These are roots of whole numbers, paired so that each pair also covers a square evenly.
_ROOTS = {
    "pixel": (2, 3),
    "lens": (11, 35),
    "light": (5, 7),
    "bounce": (13, 19),
    "fate": (17, 29),
    "emitter": (6,),
    "rounding": (23, 31),
}


class Dice(NamedTuple):
    """For one surface along one path. All numbers are fine, between 0 and 1."""

    key: Int32
    sample: Int32

    @classmethod
    def of(cls, pixel_key: Int32, sample: Int32, depth: Int32) -> "Dice":
        """At depth 0 a pixel's samples share their key, and so take turns; later ones are independent."""
        return cls(random_bits(where(depth == 0, Int32(0), (sample & 0xFFFF) << 6 | depth), prefix=pixel_key), sample)

    def pair(self, purpose: str) -> tuple[Fix, Fix]:
        """Of 16 bits each."""
        bits = self._bits(purpose)
        starts = bits, mul(bits, 1 << 16, overflow="wrap")
        u, v = (moved & 0x3FFFC000 | 0x2000 for moved in map(self._moved, starts, _ROOTS[purpose]))
        return Fix.from_raw(u), Fix.from_raw(v)

    def single(self, purpose: str) -> Fix:
        """Of 30 bits."""
        return Fix.from_raw(self._moved(self._bits(purpose), _ROOTS[purpose][0]))

    def _bits(self, purpose: str) -> Int32:
        return random_bits(list(_ROOTS).index(purpose), prefix=self.key)

    def _moved(self, start: Int32, root: int) -> Int32:
        stride = math.isqrt(root << 60) % 2**30
        return add(start >> 2, mul(self.sample, stride, overflow="wrap"), overflow="wrap") & (2**30 - 1)


def fine_root(value: Fix) -> Fix:
    return product(maximum(limited(value, 16384), 0), FINE_ONE).sqrt()


def on_circle(turn: Fix, radius: Fix) -> tuple[Fix, Fix]:
    angle = times(TAU, turn)
    x, y = (product(limited(each, 1), radius).narrow(rounding="floor") for each in (cos(angle), sin(angle)))
    return x, y


def exactly_on_circle(turn: Fix, radius: Fix) -> tuple[Fix, Fix]:
    """A step of Newton's method makes up for the 16 bits of the sine and cosine."""
    x, y = on_circle(turn, FINE_ONE)
    radius = limited(radius + times(radius, (FINE_ONE - unscaled(product(x, x) + product(y, y))) >> 1), 16385)
    return limited(times(x, radius)), limited(times(y, radius))


def on_disc(u: Fix, v: Fix) -> tuple[Fix, Fix]:
    return on_circle(v, fine_root(u))


def on_sphere(u: Fix, v: Fix) -> Vec3:
    height = u - (FINE_ONE - u)
    x, z = on_circle(v, other_side(height))
    return Vec3(x, height, z)


def across(axis: Vec3, x: Fix, y: Fix) -> Vec3:
    """A point of the plane at right angles to a direction, in the basis of Duff and others (2017)."""
    sign = where(axis.z < 0, Int32(-1), 1)
    reach = limited(unscaled(product(axis.x, x) + product(axis.y, y)))
    slide = limited(over(reach >> 1, (FINE_ONE >> 1) + (abs(axis.z) >> 1)))
    return bounded(Vec3(x, y, 0) - stretched(Vec3(axis.x, axis.y, 0), slide) - Vec3(0, 0, reach * sign))
