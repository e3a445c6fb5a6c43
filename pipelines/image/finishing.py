"""From a program's light and planes to the picture: straight colour, opacity and outlines."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands
from pipelines.runtime.finish import Finish
from vecfix.primitives import MAX


class Lines(NamedTuple):
    mask: NDArray[np.bool_]
    light: tuple[int, ...]  # raw red, green and blue


def finished(
    light: NDArray[np.int32], planes: Mapping[str, NDArray[np.int32]], finish: Finish
) -> tuple[NDArray[np.int32], NDArray[np.int32] | None, Lines | None]:
    """The light, the alpha if there is one, and the lines if there are any. No argument is changed."""
    light, alpha, lines = light.copy(), None, None
    if finish.is_transparent:
        alpha = planes["alpha"].clip(0, WHITE)
        if finish.is_premultiplied:
            _unpremultiply(light, alpha)
    if style := finish.outline:
        from pipelines.image.outline import find_lines

        lines = Lines(find_lines(planes["depth"], planes["normal"], planes["object"], style), style.light)
        if light.ndim == 2 and len(set(style.light)) > 1:
            light = np.dstack([light] * 3)
        light[lines.mask] = style.light if light.ndim == 3 else style.light[0]
        if alpha is not None:
            alpha[planes["object"] < 0] = 0  # a partly covered pixel outside the line would be a fringe
            alpha[lines.mask] = WHITE
    if alpha is not None:
        light[alpha == 0] = 0
    return light, alpha, lines


def _unpremultiply(light: NDArray[np.int32], alpha: NDArray[np.int32]) -> None:
    for band in bands(light):
        is_partial = (alpha[band] > 0) & (alpha[band] < WHITE)
        channels, cover = np.atleast_3d(light[band]), alpha[band][is_partial, None]
        channels[is_partial] = np.minimum((channels[is_partial].astype(np.int64) * WHITE + cover // 2) // cover, MAX)
