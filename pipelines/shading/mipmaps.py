"""Mip levels of a picture, and the level that a ray's footprint on a triangle calls for."""

import math
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON, WORLD
from pipelines.geometry.shapes.plane import true_distance
from pipelines.scene.camera import Camera
from vecfix import Fix, Mask, Vec3, clamp, exp, maximum, mul, product, where

_BOW = 0.3466  # log2(1 + f) is within 0.008 of f + _BOW × f × (1 - f)
_SHARPENING = 1 / 8  # of a level, so that a texture seen at its own size is not blurred by that error
_CELL_BLUR = 0.5  # log2 of a checker's filter over a footprint; any narrower leaves moiré
_ROUNDING = Fix.from_raw(16)  # of a Q2.30 gradient
_LN_2 = 0.693147
_MOST_SAMPLES = 64  # past this many a pixel, a footprint shrinks no further


def pyramid(texels: np.ndarray, alpha: np.ndarray | None = None) -> list[np.ndarray]:
    """Levels of shape (h, w, channels), halved by a box filter down to one texel.

    With `alpha`, a clear texel lends no colour to a coarser level, and takes its own from there.
    """
    levels, weights = [texels], [] if alpha is None else [alpha[..., None].astype(np.float32) + 2**-10]
    sums = texels.astype(np.float32) * (weights[0] if weights else 1)
    while sums.shape[:2] != (1, 1):
        sums = _halved(sums)
        weights += [_halved(weights[-1])] if weights else []
        levels.append(np.rint(sums / weights[-1] if weights else sums).clip(0, 1 << 16).astype(np.int32))
    for number in reversed(range(len(weights) - 1)):
        fine, coarse = levels[number : number + 2]
        rows, columns = (np.arange(fine.shape[axis]) * coarse.shape[axis] // fine.shape[axis] for axis in (0, 1))
        levels[number] = np.where(weights[number] < 1, coarse[rows][:, columns], fine)
    return levels


def _halved(image: np.ndarray) -> np.ndarray:
    for _ in range(2):
        if (count := len(image)) % 2 == 0:
            image = (image[::2] + image[1::2]) / 2
        elif half := count // 2:  # each new row covers a little over two
            before = np.arange(half, dtype=np.float32)[:, None, None]
            image = (image[:-1:2] * (half - before) + image[1::2] * half + image[2::2] * (before + 1)) / count
        image = image.swapaxes(0, 1)
    return image


class Gradients(NamedTuple):
    """How many texels a triangle's two edges from its first corner cross: these Q2.30 numbers times 2^exponent."""

    across: tuple[Fix, Fix]
    down: tuple[Fix, Fix]
    exponent: Fix

    @classmethod
    def of(cls, texels: np.ndarray) -> "Gradients":
        """From each triangle's corners, of shape (n, 3, 2)."""
        edges = texels[:, 1:] - texels[:, :1]
        exponents = np.frexp(np.maximum(abs(edges).max((1, 2)), 2.0**-40))[1] + 1
        (a, b), (c, d) = (map(q30.of, each) for each in np.ldexp(edges, -exponents[:, None, None]).T)
        return cls((a, b), (c, d), Fix(exponents))


class Footprint(NamedTuple):
    """The width of the beam that one sample stands for.

    As in pbrt-v4, a surface that is seen in a mirror is filtered as if the camera saw it directly.
    """

    eye: Vec3
    forward: Vec3  # Q2.30
    is_parallel: Mask
    log_width: Fix  # base 2: at a depth of 1, or at any if rays are parallel

    @classmethod
    def of(cls, camera: Camera, size: tuple[int, int], samples: int, zoom: int) -> "Footprint":
        half = camera.half_film(size)[1] * zoom if camera.is_orthographic else camera.tangent
        mantissa, exponent = math.frexp(2 * half / size[1] / math.sqrt(min(samples, _MOST_SAMPLES)))
        part = 2 * mantissa - 1
        log_width = exponent - 1 + part + _BOW * part * (1 - part) - _SHARPENING
        eye = Vec3.of(exact.scaled(camera.position, zoom))
        return cls(eye, q30.vectors(camera.forward), Mask(camera.is_orthographic), Fix(log_width))

    def level(self, interaction: SurfaceInteraction, gradients: Gradients) -> Fix:
        """Log2 of the most texels that it spans, across or down, at a hit on a triangle.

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
        ratio = _log2_raw(steepest) - _log2_raw(abs(q30.clamp_abs(q30.dot(first, p2))))
        return ratio + _log2_raw(depth) + gradients.exponent + self.log_width - Fix(bits + 1)

    def cells(self, interaction: SurfaceInteraction, frequency: Fix) -> Vec3:
        """How many periods it spans along each of the object's own axes, up to a little over 2.

        For the normal n and the ray's direction d, the coordinate along a has the gradient a - n (a · d) / (n · d).
        """
        normal = interaction.local_normal
        direction = q30.clamp_abs(interaction.primitive.transform.basis.to_local(interaction.ray.direction))
        cosine = q30.clamp_abs(q30.dot(normal, direction))
        depth = (interaction.position - q30.clamp_abs(self.eye, WORLD)).length()
        depth = where(self.is_parallel, Fix(1), maximum(depth, true_distance(interaction.hit.distance, q30.ONE)))
        level = self.log_width + _log2_raw(depth) + _log2_raw(frequency) - _log2_raw(abs(cosine)) + (_CELL_BLUR - 30)

        def along(axis: int, slope: Fix) -> Fix:
            own = Vec3(*(cosine >> 2 if each == axis else 0 for each in range(3)))
            steepness = (own - q30.mul(normal, slope >> 2)).length()
            return where(steepness < _ROUNDING, Fix(0), exp(clamp(level + _log2_raw(steepness), -16, 1.1) * _LN_2))

        return Vec3(*map(along, range(3), direction))


def _log2_raw(value: Fix) -> Fix:
    """Of its number of steps, taken to be at least 1."""
    steps = maximum(value, EPSILON).steps
    bits = clamp(steps.bit_length(), 1, 31)
    part = Fix.from_raw(mul(steps, 1 << (31 - bits), overflow="wrap") >> 14 & 0xFFFF)
    return Fix(bits - 1) + part + part * (1 - part) * _BOW
