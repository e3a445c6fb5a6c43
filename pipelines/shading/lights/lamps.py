"""Directional, point and spot lights."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON
from pipelines.geometry.shapes.plane import SPAWN_OFFSET
from pipelines.shading.lights.light import RANGE_BITS, Light, LightSample, Reference, Source
from pipelines.shading.spectrum import Spectrum, filled
from pipelines.shading.units import Units
from pipelines.world import World
from pipelines.world.lights import Beam, DistantLight, PointLight
from vecfix import Fix, Int32, Table, Vec3, clamp, maximum, smoothstep, where
from vecfix.tables import Between

_POWER = Between(0, 32767), Between(0, 16384)


@dataclass(frozen=True)
class Lamps(Light):
    """These are delta lights that cast shadows, with a row for each."""

    is_delta = True

    rows: Table[Any]

    @abstractmethod
    def seen_from(self, number: Int32, origin: Vec3) -> LightSample: ...

    def sample(self, number: Int32, reference: Reference) -> LightSample:
        return self.seen_from(number, reference.origin)


class DistantLights(Lamps):
    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        suns = [light for light in world.lights if isinstance(light, DistantLight)]
        if not (suns or world.is_general):
            return None
        axes = np.reshape([exact.axes_around(light.direction) for light in suns], (-1, 3, 3))
        across, towards, up = map(q30.vectors, axes.swapaxes(0, 1))
        intensities = np.reshape([light.intensity for light in suns], (-1, 3)) * units.gain
        columns = towards, (across, up), units.color(intensities * (1 / math.pi)), _power(intensities, units)
        return cls(Table.of(columns, (q30.RANGE, q30.RANGE, Between(0, 16384), _POWER)))

    def seen_from(self, number: Int32, origin: Vec3) -> LightSample:
        direction, beam_axes, radiance, power = self.rows[number]
        return LightSample(direction, radiance, source=Source(direction, True, beam_axes, Fix(1), *power))


class _Cone(NamedTuple):
    """An angle is held as a quarter of its chord, in Q2.30, which unlike its cosine is precise for a narrow beam."""

    axis: Vec3  # to the light
    inner: Fix
    outer: Fix

    @classmethod
    def of(cls, beams: Sequence[Beam | None]) -> "_Cone":
        def row(beam: Beam | None) -> list[float]:
            return [*beam.axis, *(exact.cos_sin(angle / 2)[1] / 2 for angle in beam[1:])] if beam else [0, 0, 0, 1, 1]

        rows = np.reshape(list(map(row, beams)), (-1, 5))
        return cls(q30.vectors(rows[:, :3]), q30.of(rows[:, 3]), q30.of(rows[:, 4]))

    def share(self, to_light: Vec3) -> Fix:
        """Returns the Q2.30 share of its intensity that the light sends one way."""
        chord = (q30.shift_right(to_light, 2) - q30.shift_right(self.axis, 2)).length()
        return (1 - smoothstep(self.inner, self.outer, chord)) << 14


class PointLights(Lamps):
    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        bulbs = [light for light in world.lights if isinstance(light, PointLight)]
        if not (bulbs or world.is_general):
            return None
        positions, intensities = np.reshape([(each.position, each.intensity) for each in bulbs], (-1, 2, 3)).swapaxes(
            0, 1
        )
        power, beams = _power(intensities * (units.zoom**2 * units.gain), units), [each.beam for each in bulbs]
        columns = Vec3.of(positions * units.zoom), power, _Cone.of(beams) if any(beams) or world.is_general else None
        reaches = np.array([min((each.range or 0) * units.zoom, 32767) for each in bulbs], np.float64)
        reach = Fix(reaches) if reaches.any() or world.is_general else None
        return cls(Table.of((*columns, reach), (Between(-2048, 2048), _POWER, q30.RANGE, Between(0, 32767))))

    def seen_from(self, number: Int32, origin: Vec3) -> LightSample:
        position, (range_, color), cone, reach = self.rows[number]
        direction, distance = q30.normalize(position - origin), maximum((position - origin).length(), EPSILON)
        share = cone and cone.share(direction)
        if reach is not None:
            share = _window(distance, reach) if share is None else q30.mul(share, _window(distance, reach))
        return LightSample(
            direction,
            filled(color, 0),
            max_distance=distance - 8 * SPAWN_OFFSET,  # short of a surface that the light is set into
            share=share,
            source=Source(position, False, None, distance, range_, color),
        )


def _window(distance: Fix, reach: Fix) -> Fix:
    """Returns glTF's 1 - (distance / reach)⁴ in Q2.30, or 1 for a reach of 0, which stands for no end."""
    ratio = clamp(q30.div(distance, maximum(reach, EPSILON)), 0, 16384)
    square = q30.mul(ratio, ratio)
    return q30.ONE - where(reach > 0, q30.mul(square, square), 0)


def _power(intensities: np.ndarray, units: Units) -> tuple[Fix, Spectrum]:
    """Returns the `range` and the `color` of a `Source`."""
    peaks = intensities.max(axis=1)
    steps = intensities / np.where(peaks, peaks, 1)[:, None] * 65536
    steps = np.where(abs(np.rint(steps) - steps) <= steps / 1000, np.rint(steps), steps)  # as Q16.16, if it serves
    return Fix(np.sqrt(peaks / math.pi) * 2**RANGE_BITS), units.color(steps / 4)
