"""Serpentine error diffusion in linear light, in integers, from a table of weights.

No error is rounded away or dropped at the sides, so even the faintest light adds up to its share of white dots.
Errors wait in two int16 rows, in units of two raw steps, so a row holds ±1.0. An error is about that at worst, and only
part of it goes down. Stores saturate all the same, so no picture or table can make a row overflow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands, luminance, raw_light
from pipelines.dither import Dither
from vecfix.native import native

REACH = 2  # columns to either side
_SKIPPED = -1  # in place of a pixel's light
_Row = tuple[int, int, int, int, int]


@dataclass(frozen=True)
class Diffusion(Dither):
    """Gives each neighbour a share of a pixel's error. The rows of shares run in the scan's direction."""

    divisor: int
    ahead: tuple[int, int]
    below: _Row
    two_below: _Row = (0, 0, 0, 0, 0)

    @property
    def keeps_tone(self) -> bool:
        """True if all of the error is passed on."""
        return sum((*self.ahead, *self.below, *self.two_below)) == self.divisor

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        linear = raw_light(linear)
        bits = np.empty(linear.shape[:2], np.uint8)
        if not bits.size:
            return bits
        this_row, next_row = np.zeros((2, linear.shape[1]), np.int16)
        carried = np.array([0, 0, 0, 0, 1], np.int64)  # what one band hands to the next; the last seeds the noise
        thresholds = tone_thresholds() if self.keeps_tone else _halfway_thresholds()
        scan = _scanner(self, skip is not None)
        for band in bands(linear):
            light = luminance(linear[band])
            if skip is not None:
                light[skip[band]] = _SKIPPED
            scan(light, bits[band], thresholds, this_row, next_row, carried)
        return bits


FLOYD_STEINBERG = Diffusion(16, ahead=(7, 0), below=(0, 3, 5, 1, 0))
STUCKI = Diffusion(42, ahead=(8, 4), below=(2, 4, 8, 4, 2), two_below=(1, 2, 4, 2, 1))
ATKINSON = Diffusion(8, ahead=(1, 1), below=(0, 1, 1, 1, 0), two_below=(0, 0, 1, 0, 0))


@cache
def tone_thresholds() -> NDArray[np.int32]:
    """Returns (lowest, spread) for each level of light: the threshold at which light plus error gives white.

    Under a fixed threshold of 1/2, a dark area stays empty for hundreds of rows while its error builds up. The curve
    of `lowest` is fitted to keep the mean error near zero at every level, so little error crosses between areas.
    Each pixel draws from the spread, or a flat area's dots would appear together, in ruled lines and patches.
    It is widest where dots are sparse, and narrow in the middle tones, which it would make grainy.
    """
    dark = np.arange(WHITE // 2 + 1, dtype=np.int64)
    root = np.searchsorted(dark**3 * 4, dark * WHITE**2)  # the cube root of a quarter of the light: 1/2 at 1/2
    spread = WHITE // 5 + (WHITE - 2 * root) ** 2 // WHITE
    lowest = root - spread * root * (WHITE // 2 + root) // WHITE**2
    lowest[0] = 1 << 30  # pure black, and its mirror image pure white, take no dot: they only pass error on
    darker, lighter = np.stack([lowest, spread], 1), np.stack([WHITE - lowest - spread, spread], 1)
    return np.concatenate([darker, lighter[-2::-1]]).astype(np.int32).ravel()


@cache
def _halfway_thresholds() -> NDArray[np.int32]:
    """Returns a fixed threshold, for weights that drop error as Atkinson's do. It keeps the extremes clean."""
    thresholds = np.tile(np.array([WHITE // 2, 0], np.int32), WHITE + 1)
    thresholds[[0, -2]] = tone_thresholds()[[0, -2]]  # pure black and white
    return thresholds


def binary_weights(table: Diffusion) -> tuple[int, list[int]]:
    """Returns (places, weights), the weights over 2**places, so that a shift divides. Their sum is rounded once."""
    places = table.divisor.bit_length() - 1 if table.divisor.bit_count() == 1 else 12
    totals = accumulate((*table.ahead, *table.below, *table.two_below), initial=0)
    return places, [after - before for before, after in pairwise((n << places) // table.divisor for n in totals)]


@cache
def _scanner(table: Diffusion, has_skips: bool) -> Callable[..., None]:
    """Compiles the scan with the weights as constants, so that a zero weight costs nothing.

    With skipped pixels, errors are rounded. A remainder that was carried past them would tie separate shapes together.
    """
    places, (a1, a2, b0, b1, b2, b3, b4, c0, c1, c2, c3, c4) = binary_weights(table)
    is_deep = any(table.two_below)
    step_fraction, unit_fraction = (1 << places) - 1, (2 << places) - 1

    def scan(
        light: NDArray[np.int32],
        bits: NDArray[np.uint8],
        thresholds: NDArray[np.int32],
        this_row: NDArray[np.int16],
        next_row: NDArray[np.int16],
        carried: NDArray[np.int64],
    ) -> None:
        height, width = light.shape
        # Error for the next two pixels, and the remainders of the two rows' stores. All carry over to the next row.
        ahead1, ahead2, near_rest, far_rest = carried[0], carried[1], carried[2], carried[3]
        noise = carried[4]
        # The sums for the columns around x stay in registers until they are complete. Each row leaves them at zero.
        near0 = near1 = near2 = near3 = far0 = far1 = far2 = far3 = 0

        def pass_down(error: int, behind: np.uint64, is_side: bool) -> None:
            nonlocal near0, near1, near2, near3, near_rest, far0, far1, far2, far3, far_rest
            near = near0 + b0 * error + (1 << places if has_skips else near_rest)
            near0, near1, near2, near3 = near1 + b1 * error, near2 + b2 * error, near3 + b3 * error, b4 * error
            so_far = next_row[behind] if is_deep or is_side else 0  # other columns get only this one store
            next_row[behind] = _saturated(so_far + (near >> places + 1))
            near_rest = near & unit_fraction
            if is_deep:
                far = far0 + c0 * error + (1 << places if has_skips else far_rest)
                far0, far1, far2, far3 = far1 + c1 * error, far2 + c2 * error, far3 + c3 * error, c4 * error
                this_row[behind] = _saturated(this_row[behind] + (far >> places + 1))
                far_rest = far & unit_fraction

        for y in range(height):
            start, stride = (width - 1, -1) if y & 1 else (0, 1)
            if not is_deep:
                next_row[start] = 0
            for step in range(width):
                x = np.uint64(start + stride * step)  # unsigned, or numba would test for a negative index
                is_skipped = has_skips and light[y, x] == _SKIPPED
                level = np.uint32(0 if is_skipped else light[y, x])
                value = np.int64(level) + 2 * this_row[x] + (ahead1 >> places)
                if is_deep:
                    this_row[x] = 0  # from here on it collects for the row after next
                noise = noise * 69069 & 0xFFFFFFFF  # a congruential generator, the same for every frame
                white = value >= thresholds[2 * level] + (noise * thresholds[2 * level + 1] >> 32)
                bits[y, x] = white
                error = value - WHITE if white else value
                if is_skipped:
                    error = ahead2 = 0
                near_rest += ahead1 & step_fraction
                ahead1, ahead2 = ahead2 + a1 * error, a2 * error
                # Shares that fall off a side go to the column at that side.
                pass_down(error, np.uint64(start + stride * max(step - REACH, 0)), step <= REACH)
            for step in range(width - REACH, width + REACH):
                pass_down(0, np.uint64(start + stride * min(max(step, 0), width - 1)), not 0 < step < width)
            this_row, next_row = next_row, this_row
        carried[0], carried[1], carried[2], carried[3], carried[4] = ahead1, ahead2, near_rest, far_rest, noise

    return native(scan)


@native
def _saturated(error: int) -> int:
    return error if np.int16(error) == error else (error >> 63) ^ 0x7FFF
