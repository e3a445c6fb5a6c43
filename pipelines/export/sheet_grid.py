"""The grid of a sprite sheet, and the shelves of an atlas. Planning reads it, so this loads no numpy."""

import math
from collections.abc import Sequence

from pipelines.errors import PipelineError
from pipelines.export import MovieInfo
from pipelines.limits import MAX_SIDE


def grid(info: MovieInfo, columns: int | None) -> tuple[int, int]:
    """Returns the columns and rows. The default avoids spare cells, which a game would count as frames."""
    frames, (width, height) = info.frames, info.size
    fitting = [count for count in range(1, MAX_SIDE // width + 1) if -(-frames // count) * height <= MAX_SIDE]
    if not fitting or (columns and columns not in fitting):
        smaller = "a smaller --scale, or fewer --clips" if info.sprites else "a smaller --size, or fewer --frames"
        advice = f"--columns from {fitting[0]} to {fitting[-1]}" if fitting else smaller
        raise PipelineError(
            f"a sheet of {frames:,} frames of {width}x{height} would pass the limit of {MAX_SIDE:,} pixels a side; "
            f"use {advice}"
        )
    square = math.isqrt(frames - 1) + 1
    columns = columns or min(fitting, key=lambda count: (frames % count > 0, count < square, abs(count - square)))
    return columns, -(-frames // columns)


def shelves(sizes: Sequence[tuple[int, int]]) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Packs rectangles in rows, tallest first, with a clear pixel around each. Returns their corners and the size."""
    area = sum((width + 1) * (height + 1) for width, height in sizes)
    limit = max(min(math.isqrt(area * 9 // 8) + 2, MAX_SIDE), max(width for width, _ in sizes) + 2)
    places, x, y, right, bottom = [(0, 0)] * len(sizes), 1, 1, 1, 1
    for number in sorted(range(len(sizes)), key=lambda number: sizes[number][::-1], reverse=True):
        width, height = sizes[number]
        if x + width + 1 > limit:
            x, y = 1, bottom
        places[number], x = (x, y), x + width + 1
        right, bottom = max(right, x), max(bottom, y + height + 1)
    if max(right, bottom) > MAX_SIDE:
        raise PipelineError(
            f"the atlas would be {right:,}x{bottom:,}, past the limit of {MAX_SIDE:,} pixels a side; "
            "use a smaller --scale, or fewer --clips"
        )
    return places, (right, bottom)
