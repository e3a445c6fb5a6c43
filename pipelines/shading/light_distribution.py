"""The probability with which a path tracer samples each glowing primitive, and each part of one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry.shapes.mesh import Mesh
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
    triangle_cdfs: Int32  # of the glowing meshes, end to end
    triangle_ranges: Table[tuple[Int32, Int32]]  # for each primitive, the start and the length of its own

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
        meshes = {n: shape.triangle_areas()[1] for n in areas if isinstance(shape := shapes[n], Mesh)}
        tables, ranges = dict.fromkeys(meshes.values()), np.zeros((len(shapes), 2), np.int32)
        starts = dict(zip(tables, np.cumsum([0, *(len(table.cdf) for table in tables)]), strict=False))
        for number, table in meshes.items():
            ranges[number] = starts[table], len(table.cdf)
        cdfs = Int32.adopt(np.concatenate([np.empty(0, np.int32), *(table.cdf for table in tables)]))
        return cls(
            Fix(radii),
            Int32(np.cumsum(pmf) - pmf),
            emitters,
            cdfs,
            Table.packed(ranges, (Int32(0), Int32(0)), Between(0, 2**29)),
        )

    def sample(self, u: Fix) -> Emitter:
        """For a uniform Q2.30 number."""
        return self.emitters[_find_interval(self.cdf, Int32(0), count(self.cdf), u)]

    def sample_triangle(self, primitive: Int32, u: Fix) -> Int32:
        """Of a glowing mesh, by area."""
        start, length = self.triangle_ranges[primitive]
        return _find_interval(self.triangle_cdfs, start, start + length, u) - start


def _find_interval(cdf: Int32, start: Int32, stop: Int32, u: Fix) -> Int32:
    """The last place whose value is at most `u`, by binary search."""

    def halve(bounds: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
        low, high = bounds
        middle = (low + high) >> 1
        return where(gather(cdf, middle) <= u.steps, (middle, high), (low, middle))

    return loop(lambda ends: ends[1] > ends[0] + 1, halve, (start, stop), limit=32)[0]
