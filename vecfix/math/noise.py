"""Computes Ken Perlin's gradient noise, with his quintic fade, and hashed gradients in place of a table."""

from typing import Any

from vecfix.components import flattened
from vecfix.math.common import clamp, fract, mix
from vecfix.math.qformat import mul_shift, round_to_fix
from vecfix.math.randomness import random_bits
from vecfix.numbers import Fix, Int32
from vecfix.primitives import ONE
from vecfix.wide import Wide, product


def gradient_noise(*coordinates: Any, seed: Any = 0) -> Fix:
    """Returns smooth noise from -1 to 1, which is 0 at whole coordinates. It takes one to four of them."""
    axes = [Fix(axis) for axis in flattened(coordinates)]
    if not 1 <= len(axes) <= 4:
        raise TypeError(f"gradient_noise takes 1 to 4 coordinates, as in gradient_noise(p, time), not {len(axes)}")
    cells, parts = [axis.to_int() for axis in axes], [fract(axis) for axis in axes]
    fades = [_fade(part) for part in parts]

    def blended(bits: Int32, offsets: list[Fix]) -> Fix:
        """Blends the corners of the cell that share their first coordinates, whose hash is `bits`."""
        if (axis := len(offsets)) == len(axes):
            return _ramp(bits, offsets)
        low, high = (
            blended(random_bits(cells[axis] + side, prefix=bits), [*offsets, parts[axis] - side]) for side in (0, 1)
        )
        return mix(low, high, fades[axis])

    return clamp(blended(random_bits(seed), []), -1, 1)


def _fade(t: Fix) -> Fix:
    """Returns 6t⁵ - 15t⁴ + 10t³."""
    x = t.steps
    total = mul_shift((x * 6 - 15 * ONE) << 8, x, 16) + (10 << 24)  # Q24
    for _ in range(3):
        total = mul_shift(total, x, 16)
    return round_to_fix(total, 24)


def _ramp(bits: Int32, offsets: list[Fix]) -> Fix:
    """Returns the offset from a corner dotted with its gradient, which has a byte of the hash for each axis."""
    slopes = (2 * (bits >> 8 * axis & 255) - 255 for axis in range(len(offsets)))  # Q8, from -1 to 1
    total = Wide(tuple(term for pair in zip(offsets, slopes, strict=True) for term in product(*pair).terms))
    return total.narrow(7 if len(offsets) == 1 else 8, rounding="nearest")  # one axis alone would reach only 1/2
