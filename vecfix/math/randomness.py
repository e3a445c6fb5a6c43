"""Makes random numbers by hashing counters, so that the order of work cannot change them."""

from typing import Any

from vecfix.components import flattened
from vecfix.math.qformat import mul_shift, wrapping_add
from vecfix.numbers import Fix, Int32, as_value
from vecfix.vectors import Vec2, Vec3, Vec4

_GOLDEN = 0x9E3779B9 - 2**32  # 2^32 over the golden ratio; without it, zero would hash to zero
_SPREAD = 0x6A09E667  # the fraction of the root of 2: odd, and it sets neighbouring counters far apart


def random_bits(*counters: Any, prefix: Any = 0) -> Int32:
    """Returns 32 random bits. A vector counts as its components.

    `random_bits(c, prefix=random_bits(a, b))` is `random_bits(a, b, c)`, for the cost of one.
    """
    if not counters:
        raise TypeError("a random number needs at least one counter, as in random(seed, pixel)")
    state = Int32(prefix)
    for counter in map(as_value, flattened(counters)):
        bits = counter.steps if isinstance(counter, Fix) else Int32(counter)
        state = _hash32(wrapping_add(wrapping_add(state, _GOLDEN), mul_shift(bits, _SPREAD, 0)))
    return state


def random(*counters: Any, prefix: Any = 0) -> Fix:
    """Returns a number from 0 to just under 1: the top 16 of `random_bits`."""
    return Fix.from_raw(_top(random_bits(*counters, prefix=prefix), 16))


def random2(*counters: Any, prefix: Any = 0) -> Vec2:
    """Returns independent components, of which number `i` is `random(*counters, i)`."""
    return Vec2(*_several(2, random_bits(*counters, prefix=prefix)))


def random3(*counters: Any, prefix: Any = 0) -> Vec3:
    return Vec3(*_several(3, random_bits(*counters, prefix=prefix)))


def random4(*counters: Any, prefix: Any = 0) -> Vec4:
    return Vec4(*_several(4, random_bits(*counters, prefix=prefix)))


def _several(count: int, prefix: Int32) -> list[Fix]:
    return [random(index, prefix=prefix) for index in range(count)]


def _hash32(bits: Int32) -> Int32:
    """Scrambles bits one to one, as `lowbias32` from Chris Wellons's Hash Prospector (public domain) does."""
    bits = mul_shift(bits ^ _top(bits, 16), 0x7FEB352D, 0)
    bits = mul_shift(bits ^ _top(bits, 17), 0x846CA68B - 2**32, 0)
    return bits ^ _top(bits, 16)


def _top(bits: Int32, count: int) -> Int32:
    return (bits >> (32 - count)) & ((1 << count) - 1)
