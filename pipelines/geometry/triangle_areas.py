"""The areas of an instance's triangles, by which a glowing mesh is sampled."""

import math
from dataclasses import dataclass

import numpy as np

from pipelines.geometry import q30
from pipelines.memo import Memo
from pipelines.world import vectors
from pipelines.world.shapes import Instance
from pipelines.world.transform import cofactors, map_vectors

_METRIC_BITS = 24


@dataclass(frozen=True, eq=False)
class Areas:
    total: float  # in the surface's units
    cdf: np.ndarray  # for each triangle, the Q2.30 share of those before it


def triangle_areas(instance: Instance, is_counted: tuple[bool, ...], memo: Memo) -> tuple[float, Areas]:
    """Returns the instance's area, and a table that is one object for instances that differ only in place and size.

    `is_counted` picks faces by their material, from -1. Faces that lie back to back are left out.
    """
    surface, axes = instance.surface, cofactors(instance.transform.matrix)
    metric = vectors.dot(axes[:, None], axes)  # it takes a triangle's vector area to its squared area in the world
    scale = metric.max() or 1
    metric = _rounded(metric / scale)

    def measure() -> Areas:
        across = vectors.across(surface.vertices[surface.faces])
        sizes = np.sqrt(np.maximum(vectors.dot(across, map_vectors(across, metric)), 0)) / 2
        sizes *= np.take(is_counted, surface.material_numbers + 1, mode="clip") & ~surface.is_backed
        before = np.cumsum(sizes) - sizes
        total = before[-1] + sizes[-1]
        return Areas(total, np.rint(before / (total or 1) * 2**q30.BITS).astype(np.int32))

    areas = memo.get("triangle areas", (surface.digest, is_counted, metric.tobytes()), measure, is_shared=True)
    return areas.total * math.sqrt(scale), areas


def _rounded(metric: np.ndarray) -> np.ndarray:
    """Rounds to _METRIC_BITS of each row's and column's own scale, which removes what rounding a rotation adds."""
    exponents = np.frexp(np.sqrt(metric.diagonal()) * 0.75)[1]
    units = np.ldexp(1.0, exponents[:, None] + exponents - _METRIC_BITS)
    return np.rint(metric / units) * units + 0.0
