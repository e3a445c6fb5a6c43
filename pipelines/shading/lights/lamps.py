"""Directional, point and spot lights."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, flag, may, when
from pipelines.geometry.rays import EPSILON, WORLD
from pipelines.geometry.sampling import in_tangent_plane, sample_circle
from pipelines.geometry.shapes.plane import SPAWN_OFFSET
from pipelines.shading.lights.light import RANGE_BITS, Light, LightSample, Reference, Source
from pipelines.shading.lights.tree import LightTree, choose, tree_of
from pipelines.shading.spectrum import Spectrum, filled
from pipelines.shading.units import Units
from pipelines.world import World
from pipelines.world.lights import Beam, DistantLight, PointLight
from vecfix import Fix, Int32, Table, Vec3, add, clamp, count, maximum, minimum, mul, product, smoothstep, tree, where
from vecfix.tables import Between

_POWER = Between(0, 32767), Between(0, 16384)
_MOST_EXACT, _DRAWS = 8, 4  # A path samples each of up to so many lamps of one kind, or else draws so many by effect.
_SOFT_RAYS = 8, 64, 512  # for a pixel under `raytrace`: the least and the most to a lamp with a size, and to them all
_GOLDEN = 0x278DDE6E  # the fraction of the golden ratio, in Q2.30
_FAR = 1000  # where the tree of lamps has a directional one


class _Disc(NamedTuple):
    """Under `raytrace`, a lamp with a size has many rows, whose rays form one spiral over its disc in every pixel."""

    size: Fix  # a radius; for a directional lamp, 1 less the cosine of its angle, in Q2.30
    share: Fix  # Q2.30: of the lamp's light
    first: Int32  # the row's first ray in the spiral
    step: Fix  # Q2.30: one over the number of rays in the spiral

    @classmethod
    def of(cls, sizes: Sequence[float], world: World) -> tuple[np.ndarray, "_Disc | None", Flag]:
        """Returns the lamp of each row, the rows' discs, and whether any lamp has a size in any frame."""
        (least, most, total), samples = _SOFT_RAYS, world.sampling.samples
        rays = min(max(total // max(sum(map(bool, sizes)), 1), least), most)
        counts = np.where(np.array(sizes) > 0, 1 if world.sampling.is_path_traced else -(-rays // samples), 1)
        lamps = np.repeat(np.arange(len(sizes)), counts)
        firsts = (np.arange(len(lamps)) - (np.cumsum(counts) - counts)[lamps]) * samples
        discs = cls(
            Fix(np.array(sizes)[lamps]), q30.of(1 / counts[lamps]), Int32(firsts), q30.of(1 / counts[lamps] / samples)
        )
        has_size = flag(any(sizes) or "lamp size" in world.animation.keyed, world.is_general)
        return lamps, discs if may(has_size) else None, has_size

    def point(self, reference: Reference) -> tuple[Fix, Fix]:
        if reference.sampler:
            return reference.sampler.get_2d("lamp's disc")
        ray = self.first if reference.sample is None else add(self.first, reference.sample, overflow="wrap")
        turn = mul(ray, _GOLDEN, overflow="wrap") & (2**30 - 1)
        return add(mul(self.step, ray, overflow="wrap"), self.step >> 1, overflow="wrap"), Fix.from_raw(turn)


@dataclass(frozen=True)
class Lamps(Light):
    """These are delta lights that cast shadows. One with a size shines from another point of its disc for each ray."""

    is_delta = True

    rows: Table[Any]  # each ends with its `_Disc`
    has_size: Flag
    tree: LightTree | None
    is_many: Flag

    @property
    def draws(self) -> Int32:
        """This is how many samples a surface takes. It is never a constant, for which the loop would be unrolled."""
        return when(self.is_many, lambda: minimum(count(self.rows), _DRAWS), count(self.rows))

    @abstractmethod
    def seen_from(self, number: Int32, origin: Vec3) -> LightSample:
        """Returns the light of a row, as from the middle of its disc."""

    @abstractmethod
    def _spread(self, light: LightSample, size: Fix, point: tuple[Fix, Fix], reference: Reference) -> LightSample:
        """Moves the light to a point of its disc, which is given as two uniform numbers."""

    @abstractmethod
    def _place(self, origin: Vec3) -> Vec3:
        """Returns where a point is for the tree."""

    def sample(self, number: Int32, reference: Reference) -> LightSample:
        def chosen() -> tuple[Int32, Fix]:
            assert reference.sampler
            u = Fix(number & _DRAWS - 1) * (16384 // _DRAWS) + reference.sampler.get_1d("lamp") / _DRAWS
            interaction, origin = reference.interaction, self._place(reference.origin)
            return interaction.primitives.call(choose, self.tree, origin, interaction.shading_normal, u)

        row, probability = when(self.is_many, chosen, (number, q30.ONE))
        light, disc = self.seen_from(row, reference.origin), self.rows[row][-1]
        if disc or self.tree:
            assert light.source
            source = light.source._replace(beam_axes=None)
            light = light._replace(share=q30.ONE if light.share is None else light.share, source=source)
        if disc:
            assert light.share is not None
            dither = None if reference.sampler else mul(disc.step, disc.first, overflow="wrap")
            sharp = light._replace(dither=dither)
            soft = sharp._replace(share=q30.mul(light.share, disc.share))
            light = when(self.has_size, lambda: self._spread(soft, disc.size, disc.point(reference), reference), sharp)
        return when(self.is_many, lambda: _drawn(light, probability), light)


def _drawn(light: LightSample, probability: Fix) -> LightSample:
    """Weighs one of the draws. A lamp is made brighter by bringing it nearer, which cannot overflow."""
    assert light.source and light.share is not None
    distance = maximum(q30.mul(light.source.distance, q30.sqrt(probability)), EPSILON)
    radiance = tree.map_leaves(lambda each: q30.div(each, probability), light.radiance)
    return light._replace(
        radiance=radiance, share=light.share / _DRAWS, source=light.source._replace(distance=distance)
    )


def _tree_for(lamps: Sequence[PointLight], zoom: int, world: World, name: str) -> tuple[LightTree | None, Flag]:
    """`raytrace` has none, since it must have no noise."""
    if not world.sampling.is_path_traced:
        return None, False
    is_many, used = flag(len(lamps) > _MOST_EXACT, world.is_general), lamps if len(lamps) > _MOST_EXACT else []
    build = partial(tree_of, used, zoom, world.is_general)
    return world.memo.get(name, (used, zoom), build) if may(is_many) else None, is_many


def _in_cone(axis: Vec3, depth: Fix, u: Fix, v: Fix) -> Vec3:
    """Returns a uniform direction among those whose cosine with the axis is over 1 - depth."""
    cosine = q30.ONE - clamp(q30.mul(depth, u), 0, 16384)
    sideways = in_tangent_plane(axis, *sample_circle(v, q30.sin_from_cos(cosine)))
    return q30.normalize(q30.mul(q30.clamp_abs(axis), cosine >> 1) + q30.shift_right(sideways))


class DistantLights(Lamps):
    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        suns = [light for light in world.lights if isinstance(light, DistantLight)]
        if not (suns or world.is_general):
            return None
        depths = np.array([1 - exact.cos_sin(light.angle)[0] for light in suns])
        lamps, discs, has_size = _Disc.of(list(depths * 16384), world)
        axes = np.reshape([exact.axes_around(light.direction) for light in suns], (-1, 3, 3))
        across, towards, up = map(q30.vectors, axes[lamps].swapaxes(0, 1))
        # A surface that faces a wide disc takes its edge at a slant, which the mean cosine makes up for.
        intensities = np.reshape([light.intensity for light in suns], (-1, 3)) * units.gain / (1 - depths / 2)[:, None]
        intensities = np.minimum(intensities[lamps], 16384 * math.pi)
        columns = towards, (across, up), units.color(intensities * (1 / math.pi)), _power(intensities, units), discs
        rows = Table.of(columns, (q30.RANGE, q30.RANGE, Between(0, 16384), _POWER, None))
        far = [
            PointLight(sun.intensity, exact.scaled(own[1], _FAR), radius=_FAR * exact.cos_sin(sun.angle)[1])
            for sun, own in zip(suns, axes, strict=True)
        ]
        return cls(rows, has_size, *_tree_for(far, 1, world, "tree of suns"))

    def seen_from(self, number: Int32, origin: Vec3) -> LightSample:
        direction, beam_axes, radiance, power, _ = self.rows[number]
        return LightSample(direction, radiance, source=Source(direction, True, beam_axes, Fix(1), *power))

    def _spread(self, light: LightSample, size: Fix, point: tuple[Fix, Fix], reference: Reference) -> LightSample:
        assert light.source
        direction = q30.clamp_abs(reference.interaction.primitives.call(_in_cone, light.direction, size, *point))
        return light._replace(direction=direction, source=light.source._replace(place=direction))

    def _place(self, origin: Vec3) -> Vec3:
        return Vec3(0, 0, 0)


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
        given = [light for light in world.lights if isinstance(light, PointLight)]
        if not (given or world.is_general):
            return None
        lamps, discs, has_size = _Disc.of([min(each.radius * units.zoom, 32767) for each in given], world)
        bulbs = [given[number] for number in lamps]
        positions, intensities = np.reshape([(each.position, each.intensity) for each in bulbs], (-1, 2, 3)).swapaxes(
            0, 1
        )
        power, beams = _power(intensities * (units.zoom**2 * units.gain), units), [each.beam for each in bulbs]
        columns = Vec3.of(positions * units.zoom), power, _Cone.of(beams) if any(beams) or world.is_general else None
        reaches = np.array([min((each.range or 0) * units.zoom, 32767) for each in bulbs], np.float64)
        reach = Fix(reaches) if reaches.any() or world.is_general else None
        rows = Table.of((*columns, reach, discs), (Between(-2048, 2048), _POWER, q30.RANGE, Between(0, 32767), None))
        return cls(rows, has_size, *_tree_for(given, units.zoom, world, "tree of bulbs"))

    def seen_from(self, number: Int32, origin: Vec3) -> LightSample:
        position, (range_, color), cone, reach, _ = self.rows[number]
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

    def _spread(self, light: LightSample, size: Fix, point: tuple[Fix, Fix], reference: Reference) -> LightSample:
        """Aims at the near side of a ball, which for a point inside it ends at that point."""
        assert light.source and light.direction is not None and light.share is not None
        middle, sine = light.source.distance, clamp(q30.div(size, light.source.distance), 0, 16384)
        depth = q30.ONE - clamp(q30.sin_from_cos(sine), 0, 16384)
        direction = q30.clamp_abs(reference.interaction.primitives.call(_in_cone, light.direction, depth, *point))
        cosine = q30.ONE - clamp(q30.mul(depth, point[0]), 0, 16384)
        miss = minimum(q30.sin_from_cos(cosine), sine)
        distance = q30.mul(middle, cosine - clamp((product(sine, sine) - product(miss, miss)).sqrt(), 0, cosine))
        place = q30.clamp_abs(q30.mul(direction, minimum(distance, 2 * WORLD)) + reference.origin, WORLD)
        nearer = maximum(q30.mul(middle, q30.sqrt(q30.ONE - (depth >> 1))), EPSILON)  # makes up for the mean cosine
        source = light.source._replace(place=place, distance=nearer)
        return light._replace(direction=direction, max_distance=distance - 8 * SPAWN_OFFSET, source=source)

    def _place(self, origin: Vec3) -> Vec3:
        return origin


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
