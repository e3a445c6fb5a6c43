"""Fitting an animation to a format that counts each frame's delay in whole ticks."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate

from pipelines.export import MovieInfo

LONGEST_DELAY = 0xFFFF  # in ticks, of GIF and APNG


def delays(info: MovieInfo, ticks_a_second: int, shortest: int) -> list[int]:
    """Returns the ticks that each frame shows for. They add up to the movie's length, to half a tick.

    Where frames come faster than `shortest` allows, some are dropped, and get 0.
    """
    if info.durations and len(set(info.durations)) > 1:
        return _uneven(info.durations, ticks_a_second, shortest)
    duration = info.durations[0] if info.durations else 1 / Fraction(info.fps)
    total = max(shortest, round(info.frames * duration * ticks_a_second))
    shown = min(info.frames, total // shortest)
    ticks = [0] * info.frames
    for slot in range(shown):
        ticks[slot * info.frames // shown] = _share(total, shown, slot)
    return ticks


def split(ticks: int) -> list[int]:
    """Returns the fewest 16-bit delays that add up to this one. The frame is stored once for each."""
    parts = -(-ticks // LONGEST_DELAY)
    return [_share(ticks, parts, part) for part in range(parts)]


def ends(durations: Sequence[Fraction], ticks_a_second: int | Fraction) -> Iterator[int]:
    """Yields the tick nearest to each frame's end. Rounding ends, and not lengths, keeps errors from adding up."""
    return ((2 * time * ticks_a_second + 1) // 2 for time in accumulate(durations))


def _uneven(durations: Sequence[Fraction], ticks_a_second: int, shortest: int) -> list[int]:
    """Returns each frame's ticks. A dropped frame's time goes to the next that is kept, or else to the last."""
    ticks = [0] * len(durations)
    clock = kept = end = 0
    for frame, end in enumerate(ends(durations, ticks_a_second)):
        if end - clock >= shortest:
            ticks[frame], clock, kept = end - clock, end, frame
    ticks[kept] = max(shortest, ticks[kept] + end - clock)
    return ticks


def _share(total: int, parts: int, part: int) -> int:
    return (total * (part + 1) + parts // 2) // parts - (total * part + parts // 2) // parts
