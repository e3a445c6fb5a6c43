"""Amounts of light: one `Fix` in a grey scene, a `Vec3` in a coloured one. Light too bright to hold saturates."""

from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pipelines.geometry.directions import unscaled
from vecfix import Fix, Int32, Vec3, add, fract, maximum, product, tree

Light: TypeAlias = Any  # Fix | Vec3, which mypy cannot follow through `where` and `branch`


def as_light(colors: Any, is_color: bool) -> Light:
    """From one RGB triple or a list of them."""
    channels = np.asarray(colors, np.float64) if len(colors) else np.empty((0, 3))
    return Vec3.of(channels) if is_color else Fix(channels[..., 0])


def filled(like: Light, value: float) -> Light:
    return tree.map_leaves(lambda _: Fix(value), like)


def plus(*lights: Light) -> Light:
    return reduce(lambda a, b: tree.map_leaves(lambda x, y: add(x, y, overflow="saturate"), a, b), lights)


def times(*factors: Light) -> Light:
    """Rounded to nearest, so that dim light is not lost a step at a time."""

    def multiply(x: Fix, y: Fix) -> Fix:
        return (product(x, y) + product(Int32(1), 0.5)).narrow(rounding="floor", overflow="saturate")

    return reduce(lambda a, b: tree.map_leaves(multiply, a, b), factors)


def dithered(light: Light, share: Light, dither: Fix) -> Light:
    """Times a fine share. With a random fine `dither` it rounds up by chance, so that less than a step still counts."""

    def channel(a: Fix, b: Fix) -> Fix:
        return unscaled(product(a, b) + product(Int32(1), dither))

    return tree.map_leaves(channel, light, share)


def peak(light: Light) -> Fix:
    return reduce(maximum, light) if isinstance(light, Vec3) else light


class Tally(NamedTuple):
    """An exact sum of light, with whole parts and fractions added apart. It holds 65,536 of the brightest samples."""

    high: Light
    low: Light

    @classmethod
    def empty(cls, like: Light) -> "Tally":
        return cls(filled(like, 0), filled(like, 0))

    def plus(self, sample: Light) -> "Tally":
        low = tree.map_leaves(lambda total, each: fract(total) + fract(each), self.low, sample)
        high = tree.map_leaves(lambda each, carry: (each >> 16) + (carry >> 16), sample, low)
        return Tally(plus(self.high, high), tree.map_leaves(fract, low))

    def mean(self, samples: Int32) -> Light:
        def channel(high: Fix, low: Fix) -> Fix:
            return (product(high, 1) + product(low, Int32(1))).over(samples, rounding="nearest", saturate=True)

        return tree.map_leaves(channel, self.high, self.low)
