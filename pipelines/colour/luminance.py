"""Rec. 709 luminance, and the bands of rows that let a large frame be converted without a large temporary."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecfix import Int32, clamp, conversion
from vecfix.native import native

WHITE = 1 << 16
_RED, _BLUE = 13933, 4732  # 0.2126 and 0.0722 in Q16.16
_BAND_PIXELS = 1 << 15


def raw_light(linear: NDArray[np.int32]) -> NDArray[np.int32]:
    """Checks the shape and type that compiled loops rely on. Other integer types become int32."""
    light = np.asarray(linear)
    if light.dtype.kind not in "iu":
        raise TypeError(f"light must be raw Q16.16 integers, such as Fix(values).raw, not {light.dtype}")
    if light.ndim < 2 or light.shape[2:] not in ((), (3,)):
        raise ValueError(f"light must have the shape (height, width) or (height, width, 3), not {light.shape}")
    return light if light.dtype == np.int32 else conversion.whole(light)


def bands(linear: NDArray[Any]) -> Iterator[slice]:
    """Runs of rows that fit the processor's cache, from the top. Each starts on an even row."""
    height, width = linear.shape[:2]
    rows = 2 * max(1, _BAND_PIXELS // (2 * width or 1))
    return (slice(top, top + rows) for top in range(0, height, rows))


def luminance(linear: NDArray[np.int32]) -> NDArray[np.int32]:
    """The raw luminance of raw light of shape (H, W) or (H, W, 3), each channel clamped to 0..1 first."""
    linear = raw_light(linear)
    if linear.ndim == 2:
        return np.ascontiguousarray(linear.clip(np.int32(0), np.int32(WHITE)))  # Python's ints are slower
    light = np.empty(linear.shape[:2], np.int32)
    _weigh_all(linear.ravel(), light.ravel())
    return light


def pixel_luminance(channels: Sequence[Int32]) -> Int32:
    """The same for one pixel, inside a kernel."""
    levels = [clamp(channel, 0, WHITE) for channel in channels]
    return levels[0] if len(levels) == 1 else _weigh(*levels).within(0, WHITE)


def _weigh(red: Any, green: Any, blue: Any) -> Any:
    """Green has the rest of the weight, so equal channels keep their value."""
    return green + (_RED * (red - green) + _BLUE * (blue - green) + WHITE // 2 >> 16)


_weigh_one = native(_weigh)


@native
def _weigh_all(channels: NDArray[np.int32], light: NDArray[np.int32]) -> None:
    def level(at: int) -> Any:
        return min(max(channels[np.uint64(at)], np.int32(0)), np.int32(WHITE))  # in these types, the loop runs in SIMD

    for i in range(len(light)):
        light[i] = _weigh_one(level(3 * i), level(3 * i + 1), level(3 * i + 2))
