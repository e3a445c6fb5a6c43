"""A model's animations, and their values at a moment, as glTF 2.0's appendix C defines them."""

import math
from typing import Literal, NamedTuple

import numpy as np

from pipelines.assets.meshes.quaternions import slerp

Property = Literal["translation", "rotation", "scale", "weights"]
Interpolation = Literal["STEP", "LINEAR", "CUBICSPLINE"]
# A clip that restarts is at its first pose again when its time is up. One that finishes shows its last pose at that
# moment, and only then loops. One that holds never loops.
Ending = Literal["restart", "finish", "hold"]

_SLACK = 2**-22  # keys are float32, so a time within this share of one is taken to have reached it


class Track(NamedTuple):
    """This is one property of some nodes, with keys at the same times."""

    target: Property
    interpolation: Interpolation
    times: np.ndarray  # seconds, never falling
    nodes: np.ndarray
    values: np.ndarray  # (keys, nodes, width); a spline has three rows a key: in-tangent, value and out-tangent

    def at(self, time: float, slack: float = 0) -> np.ndarray:
        """Returns a row for each node. The first and last keys hold before and after their times."""
        values = self.values[1::3] if self.interpolation == "CUBICSPLINE" else self.values
        after = int(np.searchsorted(self.times, time + slack, "right"))
        before = max(after - 1, 0)
        if after in (0, len(self.times)) or self.interpolation == "STEP":
            return values[before]
        span = self.times[after] - self.times[before]
        start, end, t = values[before], values[after], max(time - self.times[before], 0) / span
        if self.interpolation == "LINEAR":
            return slerp(start, end, t) if self.target == "rotation" else start + (end - start) * t
        leaving, arriving = self.values[3 * before + 2], self.values[3 * after]
        tangents = (leaving * (1 - t) - arriving * t) * (span * t * (1 - t))
        return start + (end - start) * (t * t * (3 - 2 * t)) + tangents

    def peaks(self) -> np.ndarray:
        """Returns a bound on the magnitude that each number reaches."""
        return abs(self.values).max(0) * (1 + (self.times[-1] - self.times[0]) * (self.interpolation == "CUBICSPLINE"))


class Clip(NamedTuple):
    name: str  # may be empty
    seconds: float
    tracks: tuple[Track, ...] = ()
    fault: str | None = None  # why it cannot be played
    ending: Ending = "restart"

    @property
    def clips(self) -> tuple["Clip", ...]:
        """These are the clips that it plays, as for a sequence of them."""
        return (self,)

    def frames(self, fps: float) -> int:
        """Returns how many frames make one pass. The frame at its very end belongs to the next, if there is one."""
        return max(math.ceil(self.seconds * fps * (1 - _SLACK)) + (self.ending == "hold"), 1)

    def looped(self, time: float) -> float:
        """Returns the same moment of its first pass."""
        end = max(self.seconds + 0.005, float(f"{self.seconds:.3g}"))  # people round the length, as `check` does
        if self.ending == "hold" or (self.ending == "finish" and 0 <= time <= end):
            return min(max(time, 0), self.seconds)
        passes = math.floor((time + abs(time) * _SLACK) / self.seconds) if self.seconds else 0
        return max(time - passes * self.seconds, 0)

    def at(self, time: float) -> list[tuple[Track, np.ndarray]]:
        """Returns each track with its values."""
        return [(track, track.at(self.looped(time), abs(time) * _SLACK)) for track in self.tracks]
