"""The planes that guide `denoise`. They are means over a pixel's paths, so their edges are as soft as the light's."""

from typing import Any, NamedTuple

from pipelines.geometry import q30
from pipelines.shading.paths import Path, Vertex
from pipelines.shading.spectrum import Radiance, SampleSum, Spectrum, filled, max_component, plus
from vecfix import Fix, Int32, Mask, Vec3, add, clamp, length, mul, product, tree, where
from vecfix.numbers import LARGEST

_SHIFT = 2  # A feature is divided by 4, so that the sum of 32,768 fits.


class Features(NamedTuple):
    """These are what one ray found."""

    albedo: Spectrum
    normal: Vec3
    is_polished: Mask  # The surface only mirrors or refracts.

    @classmethod
    def at(cls, vertex: Vertex) -> "Features":
        """A coat reflects white, so it adds to the albedo."""
        material = vertex.material
        coat, colour = clamp(material.cdf.coat >> 14), clamp(material.color)
        is_polished = (material.cdf.glass >= q30.ONE) & ((material.alpha == 0) | (material.cdf.metal == 0))
        return cls(colour + (1 - colour) * coat, q30.to_steps(vertex.interaction.shading_normal, 1 << 16), is_polished)

    @classmethod
    def missed(cls, like: Spectrum) -> "Features":
        return cls(filled(like, 0), Vec3(0), Mask(False))


class Guides(NamedTuple):
    """These are sums over a pixel's paths. A contrast is the sum over half of them, less that over the rest."""

    emitted: SampleSum  # the light that camera rays see, which has no noise to remove
    direct: SampleSum  # the light that only one surface has scattered, besides polished ones
    excess: Spectrum | None  # that of the direct light, which is left as it is
    albedo: Spectrum
    normal: Vec3
    contrasts: tuple[Vec3, ...]  # three each of the direct light, the indirect light and the albedo
    scatterings: Int32  # how many surfaces that are not polished the present path has met

    @classmethod
    def blank(cls, darkness: Radiance) -> "Guides":
        none, nothing = darkness.value, SampleSum.empty(darkness.value)
        return cls(nothing, nothing, darkness.excess, none, Vec3(0), (Vec3(0),) * 3, Int32(0))

    def plus(
        self, path: Path, found: Features, emitted: Spectrum, reflected: Radiance, sample: Int32, samples: Int32
    ) -> "Guides":
        """Takes in one ray. A polished surface has the normal of what it shows, plus that thing's albedo."""
        is_first, none = path.is_camera_ray, filled(emitted, 0)
        scatterings = where(is_first, Int32(0), clamp(self.scatterings, 0, 2))
        is_seen = scatterings == 0
        albedo, normal = (tree.map_leaves(lambda each: each >> _SHIFT, each) for each in found[:2])
        normal = where(is_seen & ~found.is_polished, _sum(normal, _as_vector(where(is_first, none, albedo))), 0)
        albedo = where(is_first, albedo, none)

        direct = plus(where(is_seen, reflected.value, none), where(~is_first & (scatterings < 2), emitted, none))
        indirect = max_component(plus(where(is_seen, none, reflected.value), where(scatterings < 2, none, emitted)))
        excess = self.excess
        if reflected.excess is not None:
            excess = plus(excess, where(is_seen, reflected.excess, none))
            indirect = where(~is_seen & (max_component(reflected.excess) > 0), LARGEST >> 1, indirect)

        # Halves and quarters are stratified as the whole is. Odd against even finds noise that the quarters share.
        quarter = clamp(samples >> 2, 1, 1 << 16)
        is_late = sample >= 2 * quarter
        halves = is_late, (sample >= quarter) ^ is_late ^ (sample >= 3 * quarter), sample & 1 != 0
        signs = [where(sample < 4 * quarter, 1 - 2 * Int32(each), 0) for each in halves]
        terms = max_component(direct), indirect, where(samples < 4, 0, max_component(albedo))
        signed = tuple(Vec3(*(mul(term, sign, overflow="wrap") for sign in signs)) for term in terms)
        return Guides(
            self.emitted.plus(where(is_first, emitted, none)),
            self.direct.plus(direct),
            excess,
            *_sum((self.albedo, self.normal, self.contrasts), (albedo, normal, signed)),
            scatterings + Int32(~found.is_polished),
        )

    def planes(self, samples: Int32, divisor: Int32) -> dict[str, Any]:
        """`noise` holds the likely errors of the three things that have contrasts. `divisor` is the light's."""

        def mean(sums: Spectrum, factor: int, count: Int32) -> Vec3:
            return _as_vector(tree.map_leaves(lambda x: product(x, Int32(factor)).over(count, saturate=True), sums))

        errors = map(mean, self.contrasts, (1, 1, 1 << _SHIFT), (divisor, divisor, samples))
        return {
            "emitted": _as_vector(Radiance(self.emitted.mean(divisor), self.excess).in_pixel()),
            "direct": _as_vector(self.direct.mean(divisor)),
            "mean_albedo": mean(self.albedo, 1 << _SHIFT, samples),
            "mean_normal": mean(self.normal, 1 << _SHIFT, samples),
            "noise": Vec3(*(length(clamp(each, -16384, 16384)) * 0.577 for each in errors)),
        }


def _sum(a: Any, b: Any) -> Any:
    """Wraps, so that only a contrast's final value has to fit."""
    return tree.map_leaves(lambda x, y: add(x, y, overflow="wrap"), a, b)


def _as_vector(spectrum: Spectrum) -> Vec3:
    return Vec3(spectrum, spectrum, spectrum) if isinstance(spectrum, Fix) else spectrum
