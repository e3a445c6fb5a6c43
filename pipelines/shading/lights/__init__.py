"""All of a world's lights. `LIGHTS` names the class that holds each kind."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate, Visibility
from pipelines.geometry.flags import Flag, unless, when
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Ray, Shadow
from pipelines.shading.lights.area import AreaLights
from pipelines.shading.lights.lamps import DistantLights, Lamps, PointLights
from pipelines.shading.lights.light import Light, LightSample, Reference, Source
from pipelines.shading.lights.reflection import Receiver, Reflection
from pipelines.shading.lights.sky import Ambient, Sky, SkyAmbient
from pipelines.shading.spectrum import Radiance, SampleWeight, Spectrum, filled, max_component, modulate, plus, weighted
from pipelines.shading.units import Units
from pipelines.world import World
from vecfix import Fix, Int32, Mask, Vec3, branch, clamp, count, for_each, product, tree, where

LIGHTS: tuple[type[Light], ...] = Ambient, SkyAmbient, DistantLights, PointLights, AreaLights, Sky

ShadowTracer = Callable[[Aggregate, Ray, Fix, Mask], Shadow]  # such as `Aggregate.shadow`

_CLEAR = Mask(False), Mask(False)  # no plane hides the light, and none needs a test


class _Viewpoint(NamedTuple):
    position: Vec3
    is_clear: Mask  # it is on no plane, and no plane hides a light from it
    is_used: Flag


@dataclass(frozen=True)
class Lights:
    kinds: tuple[Light, ...]
    sample_weight: SampleWeight
    viewpoint: _Viewpoint | None = None

    @classmethod
    def of(cls, world: World, units: Units, sample_weight: SampleWeight) -> "Lights":
        return cls(tuple(filter(None, (kind.of(world, units) for kind in LIGHTS))), sample_weight)

    def along(self, ray: Ray, sqrt_pdf: Fix | None, throughput: Spectrum | None) -> Radiance:
        """Returns the radiance along a ray that hits nothing, less the share that samples of the lights carry.

        The Q2.30 throughput weighs the excess. It is None in a world that can have none.
        """
        [light] = filter(None, (each.along(ray) for each in self.kinds))
        value, weight, halvings = light.radiance, q30.ONE, light.halvings
        if sqrt_pdf is not None and light.pdf:
            weight = light.pdf.path_weight(sqrt_pdf)
            value = weighted(value, light.doubled(weight))
        if throughput is None or halvings is None:
            return Radiance(value, None if throughput is None else filled(throughput, 0))

        def in_pixel(radiance: Fix, throughput: Fix) -> Fix:
            doubled = product(q30.mul(q30.mul(radiance, throughput), weight), 1 << clamp(halvings, 0, 30))
            return doubled.over(self.sample_weight.divisor, saturate=True)

        dark, overflows = filled(throughput, 0), (halvings > 0) & (light.doubled(weight) == q30.ONE)
        return branch(
            overflows,
            lambda: Radiance(dark, tree.map_leaves(in_pixel, light.radiance, throughput)),
            Radiance(value, dark),
        )

    def path_weight(self, interaction: SurfaceInteraction, sqrt_pdf: Fix) -> Fix:
        """Returns the Q2.30 share of a surface's glow that the path which hit it carries."""
        pdfs = filter(None, (light.pdf(interaction) for light in self.kinds))
        return next((pdf.path_weight(sqrt_pdf) for pdf in pdfs), q30.ONE)

    def samples(self, reference: Reference) -> Iterator[LightSample]:
        """Yields one sample of each kind that paths can find too."""
        return filter(None, (light.sample(Int32(0), reference) for light in self.kinds if not light.is_delta))

    def seen_from(self, aggregate: Aggregate, position: Vec3, is_used: Flag) -> "Lights":
        """The copy serves surfaces on the same side of every plane as this point, which then decides for them all."""

        def check(lamps: Lamps, number: Int32, is_clear: Mask) -> Mask:
            source = lamps.seen_from(number, position).source
            is_hidden, is_on_plane = _planes_between(aggregate.seen_by(Visibility.CASTING), position, source)
            return is_clear & ~is_hidden & ~is_on_plane

        is_clear = Mask(True)
        for lamps in self._lamps:
            is_clear = for_each(count(lamps.rows), partial(check, lamps), is_clear) & unless(lamps.has_size)
        return replace(self, viewpoint=_Viewpoint(position, is_clear, is_used))

    def from_deltas(
        self,
        aggregate: Aggregate,
        receiver: Receiver,
        reference: Reference,
        total: Radiance,
        trace: ShadowTracer,
        is_one_loop: bool,
    ) -> Radiance:
        """Adds what a surface reflects from every delta light, before the second of the receiver's `colors`.

        Where a shadow ray is a lot of code, as through glass, one loop should serve all the kinds.
        """
        for light in self.kinds:
            if light.is_delta and not isinstance(light, Lamps) and (sample := light.sample(Int32(0), reference)):
                radiance = where(receiver.glossy[0], 0, sample.radiance) if receiver.glossy else sample.radiance
                total = total._replace(value=plus(total.value, modulate(radiance, receiver.colors[0])))
        add = partial(self._add, aggregate.seen_by(Visibility.CASTING), receiver, reference.origin, trace)
        for group in [self._lamps] if is_one_loop and self._lamps else [[each] for each in self._lamps]:
            sample_of = partial(_sample_among, group, reference)
            stop = reduce(lambda stop, lamps: stop + lamps.draws, group, Int32(0))
            total = for_each(stop, lambda n, total, sample_of=sample_of: add(sample_of(n), total), total)  # type: ignore[misc]
        return total

    @property
    def _lamps(self) -> list[Lamps]:
        return [each for each in self.kinds if isinstance(each, Lamps)]

    def _add(
        self,
        aggregate: Aggregate,
        receiver: Receiver,
        origin: Vec3,
        trace: ShadowTracer,
        light: LightSample,
        total: Radiance,
    ) -> Radiance:
        interaction, view, direction, source = receiver.interaction, self.viewpoint, light.direction, light.source
        assert source and direction is not None
        receiver = receiver if light.dither is None else receiver._replace(dither=light.dither)
        cosine, ray = q30.cosine(interaction.shading_normal, direction), interaction.spawn_ray(origin, direction)
        is_hidden, tests_planes = Mask(False), Mask(True)
        if view:
            decide = partial(_planes_between, aggregate, view.position, source)
            undecided = is_hidden, tests_planes
            is_hidden, tests_planes = when(view.is_used, lambda: branch(~view.is_clear, decide, _CLEAR), undecided)
        # The position of a far hit is not known.
        is_lit = (cosine > 0) & (~interaction.is_far | source.is_distant) & (light.share is None or light.share > 0)
        if (glint := receiver.glint and receiver.glint(direction)) is not None:
            is_lit &= (max_component(glint) > 0) | (max_component(receiver.color) > 0)

        def lit() -> Radiance:
            near = aggregate.culled_to_beam(ray, source.beam_axes) if source.beam_axes else aggregate
            shadow = trace(near, ray, light.max_distance, tests_planes)
            if light.share is not None:
                shadow = shadow._replace(
                    share=light.share if shadow.share is None else weighted(shadow.share, light.share)
                )
            return Reflection(receiver, light, cosine, glint, shadow, self.sample_weight).added_to(total)

        return branch(~is_hidden, lambda: branch(is_lit, lit, total), total)


def _sample_among(group: Sequence[Lamps], reference: Reference, number: Int32) -> LightSample:
    """Lights are numbered through all the kinds."""
    first, *rest = group
    if not rest:
        return first.sample(number, reference)

    def alike(sample: LightSample) -> LightSample:
        assert sample.source
        source = sample.source._replace(is_distant=Mask(sample.source.is_distant), beam_axes=None)
        share, dither = q30.ONE if sample.share is None else sample.share, sample.dither
        dither = Fix(0) if dither is None and not reference.sampler else dither
        return sample._replace(share=share, source=source, dither=dither)

    return branch(
        number < first.draws,
        lambda: alike(first.sample(number, reference)),
        lambda: alike(_sample_among(rest, reference, number - first.draws)),
    )


def _planes_between(aggregate: Aggregate, point: Vec3, source: Source | None) -> tuple[Mask, Mask]:
    assert source
    return aggregate.planes_separate(point, source.place, is_distant=source.is_distant)
