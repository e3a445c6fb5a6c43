"""Affine maps, in set-up arithmetic that every machine agrees on."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipelines import exact
from pipelines.exact import Axes, Triple
from vecfix.lazy import cached_property

_ORIGIN: Triple = (0.0, 0.0, 0.0)
_SKEW = 1e-9  # a map that is this close to a similarity counts as one


@dataclass(frozen=True)
class Affine:
    axes: Axes = (exact.X, exact.Y, exact.Z)  # where the unit vectors go
    origin: Triple = _ORIGIN

    @classmethod
    def of(cls, scale: Sequence[float], rotate: Triple = _ORIGIN, position: Triple = _ORIGIN) -> "Affine":
        """Scales, rotates and moves, in that order."""
        return cls(axes_of(map(exact.scaled, exact.rotated_axes(rotate), scale)), position)

    @classmethod
    def scaling(cls, factor: float) -> "Affine":
        return cls.of((factor,) * 3)

    def vector(self, vector: Sequence[float]) -> Triple:
        return _combination(self.axes, vector)

    def point(self, point: Sequence[float]) -> Triple:
        return exact.moved(self.origin, self.vector(point))

    def covector(self, covector: Sequence[float]) -> Triple:
        """By the inverse transpose, which is how a normal or a coordinate's gradient maps."""
        return _combination(self.inverse_rows, covector)

    def after(self, inner: "Affine") -> "Affine":
        if self is IDENTITY or inner is IDENTITY:
            return inner if self is IDENTITY else self
        return Affine(axes_of(map(self.vector, inner.axes)), self.point(inner.origin))

    def turned(self, axes: Axes) -> Axes:
        """Covectors times `least_stretch`, so none grows. A similarity keeps orthonormal axes orthonormal."""
        return axes if self._turn == IDENTITY.axes else axes_of(_combination(self._turn, axis) for axis in axes)

    def resized(self, axes: Axes) -> tuple[Triple, Axes]:
        """How much it stretches each of three orthonormal axes, and where they then point."""
        if self.is_similarity:
            return (self.least_stretch,) * 3, self.turned(axes)
        x, y, z = images = axes_of(map(self.vector, axes))
        return (exact.length(x), exact.length(y), exact.length(z)), axes_of(map(exact.unit, images))

    def keeps_square(self, axes: Axes) -> bool:
        """Whether three orthonormal axes stay at right angles."""
        x, y, z = self.resized(axes)[1]
        return all(abs(exact.dot(a, b)) <= _SKEW for a, b in ((x, y), (y, z), (z, x)))

    def keeps_round(self, axes: Axes) -> bool:
        """Whether they also keep a circle around y a circle."""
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
        """No length grows by more than this factor. It is exact unless the map shears."""
        return _norm(self.axes)

    @cached_property
    def least_stretch(self) -> float:
        """No length grows by less."""
        return 1 / _norm(self.inverse_rows) if abs(self.determinant) > 1e-300 else 0.0

    @cached_property
    def is_similarity(self) -> bool:
        """Whether it scales all directions alike. It may mirror."""
        return self.most_stretch <= self.least_stretch * (1 + _SKEW)

    @cached_property
    def _turn(self) -> Axes:
        return axes_of(exact.scaled(row, self.least_stretch) for row in self.inverse_rows)


IDENTITY = Affine()


def axes_of(vectors: Iterable[Triple]) -> Axes:
    x, y, z = vectors
    return x, y, z


def _combination(vectors: Axes, weights: Sequence[float]) -> Triple:
    (x, y, z), (a, b, c) = vectors, weights
    return x[0] * a + y[0] * b + z[0] * c, x[1] * a + y[1] * b + z[1] * c, x[2] * a + y[2] * b + z[2] * c


def _norm(vectors: Axes) -> float:
    """An upper bound on the largest singular value, by Gershgorin's theorem."""
    x, y, z = vectors
    xy, yz, zx = abs(exact.dot(x, y)), abs(exact.dot(y, z)), abs(exact.dot(z, x))
    return math.sqrt(max(exact.dot(x, x) + xy + zx, exact.dot(y, y) + xy + yz, exact.dot(z, z) + yz + zx))
