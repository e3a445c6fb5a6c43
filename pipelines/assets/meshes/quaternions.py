"""Arrays of quaternions, each x, y, z and w. Every step is correctly rounded and in a fixed order: no libm."""

import numpy as np

from pipelines.world.vectors import cross, dot

_TERMS = 12  # of each series, which then errs by under 1e-17


def from_trs(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Scales, then rotates, then translates. A quaternion of any length turns alike, and a zero one does not turn."""
    square = _dot4(rotation, rotation)[..., None, None]
    spin, w = rotation[..., None, :3], rotation[..., None, 3:]
    twist = 2 * cross(spin, np.eye(3)) / np.where(square > 0, square, 1)
    axes = (np.eye(3) + w * twist + cross(spin, twist)) * scale[..., None]
    return np.concatenate([axes, translation[..., None, :]], -2)


def from_matrices(columns: np.ndarray) -> np.ndarray:
    """Takes 4×4 matrices, each as 16 numbers, column by column."""
    return columns.reshape(-1, 4, 4)[..., :3]


def slerp(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """Goes between two quaternions, the short way round."""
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
    """x runs from 0 to 1. Halving the angle twice makes Taylor's series quick."""
    for _ in range(2):
        x = x / (1 + np.sqrt(1 + x * x))
    square, total = x * x, np.zeros_like(x)
    for n in reversed(range(_TERMS)):
        total = 1 / (2 * n + 1) - square * total
    return 4 * x * total


def _sinc(x: np.ndarray) -> np.ndarray:
    """Returns sin(x) / x, for x from 0 to π/2."""
    square, total = x * x, np.ones_like(x)
    for n in range(_TERMS, 0, -1):
        total = 1 - square * total / (2 * n * (2 * n + 1))
    return total
