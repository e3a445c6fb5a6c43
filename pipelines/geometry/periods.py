"""Counting how often a pattern repeats along a distance."""

from typing import Any, NamedTuple

import numpy as np

from vecfix import Fix, Int32, add, mul, product


class Frequency(NamedTuple):
    """One over a length, with 32 fraction bits. Dividing by a `Fix` 0.1 would drift a whole square in 1,600 units."""

    high: Fix
    low: Fix  # the next 16 bits

    @classmethod
    def of(cls, lengths: Any) -> "Frequency":
        steps = np.rint(2**32 / np.clip(lengths, 2**-14, None)).astype(np.int64)
        return cls(Fix.from_raw(steps >> 16), Fix.from_raw(steps & 0xFFFF))

    def phase(self, distance: Fix, unit: Int32) -> Int32:
        """The low 32 bits of `distance × unit / length` in Q16.16: bit 16 is set in every second period."""
        coarse = product(distance, self.high).narrow(rounding="floor", overflow="wrap")
        rest = product(distance, self.low).narrow(31, rounding="floor", overflow="wrap") >> 1
        return mul(add(coarse, rest, overflow="wrap").steps, unit, overflow="wrap")
