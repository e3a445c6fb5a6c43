"""Arrays of affine maps and of quaternions. Each step is correctly rounded and in a fixed order: no BLAS, no libm.

A map has shape (4, 3): where x, y and z go, then where the origin goes. A quaternion is x, y, z and w.
"""

import numpy as np

from pipelines.assets.meshes.vectors import cross, dot

IDENTITY = np.eye(4, 3)

_TERMS = 12  # of each series, which then errs by under 1e-17


def from_trs(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Scales, then rotates, then translates. A quaternion of any length turns alike, and a zero one does not turn."""
    square = _dot4(rotation, rotation)[..., None, None]
    spin, w = rotation[..., None, :3], rotation[..., None, 3:]
    twist = 2 * cross(spin, np.eye(3)) / np.where(square > 0, square, 1)
    axes = (np.eye(3) + w * twist + cross(spin, twist)) * scale[..., None]
    return np.concatenate([axes, translation[..., None, :]], -2)


def from_matrices(columns: np.ndarray) -> np.ndarray:
    """From 4×4 matrices, each as 16 numbers, column by column."""
    return columns.reshape(-1, 4, 4)[..., :3]


def map_vectors(vectors: np.ndarray, axes: np.ndarray) -> np.ndarray:
    x, y, z = vectors[..., 0:1], vectors[..., 1:2], vectors[..., 2:3]
    return x * axes[..., 0, :] + y * axes[..., 1, :] + z * axes[..., 2, :]


def map_points(points: np.ndarray, maps: np.ndarray) -> np.ndarray:
    return map_vectors(points, maps) + maps[..., 3, :]


def composed(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """The map that applies `inner` and then `outer`."""
    maps = map_vectors(inner, outer[..., None, :, :])
    maps[..., 3, :] += outer[..., 3, :]
    return maps


def cofactors(maps: np.ndarray) -> np.ndarray:
    """The axes that take a triangle's cross product to that of the mapped triangle."""
    return cross(maps[..., [1, 2, 0], :], maps[..., [2, 0, 1], :])


def stretch(maps: np.ndarray) -> np.ndarray:
    """At least the most that each lengthens a vector, by Gershgorin's theorem. Exact if it does not shear."""
    gram = dot(maps[..., :3, None, :], maps[..., None, :3, :])
    return np.sqrt(dot(abs(gram), np.ones(3)).max(-1))


def slerp(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """Between quaternions, the short way round."""
    start, end = _unit4(start), _unit4(end)
    end = np.where(_dot4(start, end)[..., None] < 0, -end, end)
    angle = 2 * _arctan(np.sqrt(_dot4(start - end, start - end) / np.maximum(_dot4(start + end, start + end), 1)))
    first, second, whole = _sinc(np.multiply.outer([1 - share, share, 1], angle))[..., None]
    return (start * (first * (1 - share)) + end * (second * share)) / whole


def _dot4(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return dot(a, b) + a[..., 3] * b[..., 3]


def _unit4(quaternions: np.ndarray) -> np.ndarray:
    length = np.sqrt(_dot4(quaternions, quaternions))[..., None]
    return quaternions / np.where(length > 0, length, 1)


def _arctan(x: np.ndarray) -> np.ndarray:
    """From 0 to 1. Halving the angle twice makes Taylor's series quick."""
    for _ in range(2):
        x = x / (1 + np.sqrt(1 + x * x))
    square, total = x * x, np.zeros_like(x)
    for n in reversed(range(_TERMS)):
        total = 1 / (2 * n + 1) - square * total
    return 4 * x * total


def _sinc(x: np.ndarray) -> np.ndarray:
    """sin(x) / x, from 0 to π/2."""
    square, total = x * x, np.ones_like(x)
    for n in range(_TERMS, 0, -1):
        total = 1 - square * total / (2 * n * (2 * n + 1))
    return total
