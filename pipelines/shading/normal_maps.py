"""Tilts the shading normal of a mesh's face by a texel in tangent space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.shading import optics
from pipelines.shading.faces import Painted
from pipelines.shading.textures.texture import interpolated
from pipelines.world.surface import stacked
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, clamp, maximum, mul, product, where
from vecfix.tables import Between

_LEAST_COSINE = q30.of(1 / 64)  # of a normal or a mirrored ray, with the face's own normal


class Tangents(NamedTuple):
    """These are a face's rows of the attribute `tangent`."""

    corners: tuple[Vec3, Vec3, Vec3]  # Q2.30: the weights of the two edges from its first corner, and of its normal
    handedness: Fix

    @classmethod
    def table(cls, painted: Sequence[Painted]) -> Table["Tangents"]:
        surfaces = [each.surface for each in painted]
        rows = stacked([each.attributes.get("tangent") for each in surfaces], [len(each.faces) for each in surfaces])
        rows = np.empty((0, 3, 5)) if rows is None else rows
        a, b, c = map(q30.vectors, rows[..., 1:4].swapaxes(0, 1))
        return Table.of(cls((a, b, c), Fix(rows[:, 0, 4].astype(np.float64))), (q30.RANGE, Between(-1, 1)))


def mapped_normal(
    table: Table[Tangents], face: Int32, at: SurfaceInteraction, texel: Vec3, scale: Fix, is_specular: Mask
) -> Vec3:
    """The result is on the ray's side of the face. Where it `is_specular`, so is the ray that it mirrors."""
    tangents, normal, flat = table[face], q30.clamp_abs(at.shading_normal), q30.clamp_abs(at.geometric_normal)
    assert at.primitives.triangles
    is_mirrored = at.primitives.triangles.maps[at.primitives.triangles.instance_of(at.index)].is_mirrored
    along = _tangent(tangents, at, where(at.hit.is_back, -flat, flat))
    bitangent = q30.normalize(_cross(normal, along))
    tangent = _cross(bitangent, normal)
    # From behind, all three axes are reversed. The normal has been, and with it the bitangent.
    x, y, z = (clamp(texel, 0, 1) * 2 - 1) * 128
    x, y = where(at.hit.is_back, -x, x) * scale, where((tangents.handedness < 0) ^ is_mirrored, -y, y) * scale
    tilted = q30.normalize(q30.Basis(tangent, bitangent, normal).to_world(Vec3(x, y, maximum(z, 1))))
    tilted = _lifted(tilted, flat)

    def mirroring() -> Vec3:
        incident = at.ray.direction
        mirrored = optics.reflect(incident, tilted)
        halfway = q30.normalize(q30.shift_right(_lifted(mirrored, flat), 2) - q30.shift_right(incident, 2))
        return where(q30.dot(mirrored, flat) < _LEAST_COSINE, halfway, tilted)

    return branch(is_specular, mirroring, tilted)


def _tangent(tangents: Tangents, at: SurfaceInteraction, outward: Vec3) -> Vec3:
    assert at.hit.triangle
    (a, b, c), weights = at.hit.triangle.corners, at.hit.triangle.barycentrics
    u, v, w = (q30.clamp_abs(interpolated(each, weights)) for each in zip(*tangents.corners, strict=True))
    x, y, z = (abs(first).steps | abs(second).steps for first, second in zip(b - a, c - a, strict=True))
    factor = 1 << (27 - clamp((x | y | z).bit_length(), 1, 27))  # so that a small triangle loses nothing to rounding
    first, second = (
        q30.clamp_abs(edge.map(lambda each: mul(each, factor, overflow="wrap")), 4096) for edge in (b - a, c - a)
    )
    third = second - first
    size = (first.wide_dot(first) + second.wide_dot(second) + third.wide_dot(third)).sqrt(saturate=True)
    rise = q30.mul(size, w)
    return q30.normalize(
        first.map(lambda p, q, n: q30.narrow(product(p, u) + product(q, v) + product(n, rise)), second, outward)
    )


def _cross(a: Vec3, b: Vec3) -> Vec3:
    return q30.clamp_abs(Vec3(*map(q30.narrow, a.wide_cross(b))))


def _lifted(direction: Vec3, normal: Vec3) -> Vec3:
    """Raises a direction that lies under a surface, or barely over it."""
    shortfall = maximum((_LEAST_COSINE >> 2) - (q30.cosine(direction, normal) >> 2), 0)
    return q30.normalize(q30.shift_right(direction, 2) + q30.mul(normal, shortfall))
