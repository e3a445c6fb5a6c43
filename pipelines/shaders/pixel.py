"""What a shader is told: where its pixel is, and when."""

from dataclasses import dataclass

from pipelines.limits import MAX_SIDE
from vecfix import Fix, Int32, div


@dataclass(frozen=True, eq=False)
class Pixel:
    """Each is the nearest `Fix` to its exact value, and varies along one axis at most, so the graph hoists it."""

    x: Fix  # the whole column, from the left
    y: Fix  # the whole row, from the top
    u: Fix  # 0 to 1 across, at the pixel's centre
    v: Fix  # 0 to 1 down
    px: Fix  # from the frame's centre, in units of half its height
    py: Fix  # -1 at the bottom edge, 1 at the top
    width: Fix
    height: Fix
    frame: Fix  # from 0
    time: Fix  # in seconds

    @classmethod
    def at(cls, x: Int32, y: Int32, width: Int32, height: Int32, frame: Fix, time: Fix) -> "Pixel":
        # The bounds spare the shader's own arithmetic some overflow checks.
        x, y = (place.within(0, MAX_SIDE) for place in (x, y))
        width, height = (side.within(1, MAX_SIDE) for side in (width, height))
        across, down = 2 * x + 1, 2 * y + 1  # in half pixels
        u, v = _ratio(across, 2 * width).within(0, 1), _ratio(down, 2 * height).within(0, 1)
        px, py = _ratio(across - width, height), _ratio(height - down, height).within(-1, 1)
        return cls(Fix(x), Fix(y), u, v, px, py, Fix(width), Fix(height), frame, time)


def _ratio(dividend: Int32, divisor: Int32) -> Fix:
    return div(dividend, divisor, rounding="nearest")
