"""The `classic` renderer's dither: a square root for gamma, then serpentine Floyd-Steinberg on int16 errors.

Errors are stored at half scale, which is how a 16-bit machine holds them. Each rounding affects the picture.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import raw_light
from pipelines.dither import Dither
from pipelines.dither.diffusion import FLOYD_STEINBERG
from vecfix.errors import FixError, Source
from vecfix.native import native

_WHITE = 1 << 16
ROOT_LIMIT = 1 << 27
_BABYLONIAN_STEPS = 20
NEGATIVE = "light cannot be negative"
TOO_BRIGHT = (
    "the frame is too bright: light above 1.0 overflows the classic dither; "
    'lower the lights\' intensity, or write dither = "floyd-steinberg"'
)


class Classic(Dither):
    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        """Dithers grey light. Raises `FixError` where the frame is too bright for the errors to fit."""
        linear = raw_light(linear)
        if linear.ndim != 2:
            raise ValueError("the classic dither takes grey light, of shape (height, width); name another for colour")
        if skip is not None:  # the original's scan cannot leave pixels out, so only its tone is kept
            roots = np.searchsorted(np.arange(1, 1025) ** 2, 16 * linear.clip(0, _WHITE), "right")
            return FLOYD_STEINBERG.indices((64 * roots).astype(np.int32), skip)
        bits = np.empty(linear.shape, np.uint8)
        y, x = _diffuse(linear, bits, *np.zeros((2, linear.shape[1]), np.int16)) if bits.size else (-1, -1)
        if y < 0:
            return bits
        cause = NEGATIVE if linear[y, x] < 0 else TOO_BRIGHT
        raise FixError(cause, Source("dither", ()), (y, x), f"pixel ({x}, {y})")


classic_dither = Classic()


@native
def classic_sqrt(raw: int) -> int:
    """Returns the original's root, with ten fraction bits, of 0 <= raw < 2**27."""
    radicand = 16 * raw
    root = int(math.sqrt(radicand))  # IEEE 754 rounds a root correctly, so this is the exact floor on every machine
    if radicand and radicand == root * (root + 2):
        # Just below a square the Babylonian method swings between root and root + 1, and its last step decides.
        guess = 45056 if radicand >= 1 << 24 else 2816 if radicand >= 1 << 16 else 176 if radicand >= 1 << 8 else 11
        steps_left = _BABYLONIAN_STEPS
        while guess != root:
            guess = (guess + radicand // guess) >> 1
            steps_left -= 1
        root += steps_left & 1
    return 64 * root


@native
def _excess(error: int) -> int:
    """Returns zero if the error fits int16. It has no branch, so that several can be tested at once."""
    return (error + (1 << 15)) >> 16


@native
def _diffuse(
    linear: NDArray[np.int32], bits: NDArray[np.uint8], this_row: NDArray[np.int16], next_row: NDArray[np.int16]
) -> tuple[int, int]:
    """Fills `bits`. Returns (y, x) of the first pixel that overflows, or (-1, -1)."""
    height, width = linear.shape
    carry = 0
    for y in range(height):
        start, stride = (width - 1, -1) if y & 1 else (0, 1)
        last_column = width - 1 - start
        # The next row's errors around x add up in registers, and each is stored once it is complete.
        below = ahead = 0
        for step in range(width):
            x = np.uint64(start + stride * step)  # unsigned, or numba would test for a negative index
            light = linear[y, x]
            if not 0 <= light < ROOT_LIMIT:
                return y, start + stride * step
            value = classic_sqrt(light) + 2 * this_row[x] + 2 * carry
            white = value >= _WHITE // 2
            bits[y, x] = white
            error = value - _WHITE if white else value
            # Every shift rounds toward zero, and all the shares have the error's sign.
            negative = int(error < 0)
            sixteenth = (error + 15 if negative else error) >> 4
            if step != last_column:  # the last column leaves the carry as it was, in either direction
                carry = (7 * sixteenth + negative) >> 1
            behind = 0
            if step > 0:
                behind = below + ((3 * sixteenth + negative) >> 1)
                next_row[np.uint64(start + stride * (step - 1))] = behind
            below = ahead + ((5 * sixteenth + negative) >> 1)
            ahead = (sixteenth + negative) >> 1
            # `ahead` is a fraction of `below`'s share, so it cannot be the first to overflow.
            if _excess(carry) or (_excess(behind) | _excess(below) and y < height - 1):
                return y, start + stride * step
        next_row[start + stride * (width - 1)] = below
        this_row, next_row = next_row, this_row
    return -1, -1
