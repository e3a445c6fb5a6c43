"""The tables of a sky picture: its texels, the probability of each, and the light that it gives a matte surface."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines import exact
from pipelines.world.lights import Panorama
from vecfix import Fix, Int32, Table
from vecfix.tables import Between

TOTAL = 1 << 30  # probabilities are Q2.30
TOP_EXPONENT = 63  # that of the brightest texel
_BAND_TEXELS = 1 << 18
# A surface's own lobe finds the dim parts of a sky well enough, so they are sampled less (Karlík and others, 2019).
_COMPENSATION = 1.001
_CELLS, _NORMALS = (32, 64), (33, 64)  # the rows and columns over which irradiance is summed, and in which it is kept


class _Texel(NamedTuple):
    """A colour is three mantissas of 16 bits, with one exponent."""

    red_green: Int32
    blue_exponent: Int32
    probability: Int32


class Texels(NamedTuple):
    cells: Table[_Texel]
    width: Int32
    height: Int32
    cdf: Int32  # for each texel, the probability of those before it; and then 1
    row_cdf: Int32  # the same for each row
    radius: Fix  # of a `Pdf`
    exponent: int | None  # a texel's light is its mantissa times 2 to the sum of its exponent and this


def texels_of(pixels: NDArray[np.floating], probabilities: NDArray[np.int32] | None) -> Texels:
    height, width, _ = pixels.shape
    cells, base = np.zeros((height, width, 3), np.int32), math.frexp(pixels.max())[1] - TOP_EXPONENT
    for top in range(0, height, step := max(_BAND_TEXELS // width, 1)):
        band = pixels[top : top + step]
        exponents = np.maximum(np.frexp(peaks := _peaks(band))[1], base)
        exponents[peaks == 0] = base
        mantissas = np.minimum(np.rint(np.ldexp(band, 16 - exponents[..., None])), 65535).astype(np.int32)
        red, green, blue = np.moveaxis(np.broadcast_to(mantissas, (*peaks.shape, 3)), 2, 0)
        cells[top : top + step, :, 0], cells[top : top + step, :, 1] = green << 16 | red, blue << 16 | exponents - base
    cdf = np.zeros(1, np.int32)
    if probabilities is not None:
        cells[..., 2], cdf = probabilities, np.cumsum(np.append(cdf, probabilities), dtype=np.int32)
    table = Table.packed(cells.reshape(-1, 3), _Texel(Int32(0), Int32(0), Int32(0)), (None, None, Between(0, TOTAL)))
    radius = Fix(math.sqrt(math.tau / (width * height)) * 2**13 * bool(cdf[-1]))
    return Texels(table, Int32(width), Int32(height), Int32.adopt(cdf), Int32(cdf[::width]), radius, base - 16)


def _peaks(pixels: NDArray[np.floating]) -> NDArray[np.floating]:
    return reduce(np.maximum, np.moveaxis(pixels, 2, 0))


def probabilities_of(pixels: NDArray[np.float32]) -> NDArray[np.int32]:
    """They add up to `TOTAL`, or for an even sky are 0. Sums run in order, so that every machine agrees."""
    height, width, _ = pixels.shape
    sines, weights = _circle(180, height, np.arange(height) + 0.5)[1][:, None], _peaks(pixels).astype(np.float64)
    mean = np.cumsum(weights * sines)[-1] / (math.fsum(sines.ravel()) * width)
    typical = np.cumsum(np.minimum(weights, 2 * mean) * sines)[-1] / (math.fsum(sines.ravel()) * width)  # less any sun
    totals = np.cumsum(np.maximum(weights - _COMPENSATION * typical, 0) * sines)
    return np.diff(np.rint(totals / (totals[-1] or 1) * TOTAL).astype(np.int32), prepend=np.int32(0)).reshape(
        height, width
    )


def irradiance_of(panorama: Panorama) -> NDArray[np.float64]:
    """Returns E / π for each normal. A cell of the sky acts as one light, whose vector is the sum of its texels'."""
    pixels = panorama.pixels
    if not pixels.any():
        return np.zeros((1, 1, 1))
    pixels = pixels.repeat(-(-_CELLS[0] // pixels.shape[0]), 0) if pixels.shape[0] < _CELLS[0] else pixels
    pixels = pixels.repeat(-(-_CELLS[1] // pixels.shape[1]), 1) if pixels.shape[1] < _CELLS[1] else pixels
    height, width, channels = pixels.shape
    cos, sin = _circle(180, height, np.arange(height + 1))
    level, upright = np.diff(np.arange(height + 1) * math.pi / height - sin * cos) / 2, np.diff(sin * sin) / 2
    rows = np.zeros((2, _CELLS[0], width, channels))
    for row, line in enumerate(pixels):
        rows[:, row * _CELLS[0] // height] += line * np.array([level[row], upright[row]])[:, None, None]
    cos, sin = _circle(360, width, np.arange(width + 1))
    spans = np.array([np.diff(sin), -np.diff(cos), np.full(width, math.tau / width)]) / math.pi
    cells = np.zeros((3, _CELLS[1], _CELLS[0], channels))
    for column in range(width):
        cells[:, column * _CELLS[1] // width] += rows[[0, 0, 1], :, column] * spans[:, column, None, None]
    y, radii = _circle(180, _NORMALS[0] - 1, np.arange(_NORMALS[0]))
    x, z = _circle(360, _NORMALS[1], np.arange(_NORMALS[1]) + 0.5)
    total = np.zeros((channels, *_NORMALS))
    for a, b, c in np.moveaxis(cells.reshape(3, -1, channels, 1, 1), 1, 0):
        total += np.maximum((a * x + b * z) * radii[:, None] + c * y[:, None], 0)
    return np.moveaxis(total, 0, 2)


def _circle(degrees: float, steps: int, places: np.ndarray) -> NDArray[np.float64]:
    """Returns the cosines and sines at these places along an angle that is cut into steps."""
    return np.transpose([exact.cos_sin(each * degrees / steps) for each in places])
