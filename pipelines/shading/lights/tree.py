"""Chooses one of many lamps by its likely effect, down a tree of clusters, after Conty Estevez and Kulla (2018)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON
from pipelines.world.lights import PointLight
from vecfix import Fix, Int32, Table, Vec3, clamp, loop, maximum, minimum, product, where
from vecfix.tables import Between

_LEAST = 16384 / 1024  # the least probability of a branch, in Q2.30, so that rounding can starve no lamp
_ENDLESS = 32767


class _Cluster(NamedTuple):
    number: Int32  # of the row that divides it, or the complement of its one lamp's
    center: Vec3
    radius: Fix
    power: Fix  # Q2.30: its share of its parent's
    reach: Fix | None  # from the centre, beyond which it gives no light
    cone: (
        tuple[Vec3, Fix, Fix] | None
    )  # Q2.30: an axis to the lamps, and the cosine and sine of an angle around all beams

    def bounds(self, origin: Vec3, normal: Vec3) -> tuple[Fix, Fix]:
        """Returns a typical distance, and the Q2.30 product of its power and the most that a cosine can be."""
        offset = self.center - origin
        length = offset.length()
        distance = maximum(maximum(length, self.radius >> 1), EPSILON)
        cosine = clamp(q30.div(q30.clamp_abs(q30.dot(offset, normal), 20000) + self.radius, distance), 0, 16384)
        if self.reach is not None:
            cosine = where(length < self.reach, cosine, 0)
        if self.cone:
            axis, cos, sin = self.cone
            along = q30.dot(offset, axis)
            aside = q30.mul(length, q30.sin_from_cos(q30.div(along, maximum(length, EPSILON))))
            cosine = where(q30.narrow(product(aside, cos) - product(along, sin)) <= self.radius, cosine, 0)
        return distance, q30.mul(self.power, cosine)


LightTree = Table[tuple[_Cluster, _Cluster]]


def tree_of(lamps: Sequence[PointLight], zoom: float, is_general: bool) -> LightTree:
    rows: list[list[list[float]]] = []

    def divided(numbers: list[int]) -> int:
        if len(numbers) == 1:
            return ~numbers[0]
        axis, row = np.ptp([lamps[n].position for n in numbers], axis=0).argmax(), len(rows)
        numbers, middle = sorted(numbers, key=lambda n: lamps[n].position[axis]), len(numbers) // 2
        rows.append([])
        total = math.fsum(max(lamps[n].intensity) for n in numbers) or 1
        halves = numbers[:middle], numbers[middle:]
        rows[row] = [[divided(half), *_summary([lamps[n] for n in half], total, zoom)] for half in halves]
        return row

    def cluster(cells: np.ndarray) -> _Cluster:
        has_reach, has_cone = (is_general or any(getattr(each, key) for each in lamps) for key in ("range", "beam"))
        number, radius, power, reach, cos, sin = cells[:, :6].T
        cone = (q30.vectors(cells[:, 9:]), q30.of(cos), q30.of(sin)) if has_cone else None
        ball = Vec3.of(cells[:, 6:9]), Fix(radius)
        return _Cluster(Int32(number.astype(np.int32)), *ball, q30.of(power), Fix(reach) if has_reach else None, cone)

    if lamps:
        divided(list(range(len(lamps))))
    first, second = map(cluster, np.reshape(rows, (-1, 2, 12)).swapaxes(0, 1))
    bounds = None, Between(-2048, 2048), Between(0, 8192), Between(0, 16384), None, q30.RANGE
    return Table.of((first, second), (bounds, bounds))


def choose(tree: LightTree, origin: Vec3, normal: Vec3, u: Fix) -> tuple[Int32, Fix]:
    """Takes a uniform Q2.30 number. Returns a lamp's number, and the Q2.30 probability that it had."""

    def descend(state: tuple[Int32, Fix, Fix]) -> tuple[Int32, Fix, Fix]:
        row, u, probability = state
        first, second = tree[row]
        bounds = first.bounds(origin, normal), second.bounds(origin, normal)
        nearer = minimum(bounds[0][0], bounds[1][0])

        def importance(distance: Fix, power: Fix) -> Fix:
            ratio = q30.div(nearer, distance)
            return clamp(q30.mul(q30.mul(power, ratio), ratio) >> 1, EPSILON, 8192)

        a, b = (importance(*each) for each in bounds)
        share = clamp(q30.div(a, a + b), _LEAST, 16384 - _LEAST)
        row, u, share = where(u < share, (first.number, u, share), (second.number, u - share, q30.ONE - share))
        return row, clamp(q30.div(u, share), 0, 16384), q30.mul(probability, share)

    row, _, probability = loop(lambda state: state[0] >= 0, descend, (Int32(0), u, q30.ONE), limit=32)
    return ~row, clamp(probability, EPSILON, 16384)


def _summary(lamps: Sequence[PointLight], total: float, zoom: float) -> list[float]:
    """Returns a cluster's radius, power, reach, cosine, sine, centre and axis."""
    center = [(min(each) + max(each)) / 2 for each in zip(*(lamp.position for lamp in lamps), strict=True)]
    offsets = [exact.length(exact.moved(lamp.position, center, -1)) for lamp in lamps]
    radius = max(offset + lamp.radius for offset, lamp in zip(offsets, lamps, strict=True))
    reach = max(offset + (lamp.range or _ENDLESS) for offset, lamp in zip(offsets, lamps, strict=True))
    power, (axis, cos) = math.fsum(max(lamp.intensity) for lamp in lamps) / total, _cone_around(lamps)
    lengths = min(radius * zoom, 8192), power, min(reach * zoom, _ENDLESS)
    return [*lengths, cos, _sine(cos), *exact.scaled(center, zoom), *axis]


def _cone_around(lamps: Sequence[PointLight]) -> tuple[exact.Triple, float]:
    """Returns an axis and a cosine, which is -1 for a cone that takes in every direction."""
    beams = [lamp.beam for lamp in lamps if lamp.beam]
    total = [math.fsum(each) for each in zip(*(beam.axis for beam in beams), strict=True)]
    if len(beams) < len(lamps) or not any(total):
        return exact.Y, -1
    axis, (cos, sin) = exact.unit(total), exact.cos_sin(max(beam.outer for beam in beams))
    spread = min(exact.dot(axis, beam.axis) for beam in beams)
    return axis, spread * cos - _sine(spread) * sin if spread > -cos else -1


def _sine(cosine: float) -> float:
    return math.sqrt(max(1 - cosine * cosine, 0))
