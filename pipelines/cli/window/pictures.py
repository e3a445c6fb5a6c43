"""A frame as the window shows it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.dither import Palette
from pipelines.image.frame import Frame

_GREYS: Palette = tuple((level, level, level) for level in range(256))


class Picture(NamedTuple):
    pixels: NDArray[np.uint8]  # indices into the palette, or without one, sRGB of shape (height, width, 3)
    palette: Palette | None

    @classmethod
    def of(cls, frame: Frame, is_dithered: bool) -> "Picture":
        if is_dithered:
            return cls(frame.indices, frame.dither.palette)
        return cls(frame.gray, _GREYS) if frame.linear.raw.ndim == 2 else cls(frame.rgb, None)
