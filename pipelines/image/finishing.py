"""Turns a program's light and planes into the picture, with straight colour, opacity and outlines."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands
from pipelines.image.filters import split
from pipelines.image.outline import find_lines
from pipelines.runtime.program import Program
from vecfix.primitives import MAX


class Lines(NamedTuple):
    """The masked pixels have one solid colour, which is given as raw red, green and blue."""

    mask: NDArray[np.bool_]
    light: tuple[int, ...]


def finished(
    program: Program, traced: NDArray[np.int32], engine: str
) -> tuple[NDArray[np.int32], NDArray[np.int32] | None, Lines | None]:
    """Returns the light, the alpha if there is one, and the lines if there are any. No argument is changed."""
    planes, finish = split(traced, program.planes), program.finish
    light, alpha, lines = planes["light"].raw.copy(), None, None
    if finish.is_transparent:
        alpha = planes["alpha"].raw.clip(0, WHITE)
        if finish.is_premultiplied:
            _unpremultiply(light, alpha)
    if style := finish.outline:
        lines = Lines(find_lines(traced, program.planes, style, engine), style.light)
        if light.ndim == 2 and len(set(style.light)) > 1:
            light = np.dstack([light] * 3)
        light[lines.mask] = style.light if light.ndim == 3 else style.light[0]
        if alpha is not None:
            alpha[planes["object"].raw < 0] = 0  # A partly covered pixel outside the line would be a fringe.
            alpha[lines.mask] = WHITE
    if alpha is not None:
        light[alpha == 0] = 0
    return light, alpha, lines


def _unpremultiply(light: NDArray[np.int32], alpha: NDArray[np.int32]) -> None:
    for band in bands(light):
        is_partial = (alpha[band] > 0) & (alpha[band] < WHITE)
        channels, cover = np.atleast_3d(light[band]), alpha[band][is_partial, None]
        channels[is_partial] = np.minimum((channels[is_partial].astype(np.int64) * WHITE + cover // 2) // cover, MAX)
