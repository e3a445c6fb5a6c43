"""Kernels over a frame's planes, against numpy's padding."""

import numpy as np
import pytest

from pipelines.image import filters
from pipelines.runtime.program import Plane
from vecfix import ENGINES, Fix, Int32

PLANES = Plane("normal", Fix, 3), Plane("object", Int32, 1)
TRACED = np.random.default_rng(0).integers(-999, 999, (150, 7, 5), np.int32)


def mixed(pixel, factor):
    return pixel.at(2, -64).object * factor + pixel.at(-1, 60).at(0, 4).normal.y.steps - pixel.light.steps


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("band", [70, 1 << 22])
def test_a_neighbour_past_the_edge_is_the_nearest_pixel_whatever_the_bands(monkeypatch, engine, band):
    monkeypatch.setattr(filters, "_BAND_PIXELS", band)
    padded = np.pad(TRACED, ((64, 64), (2, 2), (0, 0)), "edge")
    expected = padded[:150, 4:, 4] * 3 + padded[128:, 1:8, 2] - TRACED[..., 0]
    np.testing.assert_array_equal(filters.filtered(mixed, TRACED, PLANES, Int32(3), engine=engine), expected)


def test_a_far_neighbour_and_a_missing_plane_are_refused():
    with pytest.raises(ValueError, match="at most 64 pixels"):
        filters.filtered(lambda pixel: pixel.at(0, 65).object, TRACED, PLANES, engine="limbs")
    with pytest.raises(AttributeError, match="no plane 'depth', only light, normal, object"):
        filters.filtered(lambda pixel: pixel.depth, TRACED, PLANES, engine="limbs")
