"""The probability with which a path tracer samples each glowing primitive, and each part of one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry.shapes.shape import AnyShape
from vecfix import Fix, Int32, Table, count, gather, loop, where
from vecfix.tables import Between

_TOTAL = 1 << 30  # probabilities are Q2.30
# This share goes to all primitives alike, so that a vast glow, which may even be hidden, does not starve a small one.
_UNIFORM_SHARE = 1 / 8


class Emitter(NamedTuple):
    primitive: Int32
    part: Int32
    correction: Fix  # Q2.30: the probability that its primitive's radius implies, over its rounded-up probability


class LightDistribution(NamedTuple):
    radii: Fix  # for each primitive, sqrt(area / (π × probability)); 0 if it is never sampled
    cdf: Int32  # for each emitter, the probability of those before it
    emitters: Table[Emitter]

    @classmethod
    def of(cls, shapes: Sequence[AnyShape], emission: Sequence[exact.Triple]) -> "LightDistribution":
        """By power, from each primitive's shape and radiance. With nothing to sample, one emitter gives no light."""
        parts = {number: shape.areas() for number, shape in enumerate(shapes) if any(emission[number])}
        parts = {number: sizes for number, sizes in parts.items() if len(sizes)}
        areas = {number: math.fsum(sizes) for number, sizes in parts.items() if sizes.any()}
        powers = {number: area * max(math.fsum(emission[number]), 1e-9) for number, area in areas.items()}
        total, radii, rows = math.fsum(powers.values()), np.zeros(len(shapes)), []
        spare = _TOTAL - sum(len(sizes) + 1 for sizes in parts.values())  # each part's probability is rounded up
        for number, area in areas.items():
            chance = ((1 - _UNIFORM_SHARE) * powers[number] / total + _UNIFORM_SHARE / len(areas)) * spare / _TOTAL
            radius = math.ceil(math.sqrt(area / chance / math.pi) * 65536) / 65536
            if radius < 32767:
                radii[number], due = radius, parts[number] / (math.pi * radius * radius) * _TOTAL
                rows.append(np.stack([np.full(len(due), number), np.arange(len(due)), due]))
        primitives, numbers, due = np.hstack(rows) if rows else np.zeros((3, 1))
        pmf = np.maximum(np.ceil(due), 1).astype(np.int64)
        pmf[pmf.argmax()] += _TOTAL - pmf.sum()
        columns = Emitter(Int32(primitives.astype(np.int32)), Int32(numbers.astype(np.int32)), Fix(due / pmf * 16384))
        emitters = Table.of(columns, (Between(0, 2**20), None, Between(0, 16384)))
        return cls(Fix(radii), Int32(np.cumsum(pmf) - pmf), emitters)

    def sample(self, u: Fix) -> Emitter:
        """By binary search, for a uniform Q2.30 number."""

        def halve(bounds: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
            low, high = bounds
            middle = (low + high) >> 1
            return where(gather(self.cdf, middle) <= u.steps, (middle, high), (low, middle))

        return self.emitters[loop(lambda ends: ends[1] > ends[0] + 1, halve, (Int32(0), count(self.cdf)), limit=32)[0]]
