"""Amounts of light: one `Fix` in a grey scene, a `Vec3` in a coloured one. Light too bright to hold saturates."""

from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from vecfix import Fix, Int32, Vec3, add, maximum, product, tree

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


def peak(light: Light) -> Fix:
    return reduce(maximum, light) if isinstance(light, Vec3) else light


class Tally(NamedTuple):
    """An exact sum of up to 32,768 samples, with their whole parts and their fractions added apart."""

    high: Light
    low: Light

    @classmethod
    def empty(cls, like: Light) -> "Tally":
        return cls(filled(like, 0), filled(like, 0))

    def plus(self, sample: Light) -> "Tally":
        high = tree.map_leaves(lambda total, each: total + (each >> 16), self.high, sample)
        low = tree.map_leaves(lambda total, each: total + Fix.from_raw(each.steps & 0xFFFF), self.low, sample)
        return Tally(high, low)

    def mean(self, samples: Int32) -> Light:
        def channel(high: Fix, low: Fix) -> Fix:
            return (product(high, 1) + product(low, Int32(1))).over(samples, rounding="nearest")

        return tree.map_leaves(channel, self.high, self.low)
