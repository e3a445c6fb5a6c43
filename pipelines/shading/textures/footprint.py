"""How much of a texture one sample covers, which decides how much it is blurred."""

import math
from typing import NamedTuple

import numpy as np

from pipelines import exact, world
from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON, WORLD
from pipelines.geometry.shapes.plane import true_distance
from vecfix import Fix, Mask, Vec3, clamp, exp, maximum, mul, product, where

_BOW = 0.3466  # log2(1 + f) is within 0.008 of f + _BOW × f × (1 - f)
_SHARPENING = 1 / 8  # of a level, so that a texture seen at its own size is not blurred by that error
_CELL_BLUR = 0.5  # log2 of a checker's filter over a footprint; any narrower leaves moiré
_ROUNDING = Fix.from_raw(16)  # of a Q2.30 gradient
_LN_2 = 0.693147
_MOST_SAMPLES = 64  # past this many a pixel, a footprint shrinks no further


class Gradients(NamedTuple):
    """The two edges from a triangle's first corner cross this many texels: each Q2.30 number times 2^exponent."""

    across: tuple[Fix, Fix]
    down: tuple[Fix, Fix]
    exponent: Fix

    @classmethod
    def of(cls, texels: np.ndarray) -> "Gradients":
        """Takes each triangle's corners, of shape (n, 3, 2)."""
        edges = texels[:, 1:] - texels[:, :1]
        exponents = np.frexp(np.maximum(abs(edges).max((1, 2)), 2.0**-40))[1] + 1
        (a, b), (c, d) = (map(q30.of, each) for each in np.ldexp(edges, -exponents[:, None, None]).T)
        return cls((a, b), (c, d), Fix(exponents))


class Footprint(NamedTuple):
    """This is the width of the beam that one sample stands for.

    As in pbrt-v4, a surface that is seen in a mirror is filtered as if the camera saw it directly.
    """

    eye: Vec3
    forward: Vec3  # Q2.30
    is_parallel: Mask
    log_width: Fix  # base 2: at a depth of 1, or at any if rays are parallel

    @classmethod
    def of(cls, camera: world.Camera, samples: int, zoom: int) -> "Footprint":
        cos, sin = exact.cos_sin(camera.fov / 2)
        half = camera.half_film[1] * zoom or sin / cos
        mantissa, exponent = math.frexp(2 * half / camera.size[1] / math.sqrt(min(samples, _MOST_SAMPLES)))
        part = 2 * mantissa - 1
        log_width = exponent - 1 + part + _BOW * part * (1 - part) - _SHARPENING
        eye = Vec3.of(exact.scaled(camera.position, zoom))
        return cls(eye, q30.vectors(camera.axes[2]), Mask(camera.is_orthographic), Fix(log_width))

    def level(self, interaction: SurfaceInteraction, gradients: Gradients) -> Fix:
        """Returns log2 of the most texels that it spans, across or down, at a hit on a triangle.

        For edges e1 and e2 and the ray's direction d, a coordinate t has the gradient (t1 p2 - t2 p1) / (e1 · p2),
        where p = e × d.
        """
        assert interaction.hit.triangle
        (a, b, c), direction = interaction.hit.triangle.corners, interaction.ray.direction
        edges = b - a, c - a
        x, y, z = (abs(first).steps | abs(second).steps for first, second in zip(*edges, strict=True))
        bits = clamp((x | y | z).bit_length(), 1, 29)
        first, second = (
            q30.clamp_abs(edge.map(lambda each: mul(each, 1 << (29 - bits), overflow="wrap")), 8192) for edge in edges
        )
        p1, p2 = (Vec3(*map(q30.narrow, edge.wide_cross(direction))) for edge in (first, second))

        facing = where(q30.dot(direction, self.forward) > q30.ONE >> 2, self.forward, direction)  # the film's normal

        def steepness(t1: Fix, t2: Fix) -> Fix:
            gradient = p2.map(lambda b, a: q30.narrow(product(t1, b) - product(t2, a)), p1)
            on_film = Vec3(*map(q30.narrow, gradient.wide_cross(facing)))
            return on_film.wide_dot(on_film).sqrt(saturate=True)

        steepest = maximum(steepness(*gradients.across), steepness(*gradients.down))
        depth = q30.dot(interaction.position - q30.clamp_abs(self.eye, WORLD), self.forward)
        depth = where(self.is_parallel, Fix(1), maximum(depth, interaction.hit.distance >> 1))
        ratio = log2_raw(steepest) - log2_raw(abs(q30.clamp_abs(q30.dot(first, p2))))
        return ratio + log2_raw(depth) + gradients.exponent + self.log_width - Fix(bits + 1)

    def log_steps(self, interaction: SurfaceInteraction) -> Fix:
        """Returns log2 of its width at a hit, in steps."""
        depth = (interaction.position - q30.clamp_abs(self.eye, WORLD)).length()
        depth = where(self.is_parallel, Fix(1), maximum(depth, true_distance(interaction.hit.distance, q30.ONE)))
        return self.log_width + log2_raw(depth)

    def cells(self, interaction: SurfaceInteraction, frequency: Fix) -> Vec3:
        """Returns how many periods it spans along each of the object's own axes, up to a little over 2.

        For the normal n and the ray's direction d, the coordinate along a has the gradient a - n (a · d) / (n · d).
        """
        normal = interaction.local_normal
        direction = q30.clamp_abs(interaction.primitive.basis.to_local(interaction.ray.direction))
        cosine = q30.clamp_abs(q30.dot(normal, direction))
        level = self.log_steps(interaction) + log2_raw(frequency) - log2_raw(abs(cosine)) + (_CELL_BLUR - 30)

        def along(axis: int, slope: Fix) -> Fix:
            own = Vec3(*(cosine >> 2 if each == axis else 0 for each in range(3)))
            steepness = (own - q30.mul(normal, slope >> 2)).length()
            return where(steepness < _ROUNDING, Fix(0), exp(clamp(level + log2_raw(steepness), -16, 1.1) * _LN_2))

        return Vec3(*map(along, range(3), direction))


def log2_raw(value: Fix) -> Fix:
    """Returns log2 of the number of steps, which is taken to be at least 1."""
    steps = maximum(value, EPSILON).steps
    bits = clamp(steps.bit_length(), 1, 31)
    part = Fix.from_raw(mul(steps, 1 << (31 - bits), overflow="wrap") >> 14 & 0xFFFF)
    return Fix(bits - 1) + part + part * (1 - part) * _BOW
