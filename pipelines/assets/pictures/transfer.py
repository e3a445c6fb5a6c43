"""Transfer functions, from an encoded value in 0..1 to linear light, and their tables in raw Q16.16.

Each function takes a float or a `Decimal`, and makes its constants of the same type.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

ONE = 1 << 16

Transfer = Callable[[Any], Any]

_HDR_WHITE = 203  # cd/m², the reference white of ITU-R BT.2408


@lru_cache(maxsize=16)
def light_table(transfer: Transfer, black: int, white: int, maxval: int) -> NDArray[np.int32]:
    """Returns the raw light nearest to each level from 0 to `maxval`. HDR goes above 1."""
    table = []
    for level in range(white - black + 1):
        raw = transfer(level / (white - black)) * ONE
        if abs(raw % 1 - 0.5) < 1e-4:  # libm's error could decide the rounding, and decimal is the same everywhere
            with localcontext(Context(prec=40)):
                raw = transfer(Decimal(level) / (white - black)) * ONE
        table.append(round(raw))
    return np.pad(np.array(table, np.int32), (black, maxval - white), "edge")


@dataclass(frozen=True)
class Power:
    exponent: Fraction

    def __call__(self, value: Any) -> Any:
        return value ** (type(value)(self.exponent.numerator) / self.exponent.denominator)


def srgb(value: Any) -> Any:
    real = type(value)
    if value <= real("0.04045"):
        return value / real("12.92")
    return ((value + real("0.055")) / real("1.055")) ** real("2.4")


def bt709(value: Any) -> Any:
    real = type(value)
    if value < real("0.081"):
        return value / real("4.5")
    return ((value + real("0.099")) / real("1.099")) ** (1 / real("0.45"))


def pq(value: Any) -> Any:
    """Decodes the perceptual quantizer of ITU-R BT.2100."""
    real = type(value)
    root = value ** (real(32) / 2523)
    ratio = max(128 * root - 107, real(0)) / (2413 - 2392 * root)
    return ratio ** (real(8192) / 1305) * 10_000 / _HDR_WHITE


def hlg(value: Any) -> Any:
    """Decodes ITU-R BT.2100's hybrid log-gamma for a display of 1,000 cd/m², with system gamma on each channel."""
    real = type(value)
    exp: Transfer = Decimal.exp if real is Decimal else math.exp
    a, b, c = real("0.17883277"), real("0.28466892"), real("0.55991073")
    scene = value * value / 3 if 2 * value <= 1 else (exp((value - c) / a) + b) / 12
    return scene ** real("1.2") * 1000 / _HDR_WHITE
