"""How matt and rough surfaces spread light: where a path goes next, and how likely any given direction was.

A rough surface is GGX with Smith's separable masking. Its visible normals are drawn as Dupuy and Benyoub (2023) do.
"""

from typing import NamedTuple

from pipelines.geometry import optics
from pipelines.geometry.directions import (
    FINE_ONE,
    along,
    bounded,
    limited,
    normalized,
    other_side,
    over,
    stretched,
    times,
)
from pipelines.geometry.sampling import across, fine_root, on_circle, on_sphere
from vecfix import Fix, Int32, Vec3, length, maximum, minimum, product, where
from vecfix.numbers import LARGEST

PULL_BITS = 20
MIRRORED = LARGEST  # the pull of a direction that is certain
_TINY = Fix.from_raw(1)


class Lobe(NamedTuple):
    """Of light from one direction, a surface sends on pull² × kept of what a matt white one facing it would."""

    # The root of π × the direction's probability density, with PULL_BITS of fraction. The density itself would not fit.
    pull: Fix
    kept: Fix  # fine


def matt_lobe(cosine: Fix) -> Lobe:
    return Lobe(product(maximum(cosine, 0), Int32(1 << (2 * PULL_BITS - 30))).sqrt(), where(cosine > 0, FINE_ONE, 0))


def matt_direction(normal: Vec3, u: Fix, v: Fix) -> Vec3:
    """Through a ball that rests on the surface, which favours each direction by its cosine."""
    return normalized(_shrunk(normal) + _shrunk(on_sphere(u, v)))


def rough_lobe(arriving: Vec3, normal: Vec3, alpha: Fix, leaving: Vec3) -> Lobe:
    facet = normalized(_shrunk(leaving) - _shrunk(arriving))
    upright = limited(along(facet, normal))
    lean = bounded(_shrunk(facet) - stretched(normal, upright >> 2), 4096)
    height = times(upright, alpha) >> 2
    spread = maximum((lean.wide_dot(lean) + product(height, height)).sqrt(), _TINY)  # D is alpha² / π(4 spread)⁴
    cos_in, cos_out = (maximum(limited(each, 16384), 0) for each in (-along(arriving, normal), along(leaving, normal)))
    peak = times(limited(over(alpha >> 2, spread)), fine_root(over(FINE_ONE >> 12, _mean_slant(cos_in, alpha))))
    pull = product(peak, Int32(1 << (PULL_BITS + 3))).over(spread, saturate=True)
    return Lobe(maximum(pull, 0), minimum(over(cos_out, _mean_slant(cos_out, alpha)), FINE_ONE))


def rough_direction(arriving: Vec3, normal: Vec3, alpha: Fix, u: Fix, v: Fix) -> Vec3:
    view = normalized(_squeezed(_shrunk(-arriving), normal, alpha))
    cosine = maximum(limited(along(view, normal), 16384), 0)
    height = limited(FINE_ONE - u - times(u, cosine), 16384)
    on_cap = _shrunk(across(normal, *on_circle(v, other_side(height)))) + stretched(normal, height >> 2)
    return optics.reflected(arriving, normalized(_squeezed(on_cap + _shrunk(view), normal, alpha)))


def _mean_slant(cosine: Fix, alpha: Fix) -> Fix:
    """The cosine over Smith's G1."""
    return maximum((cosine >> 1) + (length(times(other_side(cosine), alpha), cosine) >> 1), _TINY)


def _squeezed(vector: Vec3, normal: Vec3, alpha: Fix) -> Vec3:
    """Scaled by alpha along the surface."""
    return stretched(vector, alpha) + stretched(normal, times(limited(along(vector, normal), 8200), FINE_ONE - alpha))


def _shrunk(vector: Vec3) -> Vec3:
    """To a quarter, so that a few can be added."""
    return vector.map(lambda each: each >> 2)
