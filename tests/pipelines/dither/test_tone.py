"""Exposure and contrast, against float64."""

import numpy as np
import pytest

from pipelines import Frame
from pipelines.dither import named_dither
from pipelines.dither.diffusion import FLOYD_STEINBERG
from vecfix import Fix

ONE = 1 << 16
LEVELS = np.arange(ONE + 1, dtype=np.int32)[None]


@pytest.mark.parametrize("stops", [-32, -16, -3.3, -1, 0.01, 0.5, 7, 16, 32])
def test_exposure_scales_the_light_before_it_is_clamped(stops):
    raw = np.array([[-(2**31), -1, 0, 2**31 - 1, *np.geomspace(1, 2**30, 500)]], np.int32)
    assert abs(named_dither(None, stops).light(raw) - (raw * 2.0**stops).clip(0, ONE)).max() < 0.54


@pytest.mark.parametrize("contrast", [0.01, 0.5, 1.3, 4, 16])
def test_contrast_is_a_power_about_mid_grey(contrast):
    light = named_dither(None, 0, contrast).light(LEVELS) / ONE
    assert abs(light - (0.18 * (LEVELS / ONE / 0.18) ** contrast).clip(0, 1)).max() < 1e-4 * max(contrast, 1)
    assert light[0, 0] == 0
    assert light[0, -1] == 1 or contrast < 1


def test_exposure_comes_before_contrast():
    assert named_dither(None, 1, 3).light(Fix([[0.09]]).raw).item() / ONE == pytest.approx(0.18, abs=1e-4)


def test_only_the_bits_are_shaped():
    frame = Frame(Fix(np.full((64, 64), 0.25)), named_dither("bayer", exposure=1))
    assert frame.bits.mean() == 0.5
    assert (frame.linear.to_float() == 0.25).all()


def test_the_defaults_add_no_step():
    assert named_dither(None, 0.0, 1.0) is FLOYD_STEINBERG


@pytest.mark.parametrize("values", [{"exposure": 99}, {"exposure": float("nan")}, {"contrast": -1}])
def test_a_value_out_of_range_is_refused(values):
    with pytest.raises(ValueError, match=f"{next(iter(values))} must be from"):
        named_dither(**values)


@pytest.mark.parametrize("gamma", [0.1, 0.7, 2.2, 10])
def test_gamma_is_a_power_that_keeps_black_and_white(gamma):
    light = named_dither(gamma=gamma).light(LEVELS).ravel()
    assert (light[0], light[-1]) == (0, ONE)
    assert abs(light / ONE - (LEVELS.ravel() / ONE) ** (1 / gamma)).max() < 2e-4


def test_a_colour_palette_has_each_channel_shaped():
    light = named_dither(exposure=1, gamma=2, palette="acep7").light(Fix([[[0.125, 0.02, 3]]]).raw)
    assert light.ravel() / ONE == pytest.approx([0.5, 0.2, 1], abs=1e-3)
