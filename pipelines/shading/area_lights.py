"""Sampling glowing shapes, with multiple importance sampling against the paths that hit them.

The weights follow the balance heuristic. Where the ratio of the two densities does not fit, the BSDF's sample takes
all, so that the weights still add up to 1.
"""

from dataclasses import dataclass

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON
from pipelines.geometry.shapes import dispatch
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.shape import AnyShape, Primitive, ShapeSample, View
from pipelines.shading.light_distribution import Emitter, LightDistribution
from pipelines.shading.lobes import ROOT_BITS
from pipelines.shading.sampler import Sampler
from vecfix import Fix, Int32, Mask, Vec3, branch, gather, maximum, minimum, product, where


@dataclass(frozen=True)
class AreaLights:
    distribution: LightDistribution
    shapes: tuple[type[AnyShape], ...]  # the classes that glow in any frame

    def sample_light(
        self, interaction: SurfaceInteraction, origin: Vec3, sampler: Sampler
    ) -> tuple[Primitive, Emitter, ShapeSample]:
        emitter, (u, v) = self.distribution.sample(sampler.get_1d("emitter")), sampler.get_2d("light")
        primitives = interaction.primitives
        primitive = primitives[emitter.primitive]
        if Mesh in self.shapes:
            triangle = self.distribution.sample_triangle(emitter.primitive, sampler.get_1d("triangle"))
            primitive = primitive._replace(triangle=triangle)

        def sample() -> ShapeSample:
            return dispatch(primitive.kind, self.shapes, lambda s: s.sample(primitive, emitter.part, origin, u, v))

        is_own = (interaction.index == emitter.primitive) & primitives.is_convex(emitter.primitive)
        nothing = ShapeSample(interaction.shading_normal, Fix(0), View(Fix(1), Fix(0)))
        return primitive, emitter, branch((emitter.correction > 0) & ~is_own, sample, nothing)

    def light_weight(self, emitter: Emitter, view: View, sqrt_pdf: Fix) -> Fix:
        """The Q2.30 share of the emitted radiance that a light sample carries, before the BSDF's weight."""
        share, fits = self._balance(emitter.primitive, view, sqrt_pdf)
        return where(fits, q30.mul(share, emitter.correction), 0)

    def bsdf_weight(self, interaction: SurfaceInteraction, sqrt_pdf: Fix) -> Fix:
        """The same for a path that hit it. The inside of a solid is never sampled."""
        ray, hit, primitive = interaction.ray, interaction.hit, interaction.primitive
        by_area = View(hit.distance, -q30.dot(ray.direction, interaction.geometric_normal))
        points = ray.origin, interaction.position
        view = dispatch(primitive.kind, self.shapes, lambda shape: shape.view(primitive, *points, by_area))
        share, fits = self._balance(interaction.index, view, sqrt_pdf)
        return where(fits & ~(hit.is_back & (interaction.index < interaction.primitives.first_mesh)), share, q30.ONE)

    def _balance(self, primitive: Int32, view: View, sqrt_pdf: Fix) -> tuple[Fix, Mask]:
        """r / (1 + r) in Q2.30, where r is the BSDF's density over the light's; and whether r fits."""
        radius = gather(self.distribution.radii, primitive)
        # r = root² × cosine. The root has 25 fraction bits, and 1 + r has 20.
        scaled = product(radius, minimum(sqrt_pdf, 1023) << (25 - ROOT_BITS))
        root = scaled.over(maximum(view.distance, EPSILON), saturate=True)
        fits = (radius > 0) & (sqrt_pdf < 1023) & (root < 16384) & (view.cosine > 0)
        root = maximum(minimum(root, 16384), 0)
        projected = q30.mul(root, maximum(q30.clamp_abs(view.cosine), 0))
        inverse = q30.div(Fix(16), 16 + q30.mul(root, projected))
        share = product(root, q30.mul(projected, inverse)).narrow(20, rounding="nearest", overflow="saturate")
        return q30.clamp_abs(share), fits
