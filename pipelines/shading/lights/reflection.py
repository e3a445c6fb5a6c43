"""The light that a surface reflects from one delta light. However bright that is, only the pixel saturates."""

from collections.abc import Callable
from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, when
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Shadow
from pipelines.shading.lights.light import RANGE_BITS, LightSample, Source
from pipelines.shading.lobes import ROOT_BITS, Scattering
from pipelines.shading.spectrum import (
    Radiance,
    SampleWeight,
    Spectrum,
    filled,
    max_component,
    modulate,
    tinted,
    weighted,
)
from vecfix import Fix, Int32, Mask, Vec3, branch, product, tree, where
from vecfix.numbers import LARGEST

_UNIT_GAIN = Fix.from_raw(1 << ROOT_BITS)


class Receiver(NamedTuple):
    """This is a point of a surface that takes direct light."""

    interaction: SurfaceInteraction
    color: Spectrum
    throughput: Spectrum  # Q2.30: of the path to it
    glint: Callable[[Vec3], Spectrum] | None  # by a light's direction, in a scene with highlights
    has_highlights: Flag
    glossy: tuple[Mask, Callable[[Vec3], Scattering]] | None = None  # the lanes that are not matte, and their lobe
    dither: Fix = Fix(0)  # Q2.30: the fraction of a step that is added before rounding down

    @property
    def colors(self) -> tuple[Spectrum, Spectrum]:
        """The first multiplies each light, and the second their sum. Only a highlight needs the slower way."""
        white = 1 if isinstance(self.has_highlights, bool) else filled(self.color, 1)
        return when(self.has_highlights, lambda: (self.color, white), (white, self.color))


class Reflection(NamedTuple):
    receiver: Receiver
    light: LightSample
    cosine: Fix
    glint: Spectrum | None
    shadow: Shadow  # its share includes the light's own
    sample_weight: SampleWeight

    def added_to(self, total: Radiance) -> Radiance:
        receiver, direction, glint = self.receiver, self.light.direction, self.glint
        assert direction is not None
        lobe = matte = Scattering(_UNIT_GAIN, self.cosine)
        if receiver.glossy:
            is_glossy, evaluate = receiver.glossy
            lobe = branch(is_glossy, lambda: evaluate(direction), lobe)
        term = self._on_white(lobe.weight)
        if receiver.glossy:
            term = tree.map_leaves(lambda each: _amplified(_amplified(each, lobe), lobe), term)
        if glint is not None:
            term = _unless_saturated(term, modulate(term, receiver.colors[0]))
        total = self._add(total, term, lobe, lambda: tinted(receiver.throughput, receiver.color))
        if glint is None:
            return total
        term = self._on_white(self.cosine)
        term = _unless_saturated(term, modulate(term, glint))
        return self._add(total, term, matte, lambda: modulate(receiver.throughput, glint))

    def _on_white(self, cosine: Fix) -> Spectrum:
        source, dither = self.light.source, self.receiver.dither
        assert source

        def from_afar() -> Spectrum:
            return weighted(self.light.radiance, cosine, dither)

        return when(source.is_distant, from_afar, lambda: _inverse_square(source, cosine, dither))

    def _add(self, total: Radiance, term: Spectrum, lobe: Scattering, throughput: Callable[[], Spectrum]) -> Radiance:
        is_occluded, share = self.shadow

        def in_pixel() -> Spectrum:
            assert self.light.source
            weight = throughput() if share is None else weighted(throughput(), share)
            return where(is_occluded, 0, _in_pixel(self.light.source, lobe, weight, self.sample_weight))

        if share is not None:
            term = _unless_saturated(term, weighted(term, share, self.receiver.dither))
        return total.plus(where(is_occluded, 0, term), in_pixel)


def _unless_saturated(light: Spectrum, dimmed: Spectrum) -> Spectrum:
    """Saturated light stays so, which sends it to `_in_pixel`."""
    return where(max_component(light) == LARGEST, light, dimmed)


def _inverse_square(source: Source, cosine: Fix, dither: Fix) -> Spectrum:
    """The result is saturated if any step on the way is."""
    ratio = product(source.range, Int32(1 << (20 - RANGE_BITS))).over(source.distance, saturate=True)  # Q12.20
    white = product(q30.mul(ratio, cosine), ratio) + product(Int32(1), dither >> 6)
    light = where(ratio == LARGEST, ratio, white.narrow(24, rounding="floor", overflow="saturate"))
    return weighted(light, source.color)


def _amplified(light: Fix, lobe: Scattering) -> Fix:
    """Multiplies by the root of the lobe's density. Saturated light stays so."""
    scaled = product(light, lobe.sqrt_pdf).narrow(ROOT_BITS, rounding="nearest", overflow="saturate")
    return where(light == LARGEST, light, scaled)


def _in_pixel(source: Source, lobe: Scattering, throughput: Spectrum, sample_weight: SampleWeight) -> Spectrum:
    """Returns one light's whole term in the pixel, as the square of a product of roots, so only it can saturate."""

    def channel(color: Fix, throughput: Fix) -> Fix:
        root = q30.mul(q30.sqrt(q30.mul(color, throughput)), q30.sqrt(lobe.weight))
        root = q30.mul(q30.mul(source.range, root), sample_weight.root)  # Q8.24
        root = product(root, lobe.sqrt_pdf >> 5).over(source.distance, saturate=True)  # Q9.23
        return product(root, root).narrow(30, rounding="floor", overflow="saturate")

    return tree.map_leaves(channel, source.color, throughput)
