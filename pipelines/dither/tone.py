"""Exposure, contrast and gamma for a dither, in 32-bit integers, so that the host and a Hack ROM run the same code."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands, luminance, pixel_luminance, raw_light
from pipelines.colour.palettes import is_grey
from pipelines.dither import Wrapper
from pipelines.limits import MAX_GAMMA, MIN_GAMMA
from vecfix import Fix, Int32, clamp, exp, kernel, log, maximum, minimum, product, where
from vecfix.primitives import MAX

MID_GREY = 0.18
_MAX_STOPS = 32  # by then all light is white, or all is black
_MAX_CONTRAST = 1000  # keeps the curve's product in range
_GAIN_BITS = 36  # fraction bits of the exposure's gain
_LOW_BITS = 22  # the gain is split here, so that each part's product fits 32 bits


@dataclass(frozen=True)
class Toned(Wrapper):
    """Dithers `(MID_GREY · (2^exposure · light / MID_GREY)^contrast)^(1 / gamma)`.

    Exposure comes before clamping. The curves shape each channel, or the luminance if the palette is grey.
    """

    exposure: float
    contrast: float
    gamma: float = 1

    def __post_init__(self) -> None:
        if not -_MAX_STOPS <= self.exposure <= _MAX_STOPS:
            raise ValueError(f"exposure must be from {-_MAX_STOPS} to {_MAX_STOPS} stops, not {self.exposure}")
        if not 0 <= self.contrast <= _MAX_CONTRAST:
            raise ValueError(f"contrast must be from 0 to {_MAX_CONTRAST}, not {self.contrast}")
        if not MIN_GAMMA <= self.gamma <= MAX_GAMMA:
            raise ValueError(f"gamma must be from {MIN_GAMMA} to {MAX_GAMMA}, not {self.gamma}")

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        return self.dither.indices(self.light(linear), skip)

    def light(self, linear: NDArray[np.int32]) -> NDArray[np.int32]:
        """Returns the raw light of a whole frame, after exposure, contrast and gamma."""
        linear, is_luminance = raw_light(linear), is_grey(self.palette)
        light = np.empty(linear.shape[:2] if is_luminance else linear.shape, np.int32)
        for band in bands(linear):
            part = linear[band]
            if self.exposure:
                part = _exposed(Int32.adopt(part.ravel()), *_gain(self.exposure)).raw.reshape(part.shape)
            part = luminance(part) if is_luminance else part.clip(0, WHITE)
            light[band] = part if self.contrast == self.gamma == 1 else _curve_table(self.contrast, self.gamma)[part]
        return light

    def pixel_light(self, channels: Sequence[Int32]) -> Int32:
        """Returns one pixel's raw luminance after exposure, contrast and gamma, inside a kernel."""
        level = pixel_luminance(
            [_exposed(each, *_gain(self.exposure)) for each in channels] if self.exposure else channels
        )
        return _curved(level, self.contrast, self.gamma)


@lru_cache(maxsize=8)
def _gain(stops: float) -> tuple[Int32, Int32, Int32]:
    """Returns the high and low parts of 2^stops, and the most light that it does not take past white."""
    context = Context(prec=30)  # unlike libm, decimal gives every machine the same power
    gain = min(int(context.power(2, context.add(Decimal(stops), _GAIN_BITS))), WHITE << _GAIN_BITS)
    high, low = divmod(gain, 1 << _LOW_BITS)
    return Int32(high), Int32(low), Int32(min((WHITE << _GAIN_BITS) // gain, MAX))


@kernel
def _exposed(light: Int32, high: Int32, low: Int32, brightest: Int32) -> Int32:
    level, bits = clamp(light, 0, brightest), _GAIN_BITS - _LOW_BITS
    scaled = level * high + product(level, low).narrow(_LOW_BITS, rounding="floor").steps
    return where(light > brightest, Int32(WHITE), scaled + (1 << bits - 1) >> bits)


@lru_cache(maxsize=8)
def _curve_table(contrast: float, gamma: float) -> NDArray[np.int32]:
    return _curved(Int32(np.arange(WHITE + 1)), contrast, gamma).raw


def _curved(level: Int32, contrast: float, gamma: float) -> Int32:
    if contrast != 1:
        level = _contrasted(level, Fix.from_raw(round(contrast * WHITE)))
    return level if gamma == 1 else _raised(level, Fix.from_raw(round(WHITE / gamma)))


@kernel
def _raised(level: Int32, exponent: Fix) -> Int32:
    light = Fix.from_raw(level)
    return where(light > 0, exp(minimum(exponent * log(maximum(light, 1 / WHITE)), 0)), 0).steps


@kernel
def _contrasted(level: Int32, contrast: Fix) -> Int32:
    light, pivot = Fix.from_raw(level), log(Fix(MID_GREY))
    power = pivot + contrast * (log(maximum(light, 1 / WHITE)) - pivot)
    return where(light > 0, exp(minimum(power, 0)), 0).steps
