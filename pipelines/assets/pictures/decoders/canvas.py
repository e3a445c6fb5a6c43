"""The canvas on which the frames of a GIF or APNG are composed. As in browsers, its background is transparent."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.pictures.fitting import Size
from pipelines.assets.pictures.raster import Raster


class Disposal(Enum):
    """Says what becomes of a frame's rectangle before the next frame is drawn."""

    KEEP = auto()
    CLEAR = auto()
    RESTORE = auto()


@dataclass(frozen=True)
class Subframe:
    """One frame as it is stored: a rectangle of the canvas."""

    left: int
    top: int
    size: Size
    delay: Fraction
    disposal: Disposal
    blends: bool  # over the canvas, and not in its place
    decode: Callable[[], NDArray[Any]]  # grey or RGB, with or without alpha, over the full range of its type


def composed(
    size: Size, subframes: Iterable[Subframe], is_grey: bool, dtype: type[np.uint8 | np.uint16]
) -> Iterator[Raster]:
    opaque = np.iinfo(dtype).max
    canvas = np.zeros((size[1], size[0], 4), dtype)
    for subframe in subframes:
        area = canvas[subframe.top : subframe.top + subframe.size[1], subframe.left : subframe.left + subframe.size[0]]
        before = area.copy() if subframe.disposal is Disposal.RESTORE else 0
        if area.size:
            pixels = np.atleast_3d(subframe.decode())[: area.shape[0], : area.shape[1]]
            if pixels.shape[2] == 2:
                pixels = pixels[..., [0, 0, 0, 1]]
            if pixels.shape[2] % 2:
                area[..., :-1], area[..., -1] = pixels, opaque
            elif subframe.blends:
                _blend(pixels, area, opaque)
            else:
                area[...] = pixels
        yield Raster.plain(canvas[..., ::3] if is_grey else canvas, opaque)
        if subframe.disposal is not Disposal.KEEP:
            area[...] = before


def _blend(source: NDArray[Any], target: NDArray[Any], opaque: int) -> None:
    """Applies Porter and Duff's "over" with straight alpha, to the stored samples as browsers do."""
    alpha = source[..., -1]
    np.copyto(target, source, where=(alpha == opaque)[..., None])
    is_partial = (alpha > 0) & (alpha < opaque)
    for row in np.flatnonzero(is_partial.any(axis=1)):
        above, below = (layer[row, is_partial[row]].astype(np.int64) for layer in (source, target))
        upper, lower = above[:, -1:] * opaque, below[:, -1:] * (opaque - above[:, -1:])
        total = upper + lower
        colour = (above[:, :-1] * upper + below[:, :-1] * lower + total // 2) // total
        target[row, is_partial[row]] = np.hstack([colour, (total + opaque // 2) // opaque])
