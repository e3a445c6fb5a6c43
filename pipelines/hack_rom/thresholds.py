"""The noisy threshold of error diffusion, without the host's table of half a megabyte.

A table of 64 rows brackets it, which decides most pixels. Only a value inside the bracket needs the curve's cube root.
"""

from functools import cache

from pipelines.colour.luminance import WHITE
from pipelines.dither.diffusion import tone_thresholds
from vecfix import Int32, Mask, Table, branch, loop, minimum, product, where
from vecfix.tables import Between

_ROW_PLACES = 10  # a row of the table serves 2^10 levels
_DRAW_PLACES = 6  # the bracket looks at this many of the noise's top bits


def reaches_threshold(value: Int32, level: Int32, noise: Int32) -> Mask:
    """True if `value` gives white, at a `level` that is neither pure black nor pure white. `noise` is unsigned."""
    floor, slope, margin = _brackets()[level >> _ROW_PLACES]
    excess = value - floor - slope * (noise >> 32 - _DRAW_PLACES & (1 << _DRAW_PLACES) - 1)
    may_reach = excess >= 0
    return branch(may_reach & (excess < margin), lambda: value >= threshold(level, noise), may_reach)


def threshold(level: Int32, noise: Int32) -> Int32:
    root = _quarter_cube_root(minimum(level, WHITE - level))
    spread = WHITE // 5 + _shifted_product(WHITE - 2 * root, WHITE - 2 * root, 16)
    lowest = root - _shifted_product(spread * root, WHITE // 2 + root, 32)
    lowest = where(level > WHITE // 2, WHITE - lowest - spread, lowest)
    return lowest + _shifted_product(noise, spread, 32) + where(noise < 0, spread, 0)


def _shifted_product(a: Int32, b: Int32, places: int) -> Int32:
    """Returns `a * b >> places`, where the product may need 64 bits and `places` may be 32."""
    return product(a, b).narrow(min(places, 31), rounding="floor").steps >> max(places - 31, 0)


def _quarter_cube_root(dark: Int32) -> Int32:
    """Returns the cube root of dark / 4 in raw Q16.16, rounded up, and found bit by bit."""

    def try_bit(state: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
        short, bit = state
        trial = (short | bit) & WHITE // 2 - 1
        return where(_shifted_product(trial * trial, trial, 30) < dark, trial, short), bit >> 1

    short, _ = loop(lambda _: True, try_bit, (Int32(0), Int32(WHITE // 4)), limit=15, on_limit="stop")
    return (short & WHITE // 2 - 1) + 1  # the mask only shows the compiler its range


@cache
def _brackets() -> Table[tuple[Int32, Int32, Int32]]:
    """Tabulates (floor, slope, margin). The threshold is from `floor + slope * draw` up to `margin` more."""
    pairs = tone_thresholds().reshape(-1, 2)[:WHITE].copy()
    pairs[0] = pairs[1]  # pure black never comes here
    lowest, spread = pairs.T.reshape(2, -1, 1 << _ROW_PLACES)
    slope = spread.min(axis=1) >> _DRAW_PLACES
    floor = lowest.min(axis=1)
    # The rise per draw is at least `slope`, so the gap is widest at the last draw.
    margin = (lowest + spread).max(axis=1) - floor - slope * ((1 << _DRAW_PLACES) - 1)
    floor_bounds, slope_bounds, margin_bounds = (Between(c.min(), c.max()) for c in (floor, slope, margin))
    return Table.of((Int32(floor), Int32(slope), Int32(margin)), (floor_bounds, slope_bounds, margin_bounds))
