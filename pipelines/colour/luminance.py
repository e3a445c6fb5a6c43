"""Computes Rec. 709 luminance, and cuts a large frame into bands of rows so that no temporary array is large."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecfix import Int32, clamp, conversion

WHITE = 1 << 16
_RED, _BLUE = 13933, 4732  # These are 0.2126 and 0.0722 in Q16.16.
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
    """Yields runs of rows that fit the processor's cache, from the top. Each starts on an even row."""
    height, width = linear.shape[:2]
    rows = 2 * max(1, _BAND_PIXELS // (2 * width or 1))
    return (slice(top, top + rows) for top in range(0, height, rows))


def luminance(linear: NDArray[np.int32]) -> NDArray[np.int32]:
    """Returns the raw luminance of raw light of shape (H, W) or (H, W, 3). Each channel is first clamped to 0..1."""
    linear = raw_light(linear)
    if linear.ndim == 2:
        return np.ascontiguousarray(linear.clip(np.int32(0), np.int32(WHITE)))  # Python's ints are slower.
    light = np.empty(linear.shape[:2], np.int32)
    for band in bands(linear):
        channels = linear[band].transpose(2, 0, 1).copy()
        light[band] = _weigh(*channels.clip(np.int32(0), np.int32(WHITE), out=channels))
    return light


def pixel_luminance(channels: Sequence[Int32]) -> Int32:
    """Returns one pixel's raw luminance, inside a kernel. Each channel is first clamped to 0..1."""
    levels = [clamp(channel, 0, WHITE) for channel in channels]
    return levels[0] if len(levels) == 1 else _weigh(*levels).within(0, WHITE)


def _weigh(red: Any, green: Any, blue: Any) -> Any:
    """Green has the rest of the weight, so equal channels keep their value."""
    return green + (_RED * (red - green) + _BLUE * (blue - green) + WHITE // 2 >> 16)
