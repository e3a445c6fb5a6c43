"""Where a ray goes after a smooth surface."""

from typing import NamedTuple

from pipelines.geometry.directions import along, bounded, halved, limited, normalized, other_side, stretched, times
from vecfix import Fix, Vec3, maximum, product, where


class Refraction(NamedTuple):
    direction: Vec3
    reflectance: Fix  # Fresnel's share for unpolarised light; 1 if none gets through


def reflected(direction: Vec3, normal: Vec3) -> Vec3:
    # Halved, as twice a fine cosine would not fit.
    return normalized(halved(direction) - stretched(normal, limited(along(direction, normal))))


def refracted(direction: Vec3, normal: Vec3, index_before: Fix, index_after: Fix) -> Refraction:
    """By Snell's law, for a normal that faces the ray and indices from 1 to 4."""

    def bent(value: Fix) -> Fix:
        return limited(product(value, index_before).over(index_after, saturate=True), 16384)

    cos_in = maximum(limited(-along(direction, normal), 16384), 0)
    sideways = bounded((halved(direction) + stretched(normal, cos_in >> 1)).map(lambda half: limited(half, 8192) * 2))
    cos_out = other_side(bent(other_side(cos_in)))
    onward = normalized(halved(sideways.map(bent)) - stretched(normal, cos_out >> 1))

    def amplitude(cos_a: Fix, cos_b: Fix) -> Fix:
        a, b = (times(index << 10, cosine) for index, cosine in ((index_before, cos_a), (index_after, cos_b)))
        return (a - b) / maximum(a + b, Fix.from_raw(1))

    across, within = amplitude(cos_in, cos_out), amplitude(cos_out, cos_in)
    reflectance = (product(across, across) + product(within, within)).narrow(17)
    return Refraction(onward, where(cos_out == 0, Fix(1), reflectance))
