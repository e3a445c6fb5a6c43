"""The random numbers of a path: Owen-scrambled Sobol points, shuffled anew for each dimension and bounce.

The scrambling is by hashing, as in Burley (2020). Pixels take their turns in one sequence along a Z curve, so that
neighbours fill each other's gaps and the error is blue noise, as in Ahmed and Wonka (2020). A sequence has 2^16 points,
and the pixels that come after those start another.
"""

import zlib
from typing import NamedTuple

from vecfix import Fix, Int32, add, mul, random_bits

_SWAPS = (1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F), (8, 0x00FF00FF)  # a distance, and the bits that move up
_GOLDEN, _SILVER = 0x61C88647, 0x6A09E667  # odd, and near the fractions of those ratios times 2^32


class Sequence(NamedTuple):
    """This is a pixel's part of a sequence."""

    key: Int32
    first: Int32
    samples: Int32

    @classmethod
    def of(cls, seed: Int32, x: Int32, y: Int32, samples: Int32) -> "Sequence":
        place, bits = _spread(x) | _spread(y) << 1, (samples - 1).bit_length() & 15
        return cls(random_bits(seed, place >> 16 - bits), (place & 0xFFFF) << bits & 0xFFFF, samples)

    def at(self, sample: Int32, depth: Int32) -> "Sampler":
        index, bits = (self.first | sample) & 0xFFFF, ((sample ^ self.samples) >> 1).bit_length() & 15
        return Sampler(random_bits(depth, prefix=self.key), index, _reversed(index), bits)


class Sampler(NamedTuple):
    """A sampler serves one vertex of one path. Its numbers are uniform from 0 to 1, in Q2.30."""

    key: Int32
    into: Int32  # how far into the sequence it is
    radical_inverse: Int32  # the 16 bits of that, reversed
    bits: Int32  # The samples fall into runs, one for each bit of their count, and its own has 2 to this many.

    def get_1d(self, dimension: str) -> Fix:
        """The number has 30 random bits."""
        seed = self._seed(dimension)
        return Fix.from_raw(_scrambled(self.radical_inverse, seed) << 14 | self._noise(seed, _GOLDEN) >> 16)

    def get_2d(self, dimension: str, *, is_fine: bool = False) -> tuple[Fix, Fix]:
        """Each number has 16 random bits, or 30 if it is fine."""
        seed = self._seed(dimension)
        x = y = self._shuffled(seed)
        for distance, mask in _SWAPS:  # Sobol's second matrix is Pascal's triangle, modulo 2.
            y ^= y >> distance & mask
        first, second = (_times(seed ^ seed >> 15, each) for each in (_GOLDEN, _SILVER))
        both = _reversed(_scrambled(x, first) | _times(_scrambled(y, second), 1 << 16))
        u, v = (self._noise(seed, each) >> 16 if is_fine else 0x2000 for each in (_GOLDEN, _SILVER))
        return Fix.from_raw((both & 0xFFFF) << 14 | u), Fix.from_raw(both >> 2 & 0x3FFFC000 | v)

    def get_third(self, dimension: str) -> Fix:
        """The samples that this number chooses are stratified in `get_2d` too, as all three form a Hammersley set."""
        seed = self._seed(dimension)
        place = _times(self._shuffled(seed), 1 << 30 - self.bits) & (2**30 - 1)
        return Fix.from_raw(place | self._noise(_times(seed, 0x2C1B3C6D), _GOLDEN) >> self.bits)

    def dithers(self) -> tuple[Fix, Fix]:
        """Rounding needs no more than an even spread, which costs far less."""
        seed = self._seed("rounding")
        return Fix.from_raw(self._noise(seed, _GOLDEN)), Fix.from_raw(self._noise(_times(seed, _GOLDEN), _SILVER))

    def _shuffled(self, seed: Int32) -> Int32:
        """Returns another place in the sequence. Scrambling alone would leave the halves of a run the same samples."""
        place = _reversed(_scrambled(self.radical_inverse, seed))
        return place ^ (place ^ _times(place, _GOLDEN)) & (1 << self.bits) - 1

    def _seed(self, dimension: str) -> Int32:
        bits = _times(self.key, zlib.crc32(dimension.encode()) >> 1 | 1)
        return bits ^ bits >> 16 & 0xFFFF

    def _noise(self, start: Int32, stride: int) -> Int32:
        """Returns 30 bits of a Kronecker sequence."""
        return add(start, _times(self.into, stride), overflow="wrap") >> 2 & (2**30 - 1)


def _scrambled(bits: Int32, seed: Int32) -> Int32:
    """Flips each of 16 bits by a hash of those below it, after Laine and Karras, with Vegdahl's constants."""
    bits = add(bits ^ _times(bits, 0x3D20ADEA), seed, overflow="wrap")
    bits = _times(bits, seed >> 16 | 1)
    bits ^= _times(bits, 0x05526C56)
    return (bits ^ _times(bits, 0x53A22864)) & 0xFFFF


def _reversed(bits: Int32) -> Int32:
    """Reverses each half of a word."""
    for distance, mask in _SWAPS:
        bits = bits >> distance & mask | _times(bits & mask, 1 << distance)
    return bits


def _spread(bits: Int32) -> Int32:
    """Puts a zero between each two of 14 bits."""
    bits &= 0x3FFF
    for distance, mask in reversed(_SWAPS):
        bits = (bits | bits << distance) & mask
    return bits


def _times(bits: Int32, factor: Int32 | int) -> Int32:
    return mul(bits, factor, overflow="wrap")
