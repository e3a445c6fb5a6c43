"""Uneven delays at one steady rate, which is all that a video, a ROM or a C array can have. Long frames repeat."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, chain, pairwise

from pipelines.limits import MAX_FRAMES

_SHORTEST_BEAT = 20  # milliseconds; a GIF can show nothing faster
_TOLERANCE = 5  # half of a GIF's unit, so that 30, 40, 30 is taken for the 30 fps that it was


def pace(delays: Sequence[Fraction]) -> tuple[float, list[int]]:
    """(fps, ends): frame i is shown until beat `ends[i]`. The whole length is kept. Delays are over 10 ms."""
    unit = math.lcm(*(delay.denominator for delay in delays))
    times = list(accumulate(int(delay * unit) for delay in delays))
    total, divisor = times[-1], math.gcd(*times)

    def nearest_beat(time: int, beats: int) -> int:
        return (2 * time * beats + total) // (2 * total)

    def keeps_time(beats: int) -> bool:
        ends = (nearest_beat(time, beats) for time in chain([0], times))
        is_close = all(abs(nearest_beat(t, beats) * total - t * beats) < _TOLERANCE * unit * beats for t in times)
        return is_close and all(before < after for before, after in pairwise(ends))

    if divisor >= _SHORTEST_BEAT * unit and total // divisor <= MAX_FRAMES:
        count = total // divisor
    elif not (count := next(filter(keeps_time, range(len(times), MAX_FRAMES + 1)), 0)):
        raise ValueError(f"its uneven delays would need more than the limit of {MAX_FRAMES:,} frames at a steady rate")
    return 1000 * unit * count / total, [nearest_beat(time, count) for time in times]
