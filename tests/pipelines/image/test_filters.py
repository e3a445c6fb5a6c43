"""Kernels over a frame's planes, against numpy's padding."""

import numpy as np
import pytest

from pipelines.image import filters
from pipelines.runtime.program import Plane
from vecfix import ENGINES, Fix, Int32, where

PLANES = Plane("normal", Fix, 3), Plane("object", Int32, 1)
TRACED = np.random.default_rng(0).integers(-999, 999, (150, 7, 5), np.int32)


def mixed(place, size, pixel, factor):
    return pixel.at(2, -64).object * factor + pixel.at(-1, 60).at(0, 4).normal.y.steps - pixel.light.z.steps


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("band", [70, 1 << 22])
def test_a_neighbour_past_the_edge_is_the_nearest_pixel_whatever_the_bands(monkeypatch, engine, band):
    monkeypatch.setattr(filters, "_BAND_PIXELS", band)
    padded = np.pad(TRACED, ((64, 64), (2, 2), (0, 0)), "edge")
    expected = padded[:150, 4:, 4] * 3 + padded[128:, 1:8, 2] - TRACED[..., 0]
    mixing = filters.Filter.of({"mixed": mixed}, Int32(0))
    assert mixing.reads == {"normal", "object"}
    np.testing.assert_array_equal(mixing.run(TRACED, PLANES, engine, [Int32(3).raw])[..., 0], expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pass_reads_an_earlier_one_at_a_run_time_offset(monkeypatch, engine):
    monkeypatch.setattr(filters, "_BAND_PIXELS", 70)
    passes = {
        "first": lambda place, size, pixel, _: (pixel.object > 0, pixel.object),
        "second": lambda place, size, pixel, _: where(pixel.at(0, pixel.first[1]).first[0], Int32(7), 0),
    }
    y, x = np.indices(TRACED.shape[:2])
    expected = TRACED[(y + TRACED[..., 4].clip(-64, 64)).clip(0, 149), x, 4] > 0
    np.testing.assert_array_equal(filters.Filter.of(passes, ()).run(TRACED, PLANES, engine)[..., 0], 7 * expected)


def test_a_far_neighbour_and_a_missing_plane_are_refused():
    with pytest.raises(ValueError, match="at most 64 pixels"):
        filters.Filter.of({"far": lambda place, size, pixel, _: pixel.at(0, 65).object}, ())
    with pytest.raises(AttributeError, match="no plane 'heat', only light, alpha"):
        filters.Filter.of({"lost": lambda place, size, pixel, _: pixel.heat}, ())
