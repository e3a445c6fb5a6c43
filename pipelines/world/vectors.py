"""Arrays of float vectors, along the last axis. Each step is correctly rounded and in a fixed order: no BLAS."""

import itertools
from collections.abc import Iterator

import numpy as np

_ROWS_AT_ONCE = 1 << 16


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Gives what `np.cross` does, without its copies."""
    return np.stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], -1)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Zero stays zero."""
    length = lengths(vectors)[..., None]
    return vectors / np.where(length > 0, length, 1)


def across(corners: np.ndarray) -> np.ndarray:
    """Returns each triangle's normal, twice as long as its area."""
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def box_of(points: np.ndarray) -> np.ndarray:
    """Returns the low and the high corner of the box around some points."""
    return np.transpose([(axis.min(), axis.max()) for axis in points.T])


def box_corners(box: np.ndarray) -> np.ndarray:
    return np.array(list(itertools.product(*box.T)))


def batches(count: int) -> Iterator[slice]:
    """Yields few enough rows at a time to keep temporary arrays small."""
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE))


def arccos(cosines: np.ndarray) -> np.ndarray:
    """The angles are right to 0.0001, without libm (Abramowitz and Stegun, 4.4.45)."""
    x = np.minimum(np.abs(cosines), 1)
    angle = np.sqrt(1 - x) * (1.5707288 + x * (-0.2121144 + x * (0.0742610 - x * 0.0187293)))
    return np.where(cosines < 0, np.pi - angle, angle)
