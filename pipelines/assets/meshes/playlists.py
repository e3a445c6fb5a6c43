"""Clips that play one after another. Each fades in, joint by joint, over the pose that those before it still give."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.clips import Clip, Ending, Property, Track
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.quaternions import slerp

_SLACK = 1e-9  # seconds; a frame's time may round to just before the start of its clip

_Values = list[tuple[Track, np.ndarray]]


class Playlist(NamedTuple):
    clips: tuple[int, ...]  # by their numbers in a model
    starts: tuple[float, ...]  # seconds, rising
    blend: float = 0  # the seconds that each takes to fade in


class ClipSequence:
    """This plays a playlist as if it were one clip. The first pose holds until the first start."""

    def __init__(self, model: Model, playlist: Playlist, ending: Ending) -> None:
        self._hierarchy, self._starts, self._blend = model.hierarchy, playlist.starts, playlist.blend
        self._rest_weights = {part.node: part.weights for part in model.parts if part.targets}
        distinct = {number: model.clips[number]._replace(ending=ending) for number in playlist.clips}
        self.clips, self._order = tuple(distinct.values()), [distinct[number] for number in playlist.clips]
        self._settled = self._starts[-1] + self._blend * (len(self._starts) > 1)  # from then, the last plays alone
        self.seconds = self._settled + self._order[-1].seconds

    @property
    def tracks(self) -> tuple[Track, ...]:
        return tuple(track for clip in self.clips for track in clip.tracks)

    def frames(self, fps: float) -> int:
        """Returns how many frames reach through the last fade, and through one pass of the last clip."""
        last_pass = round(self._starts[-1] * fps) + self._order[-1].frames(fps)
        return max(last_pass, math.ceil((self._settled - _SLACK) * fps) + 1)

    def looped(self, time: float) -> float:
        """Returns a moment with the same pose, which is not past `seconds`."""
        if time <= self._settled:
            return max(time, 0)
        return self._settled + self._order[-1].looped(time - self._settled)

    def at(self, time: float) -> _Values:
        """Returns each track with its values."""
        first = max(bisect_right(self._starts, time - self._blend + _SLACK) - 1, 0)  # the last that has faded in
        values = self._played(first, time)
        for number in range(first + 1, bisect_right(self._starts, time - _SLACK)):
            values = self._mixed(values, self._played(number, time), (time - self._starts[number]) / self._blend)
        return values

    def _played(self, number: int, time: float) -> _Values:
        return self._order[number].at(max(time - self._starts[number], 0))

    def _mixed(self, old: _Values, new: _Values, share: float) -> _Values:
        """What only one side moves is at rest on the other."""
        (before, _), (after, _) = self._hierarchy.properties(old), self._hierarchy.properties(new)
        mixed: _Values = []
        for target in before:
            nodes = np.unique([node for track, _ in old + new if track.target == target for node in track.nodes])
            if len(nodes):
                start, end = before[target][nodes], after[target][nodes]
                rows = slerp(start, end, share) if target == "rotation" else start + (end - start) * share
                mixed.append(_held(target, nodes, rows))
        sides = morph_weights(old), morph_weights(new)
        for node in sorted(sides[0].keys() | sides[1].keys()):
            start, end = self._weights_of(node, *sides)
            mixed.append(_held("weights", np.array([node]), (start + (end - start) * share)[None]))
        return mixed

    def _weights_of(self, node: int, *sides: Mapping[int, np.ndarray]) -> list[np.ndarray]:
        """A weight that is not given is 0."""
        rows = [each.get(node, self._rest_weights.get(node, np.empty(0))) for each in sides]
        return [np.pad(row, (0, max(map(len, rows)) - len(row))) for row in rows]


def playing(model: Model, choice: int | Playlist, ending: Ending) -> Clip | ClipSequence:
    if isinstance(choice, Playlist):
        return ClipSequence(model, choice, ending)
    return model.clips[choice]._replace(ending=ending)


def morph_weights(values: _Values) -> dict[int, np.ndarray]:
    """Returns the weights that tracks set, by node."""
    weights = ((track.nodes.tolist(), rows) for track, rows in values if track.target == "weights")
    return {node: row for nodes, rows in weights for node, row in zip(nodes, rows, strict=True)}


def _held(target: Property, nodes: np.ndarray, rows: np.ndarray) -> tuple[Track, np.ndarray]:
    return Track(target, "STEP", np.zeros(1), nodes, rows[None]), rows
