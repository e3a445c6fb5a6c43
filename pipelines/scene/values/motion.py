"""Keyframes, and applying them to a scene. The parts that hold still are shared by all frames, not copied."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from pipelines.limits import MAX_FRAMES
from pipelines.scene.values import Named, TomlTable
from pipelines.scene.values.keys import KeyPath

# Easing curves, from 0..1 to 0..1. Polynomials are the same on every machine.
EASES: dict[str, Callable[[float], float]] = {
    "linear": lambda t: t,
    "smooth": lambda t: t * t * (3 - 2 * t),
    "in": lambda t: t * t,
    "out": lambda t: t * (2 - t),
    "step": lambda t: 0.0,
    "spline": lambda t: t,  # along the curve that the handles give
}


class Keyframes(NamedTuple):
    frames: tuple[int, ...]  # rising
    values: tuple[Any, ...]  # floats, tuples of one shape, or booleans
    ease: str = "linear"
    cuts: tuple[int, ...] = ()  # the frames at which it jumps, having held the value before
    handles: tuple[tuple[Any, Any], ...] = ()  # of a spline: the Bézier control points before and after each value

    def at(self, frame: int) -> Any:
        """The first and last values hold before and after their frames."""
        after = bisect_right(self.frames, frame)
        if after in (0, len(self.frames)):
            return self.values[after and -1]
        start, end = self.frames[after - 1 : after + 1]
        if end in self.cuts:
            return self.values[after - 1]
        inner = (self.handles[after - 1][1], self.handles[after][0]) if self.handles else ()
        points, share = [self.values[after - 1], *inner, self.values[after]], (frame - start) / (end - start)
        while len(points) > 1:  # de Casteljau's algorithm
            points = [_lerp(a, b, EASES[self.ease](share)) for a, b in pairwise(points)]
        return points[0]


class Cues(NamedTuple):
    """These are keyframes that each start something, and are not yet validated."""

    frames: tuple[int, ...]  # rising
    values: tuple[Any, ...]
    fps: float


def _lerp(a: Any, b: Any, share: float) -> Any:
    if isinstance(a, bool):
        return a
    if isinstance(a, tuple):
        return tuple([_lerp(x, y, share) for x, y in zip(a, b, strict=True)])
    value = a + (b - a) * share
    return min(value, b) if a < b else max(value, b)  # rounding must not carry it past a limit that b keeps to


# Keyframes by their path of field names and indices.
Tracks: TypeAlias = Mapping[KeyPath, Keyframes]
# The same, as a tree that follows the scene's.
Motion: TypeAlias = "Keyframes | dict[Any, Motion]"

ALL_FRAMES = (range(MAX_FRAMES),)


def motion_of(tracks: Tracks) -> dict[Any, Any]:
    root: dict[Any, Any] = {}
    for path, keyframes in tracks.items():
        reduce(lambda node, step: node.setdefault(step, {}), path[:-1], root)[path[-1]] = keyframes
    return root


def at_frame(part: Any, motion: Motion, frame: int) -> Any:
    if isinstance(motion, Keyframes):
        return motion.at(frame)
    if isinstance(part, TomlTable):
        return part.changed({name: at_frame(getattr(part, name), each, frame) for name, each in motion.items()})
    if isinstance(part, Named):
        return Named(part | {name: at_frame(part[name], each, frame) for name, each in motion.items()})
    items = list(part)
    for index, each in motion.items():
        items[index] = at_frame(items[index], each, frame)
    return tuple(items)


def follow(part: Any, path: KeyPath) -> Any:
    """Returns what a path leads to, in a scene or in its motion."""
    for step in path:
        part = getattr(part, str(step)) if isinstance(part, TomlTable) else part[step]
    return part


def field_path(path: KeyPath) -> KeyPath:
    """Returns a path without the last indices, which pick an item of a field's array."""
    return field_path(path[:-1]) if isinstance(path[-1], int) else path


def keyed_frames(motion: Motion) -> set[int]:
    return set(motion.frames) if isinstance(motion, Keyframes) else set().union(*map(keyed_frames, motion.values()))


def distinct_frames(spans: Sequence[range], last: int, count: int) -> Iterator[int]:
    """Yields the frames of ascending `spans` under `count`, up to the first at or after `last`, where motion ends."""
    for span in spans:
        for frame in range(span.start, min(span.stop, count)):
            yield frame
            if frame >= last:
                return


def keyed_values(scene: TomlTable, tracks: Tracks) -> dict[str, list[Any]]:
    """Returns, by field name, enough values of each animated field to show which features any frame uses."""
    root = motion_of(tracks)
    found: dict[str, list[Any]] = {}
    for path in dict.fromkeys(map(field_path, tracks)):
        motion, start = follow(root, path), follow(scene, path)
        if isinstance(motion, Keyframes):
            values: Iterable[Any] = motion.values
        else:  # channels with their own keyframes can differ between them, so a grey can gain a hue
            values = {at_frame(start, motion, frame) for frame in _sample_frames(motion)}
        found.setdefault(str(path[-1]), []).extend(values)
    return {name: sorted(set(values), key=repr) for name, values in found.items()}


def _sample_frames(motion: Motion) -> set[int]:
    """Eases are at most cubic, so items that agree on four frames between two keyframes agree on all."""
    frames = sorted(keyed_frames(motion))
    return {frames[-1], *(start + (end - start) * step // 4 for start, end in pairwise(frames) for step in range(4))}
