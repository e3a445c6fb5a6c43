"""The palette `full`, which needs no dithering."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import raw_light
from pipelines.colour.palettes import FULL
from pipelines.colour.srgb import to_rgb, to_srgb
from pipelines.dither import Dither


class FullColour(Dither):
    """A pixel's index is its own 8-bit sRGB colour, along a third axis."""

    palette = FULL

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        return to_rgb(raw_light(linear))

    def solid(self, light: tuple[int, ...]) -> Any:
        return to_srgb(np.array(light, np.int32))


FULL_COLOUR = FullColour()
