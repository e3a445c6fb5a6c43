"""Directional and point lights, and what they cast on a surface."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry import directions
from pipelines.geometry.culling import Beam
from pipelines.geometry.directions import FINE, cosine_of, fine_vectors, normalized
from pipelines.geometry.planes import CLEARANCE
from pipelines.geometry.surfaces import Surface, departure
from pipelines.geometry.world import World
from pipelines.shading.light import Light, as_light, dithered, plus, times
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, for_each, maximum, product, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

_RANGE_BITS = 8
_NONE = Fix(0)

# What a surface shows, given the direction to a lamp, its cosine, and what the lamp casts on a matt surface by cosine.
Response = Callable[[Vec3, Fix, Callable[[Fix], Light]], Light]


def _matt(_: Vec3, cosine: Fix, cast: Callable[[Fix], Light]) -> Light:
    return cast(cosine)


class _Sun(NamedTuple):
    towards: Vec3
    beam: Beam
    brightness: Light  # of a white surface that faces it


class _Bulb(NamedTuple):
    position: Vec3
    # The distance at which a white surface would show 1, times 2^_RANGE_BITS. Unlike its square, the intensity, this
    # keeps its precision from the dimmest light to the brightest.
    range: Fix
    tint: Light


@dataclass(frozen=True)
class Lamps:
    suns: Table[_Sun] | None
    bulbs: Table[_Bulb] | None

    @classmethod
    def of(cls, lights: Sequence[Any], is_color: bool) -> "Lamps":
        suns, bulbs = ([light for light in lights if light.type == kind] for kind in ("directional", "point"))
        return cls(_suns(suns, is_color) if suns else None, _bulbs(bulbs, is_color) if bulbs else None)

    def shining_on(
        self,
        world: World,
        surface: Surface,
        total: Light,
        witness: Vec3 | None = None,
        response: Response = _matt,
        dither: Fix = _NONE,
    ) -> Light:
        """`total`, plus what a white surface would show by the lamps that it can see.

        `witness` is a point that no plane parts from the surface, if one is known for all lanes. Light is rounded down
        after `dither`, a fine share of a step, is added.
        """
        suns, bulbs = self.suns, self.bulbs
        start = departure(world, surface) if witness is None else surface.start

        def add_light(
            lamp: _Sun | _Bulb, towards: Vec3, limit: Fix, cast: Callable[[Fix], Light], total: Light
        ) -> Light:
            cosine, ray = cosine_of(surface.normal, towards), start._replace(direction=towards)
            hidden, unsure = Mask(False), Mask(True)
            if witness is not None:
                hidden, unsure = world.planes_hide(witness, lamp[0], is_distant=isinstance(lamp, _Sun))

            def unless_shadowed() -> Light:
                suspects = lamp.beam.suspects(world, ray) if isinstance(lamp, _Sun) else None
                is_blocked = world.solids_block(ray, limit, suspects)
                is_blocked = branch(unsure, lambda: is_blocked | world.planes_block(ray, limit), is_blocked)
                return where(is_blocked, total, plus(total, response(towards, cosine, cast)))

            return branch(~hidden, lambda: branch(cosine > 0, unless_shadowed, total), total)

        def add_sun(sun: _Sun, total: Light) -> Light:
            return add_light(sun, sun.towards, LARGEST, partial(dithered, sun.brightness, dither=dither), total)

        def add_bulb(bulb: _Bulb, total: Light) -> Light:
            # The shadow ray starts just off the surface, and stops just short of a bulb that is set into another.
            offset = bulb.position - start.origin
            distance = maximum(offset.length(), Fix.from_raw(1))
            glow = partial(_glow, bulb, distance, dither)
            return add_light(bulb, normalized(offset), distance - 8 * CLEARANCE, glow, total)

        def add_bulbs(bulbs: Table[_Bulb]) -> Light:
            return for_each(count(bulbs), lambda index, total: add_bulb(bulbs[index], total), total)

        if suns:
            total = for_each(count(suns), lambda index, total: add_sun(suns[index], total), total)
        return branch(~surface.is_far, partial(add_bulbs, bulbs), total) if bulbs else total


def _glow(bulb: _Bulb, distance: Fix, dither: Fix, cosine: Fix) -> Light:
    closeness = product(bulb.range, Int32(1 << (20 - _RANGE_BITS))).over(distance, saturate=True)  # 20 fraction bits
    white = product(directions.times(closeness, cosine), closeness) + product(Int32(1), dither >> 6)
    return times(white.narrow(24, rounding="floor", overflow="saturate"), bulb.tint)


def _suns(lights: Sequence[Any], is_color: bool) -> Table[_Sun]:
    axes = np.array([exact.axes_around(exact.scaled(light.direction, -1)) for light in lights])
    across, towards, up = map(fine_vectors, axes.swapaxes(0, 1))
    brightness = as_light([exact.scaled(light.intensity, 1 / math.pi) for light in lights], is_color)
    return Table.of(_Sun(towards, Beam(across, up), brightness), (FINE, FINE, Between(0, 16384)))


def _bulbs(lights: Sequence[Any], is_color: bool) -> Table[_Bulb]:
    intensities = np.array([light.intensity for light in lights], np.float64)
    peaks = intensities.max(axis=1)
    columns = _Bulb(
        position=Vec3.of([light.position for light in lights]),
        range=Fix(np.sqrt(peaks / math.pi) * 2**_RANGE_BITS),
        tint=as_light(intensities / np.where(peaks, peaks, 1)[:, None], is_color),
    )
    return Table.of(columns, (Between(-2048, 2048), Between(0, 32767), Between(0, 1)))
