"""The grid of a sprite sheet. Planning reads it, so this loads no numpy."""

import math

from pipelines.errors import PipelineError
from pipelines.export import MovieInfo
from pipelines.limits import MAX_SIDE


def grid(info: MovieInfo, columns: int | None) -> tuple[int, int]:
    """Returns the columns and rows. The default avoids spare cells, which a game would count as frames."""
    frames, (width, height) = info.frames, info.size
    fitting = [count for count in range(1, MAX_SIDE // width + 1) if -(-frames // count) * height <= MAX_SIDE]
    if not fitting or (columns and columns not in fitting):
        advice = f"--columns from {fitting[0]} to {fitting[-1]}" if fitting else "a smaller --size, or fewer --frames"
        raise PipelineError(
            f"a sheet of {frames:,} frames of {width}x{height} would pass the limit of {MAX_SIDE:,} pixels a side; "
            f"use {advice}"
        )
    square = math.isqrt(frames - 1) + 1
    columns = columns or min(fitting, key=lambda count: (frames % count > 0, count < square, abs(count - square)))
    return columns, -(-frames // columns)
