"""Specular reflection and transmission. Directions are Q2.30, and point along the ray."""

from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON
from vecfix import Fix, Vec3, maximum, product, where


class Refraction(NamedTuple):
    direction: Vec3
    reflectance: Fix  # Fresnel's, for unpolarised light; 1 for total internal reflection


def reflect(direction: Vec3, normal: Vec3) -> Vec3:
    # Halved, as twice a Q2.30 cosine would not fit.
    return q30.normalize(q30.shift_right(direction) - q30.mul(normal, q30.clamp_abs(q30.dot(direction, normal))))


def refract(direction: Vec3, normal: Vec3, eta_before: Fix, eta_after: Fix) -> Refraction:
    """Applies Snell's law, for a normal that faces the ray and indices from 1 to 4."""

    def bent(value: Fix) -> Fix:
        return q30.clamp_abs(product(value, eta_before).over(eta_after, saturate=True), 16384)

    cos_in = maximum(q30.clamp_abs(-q30.dot(direction, normal), 16384), 0)
    sideways = q30.clamp_abs(q30.shift_right(direction) + q30.mul(normal, cos_in >> 1), 8192) * 2
    cos_out = q30.sin_from_cos(bent(q30.sin_from_cos(cos_in)))
    onward = q30.normalize(q30.shift_right(sideways.map(bent)) - q30.mul(normal, cos_out >> 1))

    def amplitude(cos_a: Fix, cos_b: Fix) -> Fix:
        a, b = (q30.mul(eta << 10, cosine) for eta, cosine in ((eta_before, cos_a), (eta_after, cos_b)))
        return (a - b) / maximum(a + b, EPSILON)

    perpendicular, parallel = amplitude(cos_in, cos_out), amplitude(cos_out, cos_in)
    reflectance = (product(perpendicular, perpendicular) + product(parallel, parallel)).narrow(17)
    bent_ray = Refraction(onward, where(cos_out == 0, Fix(1), reflectance))
    return where(eta_before == eta_after, Refraction(direction, Fix(0)), bent_ray)
