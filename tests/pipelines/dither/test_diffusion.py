"""Error diffusion in linear light: the share of white must be the light."""

import numpy as np
import pytest

from pipelines.colour import luminance
from pipelines.dither.diffusion import FLOYD_STEINBERG, Diffusion, _saturated, tone_thresholds

ONE = 65536
STUCKI = Diffusion(42, (8, 4), (2, 4, 8, 4, 2), (1, 2, 4, 2, 1))
tables = pytest.mark.parametrize("dither", [FLOYD_STEINBERG, STUCKI], ids=["floyd-steinberg", "stucki"])


def flat(raw, shape=(256, 512)):
    return np.full(shape, raw, np.int32)


def float_model(light, table):
    height, width = light.shape
    errors, bits = np.zeros((height + 2, width)), np.zeros(light.shape, bool)
    path = [(y, x) for y in range(height) for x in range(width)[:: (-1) ** y]]
    for index, (y, x) in enumerate(path):
        value = light[y, x] + errors[y, x]
        lowest, spread = map(int, tone_thresholds().reshape(-1, 2)[light[y, x]])
        bits[y, x] = value >= lowest + spread * pow(69069, index + 1, 2**32) / 2**32
        share = (value - ONE * bits[y, x]) / table.divisor
        for place, weight in zip(path[index + 1 : index + 3], table.ahead, strict=False):
            errors[place] += weight * share
        for down, row in enumerate([table.below, table.two_below], 1):
            for across, weight in enumerate(row, -2):
                errors[y + down, np.clip(x + across * (-1) ** y, 0, width - 1)] += weight * share
    return bits


@tables
def test_small_frames_match_float64(dither):
    random = np.random.default_rng(1)
    frames = [random.integers(0, ONE + 1, random.integers(1, 9, 2), dtype=np.int32) for _ in range(300)]
    # Rounding decides a pixel that lies within a few steps of its threshold.
    assert sum(np.array_equal(dither(light), float_model(light, dither)) for light in frames) >= 294


def test_a_flat_frame_has_its_share_of_white():
    dark = [*range(64), *range(64, ONE // 2 + 1, 292)]
    for raw in *dark, *(ONE - raw for raw in dark):
        assert FLOYD_STEINBERG(flat(raw)).mean() == pytest.approx(raw / ONE, abs=0.0005)


@tables
@pytest.mark.parametrize("raw", [1, 2, 3, 20])
@pytest.mark.parametrize("width", [1, 2, 64])
def test_the_faintest_light_is_lost_neither_to_rounding_nor_at_the_sides(dither, raw, width):
    shape = (2**21 // width, width)
    assert dither(flat(raw, shape)).sum() == pytest.approx(32 * raw, abs=4)
    assert (~dither(flat(ONE - raw, shape))).sum() == pytest.approx(32 * raw, abs=4)


@pytest.mark.parametrize("above", [0, 6000, ONE // 2, ONE])
def test_a_dark_area_starts_without_a_gap(above):
    bits = FLOYD_STEINBERG(np.vstack([flat(above, (40, 512)), flat(256, (64, 512))]))
    assert bits[42:].sum() == pytest.approx(62 * 2, rel=0.3)


@pytest.mark.parametrize("raw", [100, 300, 1000, ONE - 300])
def test_sparse_dots_do_not_line_up_in_rows(raw):
    dots = (FLOYD_STEINBERG(flat(raw)) ^ (raw > ONE // 2)).sum(axis=1)
    assert dots.max() < dots.mean() + 25  # a ruled line has a dot every seven or so of the 512 columns


@tables
def test_pure_black_and_white_stay_as_they_are_among_greys(dither):
    light = np.random.default_rng(2).integers(-ONE, 2 * ONE, (200, 300), dtype=np.int32)
    light[50:90], light[120:160], light[0, :2] = 0, ONE, (-(2**31), 2**31 - 1)
    bits = dither(light)
    assert not bits[light <= 0].any()
    assert bits[light >= ONE].all()
    assert bits.mean() == pytest.approx(light.clip(0, ONE).mean() / ONE, abs=0.001)


@tables
def test_bands_leave_no_trace(dither, monkeypatch):
    light = np.random.default_rng(3).integers(0, ONE, (41, 37, 3), dtype=np.int32)
    whole = dither(light)
    monkeypatch.setattr(luminance, "_BAND_PIXELS", 1)
    np.testing.assert_array_equal(dither(light), whole)


def test_a_stored_error_saturates():
    errors = [-(2**40), -32769, -32768, -1, 0, 32767, 32768, 65536, 2**40]
    assert [_saturated(error) for error in errors] == [min(max(error, -32768), 32767) for error in errors]
