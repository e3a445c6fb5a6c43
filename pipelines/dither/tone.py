"""Exposure and contrast, applied in integers on the way to a dither. The frame's own light is left as it is."""

from dataclasses import dataclass
from decimal import Context, Decimal
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands, luminance, raw_light
from pipelines.dither import Dither
from vecfix import Fix, exp, kernel, log, maximum, minimum, where

MID_GREY = 0.18
_MAX_STOPS = 32  # by then all light is white, or all is black
_MAX_CONTRAST = 1000  # keeps the curve's product in range
GAIN_PLACES = 36  # times the light that just reaches white, the gain stays far inside 64 bits


@dataclass(frozen=True)
class Toned:
    """A dither of `MID_GREY · (2^exposure · light / MID_GREY)^contrast`."""

    dither: Dither
    exposure: float
    contrast: float

    def __post_init__(self) -> None:
        if not -_MAX_STOPS <= self.exposure <= _MAX_STOPS:
            raise ValueError(f"exposure must be from {-_MAX_STOPS} to {_MAX_STOPS} stops, not {self.exposure}")
        if not 0 <= self.contrast <= _MAX_CONTRAST:
            raise ValueError(f"contrast must be from 0 to {_MAX_CONTRAST}, not {self.contrast}")

    def __call__(self, linear: NDArray[np.int32]) -> NDArray[np.bool_]:
        return self.dither(self.light(linear))

    def light(self, linear: NDArray[np.int32]) -> NDArray[np.int32]:
        """The luminance that is dithered. Exposure comes before clamping, so lowering it brings highlights back."""
        linear = raw_light(linear)
        light = np.empty(linear.shape[:2], np.int32)
        for band in bands(linear):
            exposed = luminance(_exposed(linear[band], self.exposure) if self.exposure else linear[band])
            light[band] = exposed if self.contrast == 1 else _contrast_table(self.contrast)[exposed]
        return light


def _exposed(linear: NDArray[np.int32], stops: float) -> NDArray[np.int32]:
    gain = exposure_gain(stops)
    full = WHITE << GAIN_PLACES
    scaled = linear.astype(np.int64).clip(0, -(-full // gain)) * gain
    return ((np.minimum(scaled, full) + (1 << GAIN_PLACES - 1)) >> GAIN_PLACES).astype(np.int32)


@lru_cache(maxsize=8)
def exposure_gain(stops: float) -> int:
    """decimal computes in integers, so unlike libm it gives every machine the same power."""
    context = Context(prec=30)
    gain = int(context.power(2, context.add(Decimal(stops), GAIN_PLACES)))
    return min(gain, WHITE << GAIN_PLACES)


@lru_cache(maxsize=8)
def _contrast_table(contrast: float) -> NDArray[np.int32]:
    levels = Fix.from_raw(np.arange(WHITE + 1, dtype=np.int32))
    return contrasted(levels, Fix.from_raw(round(contrast * WHITE))).raw


@kernel
def contrasted(light: Fix, contrast: Fix) -> Fix:
    pivot = log(Fix(MID_GREY))
    level = pivot + contrast * (log(maximum(light, 1 / WHITE)) - pivot)
    return where(light > 0, exp(minimum(level, 0)), 0)
