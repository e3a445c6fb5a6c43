"""Colours and amounts of light: one `Fix` in a grey scene, and a `Vec3` in a coloured one.

A Python 0 or 1 stands for a term or a factor that the scene lacks, such as its fog, and adds no code.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pipelines.geometry import q30
from vecfix import Fix, Int32, Vec3, add, branch, fract, maximum, mul, product, tree
from vecfix.numbers import LARGEST

Spectrum: TypeAlias = Any  # Fix | Vec3, which mypy cannot follow through `where` and `branch`


def as_spectrum(colors: Any, is_color: bool) -> Spectrum:
    """Takes one RGB triple, or a list of them."""
    channels = np.asarray(colors, np.float64) if len(colors) else np.empty((0, 3))
    return Vec3.of(channels) if is_color else Fix(channels[..., 0])


def filled(like: Spectrum, value: float) -> Spectrum:
    return tree.map_leaves(lambda _: Fix(value), like)


def plus(a: Spectrum, b: Spectrum) -> Spectrum:
    """Adds, and saturates."""
    if _is_number(a, 0) or _is_number(b, 0):
        return b if _is_number(a, 0) else a
    return tree.map_leaves(partial(add, overflow="saturate"), a, b)


def modulate(*factors: Spectrum) -> Spectrum:
    """Multiplies, and rounds to nearest so that dim light is not lost a step at a time."""

    def multiply(x: Fix, y: Fix) -> Fix:
        return (product(x, y) + product(Int32(1), 0.5)).narrow(rounding="floor", overflow="saturate")

    if any(_is_number(each, 0) for each in factors):
        return 0
    return reduce(partial(tree.map_leaves, multiply), [each for each in factors if not _is_number(each, 1)] or [1])


def tinted(throughput: Spectrum, color: Spectrum) -> Spectrum:
    """Multiplies a Q2.30 throughput by a colour, and rounds down."""
    if _is_number(color, 1):
        return throughput
    return tree.map_leaves(lambda a, b: mul(a, b, rounding="floor", overflow="saturate"), throughput, color)


def to_q30(throughput: Spectrum) -> Spectrum:
    return tree.map_leaves(lambda each: mul(each, 1 << 14, overflow="saturate"), throughput)


def scaled(throughput: Spectrum, weight: Fix) -> Spectrum:
    """Multiplies a Q2.30 throughput by a Q2.30 weight."""
    return weighted(throughput, q30.clamp_abs(weight, 16384))


def weighted(light: Spectrum, weight: Spectrum, dither: Fix = q30.HALF) -> Spectrum:
    """Multiplies by a Q2.30 weight. A uniform Q2.30 `dither` rounds at random, so less than a step still counts."""
    if _is_number(light, 0):
        return 0
    return tree.map_leaves(lambda a, b: q30.narrow(product(a, b) + product(Int32(1), dither)), light, weight)


def max_component(spectrum: Spectrum) -> Fix:
    return reduce(maximum, spectrum) if isinstance(spectrum, Vec3) else spectrum


def _is_number(spectrum: Spectrum, number: int) -> bool:
    return isinstance(spectrum, int) and spectrum == number


class Radiance(NamedTuple):
    """This sum of light does not saturate before it is weighted.

    A term that would overflow `value` goes to `excess` instead, already multiplied by its weight in the final pixel.
    A scene that is too dim for that has no `excess`, and pays nothing.
    """

    value: Spectrum
    excess: Spectrum | None

    def plus(self, term: Spectrum, in_pixel: Callable[[], Spectrum]) -> "Radiance":
        total = self._replace(value=plus(self.value, term))
        if self.excess is None or _is_number(term, 0):
            return total
        overflows = max_component(total.value) == LARGEST
        return branch(overflows, lambda: self._replace(excess=plus(self.excess, in_pixel())), total)

    def with_excess_of(self, other: "Radiance") -> "Radiance":
        return self if self.excess is None else self._replace(excess=plus(self.excess, other.excess))

    def in_pixel(self) -> Spectrum:
        """Returns the whole, once `value` is the pixel's."""
        return self.value if self.excess is None else plus(self.value, self.excess)


class SampleSum(NamedTuple):
    """This sum is exact for up to 65,536 of the brightest samples, as whole parts and fractions are added apart."""

    high: Spectrum
    low: Spectrum

    @classmethod
    def empty(cls, like: Spectrum) -> "SampleSum":
        return cls(filled(like, 0), filled(like, 0))

    @classmethod
    def of(cls, sample: Spectrum) -> "SampleSum":
        """Up to 32,768 of these can be added field by field."""
        return cls(tree.map_leaves(lambda each: each >> 16, sample), tree.map_leaves(fract, sample))

    def plus(self, sample: Spectrum) -> "SampleSum":
        low = tree.map_leaves(lambda total, each: fract(total) + fract(each), self.low, sample)
        high = tree.map_leaves(lambda each, carry: (each >> 16) + (carry >> 16), sample, low)
        return SampleSum(plus(self.high, high), tree.map_leaves(fract, low))

    def mean(self, samples: Int32) -> Spectrum:
        def channel(high: Fix, low: Fix) -> Fix:
            return (product(high, 1) + product(low, Int32(1))).over(samples, rounding="nearest", saturate=True)

        return tree.map_leaves(channel, self.high, self.low)


class SampleWeight(NamedTuple):
    """The weight of one sample in its pixel is one over `divisor`."""

    divisor: Int32
    root: Fix  # its square root, in Q2.30

    def of(self, light: Spectrum) -> Spectrum:
        return tree.map_leaves(lambda each: product(each, Int32(1)).over(self.divisor, rounding="nearest"), light)
