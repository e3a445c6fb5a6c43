"""The random numbers of a path."""

import math
from typing import NamedTuple

from vecfix import Fix, Int32, add, mul, random_bits, where

# A pixel's samples form a randomly shifted Kronecker sequence. Each dimension steps by the root of a whole number, and
# those of a pair are chosen to cover the square evenly.
_ROOTS = {
    "pixel": (2, 3),
    "lens": (11, 35),
    "light": (5, 7),
    "bounce": (13, 19),
    "lobe and roulette": (17, 29),
    "emitter": (6,),
    "rounding": (23, 31),
    "triangle": (37,),
    "masking": (41,),
    "second bounce": (43, 47),
    "coverage": (53,),
}


class Sampler(NamedTuple):
    """A sampler serves one vertex of one path. Its numbers are uniform from 0 to 1, in Q2.30."""

    key: Int32
    sample: Int32

    @classmethod
    def of(cls, pixel_key: Int32, sample: Int32, depth: Int32) -> "Sampler":
        """At depth 0 a pixel's samples share a key, and so are stratified. Deeper ones are independent."""
        vertex = (depth & 0x7FC0) << 16 | (sample & 0xFFFF) << 6 | depth & 63
        return cls(random_bits(where(depth == 0, Int32(0), vertex), prefix=pixel_key), sample)

    def get_1d(self, dimension: str) -> Fix:
        """The number has 30 random bits."""
        return Fix.from_raw(self._advanced(self._bits(dimension), _ROOTS[dimension][0]))

    def get_2d(self, dimension: str) -> tuple[Fix, Fix]:
        """Each number has 16 random bits."""
        bits = self._bits(dimension)
        starts = bits, mul(bits, 1 << 16, overflow="wrap")
        u, v = (each & 0x3FFFC000 | 0x2000 for each in map(self._advanced, starts, _ROOTS[dimension]))
        return Fix.from_raw(u), Fix.from_raw(v)

    def _bits(self, dimension: str) -> Int32:
        return random_bits(list(_ROOTS).index(dimension), prefix=self.key)

    def _advanced(self, start: Int32, root: int) -> Int32:
        stride = math.isqrt(root << 60) % 2**30
        return add(start >> 2, mul(self.sample, stride, overflow="wrap"), overflow="wrap") & (2**30 - 1)
