"""A rendered picture: its linear light, and the forms derived from it on first use."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pipelines.dither import Dither
from pipelines.srgb import to_srgb
from vecfix import Fix


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays are indexed [y, x] from the top left, and are read-only because every export shares them."""

    linear: Fix
    dither: Dither = field(repr=False)

    @cached_property
    def gray(self) -> NDArray[np.uint8]:
        """8-bit sRGB, before dithering."""
        gray = to_srgb(self.linear.raw)
        gray.flags.writeable = False
        return gray

    @cached_property
    def bits(self) -> NDArray[np.bool_]:
        """The dithered picture; True is white."""
        bits = self.dither(self.linear.raw)
        bits.flags.writeable = False
        return bits
