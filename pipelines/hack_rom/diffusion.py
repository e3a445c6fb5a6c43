"""Error diffusion, one pixel at a time, from the host's tables of weights.

Each row that a pixel shares its error with has a row of cells in RAM. Behind the pixel, the cells have already moved
one row down the picture; ahead of it they have not. So no rows are swapped or cleared.

The host's table of thresholds takes half a megabyte. Here a table of 64 rows brackets the threshold, which decides most
pixels. Only a value inside the bracket needs the curve's cube root.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pipelines.colour.luminance import WHITE
from pipelines.dither.diffusion import REACH, Diffusion, binary_weights, tone_thresholds
from pipelines.hack_rom.raster_loop import INT16, RasterLoop, Row
from vecfix import Int32, Mask, Table, branch, clamp, loop, minimum, mul, product, where
from vecfix.tables import Between

_MAX_ERROR = 1 << 18  # light and a row's cell give at most half of this, and the pixels just passed under half

_ROW_PLACES = 10  # a row of the brackets serves 2^10 levels
_DRAW_PLACES = 6  # the bracket looks at this many of the noise's top bits


class _Pending(NamedTuple):
    """Holds error not yet stored in a row: sums for the columns around the pixel, and the last store's remainder."""

    sums: list[Int32]
    rest: Int32

    def advanced(self, shares: Sequence[Int32], places: int) -> tuple[Int32, "_Pending"]:
        """Moves on one pixel. Returns the finished sum of the column left behind, and what is still pending."""
        total, *sums = (old + share for old, share in zip([*self.sums, Int32(0)], shares, strict=True))
        total += self.rest
        return total >> places + 1, _Pending(sums, total & (2 << places) - 1)


def diffusion_step(raster: RasterLoop, table: Diffusion, level: Int32) -> Mask:
    places, weights = binary_weights(table)
    ahead_weights, row_weights = weights[:2], [weights[2:7], weights[7:]][: 1 + any(table.two_below)]
    rows = [raster.row() for _ in row_weights]
    ahead = [raster.register(*_bounds(ahead_weights[first:])) for first in range(2)]
    sums = [[raster.register(*_bounds(row[first:])) for first in range(1, len(row))] for row in row_weights]
    rests = [raster.register(0, (2 << places) - 1) for _ in rows]

    value = level + (rows[0][raster.x] << 1) + (ahead[0].value >> places)
    white = _is_white(raster, table, level, value)
    error = where(white, value - WHITE, value)
    rests[0].value += ahead[0].value & (1 << places) - 1
    ahead[0].value, ahead[1].value = ahead[1].value + ahead_weights[0] * error, ahead_weights[1] * error

    gains, pending = [], []
    for registers, rest, row in zip(sums, rests, row_weights, strict=True):
        before = _Pending([register.value for register in registers], rest.value)
        gain, after = before.advanced([weight * error for weight in row], places)
        gains.append(gain)
        pending.append(after)

    for registers, rest, after in zip(sums, rests, _store_errors(raster, rows, gains, pending, places), strict=True):
        for register, following in zip([*registers, rest], [*after.sums, after.rest], strict=True):
            register.value = following
    return white


def _bounds(weights: Sequence[int]) -> tuple[int, int]:
    return -_MAX_ERROR * sum(weights), _MAX_ERROR * sum(weights)


def _is_white(raster: RasterLoop, table: Diffusion, level: Int32, value: Int32) -> Mask:
    is_lit = level > 0
    is_grey = is_lit & (level < WHITE)
    if not table.keeps_tone:
        return where(is_grey, value >= WHITE // 2, is_lit)
    noise = raster.register(first=1)
    noise.value = mul(noise.value, 69069, overflow="wrap")
    return branch(is_grey, lambda: reaches_threshold(value, level, noise.value), is_lit)


def _store_errors(
    raster: RasterLoop, rows: list[Row], gains: list[Int32], pending: list[_Pending], places: int
) -> list[_Pending]:
    """Adds the gains to the column behind. Shares that fall off a side go to the column at that side."""
    step, last = raster.serpentine(raster.x), raster.width - 1
    behind = raster.serpentine(where(step > REACH, step - REACH, 0))
    is_revisit = (step > 0) & (step <= REACH)
    held = branch(is_revisit, lambda: [row[behind] for row in rows], _moved_down(rows, behind))
    cells = _added(held, gains)
    for row, cell in zip(rows, cells, strict=True):
        row.write(behind, cell)

    # After a row's last pixel, the scan runs on with no error until nothing is pending.
    steps = [min(max(beyond - REACH, 0), last) for beyond in range(last, raster.width + 2 * REACH)]

    def drain() -> tuple[dict[int, list[Int32]], list[_Pending]]:
        ends, left = {steps[0]: cells}, pending
        for end in steps[1:]:
            moves = [each.advanced([Int32(0)] * (2 * REACH + 1), places) for each in left]
            ends[end] = _added(ends.get(end) or _moved_down(rows, raster.serpentine(end)), [gain for gain, _ in moves])
            left = [after for _, after in moves]
        return {end: ends[end] for end in steps[1:]}, left

    is_last = step == last
    ends, left = branch(is_last, drain, ({end: [Int32(0)] * len(rows) for end in steps[1:]}, pending))
    for end, end_cells in ends.items():
        for row, cell in zip(rows, end_cells, strict=True):
            row.write(raster.serpentine(end), cell, when=is_last)
    return left


def _moved_down(rows: list[Row], column: Int32) -> list[Int32]:
    return [*(row[column] for row in rows[1:]), Int32(0)]


def _added(cells: list[Int32], gains: list[Int32]) -> list[Int32]:
    return [clamp(cell + gain, *INT16) for cell, gain in zip(cells, gains, strict=True)]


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
