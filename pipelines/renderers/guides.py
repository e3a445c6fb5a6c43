"""The planes that guide `denoise`. They are means over a pixel's paths, so their edges are as soft as the light's."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pipelines.geometry import q30
from pipelines.shading.paths import Path, Vertex
from pipelines.shading.spectrum import Radiance, SampleSum, Spectrum, filled, max_component, plus
from vecfix import Fix, Int32, Mask, Vec2, Vec3, add, clamp, maximum, mul, product, sub, tree, where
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


class Spread(NamedTuple):
    """This tells how far a mean over a pixel's paths may be off."""

    contrasts: Vec2  # Each is the sum over two quarters of the paths, less that over the others.
    peak: Fix  # the largest term

    def plus(self, term: Fix, signs: list[Int32]) -> "Spread":
        signed = Vec2(*(mul(term, sign, overflow="wrap") for sign in signs))
        return Spread(_sum(self.contrasts, signed), maximum(self.peak, term))

    def error(self, mean: Fix, samples: Int32, scaled: Callable[[Any], Any]) -> Fix:
        """Returns the root mean square of three estimates. `scaled` takes a sum to a mean.

        Quarters are stratified as the whole is, but may all err alike. Bhatia and Davis's bound on variance cannot.
        """
        (first, second), peak, mean = scaled(self.contrasts), scaled(self.peak), maximum(mean, 0)
        above = maximum(sub(peak, _mean(1, samples, mean), overflow="saturate"), 0)
        squares = product(first, first) + product(second, second) + product(mean, above)
        return squares.sqrt(saturate=True) * 0.577


class Guides(NamedTuple):
    """These are sums over a pixel's paths."""

    emitted: SampleSum  # the light that camera rays see, which has no noise to remove
    direct: SampleSum  # the light that was sampled at the first surface that is not polished
    excess: Spectrum | None  # that of the direct light, which is left as it is
    albedo: Spectrum
    normal: Vec3
    spreads: tuple[Spread, ...]  # of the direct light, the indirect light and the albedo
    is_seen: Mask  # The present path has met only polished surfaces.

    @classmethod
    def blank(cls, darkness: Radiance) -> "Guides":
        none, nothing = darkness.value, SampleSum.empty(darkness.value)
        return cls(nothing, nothing, darkness.excess, none, Vec3(0), (Spread(Vec2(0), Fix(0)),) * 3, Mask(False))

    def plus(
        self, path: Path, found: Features, emitted: Spectrum, reflected: Radiance, sample: Int32, samples: Int32
    ) -> "Guides":
        """Takes in one ray. A polished surface has the normal of what it shows, plus that thing's albedo."""
        is_first, none = path.is_camera_ray, filled(emitted, 0)
        is_seen = is_first | self.is_seen
        albedo, normal = (tree.map_leaves(lambda each: each >> _SHIFT, each) for each in found[:2])
        normal = where(is_seen & ~found.is_polished, _sum(normal, _as_vector(where(is_first, none, albedo))), 0)
        albedo = where(is_first, albedo, none)

        light = plus(reflected.value, where(is_first, none, emitted))
        direct, indirect = where(is_seen, light, none), where(is_seen, Fix(0), max_component(light))
        excess = self.excess
        if reflected.excess is not None:
            excess = plus(excess, where(is_seen, reflected.excess, none))
            indirect = where(~is_seen & (max_component(reflected.excess) > 0), LARGEST >> 1, indirect)

        quarter = clamp(samples >> 2, 1, 1 << 16)
        is_late = sample >= 2 * quarter
        halves = is_late, (sample >= quarter) ^ is_late ^ (sample >= 3 * quarter)
        signs = [where(sample < 4 * quarter, 1 - 2 * Int32(each), 0) for each in halves]
        # Too few samples would make every texture look like noise.
        terms = max_component(direct), indirect, where(samples < 4, Fix(0), max_component(albedo))
        return Guides(
            self.emitted.plus(where(is_first, emitted, none)),
            self.direct.plus(direct),
            excess,
            _sum(self.albedo, albedo),
            _sum(self.normal, normal),
            tuple(spread.plus(term, signs) for spread, term in zip(self.spreads, terms, strict=True)),
            is_seen & found.is_polished,
        )

    def planes(self, light: Spectrum, samples: Int32, divisor: Int32) -> dict[str, Any]:
        """Takes the pixel's light and its divisor. `noise` holds the likely error of each thing that has a spread."""
        as_light, as_feature = partial(_mean, 1, divisor), partial(_mean, 1 << _SHIFT, samples)
        emitted, direct = Radiance(self.emitted.mean(divisor), self.excess).in_pixel(), self.direct.mean(divisor)
        means = direct, sub(light, plus(emitted, direct), overflow="saturate"), as_feature(self.albedo)
        parts = zip(self.spreads, means, (as_light, as_light, as_feature), strict=True)
        return {
            "emitted": _as_vector(emitted),
            "direct": _as_vector(direct),
            "mean_albedo": _as_vector(means[2]),
            "mean_normal": as_feature(self.normal),
            "noise": Vec3(*(spread.error(max_component(mean), samples, scaled) for spread, mean, scaled in parts)),
        }


def _mean(factor: int, divisor: Int32, sums: Any) -> Any:
    return tree.map_leaves(lambda each: product(each, Int32(factor)).over(divisor, saturate=True), sums)


def _sum(a: Any, b: Any) -> Any:
    """Wraps, so that only a contrast's final value has to fit."""
    return tree.map_leaves(lambda x, y: add(x, y, overflow="wrap"), a, b)


def _as_vector(spectrum: Spectrum) -> Vec3:
    return Vec3(spectrum, spectrum, spectrum) if isinstance(spectrum, Fix) else spectrum
