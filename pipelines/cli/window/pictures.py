"""A frame as the window shows it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.palettes import FULL, Palette
from pipelines.image.frame import Frame

_GREYS: Palette = tuple((level, level, level) for level in range(256))


class Picture(NamedTuple):
    pixels: NDArray[np.uint8]  # indices into the palette, or without one, sRGB of shape (height, width, 3)
    palette: Palette | None
    alpha: NDArray[np.uint8] | None  # straight

    @classmethod
    def of(cls, frame: Frame, is_dithered: bool) -> "Picture":
        if is_dithered:
            alpha = None if frame.alpha is None else frame.mask * np.uint8(255)
            palette = frame.dither.palette
            return cls(frame.pixels, None, alpha) if palette == FULL else cls(frame.indices, palette, alpha)
        levels, greys = (frame.gray, _GREYS) if frame.linear.raw.ndim == 2 else (frame.rgb, None)
        return cls(levels, greys, None if frame.alpha is None else frame.with_alpha(levels)[..., -1])
