"""Ordered dithers to a palette, and its nearest colour."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import bands, raw_light
from pipelines.colour.palettes import Palette
from pipelines.dither import Dither
from pipelines.dither.mixing import mixer_for, nearest_indices
from pipelines.dither.ordered import Ordered


@dataclass(frozen=True)
class PaletteOrdered(Dither):
    """A pixel's threshold picks a slot of its mixture, in proportion to their weights."""

    table: Ordered
    palette: Palette

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        linear, mixer = raw_light(linear), mixer_for(self.palette)
        indices = np.empty(linear.shape[:2], np.uint8)
        for band, thresholds in self.table.banded_thresholds(linear) if indices.size else ():
            mixtures, most = mixer.mixtures(linear[band]), (1 << 16) - thresholds
            places = 4 * mixtures[..., 3]
            for slot in range(3):
                places += mixtures[..., slot] <= most
            indices[band] = mixer.indices.take(places)
        return indices


@dataclass(frozen=True)
class Nearest(Dither):
    palette: Palette

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        linear = raw_light(linear)
        indices = np.empty(linear.shape[:2], np.uint8)
        for band in bands(linear) if indices.size else ():
            indices[band] = nearest_indices(self.palette, linear[band])
        return indices
