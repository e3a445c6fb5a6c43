"""The interface of a light, which is pbrt's: sample it, give its density, and give its light along a missed ray."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON, Ray
from pipelines.geometry.shapes.shape import View
from pipelines.shading.lobes import ROOT_BITS
from pipelines.shading.materials import Materials
from pipelines.shading.sampler import Sampler
from pipelines.shading.spectrum import Spectrum
from pipelines.shading.units import Units
from pipelines.world import World
from vecfix import Fix, Int32, Mask, Vec3, clamp, maximum, minimum, mul, product, where
from vecfix.numbers import LARGEST

RANGE_BITS = 8


class Reference(NamedTuple):
    """A light is sampled for this point."""

    interaction: SurfaceInteraction
    origin: Vec3  # of shadow rays
    materials: Materials
    sampler: Sampler | None  # `raytrace` has none, and samples only delta lights
    sample: Int32 | None = None  # its number in the pixel, if `raytrace` takes several


class Pdf(NamedTuple):
    """A sample stands for a solid angle of π radius² cosine / distance², since the density itself would not fit."""

    radius: Fix  # 0 where the light is never sampled
    view: View

    def light_weight(self, sqrt_pdf: Fix) -> Fix:
        """Returns the Q2.30 share of the radiance that a sample of the light carries, before the BSDF's weight."""
        share, fits = self._balance(sqrt_pdf)
        return where(fits, share, 0)

    def path_weight(self, sqrt_pdf: Fix) -> Fix:
        """Returns the Q2.30 share that a path carries if it finds the light by sampling a BSDF."""
        share, fits = self._balance(sqrt_pdf)
        return where(fits, share, q30.ONE)

    def _balance(self, sqrt_pdf: Fix) -> tuple[Fix, Mask]:
        """Returns the balance heuristic's r / (1 + r), where r is the BSDF's density over this; and whether r fits."""
        # r = root² × cosine. The root has 25 fraction bits, and 1 + r has 20.
        scaled, (distance, cosine) = product(self.radius, minimum(sqrt_pdf, 1023) << (25 - ROOT_BITS)), self.view
        root = scaled.over(maximum(distance, EPSILON), saturate=True)
        fits = (self.radius > 0) & (sqrt_pdf < 1023) & (root < 16384) & (cosine > 0)
        root = maximum(minimum(root, 16384), 0)
        projected = q30.mul(root, maximum(q30.clamp_abs(cosine), 0))
        inverse = q30.div(Fix(16), 16 + q30.mul(root, projected))
        share = product(root, q30.mul(projected, inverse)).narrow(20, rounding="nearest", overflow="saturate")
        return q30.clamp_abs(share), fits


class Source(NamedTuple):
    """This is a light of no size. Its intensity is held as a root, which is precise for dim and bright alike."""

    place: Vec3  # its position, or the direction to it if it is distant
    is_distant: Flag
    beam_axes: tuple[Vec3, Vec3] | None  # at right angles to its rays, if they are parallel
    distance: Fix  # 1 if it is distant
    range: Fix  # the distance at which a white surface would show 1, times 2^RANGE_BITS
    color: Spectrum  # Q2.30, and 1 in its brightest channel


class LightSample(NamedTuple):
    direction: Vec3 | None  # None for light that comes from all around, and that nothing shades
    radiance: Spectrum  # for a distant delta light, that of a white surface which faces it
    max_distance: Fix = LARGEST  # of the shadow ray
    share: Fix | None = None  # a Q2.30 factor on the radiance
    pdf: Pdf | None = None  # unless it is a delta light
    source: Source | None = None  # if it is one that casts shadows
    halvings: Int32 | None = None  # how often the radiance was halved, to fit in Q16.16
    dither: Fix | None = None  # replaces the receiver's, so that the roundings of a lamp's many rays cancel

    def doubled(self, weight: Fix) -> Fix:
        """Returns a Q2.30 weight that makes up for the halvings, as far as a weight of 1 does."""
        if self.halvings is None:
            return weight
        return minimum(mul(weight, 1 << clamp(self.halvings, 0, 30), overflow="saturate"), q30.ONE)


class Light(ABC):
    """One of these holds all of a world's lights of one kind."""

    is_delta: ClassVar[bool] = False  # no path can find it, so every surface samples each one

    @classmethod
    @abstractmethod
    def of(cls, world: World, units: Units) -> Self | None:
        """Returns None if the world has none of them in any frame."""

    @abstractmethod
    def sample(self, number: Int32, reference: Reference) -> LightSample | None:
        """A delta light is asked for by its number. Any other kind chooses among its own, or is never sampled."""

    def pdf(self, interaction: SurfaceInteraction) -> Pdf | None:
        """Returns the density with which `sample` gives the ray that found this hit, or None if it gives no hits."""
        return None

    def along(self, ray: Ray) -> LightSample | None:
        """Returns its light along a ray that hits nothing, as `sample` would give it."""
        return None
