"""Choosing by a table of cumulative probabilities."""

from vecfix import Fix, Int32, add, gather, loop, where


def find_interval(cdf: Int32, start: Int32, stop: Int32, u: Fix) -> Int32:
    """Finds the last place whose value is at most `u`, by binary search."""

    def halve(bounds: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
        low, high = bounds
        middle = add(low, high, overflow="wrap") >> 1
        return where(gather(cdf, middle) <= u.steps, (middle, high), (low, middle))

    return loop(lambda ends: ends[1] > add(ends[0], 1, overflow="wrap"), halve, (start, stop), limit=32)[0]
