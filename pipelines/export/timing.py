"""Fitting an animation to a format that counts each frame's delay in whole ticks, in 16 bits."""

from collections.abc import Iterator
from fractions import Fraction

from pipelines.export import MovieInfo

_LONGEST = 0xFFFF


def delays(info: MovieInfo, ticks_a_second: int, shortest: int) -> Iterator[list[int]]:
    """For each frame, the delay of each time that it is stored. They add up to the movie's length, to half a tick.

    Frames that come faster than `shortest` allows are dropped evenly, and one that outlasts a delay is repeated.
    """
    total = max(shortest, round(info.frames * ticks_a_second / Fraction(info.fps)))
    shown = min(info.frames, total // shortest)
    slot = 0
    for frame in range(info.frames):
        if slot * info.frames // shown == frame:
            ticks = _share(total, shown, slot)
            repeats = -(-ticks // _LONGEST)
            yield [_share(ticks, repeats, repeat) for repeat in range(repeats)]
            slot += 1
        else:
            yield []


def _share(total: int, parts: int, part: int) -> int:
    """Rounding each boundary, and not each length, keeps errors from adding up."""
    return (total * (part + 1) + parts // 2) // parts - (total * part + parts // 2) // parts
