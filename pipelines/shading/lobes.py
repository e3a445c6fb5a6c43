"""The Lambertian and GGX lobes: how to sample each, and its value for a direction. Vectors and cosines are Q2.30.

GGX has Smith's separable masking. Its visible normals are sampled as Dupuy and Benyoub (2023) do. The light that one
facet sends into another is not lost, but leaves as from a matte surface. So every sample has a weight of 1.
"""

from typing import NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON
from pipelines.geometry.sampling import in_tangent_plane, sample_circle, sample_sphere
from pipelines.shading import optics
from pipelines.shading.sampler import Sampler
from vecfix import Fix, Int32, Vec3, branch, clamp, fract, gather, length, maximum, minimum, mix, product, where
from vecfix.numbers import LARGEST

ROOT_BITS = 20
SPECULAR = LARGEST  # the `sqrt_pdf` of a delta distribution

# The thousandths of the light that GGX masks, by quadrature. Rows step evenly through the roughness, and columns
# through c (1 + alpha) / (c + alpha) for the view's cosine c, both from 0 to 1.
_MASKED = (
    (64, 77, 94, 111, 118, 102, 56, 12, 0),
    (64, 77, 94, 110, 119, 104, 61, 16, 0),
    (67, 79, 95, 112, 122, 113, 78, 30, 4),
    (77, 89, 105, 121, 134, 133, 110, 65, 24),
    (101, 115, 131, 148, 164, 171, 163, 132, 84),
    (145, 162, 181, 201, 221, 237, 244, 236, 204),
    (210, 232, 257, 282, 308, 333, 355, 370, 373),
    (292, 323, 354, 386, 419, 452, 485, 518, 548),
    (386, 425, 463, 501, 540, 578, 616, 655, 693),
)
_STEPS = len(_MASKED) - 1
_MASKED_SHARES = Fix(np.ravel(_MASKED) / 1000)


class Scattering(NamedTuple):
    """This is a lobe's value for one direction: π f cos θ = sqrt_pdf² × weight."""

    sqrt_pdf: Fix  # sqrt(π × the probability density), with ROOT_BITS of fraction; the density itself would not fit
    weight: Fix  # f cos θ / pdf, in Q2.30


def lambertian(cosine: Fix) -> Scattering:
    sqrt_pdf = product(maximum(cosine, 0), Int32(1 << (2 * ROOT_BITS - 30))).sqrt()
    return Scattering(sqrt_pdf, where(cosine > 0, q30.ONE, 0))


def sample_lambertian(normal: Vec3, u: Fix, v: Fix) -> Vec3:
    """Aims through a uniform point of a sphere that rests on the surface, which weights directions by their cosine."""
    return q30.normalize(_quarter(normal) + _quarter(sample_sphere(u, v)))


def rough(incident: Vec3, normal: Vec3, alpha: Fix, outgoing: Vec3) -> Scattering:
    """Evaluates GGX, and a Lambertian lobe for what that masks."""
    once, cosine = _ggx(incident, normal, alpha, outgoing), q30.clamp_abs(q30.dot(outgoing, normal))
    masked = _masked_share(-q30.dot(incident, normal), alpha)
    first, later = q30.mul(once.sqrt_pdf, q30.sqrt(once.weight)), lambertian(cosine * masked).sqrt_pdf
    return lambertian(cosine)._replace(sqrt_pdf=(product(first, first) + product(later, later)).sqrt(saturate=True))


def sample_rough(incident: Vec3, normal: Vec3, alpha: Fix, sampler: Sampler) -> Vec3:
    direction = _sample_ggx(incident, normal, alpha, *sampler.get_2d("bounce"))
    is_masked = sampler.get_1d("masking") >= _g1(maximum(q30.clamp_abs(q30.dot(direction, normal), 16384), 0), alpha)
    return branch(is_masked, lambda: sample_lambertian(normal, *sampler.get_2d("second bounce")), direction)


def _masked_share(cosine: Fix, alpha: Fix) -> Fix:
    cosine, alpha = clamp(cosine, 0, 16384) >> 1, alpha >> 1
    slant = q30.div(cosine + (q30.mul(cosine, alpha) << 1), maximum(cosine + alpha, EPSILON))
    across, down = (clamp(each >> 14, 0, 1 - EPSILON) * _STEPS for each in (slant, q30.sqrt(alpha << 1)))

    def row(number: Int32) -> Fix:
        left, right = (gather(_MASKED_SHARES, number * (_STEPS + 1) + across.to_int() + n) for n in (0, 1))
        return mix(left, right, fract(across))

    return clamp(mix(row(down.to_int()), row(down.to_int() + 1), fract(down)))


def _ggx(incident: Vec3, normal: Vec3, alpha: Fix, outgoing: Vec3) -> Scattering:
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
    return Scattering(maximum(sqrt_pdf, 0), _g1(cos_out, alpha))


def _sample_ggx(incident: Vec3, normal: Vec3, alpha: Fix, u: Fix, v: Fix) -> Vec3:
    view = q30.normalize(_scale_tangent(_quarter(-incident), normal, alpha))
    cosine = maximum(q30.clamp_abs(q30.dot(view, normal), 16384), 0)
    height = q30.ONE - u - q30.mul(u, cosine)
    on_cap = _quarter(in_tangent_plane(normal, *sample_circle(v, q30.sin_from_cos(height))))
    on_cap += q30.mul(normal, height >> 2)
    return optics.reflect(incident, q30.normalize(_scale_tangent(on_cap + _quarter(view), normal, alpha)))


def _g1(cosine: Fix, alpha: Fix) -> Fix:
    """Returns the share of the facets that nothing masks."""
    return minimum(q30.div(cosine, _cos_over_g1(cosine, alpha)), q30.ONE)


def _cos_over_g1(cosine: Fix, alpha: Fix) -> Fix:
    return maximum((cosine >> 1) + (length(q30.mul(q30.sin_from_cos(cosine), alpha), cosine) >> 1), EPSILON)


def _scale_tangent(vector: Vec3, normal: Vec3, alpha: Fix) -> Vec3:
    """Scales a vector by alpha along the surface, and by 1 along the normal."""
    height = q30.clamp_abs(q30.dot(vector, normal), 8200)
    return q30.mul(vector, alpha) + q30.mul(normal, q30.mul(height, q30.ONE - alpha))


def _quarter(vector: Vec3) -> Vec3:
    """Shortens a unit vector, so that a few can be added."""
    return q30.shift_right(vector, 2)
