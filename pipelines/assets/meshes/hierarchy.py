"""A model's tree of nodes, and where each one is in a pose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.assets.meshes.clips import Property, Track
from pipelines.assets.meshes.quaternions import from_trs
from pipelines.world.transform import IDENTITY_MATRIX, composed, stretch
from pipelines.world.vectors import lengths
from vecfix.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Arrays have a row for each node, at rest. A parent comes before its children."""

    names: tuple[str, ...]  # may be empty, or alike
    parents: np.ndarray  # -1 for a root
    translation: np.ndarray
    rotation: np.ndarray
    scale: np.ndarray
    matrices: np.ndarray  # maps that stand in for those three while no track sets them; NaN for none

    @classmethod
    def unmoved(cls, names: Sequence[str], parents: Sequence[int]) -> "Hierarchy":
        rows = (np.tile(row, (len(names), 1)) for row in ([0.0, 0, 0], [0.0, 0, 0, 1], [1.0, 1, 1]))
        translation, rotation, scale = rows
        return cls(tuple(names), np.array(parents), translation, rotation, scale, np.full((len(names), 4, 3), np.nan))

    @np.errstate(all="ignore")  # what is drawn on a node that overflows is refused or left out
    def world(self, values: Iterable[tuple[Track, np.ndarray]] = ()) -> np.ndarray:
        """Returns each node's map to the model's space, where tracks have these values."""
        maps = np.concatenate([self._local(values), [IDENTITY_MATRIX]])  # the last is the roots' parent
        for level in self._levels:
            maps[level] = composed(maps[level], maps[self.parents[level]])
        return maps[:-1]

    @np.errstate(all="ignore")
    def extremes(self, peaks: Iterable[Iterable[tuple[Track, np.ndarray]]]) -> tuple[np.ndarray, np.ndarray]:
        """Bounds how far each node's origin gets from the model's, and how much it lengthens.

        `peaks` has those of each clip's tracks. The bounds hold for any mixture of the clips.
        """
        reaches = np.max([(lengths(local[:, 3]), stretch(local)) for local in map(self._local, peaks)], 0)
        distances, stretches = np.append(reaches[0], 0), np.append(reaches[1], 1)
        for level in self._levels:
            parents = self.parents[level]
            distances[level] = distances[parents] + stretches[parents] * distances[level]
            stretches[level] *= stretches[parents]
        return distances[:-1], stretches[:-1]

    def with_descendants(self, nodes: Iterable[int]) -> np.ndarray:
        """Returns a mask of these nodes and all below them."""
        mask = np.zeros(len(self.names) + 1, bool)
        mask[list(nodes)] = True
        for level in self._levels:
            mask[level] |= mask[self.parents[level]]
        return mask[:-1]

    def properties(self, values: Iterable[tuple[Track, np.ndarray]]) -> tuple[dict[Property, np.ndarray], np.ndarray]:
        """Returns each node's translation, rotation and scale, and whether its matrix still stands in for them."""
        now: dict[Property, np.ndarray] = {
            "translation": self.translation.copy(),
            "rotation": self.rotation.copy(),
            "scale": self.scale.copy(),
        }
        has_matrix = ~np.isnan(self.matrices[:, 0, 0])
        for track, rows in values:
            if track.target in now:
                now[track.target][track.nodes], has_matrix[track.nodes] = rows, False
        return now, has_matrix

    def _local(self, values: Iterable[tuple[Track, np.ndarray]]) -> np.ndarray:
        now, has_matrix = self.properties(values)
        return np.where(has_matrix[:, None, None], self.matrices, from_trs(*now.values()))

    @cached_property
    def _levels(self) -> list[np.ndarray]:
        """This holds the nodes at each depth below the roots."""
        depths: list[int] = []
        for parent in self.parents.tolist():
            depths.append(depths[parent] + 1 if parent >= 0 else 0)
        return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths))[:-1])[1:]
