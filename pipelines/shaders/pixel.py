"""What a shader is told: where its pixel is, and when."""

from dataclasses import dataclass
from typing import Any

from pipelines.limits import MAX_SIDE
from vecfix import Fix, Int32, Vec2, div, minimum


@dataclass(frozen=True, eq=False)
class Pixel:
    """Holds each value as the nearest `Fix`. Each varies along one axis at most, so the graph hoists it."""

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
    def at(
        cls,
        place: tuple[Int32, Int32],
        size: tuple[Int32, Int32],
        clock: tuple[Fix, Fix],
        side: int = 1,
        sample: tuple[Fix, Fix] | None = None,
    ) -> "Pixel":
        """Describes the middle of the pixel's square of this `side`, or a sample's place in it, from 0 to 1."""
        # The bounds spare the shader's own arithmetic some overflow checks.
        width, height = (length.within(1, MAX_SIDE) for length in size)
        (x, across), (y, down) = map(_along_axis, place, (width, height), (side, side), sample or (None, None))
        u, v = _ratio(across, 2 * width).within(0, 1), _ratio(down, 2 * height).within(0, 1)
        px, py = _ratio(across - width, height), _ratio(height - down, height).within(-1, 1)
        return cls(Fix(x), Fix(y), u, v, px, py, Fix(width), Fix(height), *clock)

    @property
    def xy(self) -> Vec2:
        return Vec2(self.x, self.y)

    @property
    def uv(self) -> Vec2:
        return Vec2(self.u, self.v)

    @property
    def p(self) -> Vec2:
        return Vec2(self.px, self.py)

    @property
    def size(self) -> Vec2:
        return Vec2(self.width, self.height)


def _along_axis(pixel: Int32, length: Int32, side: int, share: Fix | None) -> tuple[Int32, Any]:
    """Returns the square's middle pixel and the sample's place in half pixels. The frame may cut a square short."""
    start = pixel = pixel.within(0, MAX_SIDE - 1)
    extent: Any = 1
    if side > 1:
        start = pixel & -side if side.bit_count() == 1 else pixel // side * side
        extent = minimum(length - start, side).within(1, side)
        pixel = start + (extent >> 1)
    return pixel, 2 * start + (extent if share is None else share * (2 * extent))


def _ratio(dividend: Any, divisor: Int32) -> Fix:
    return div(dividend, divisor, rounding="nearest")
