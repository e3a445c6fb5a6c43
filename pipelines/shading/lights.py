"""Directional, point and spot lights, and the direct light that they give a surface."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate, Visibility
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON, Ray
from pipelines.geometry.shapes.plane import SPAWN_OFFSET
from pipelines.scene.lights import DirectionalLight, Light, PointLight, SpotLight
from pipelines.shading.lobes import ROOT_BITS, Scattering
from pipelines.shading.spectrum import Radiance, SampleWeight, Spectrum, as_spectrum, max_component, modulate, weighted
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, for_each, maximum, product, smoothstep, tree, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

_RANGE_BITS = 8
_UNIT_GAIN = Fix.from_raw(1 << ROOT_BITS)

Transmittance = Callable[[Ray, Fix, Aggregate], Spectrum]  # Q2.30: of a shadow ray of some length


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


class _Cone(NamedTuple):
    """An angle is held as a quarter of its chord, in Q2.30, which unlike its cosine is precise for a narrow beam."""

    axis: Vec3  # to the light
    inner: Fix
    outer: Fix

    @classmethod
    def of(cls, lights: Sequence[PointLight]) -> "_Cone":
        def row(light: PointLight) -> list[float]:
            if not isinstance(light, SpotLight):
                return [0, 0, 0, 1, 1]
            angles = light.angle * (1 - light.softness), light.angle
            axis = exact.unit(exact.moved(light.position, light.look_at, -1))
            return [*axis, *(exact.cos_sin(angle / 2)[1] / 2 for angle in angles)]

        rows = np.array(list(map(row, lights)))
        return cls(q30.vectors(rows[:, :3]), q30.of(rows[:, 3]), q30.of(rows[:, 4]))

    def share(self, to_light: Vec3) -> Fix:
        """In Q2.30."""
        chord = (q30.shift_right(to_light, 2) - q30.shift_right(self.axis, 2)).length()
        return (1 - smoothstep(self.inner, self.outer, chord)) << 14


class _Point(NamedTuple):
    position: Vec3
    power: _Power
    cone: _Cone | None  # if the scene has a spot light


class _Incident(NamedTuple):
    """A light as one point sees it."""

    direction: Vec3
    distance: Fix
    max_distance: Fix  # of the shadow ray
    power: _Power
    share: Fix = q30.ONE  # that a spot light sends this way

    @classmethod
    def of(cls, light: _Distant | _Point, origin: Vec3) -> "_Incident":
        if isinstance(light, _Distant):
            return cls(light.direction, Fix(1), LARGEST, light.power)
        offset = light.position - origin
        direction, distance = q30.normalize(offset), maximum(offset.length(), EPSILON)
        max_distance = distance - 8 * SPAWN_OFFSET  # short of a surface that the light is set into
        return cls(
            direction, distance, max_distance, light.power, light.cone.share(direction) if light.cone else q30.ONE
        )


class Highlight(NamedTuple):
    """For a surface that has one, direct light is multiplied by the base colour light by light."""

    base_color: Spectrum
    glint: Callable[[Vec3], Spectrum]  # by a light's direction
    throughput: Spectrum  # Q2.30: of the path to the point


class Receiver(NamedTuple):
    """A surface point that takes direct light."""

    interaction: SurfaceInteraction
    throughput: Callable[[], Spectrum]  # Q2.30: of the path to the point, times the base colour
    sample_weight: SampleWeight
    glossy: tuple[Mask, Callable[[Vec3], Scattering]] | None = None  # the lanes that are not matte, and their lobe
    dither: Fix = Fix(0)  # Q2.30: the fraction of a step that is added before rounding down
    highlight: Highlight | None = None
    transmittance: Transmittance | None = None  # in a scene with glass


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
            cones = _Cone.of(bulbs) if any(isinstance(light, SpotLight) for light in bulbs) else None
            bounds = Between(-2048, 2048), power, q30.RANGE
            points = Table.of(_Point(positions, _Power.of(intensities, is_color), cones), bounds)
        return cls(distant, points)

    def seen_from(self, aggregate: Aggregate, position: Vec3) -> "Lights":
        """For surfaces on the same side of every plane as this point, which then decides for all their shadow rays."""

        def check(lights: Table, index: Int32, is_clear: Mask) -> Mask:
            is_hidden, is_on_plane = _planes_between(aggregate.seen_by(Visibility.CASTING), position, lights[index])
            return is_clear & ~is_hidden & ~is_on_plane

        is_clear = Mask(True)
        tables: list[Table] = [each for each in (self.distant, self.points) if each]
        for lights in tables:
            is_clear = for_each(count(lights), partial(check, lights), is_clear)
        return replace(self, viewpoint=_Viewpoint(position, is_clear))

    def direct_light(self, aggregate: Aggregate, receiver: Receiver, total: Radiance) -> Radiance:
        """`total`, plus the reflected radiance from each light. The base colour is applied only with a highlight."""
        interaction, view, distant, points = receiver.interaction, self.viewpoint, self.distant, self.points
        origin, aggregate = interaction.spawn_origin(clears_planes=view is None), aggregate.seen_by(Visibility.CASTING)
        has_spots = bool(points and points.layout.row.cone)

        def add(incident: _Incident, light: _Distant | _Point | None, total: Radiance) -> Radiance:
            sun = light if isinstance(light, _Distant) else None
            cosine = q30.cosine(interaction.shading_normal, incident.direction)
            ray, is_hidden, tests_planes = interaction.spawn_ray(origin, incident.direction), Mask(False), Mask(True)
            if view and light:
                decide = partial(_planes_between, aggregate, view.position, light)
                is_hidden, tests_planes = branch(~view.is_clear, decide, (Mask(False), Mask(False)))

            is_lit, glint = (cosine > 0) & (incident.share > 0), None
            if highlight := receiver.highlight:
                glint = highlight.glint(incident.direction)
                is_lit &= (max_component(glint) > 0) | (max_component(highlight.base_color) > 0)

            def lit() -> Radiance:
                share, is_occluded = incident.share if has_spots and not sun else None, Mask(False)
                near = aggregate.culled_to_beam(ray, sun.beam_axes) if sun else aggregate
                if receiver.transmittance:
                    share = weighted(receiver.transmittance(ray, incident.max_distance, near), incident.share)
                else:
                    is_occluded = near.is_occluded(ray, incident.max_distance, tests_planes)
                return _Reflection(receiver, incident, sun, cosine, glint, share, is_occluded).added_to(total)

            return branch(~is_hidden, lambda: branch(is_lit, lit, total), total)

        def add_all(lights: Table, total: Radiance) -> Radiance:
            def add_one(index: Int32, total: Radiance) -> Radiance:
                return add(_Incident.of(lights[index], origin), lights[index], total)

            return for_each(count(lights), add_one, total)

        def add_either(index: Int32, total: Radiance) -> Radiance:
            assert distant and points
            incident = branch(
                index < count(distant),
                lambda: _Incident.of(distant[index], origin),
                lambda: _Incident.of(points[index - count(distant)], origin),
            )
            return branch((index < count(distant)) | ~interaction.is_far, lambda: add(incident, None, total), total)

        if receiver.transmittance and distant and points:  # one loop, as a shadow ray through glass is a lot of code
            return for_each(count(distant) + count(points), add_either, total)
        total = add_all(distant, total) if distant else total
        return branch(~interaction.is_far, lambda: add_all(points, total), total) if points else total


class _Reflection(NamedTuple):
    """Of one light at one point."""

    receiver: Receiver
    incident: _Incident
    sun: _Distant | None
    cosine: Fix
    glint: Spectrum | None
    share: Spectrum | None  # Q2.30: what a cone and glass leave of the light
    is_occluded: Mask

    def added_to(self, total: Radiance) -> Radiance:
        receiver, direction, glint = self.receiver, self.incident.direction, self.glint
        lobe = matte = Scattering(_UNIT_GAIN, self.cosine)
        if receiver.glossy:
            is_glossy, evaluate = receiver.glossy
            lobe = branch(is_glossy, lambda: evaluate(direction), lobe)
        term = self._on_white(lobe.weight)
        if receiver.glossy:
            term = tree.map_leaves(lambda each: _amplified(_amplified(each, lobe), lobe), term)
        if not (highlight := receiver.highlight):
            return self._add(total, term, lobe, receiver.throughput)
        total = self._add(
            total, _unless_saturated(term, modulate(term, highlight.base_color)), lobe, receiver.throughput
        )
        term = self._on_white(self.cosine)
        term = _unless_saturated(term, modulate(term, glint))
        return self._add(total, term, matte, lambda: modulate(highlight.throughput, glint))

    def _on_white(self, cosine: Fix) -> Spectrum:
        if self.sun:
            return weighted(self.sun.radiance, cosine, self.receiver.dither)
        return _inverse_square(self.incident.power, self.incident.distance, cosine, self.receiver.dither)

    def _add(self, total: Radiance, term: Spectrum, lobe: Scattering, throughput: Callable[[], Spectrum]) -> Radiance:
        def in_pixel() -> Spectrum:
            weight = throughput() if self.share is None else weighted(throughput(), self.share)
            return where(self.is_occluded, 0, _in_pixel(self.incident, lobe, weight, self.receiver.sample_weight))

        if self.share is not None:
            term = _unless_saturated(term, weighted(term, self.share, self.receiver.dither))
        return total.plus(where(self.is_occluded, 0, term), in_pixel)


def _unless_saturated(light: Spectrum, dimmed: Spectrum) -> Spectrum:
    """Saturated light stays so, which sends it to `_in_pixel`."""
    return where(max_component(light) == LARGEST, light, dimmed)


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


def _in_pixel(incident: _Incident, lobe: Scattering, throughput: Spectrum, sample_weight: SampleWeight) -> Spectrum:
    """One light's whole term in the pixel. It is the square of a product of roots, so only the result can saturate."""

    def channel(color: Fix, throughput: Fix) -> Fix:
        root = q30.mul(q30.sqrt(q30.mul(color, throughput)), q30.sqrt(lobe.weight))
        root = q30.mul(q30.mul(incident.power.range, root), sample_weight.root)  # Q8.24
        root = product(root, lobe.sqrt_pdf >> 5).over(incident.distance, saturate=True)  # Q9.23
        return product(root, root).narrow(30, rounding="floor", overflow="saturate")

    return tree.map_leaves(channel, incident.power.color, throughput)
