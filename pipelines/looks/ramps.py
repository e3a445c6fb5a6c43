"""Finds in a palette, for any colour, a ramp of related colours from lit to shadowed. All is done in integers."""

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.palettes import Palette
from pipelines.colour.srgb import from_srgb
from pipelines.looks.tones import lightness

_HUE_WEIGHT = 2
_STEP = 180  # A step down a ramp aims at this share of a colour's root, out of 256.


def palette_light(palette: Palette) -> NDArray[np.int64]:
    return np.array([[from_srgb(level) for level in colour] for colour in palette])


def nearest(colours: NDArray[np.int64], palette: Palette) -> NDArray[np.intp]:
    """Returns the palette's nearest index to each colour. A colour is three square roots, from 0 to 255."""
    distinct, places = np.unique(colours @ [1 << 16, 1 << 8, 1], return_inverse=True)
    return _distances(distinct[:, None] >> [16, 8, 0] & 255, _roots(palette)).argmin(1)[places]


def darker(palette: Palette) -> NDArray[np.intp]:
    """Returns for each index the next in its ramp: a darker colour of a like hue, or itself if that is nearer."""
    roots = _roots(palette)
    levels, distances = lightness(*roots.T), _distances(roots * _STEP >> 8, roots)
    own = np.arange(len(roots))
    distances[own, own] *= 3  # A shadow should show, unless every darker colour is a stranger.
    is_allowed = (levels < levels[:, None]) | (own == own[:, None])
    return np.where(is_allowed, distances, distances.max() + 1).argmin(1)


def _roots(palette: Palette) -> NDArray[np.int64]:
    return np.sqrt(palette_light(palette)).astype(np.int64).clip(0, 255)


def _distances(colours: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.int64]:
    red, green, blue = np.moveaxis(colours[:, None] - others, 2, 0)
    return 4 * lightness(red, green, blue) ** 2 + _HUE_WEIGHT * (
        (red - green) ** 2 + (red + green - 2 * blue) ** 2 // 4
    )
