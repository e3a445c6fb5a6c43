"""Luminance, exposure and contrast of one pixel's raw light, in 32 bits where the host takes 64."""

from collections.abc import Sequence

from pipelines.colour.luminance import BLUE, RED, WHITE
from pipelines.dither.tone import GAIN_PLACES, contrasted, exposure_gain
from vecfix import Fix, Int32, maximum, minimum, product, where
from vecfix.primitives import MAX

_LOW_PLACES = 22  # of a gain, which leaves at most 2^30 above them


def clamped(value: Int32, low: int, high: int) -> Int32:
    return minimum(maximum(value, low), high)


def shifted_product(a: Int32, b: Int32, places: int) -> Int32:
    """`a * b >> places`, where the product may need 64 bits and `places` may be 32."""
    return product(a, b).narrow(min(places, 31), rounding="floor").steps >> max(places - 31, 0)


def luminance(channels: Sequence[Int32]) -> Int32:
    """From 0 to WHITE."""
    levels = [clamped(channel, 0, WHITE) for channel in channels]
    if len(levels) == 1:
        return levels[0]
    red, green, blue = levels
    # The weights add up to 1, so green needs no product of its own.
    return (green + (RED * (red - green) + BLUE * (blue - green) + WHITE // 2 >> 16)).within(0, WHITE)


def toned(channels: Sequence[Int32], exposure: float, contrast: float) -> Int32:
    level = luminance([_exposed(channel, exposure_gain(exposure)) for channel in channels] if exposure else channels)
    if contrast == 1:
        return level
    return contrasted(Fix.from_raw(level), Fix.from_raw(round(contrast * WHITE))).steps


def _exposed(light: Int32, gain: int) -> Int32:
    brightest = min((WHITE << GAIN_PLACES) // gain, MAX)  # that the gain does not take past white
    high, low = divmod(gain, 1 << _LOW_PLACES)
    level, places = clamped(light, 0, brightest), GAIN_PLACES - _LOW_PLACES
    scaled = level * high + shifted_product(level, Int32(low), _LOW_PLACES)
    return where(light > brightest, Int32(WHITE), scaled + (1 << places - 1) >> places)
