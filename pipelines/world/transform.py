"""Affine transforms, one at a time or as arrays. Each step is correctly rounded and in a fixed order: no BLAS.

An array holds each as a matrix of shape (4, 3): where x, y and z go, and then where the origin goes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipelines import exact
from pipelines.exact import Axes, Triple
from pipelines.world.vectors import cross
from vecfix.lazy import cached_property

_ORIGIN: Triple = (0.0, 0.0, 0.0)
_SKEW = 1e-9  # a transform that is this close to a similarity counts as one


@dataclass(frozen=True)
class Transform:
    axes: Axes = (exact.X, exact.Y, exact.Z)  # where the unit vectors go
    origin: Triple = _ORIGIN

    @classmethod
    def of(cls, scale: Sequence[float], rotate: Triple = _ORIGIN, position: Triple = _ORIGIN) -> "Transform":
        """Scales, rotates and moves, in that order."""
        return cls(axes_of(map(exact.scaled, exact.rotated_axes(rotate), scale)), position)

    @classmethod
    def scaling(cls, factor: float) -> "Transform":
        return cls.of((factor,) * 3)

    @classmethod
    def of_matrix(cls, matrix: np.ndarray) -> "Transform":
        x, y, z, origin = map(tuple, matrix.tolist())
        return cls((x, y, z), origin)

    @property
    def matrix(self) -> np.ndarray:
        return np.array([*self.axes, self.origin], np.float64)

    def vector(self, vector: Sequence[float]) -> Triple:
        return _combination(self.axes, vector)

    def point(self, point: Sequence[float]) -> Triple:
        return exact.moved(self.origin, self.vector(point))

    def covector(self, covector: Sequence[float]) -> Triple:
        """Applies the inverse transpose, which is how a normal or a coordinate's gradient maps."""
        return _combination(self.inverse_rows, covector)

    def after(self, inner: "Transform") -> "Transform":
        if self is IDENTITY or inner is IDENTITY:
            return inner if self is IDENTITY else self
        return Transform(axes_of(map(self.vector, inner.axes)), self.point(inner.origin))

    def turned(self, axes: Axes) -> Axes:
        """Maps covectors, and scales them so that none grows. A similarity keeps orthonormal axes orthonormal."""
        return axes if self._turn == IDENTITY.axes else axes_of(_combination(self._turn, axis) for axis in axes)

    def resized(self, axes: Axes) -> tuple[Triple, Axes]:
        """Returns how much each of three orthonormal axes is stretched, and where they then point."""
        if self.is_similarity:
            return (self.least_stretch,) * 3, self.turned(axes)
        x, y, z = images = axes_of(map(self.vector, axes))
        return (exact.length(x), exact.length(y), exact.length(z)), axes_of(map(exact.unit, images))

    def keeps_square(self, axes: Axes) -> bool:
        """True if three orthonormal axes stay at right angles."""
        x, y, z = self.resized(axes)[1]
        return all(abs(exact.dot(a, b)) <= _SKEW for a, b in ((x, y), (y, z), (z, x)))

    def keeps_round(self, axes: Axes) -> bool:
        """True if three orthonormal axes stay at right angles, and a circle around y stays a circle."""
        x, _, z = self.resized(axes)[0]
        return self.keeps_square(axes) and abs(x - z) <= x * _SKEW

    @cached_property
    def inverse_rows(self) -> Axes:
        x, y, z = self.axes
        return axes_of(exact.scaled(exact.cross(a, b), 1 / self.determinant) for a, b in ((y, z), (z, x), (x, y)))

    @cached_property
    def determinant(self) -> float:
        x, y, z = self.axes
        return exact.dot(x, exact.cross(y, z))

    @cached_property
    def most_stretch(self) -> float:
        """No length grows by more than this factor. It is exact unless the transform shears."""
        return float(_norm(self.axes))

    @cached_property
    def least_stretch(self) -> float:
        """No length grows by less than this factor."""
        return 1 / float(_norm(self.inverse_rows)) if abs(self.determinant) > 1e-300 else 0.0

    @cached_property
    def is_similarity(self) -> bool:
        """True if it scales all directions alike. It may mirror."""
        return self.most_stretch <= self.least_stretch * (1 + _SKEW)

    @cached_property
    def _turn(self) -> Axes:
        return axes_of(exact.scaled(row, self.least_stretch) for row in self.inverse_rows)


IDENTITY = Transform()
IDENTITY_MATRIX = np.eye(4, 3)


def axes_of(vectors: Iterable[Triple]) -> Axes:
    x, y, z = vectors
    return x, y, z


def map_vectors(vectors: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    x, y, z = vectors[..., 0:1], vectors[..., 1:2], vectors[..., 2:3]
    return x * matrices[..., 0, :] + y * matrices[..., 1, :] + z * matrices[..., 2, :]


def map_points(points: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    return map_vectors(points, matrices) + matrices[..., 3, :]


def composed(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Returns the matrices that apply `inner` and then `outer`."""
    matrices = map_vectors(inner, outer[..., None, :, :])
    matrices[..., 3, :] += outer[..., 3, :]
    return matrices


def cofactors(matrices: np.ndarray) -> np.ndarray:
    """Returns the axes that take a triangle's cross product to that of the transformed triangle."""
    return cross(matrices[..., [1, 2, 0], :], matrices[..., [2, 0, 1], :])


def stretch(matrices: np.ndarray) -> np.ndarray:
    """Returns each matrix's `most_stretch`."""
    return _norm(np.moveaxis(matrices[..., :3, :], (-2, -1), (0, 1)))


def _combination(vectors: Axes, weights: Sequence[float]) -> Triple:
    (x, y, z), (a, b, c) = vectors, weights
    return x[0] * a + y[0] * b + z[0] * c, x[1] * a + y[1] * b + z[1] * c, x[2] * a + y[2] * b + z[2] * c


def _norm(vectors: Any) -> Any:
    """Bounds the largest singular value from above, by Gershgorin's theorem. The components may be arrays."""
    x, y, z = vectors
    xy, yz, zx = abs(exact.dot(x, y)), abs(exact.dot(y, z)), abs(exact.dot(z, x))
    rows = exact.dot(x, x) + xy + zx, exact.dot(y, y) + xy + yz, exact.dot(z, z) + yz + zx
    return np.sqrt(np.maximum(np.maximum(rows[0], rows[1]), rows[2]))
