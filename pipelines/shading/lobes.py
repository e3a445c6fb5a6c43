"""The Lambertian and GGX lobes: how to sample each, and its value for a direction. Vectors and cosines are Q2.30.

GGX has Smith's separable masking. Its visible normals are sampled as Dupuy and Benyoub (2023) do.
"""

from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON
from pipelines.geometry.sampling import in_tangent_plane, sample_circle, sample_sphere
from pipelines.shading import optics
from vecfix import Fix, Int32, Vec3, length, maximum, minimum, product, where
from vecfix.numbers import LARGEST

ROOT_BITS = 20
SPECULAR = LARGEST  # the `sqrt_pdf` of a delta distribution


class Scattering(NamedTuple):
    """A lobe's value for one direction: π f cos θ = sqrt_pdf² × weight."""

    sqrt_pdf: Fix  # sqrt(π × the probability density), with ROOT_BITS of fraction; the density itself would not fit
    weight: Fix  # f cos θ / pdf, in Q2.30


def lambertian(cosine: Fix) -> Scattering:
    sqrt_pdf = product(maximum(cosine, 0), Int32(1 << (2 * ROOT_BITS - 30))).sqrt()
    return Scattering(sqrt_pdf, where(cosine > 0, q30.ONE, 0))


def sample_lambertian(normal: Vec3, u: Fix, v: Fix) -> Vec3:
    """Through a uniform point of a sphere that rests on the surface, which weights directions by their cosine."""
    return q30.normalize(_quarter(normal) + _quarter(sample_sphere(u, v)))


def ggx(incident: Vec3, normal: Vec3, alpha: Fix, outgoing: Vec3) -> Scattering:
    half_vector = q30.normalize(_quarter(outgoing) - _quarter(incident))
    cos_half = q30.clamp_abs(q30.dot(half_vector, normal))
    tangent = q30.clamp_abs(_quarter(half_vector) - q30.mul(normal, cos_half >> 2), 4096)
    height = q30.mul(cos_half, alpha) >> 2
    width = maximum((tangent.wide_dot(tangent) + product(height, height)).sqrt(), EPSILON)  # D = α² / π(4 width)⁴
    cos_in, cos_out = (
        maximum(q30.clamp_abs(each, 16384), 0) for each in (-q30.dot(incident, normal), q30.dot(outgoing, normal))
    )
    visibility = q30.sqrt(q30.div(q30.ONE >> 12, _cos_over_g1(cos_in, alpha)))
    peak = q30.mul(q30.clamp_abs(q30.div(alpha >> 2, width)), visibility)
    sqrt_pdf = product(peak, Int32(1 << (ROOT_BITS + 3))).over(width, saturate=True)
    return Scattering(maximum(sqrt_pdf, 0), minimum(q30.div(cos_out, _cos_over_g1(cos_out, alpha)), q30.ONE))


def sample_ggx(incident: Vec3, normal: Vec3, alpha: Fix, u: Fix, v: Fix) -> Vec3:
    view = q30.normalize(_scale_tangent(_quarter(-incident), normal, alpha))
    cosine = maximum(q30.clamp_abs(q30.dot(view, normal), 16384), 0)
    height = q30.ONE - u - q30.mul(u, cosine)
    on_cap = _quarter(in_tangent_plane(normal, *sample_circle(v, q30.sin_from_cos(height))))
    on_cap += q30.mul(normal, height >> 2)
    return optics.reflect(incident, q30.normalize(_scale_tangent(on_cap + _quarter(view), normal, alpha)))


def _cos_over_g1(cosine: Fix, alpha: Fix) -> Fix:
    return maximum((cosine >> 1) + (length(q30.mul(q30.sin_from_cos(cosine), alpha), cosine) >> 1), EPSILON)


def _scale_tangent(vector: Vec3, normal: Vec3, alpha: Fix) -> Vec3:
    """By alpha along the surface, and by 1 along the normal."""
    height = q30.clamp_abs(q30.dot(vector, normal), 8200)
    return q30.mul(vector, alpha) + q30.mul(normal, q30.mul(height, q30.ONE - alpha))


def _quarter(vector: Vec3) -> Vec3:
    """So that a few unit vectors can be added."""
    return q30.shift_right(vector, 2)
