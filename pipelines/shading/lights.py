"""Directional and point lights, and the direct light that they give a surface."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON
from pipelines.geometry.shapes.plane import SPAWN_OFFSET
from pipelines.scene.lights import DirectionalLight, Light, PointLight
from pipelines.shading.lobes import ROOT_BITS, Scattering
from pipelines.shading.spectrum import Radiance, SampleWeight, Spectrum, as_spectrum, max_component, modulate, weighted
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, for_each, maximum, product, tree, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

_RANGE_BITS = 8
_UNIT_GAIN = Fix.from_raw(1 << ROOT_BITS)


class _Power(NamedTuple):
    # The distance at which a white surface would show 1, times 2^_RANGE_BITS. Unlike its square, the intensity, this
    # keeps its precision from the dimmest light to the brightest.
    range: Fix
    color: Spectrum  # Q2.30, and 1 in its brightest channel

    @classmethod
    def of(cls, intensities: np.ndarray, is_color: bool) -> "_Power":
        peaks = intensities.max(axis=1)
        steps = intensities / np.where(peaks, peaks, 1)[:, None] * 65536
        steps = np.where(abs(np.rint(steps) - steps) <= steps / 1000, np.rint(steps), steps)  # as Q16.16, if it serves
        return cls(Fix(np.sqrt(peaks / math.pi) * 2**_RANGE_BITS), as_spectrum(steps / 4, is_color))


class _Distant(NamedTuple):
    direction: Vec3  # to the light
    beam_axes: tuple[Vec3, Vec3]
    radiance: Spectrum  # of a white surface that faces it
    power: _Power


class _Point(NamedTuple):
    position: Vec3
    power: _Power


class Receiver(NamedTuple):
    """A surface point that takes direct light."""

    interaction: SurfaceInteraction
    throughput: Callable[[], Spectrum]  # Q2.30: of the path to the point, times the base colour
    sample_weight: SampleWeight
    glossy: tuple[Mask, Callable[[Vec3], Scattering]] | None = None  # the lanes that are not matte, and their lobe
    dither: Fix = Fix(0)  # Q2.30: the fraction of a step that is added before rounding down
    reflectance: Callable[[Vec3], Spectrum] | None = None  # by a light's direction; it then stands for the base colour


class _Viewpoint(NamedTuple):
    position: Vec3
    is_clear: Mask  # it is on no plane, and no plane hides a light from it


@dataclass(frozen=True)
class Lights:
    distant: Table[_Distant] | None
    points: Table[_Point] | None
    viewpoint: _Viewpoint | None = None

    @classmethod
    def of(cls, lights: Sequence[Light], is_color: bool, zoom: int, gain: int) -> "Lights":
        distant, points, power = None, None, (Between(0, 32767), Between(0, 16384))
        if suns := [light for light in lights if isinstance(light, DirectionalLight)]:
            axes = np.array([exact.axes_around(exact.scaled(light.direction, -1)) for light in suns])
            across, towards, up = map(q30.vectors, axes.swapaxes(0, 1))
            intensities = np.array([light.intensity for light in suns]) * gain
            radiance = as_spectrum(intensities * (1 / math.pi), is_color)
            columns = _Distant(towards, (across, up), radiance, _Power.of(intensities, is_color))
            distant = Table.of(columns, (q30.RANGE, q30.RANGE, Between(0, 16384), power))
        if bulbs := [light for light in lights if isinstance(light, PointLight)]:
            positions = Vec3.of(np.array([light.position for light in bulbs]) * zoom)
            intensities = np.array([light.intensity for light in bulbs]) * (zoom * zoom * gain)
            points = Table.of(_Point(positions, _Power.of(intensities, is_color)), (Between(-2048, 2048), power))
        return cls(distant, points)

    def seen_from(self, aggregate: Aggregate, position: Vec3) -> "Lights":
        """For surfaces on the same side of every plane as this point, which then decides for all their shadow rays."""

        def check(lights: Table, index: Int32, is_clear: Mask) -> Mask:
            is_hidden, is_on_plane = _planes_between(aggregate, position, lights[index])
            return is_clear & ~is_hidden & ~is_on_plane

        is_clear = Mask(True)
        tables: list[Table] = [each for each in (self.distant, self.points) if each]
        for lights in tables:
            is_clear = for_each(count(lights), partial(check, lights), is_clear)
        return replace(self, viewpoint=_Viewpoint(position, is_clear))

    def direct_light(self, aggregate: Aggregate, receiver: Receiver, total: Radiance) -> Radiance:
        """`total`, plus the reflected radiance from each visible light, before the base colour is applied."""
        interaction, view, dither = receiver.interaction, self.viewpoint, receiver.dither
        origin = interaction.spawn_origin(clears_planes=view is None)

        def add_light(light: _Distant | _Point, total: Radiance) -> Radiance:
            if isinstance(light, _Distant):
                direction, distance, max_distance = light.direction, Fix(1), LARGEST
            else:
                offset = light.position - origin
                direction, distance = q30.normalize(offset), maximum(offset.length(), EPSILON)
                max_distance = distance - 8 * SPAWN_OFFSET  # short of a surface that the light is set into
            cosine, ray = q30.cosine(interaction.shading_normal, direction), interaction.spawn_ray(origin, direction)
            is_hidden, tests_planes = Mask(False), Mask(True)
            if view:
                decide = partial(_planes_between, aggregate, view.position, light)
                is_hidden, tests_planes = branch(~view.is_clear, decide, (Mask(False), Mask(False)))

            def unless_occluded() -> Radiance:
                near = aggregate.culled_to_beam(ray, light.beam_axes) if isinstance(light, _Distant) else aggregate
                is_occluded = near.is_occluded(ray, max_distance, tests_planes)
                lobe = Scattering(_UNIT_GAIN, cosine)
                if receiver.glossy:
                    is_glossy, evaluate = receiver.glossy
                    lobe = branch(is_glossy, lambda: evaluate(direction), lobe)
                if isinstance(light, _Distant):
                    term = weighted(light.radiance, lobe.weight, dither)
                else:
                    term = _inverse_square(light.power, distance, lobe.weight, dither)
                if receiver.glossy:
                    term = tree.map_leaves(lambda each: _amplified(_amplified(each, lobe), lobe), term)
                if receiver.reflectance:
                    term = where(max_component(term) == LARGEST, term, modulate(term, receiver.reflectance(direction)))
                term = where(is_occluded, 0, term)
                return total.plus(term, lambda: where(is_occluded, 0, _in_pixel(light.power, distance, lobe, receiver)))

            return branch(~is_hidden, lambda: branch(cosine > 0, unless_occluded, total), total)

        def add_all(lights: Table) -> Radiance:
            return for_each(count(lights), lambda index, total: add_light(lights[index], total), total)

        total = add_all(self.distant) if self.distant else total
        points = self.points
        return branch(~interaction.is_far, lambda: add_all(points), total) if points else total


def _planes_between(aggregate: Aggregate, point: Vec3, light: _Distant | _Point) -> tuple[Mask, Mask]:
    return aggregate.planes_separate(point, light[0], is_distant=isinstance(light, _Distant))


def _inverse_square(power: _Power, distance: Fix, cosine: Fix, dither: Fix) -> Spectrum:
    """Saturated if any step on the way is."""
    ratio = product(power.range, Int32(1 << (20 - _RANGE_BITS))).over(distance, saturate=True)  # Q12.20
    white = product(q30.mul(ratio, cosine), ratio) + product(Int32(1), dither >> 6)
    return weighted(
        where(ratio == LARGEST, ratio, white.narrow(24, rounding="floor", overflow="saturate")), power.color
    )


def _amplified(light: Fix, lobe: Scattering) -> Fix:
    """Times the root of the lobe's density. Saturated light stays so."""
    scaled = product(light, lobe.sqrt_pdf).narrow(ROOT_BITS, rounding="nearest", overflow="saturate")
    return where(light == LARGEST, light, scaled)


def _in_pixel(power: _Power, distance: Fix, lobe: Scattering, receiver: Receiver) -> Spectrum:
    """One light's whole term in the pixel. It is the square of a product of roots, so only the result can saturate."""

    def channel(color: Fix, throughput: Fix) -> Fix:
        root = q30.mul(q30.sqrt(q30.mul(color, throughput)), q30.sqrt(lobe.weight))
        root = q30.mul(q30.mul(power.range, root), receiver.sample_weight.root)  # Q8.24
        root = product(root, lobe.sqrt_pdf >> 5).over(distance, saturate=True)  # Q9.23
        return product(root, root).narrow(30, rounding="floor", overflow="saturate")

    return tree.map_leaves(channel, power.color, receiver.throughput())
