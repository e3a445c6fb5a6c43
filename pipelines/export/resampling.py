"""Resampling uneven delays to one frame rate, since a display's array has only one. Long frames are repeated."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from pipelines.errors import PipelineError
from pipelines.export import MovieInfo
from pipelines.export.timing import ends

MAX_REPEATS = 10_000  # frames added to the source's own
MAX_REPEATED_BYTES = 64 << 20

# In milliseconds.
_SHORTEST_EXACT = 20  # a small display takes about this long to draw, so a shorter frame is a last resort
_LONGEST_TRIED = 10_000
_TOLERANCE = 5  # half of a GIF's unit, so that 30, 40, 30 is taken for the 30 fps that it was


class Resampling(NamedTuple):
    frame_ms: int
    counts: list[int]  # how many times each frame is stored


def resample(info: MovieInfo, frame_bytes: int) -> Resampling:
    """Picks one frame length, and how often to store each frame. Raises `PipelineError` for too many repeats."""
    if not info.durations:
        return Resampling(round(1000 / info.fps), [1] * info.frames)
    resampling = _resample(info.durations)
    repeats = sum(resampling.counts) - info.frames
    if repeats > MAX_REPEATS or repeats * frame_bytes > MAX_REPEATED_BYTES:
        raise PipelineError(
            f"formats h and bin have one FRAME_MS, and at {resampling.frame_ms} ms these uneven delays would take "
            f"{repeats:,} repeated frames ({repeats * frame_bytes:,} bytes); the limits are {MAX_REPEATS:,} and "
            f"{MAX_REPEATED_BYTES >> 20} MiB. Leave out the long holds with --frames, or shorten them"
        )
    return resampling


def _resample(durations: Sequence[Fraction]) -> Resampling:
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
