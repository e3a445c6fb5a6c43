"""The integer sRGB table, against the standard's formula in float64."""

import numpy as np

from pipelines.colour.srgb import to_srgb


def test_every_value_gets_the_nearest_level():
    raw = np.array([-(2**31), -1, *range(65538), 2**31 - 1], np.int32)
    light = (raw / 65536).clip(0, 1)
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    np.testing.assert_array_equal(to_srgb(raw), np.rint(255 * encoded).astype(np.uint8), strict=True)
