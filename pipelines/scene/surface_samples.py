"""Points spread over a placed mesh, from which its framing and lighting are judged without rendering it."""

import math
from typing import NamedTuple, Self

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.posing import Figure
from pipelines.assets.meshes.vectors import across, batches, dot, lengths, mapped, unit
from pipelines.scene.shapes import Mesh

_COUNT = 2048


class SurfaceSamples(NamedTuple):
    """Each stands for an equal area. All arrays have the shape (n, 3)."""

    points: np.ndarray
    normals: np.ndarray
    colors: np.ndarray
    emit: np.ndarray

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        surface = (Figure.of(mesh.model) if mesh.figure.is_empty else mesh.figure).joined(mesh.time)
        vertices, faces = surface.vertices, surface.faces
        areas = np.cumsum(np.concatenate([lengths(across(vertices[faces[part]])) for part in batches(len(faces))]))
        chosen = np.searchsorted(areas, (np.arange(_COUNT) + 0.5) / _COUNT * areas[-1])
        axes, origin = mesh.placement.affine()
        corners = mapped(vertices[faces[chosen]], axes) + origin
        points = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
        return cls(points, unit(across(corners)), np.tile(mesh.color, (_COUNT, 1)), np.tile(mesh.emit, (_COUNT, 1)))

    @staticmethod
    def mean(values: np.ndarray) -> float:
        """The same on every machine."""
        return math.fsum(values.tolist()) / len(values)

    def normals_facing(self, direction: exact.Triple) -> np.ndarray:
        """A face is seen and lit from either side."""
        return np.where(dot(self.normals, np.array(direction))[:, None] < 0, -self.normals, self.normals)
