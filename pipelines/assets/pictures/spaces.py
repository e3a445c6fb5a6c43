"""The colour spaces that files declare: by ICC profile, by ITU-T H.273 code points, or by gamma and chromaticities."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageCms

from pipelines.assets.pictures.transfer import ONE, Power, Transfer, bt709, hlg, pq, srgb

Chromaticities = tuple[int, ...]  # x and y of white, red, green and blue, times 100,000

_D65 = 31270, 32900
_SRGB_PRIMARIES = *_D65, 64000, 33000, 30000, 60000, 15000, 6000
_P3 = 68000, 32000, 26500, 69000, 15000, 6000
_PRIMARIES = {
    **dict.fromkeys((1, 2), _SRGB_PRIMARIES),  # 2 is "unspecified"
    5: (*_D65, 64000, 33000, 29000, 60000, 15000, 6000),
    **dict.fromkeys((6, 7), (*_D65, 63000, 34000, 31000, 59500, 15500, 7000)),
    9: (*_D65, 70800, 29200, 17000, 79700, 13100, 4600),
    11: (31400, 35100, *_P3),
    12: (*_D65, *_P3),
}
_TRANSFERS: dict[int, Transfer] = {
    **dict.fromkeys((1, 6, 14, 15), bt709),
    **dict.fromkeys((2, 13), srgb),
    4: Power(Fraction("2.2")),
    5: Power(Fraction("2.8")),
    8: Power(Fraction(1)),
    16: pq,
    18: hlg,
}
_BRADFORD = np.array([[8951, 2664, -1614], [-7502, 17135, 367], [389, -685, 10296]], object)


@dataclass(frozen=True)
class ColourSpace:
    """Says how samples map to light. A profile converts them to sRGB, and the other fields then keep defaults."""

    transfer: Transfer = srgb
    to_srgb_primaries: NDArray[np.int64] | None = None  # a matrix in Q16.16, for linear light
    is_narrow_range: bool = False  # black is 16 and white is 235, at 8 bits
    profile: ImageCms.ImageCmsTransform | None = None


SRGB = ColourSpace()


def from_code_points(primaries: int, transfer: int, is_narrow_range: bool = False) -> ColourSpace | None:
    if primaries not in _PRIMARIES or transfer not in _TRANSFERS:
        return None
    return ColourSpace(_TRANSFERS[transfer], _conversion(_PRIMARIES[primaries]), is_narrow_range)


def from_gamma(gamma: int, chromaticities: Chromaticities) -> ColourSpace:
    """Returns the space for an encoding exponent times 100,000, or 0 if unknown. Writers give 1/2.2 for sRGB."""
    transfer = srgb if gamma == 0 or 45_000 <= gamma <= 46_000 else Power(Fraction(100_000, gamma))
    return ColourSpace(transfer, _conversion(chromaticities or _SRGB_PRIMARIES))


@lru_cache(maxsize=4)
def from_profile(profile: bytes, channels: int) -> ColourSpace | None:
    """Returns an ICC profile's space, with black and white kept, or None if it is damaged or for other channels."""
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
    if channels == 1:  # the optimised table for a single channel is too coarse
        flags |= ImageCms.Flags.NOOPTIMIZE
    target, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[channels]
    try:
        return ColourSpace(profile=ImageCms.buildTransform(BytesIO(profile), target, mode, "RGB", intent, flags))
    except ImageCms.PyCMSError:
        return None


def _conversion(source: Chromaticities) -> NDArray[np.int64] | None:
    """Returns the Q16.16 Bradford matrix to sRGB's primaries, or None if they are sRGB's or degenerate."""
    if all(abs(ours - theirs) <= 100 for ours, theirs in zip(_SRGB_PRIMARIES, source, strict=True)):
        return None
    try:
        exact = _inverse(_to_cones(_SRGB_PRIMARIES)) @ _to_cones(source)
    except ZeroDivisionError:
        return None
    if abs(exact).max() > 100:
        return None
    matrix = np.array([[round(entry * ONE) for entry in row] for row in exact], np.int64)
    return matrix + np.diag(ONE - matrix.sum(axis=1))  # so that greys stay exactly grey


def _to_cones(chromaticities: Chromaticities) -> NDArray[Any]:
    """Returns the matrix from RGB to cone responses, which are all 1 for white."""
    x, y = np.array([Fraction(number, 100_000) for number in chromaticities]).reshape(4, 2).T
    cones = _BRADFORD @ np.array([x, y, 1 - x - y])
    white, primaries = cones[:, 0], cones[:, 1:]
    return primaries * (_inverse(primaries) @ white) / white[:, None]


def _inverse(matrix: NDArray[Any]) -> NDArray[Any]:
    cofactors = np.cross(matrix[[1, 2, 0]], matrix[[2, 0, 1]])
    return cofactors.T / (matrix[0] @ cofactors[0])
