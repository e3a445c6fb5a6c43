"""The areas of an instance's triangles, by which a glowing mesh is sampled."""

import math
from dataclasses import dataclass

import numpy as np

from pipelines.assets.meshes import vectors
from pipelines.geometry import q30
from pipelines.geometry.triangles import MeshInstance
from pipelines.geometry.weak_cache import WeakCache

_METRIC_BITS = 24


@dataclass(frozen=True, eq=False)
class Areas:
    total: float  # in the surface's units
    cdf: np.ndarray  # for each triangle, the Q2.30 share of those before it


_AREAS: WeakCache[Areas] = WeakCache()


def triangle_areas(instance: MeshInstance, is_counted: tuple[bool, ...] | None = None) -> tuple[float, Areas]:
    """The instance's area, and a table that is the same object for instances that differ only in place and size.

    `is_counted` picks faces by their material's number. Faces that lie back to back are then left out too.
    """
    axes, surface = np.array(instance.axes), instance.surface
    cofactors = np.cross(np.roll(axes, -1, 0), np.roll(axes, -2, 0))
    metric = vectors.dot(cofactors[:, None], cofactors)  # it takes a triangle's vector area to its squared world area
    scale = metric.max() or 1
    metric = _rounded(metric / scale)

    def measure() -> Areas:
        across = vectors.across(surface.vertices[surface.faces])
        sizes = np.sqrt(np.maximum(vectors.dot(across, vectors.mapped(across, metric)), 0)) / 2
        if is_counted:
            sizes *= np.array(is_counted)[surface.material_numbers] & ~surface.is_backed
        before = np.cumsum(sizes) - sizes
        total = before[-1] + sizes[-1]
        return Areas(total, np.rint(before / (total or 1) * 2**q30.BITS).astype(np.int32))

    areas = _AREAS.get((surface.digest, is_counted, metric.tobytes()), measure)
    return areas.total * math.sqrt(scale), areas


def _rounded(metric: np.ndarray) -> np.ndarray:
    """To _METRIC_BITS of each row's and column's own scale, which removes what rounding a rotation adds."""
    exponents = np.frexp(np.sqrt(metric.diagonal()) * 0.75)[1]
    units = np.ldexp(1.0, exponents[:, None] + exponents - _METRIC_BITS)
    return np.rint(metric / units) * units + 0.0
