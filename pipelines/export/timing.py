"""Fitting an animation's delays to a format: to whole ticks, or to a display's one frame rate by repeating frames."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from pipelines.errors import PipelineError
from pipelines.export import MovieInfo

LONGEST_DELAY = 0xFFFF  # in ticks, of GIF and APNG

MAX_REPEATS = 10_000  # frames added to the source's own
MAX_REPEATED_BYTES = 64 << 20

# In milliseconds.
_SHORTEST_EXACT = 20  # a small display takes about this long to draw, so a shorter frame is a last resort
_LONGEST_TRIED = 10_000
_TOLERANCE = 5  # half of a GIF's unit, so that 30, 40, 30 is taken for the 30 fps that it was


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


class Resampling(NamedTuple):
    frame_ms: int
    counts: list[int]  # how many times each frame is stored


def resample(info: MovieInfo, frame_bytes: int) -> Resampling:
    """Picks one frame length, and how often to store each frame. Raises `PipelineError` for too many repeats."""
    if not info.durations:
        return Resampling(round(1000 / info.fps), [1] * info.frames)
    resampling = _one_rate(info.durations)
    repeats = sum(resampling.counts) - info.frames
    if repeats > MAX_REPEATS or repeats * frame_bytes > MAX_REPEATED_BYTES:
        raise PipelineError(
            f"formats h and bin have one FRAME_MS, and at {resampling.frame_ms} ms these uneven delays would take "
            f"{repeats:,} repeated frames ({repeats * frame_bytes:,} bytes); the limits are {MAX_REPEATS:,} and "
            f"{MAX_REPEATED_BYTES >> 20} MiB. Leave out the long holds with --frames, or shorten them"
        )
    return resampling


def _one_rate(durations: Sequence[Fraction]) -> Resampling:
    times = [1000 * time for time in accumulate(durations)]
    mean = times[-1] / len(times)
    if all(abs(time - mean * count) < _TOLERANCE for count, time in enumerate(times, 1)):
        return Resampling(max(1, round(mean)), [1] * len(times))

    def counts(frame_ms: int) -> list[int]:
        return [end - start for start, end in pairwise(chain([0], ends(durations, Fraction(1000, frame_ms))))]

    def keeps_time(frame_ms: int) -> bool:
        is_close = all(min(time % frame_ms, -time % frame_ms) < _TOLERANCE for time in times)
        return is_close and all(counts(frame_ms))

    chosen = math.gcd(*map(round, times))
    if chosen < _SHORTEST_EXACT or not keeps_time(chosen):
        longest = min(int(1000 * min(durations)) + _TOLERANCE, _LONGEST_TRIED)
        chosen = next(filter(keeps_time, range(longest, 1, -1)), 1)
    return Resampling(chosen, [max(1, count) for count in counts(chosen)])
