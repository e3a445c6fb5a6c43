"""Every named dither, and the choice among them."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from pipelines import load_scene
from pipelines.dither import NAMES, dither_for, named_dither
from pipelines.dither.classic import classic_dither

ONE = 1 << 16
NOISE = np.random.default_rng(1).integers(0, ONE, (75, 301), np.int32)


def flat(light, shape=(256, 256)):
    return np.full(shape, round(light * ONE), np.int32)


@pytest.mark.parametrize("name", ["floyd-steinberg", "stucki", "bayer", "blue-noise"])
def test_a_flat_area_gets_its_share_of_white(name):
    for light in 0.004, 0.02, 0.216, 0.5, 0.73, 0.99:
        assert named_dither(name)(flat(light)).mean() == pytest.approx(light, abs=0.002)


def test_atkinson_clears_the_ends_and_keeps_the_middle():
    # It passes on 3/4 of the error, so light x settles at 4x, which reaches 1/2 only from x = 1/8.
    shares = [named_dither("atkinson")(flat(light)).mean() for light in (0.11, 0.14, 0.5, 0.86, 0.89)]
    assert 0 == shares[0] < shares[1] < shares[2] < shares[3] < shares[4] == 1
    assert shares[2] == pytest.approx(0.5, abs=0.005)


def test_threshold_takes_the_nearer_of_black_and_white():
    assert np.array_equal(named_dither("threshold")(NOISE), NOISE / ONE >= 0.5)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (75, 301)])
def test_pure_black_and_white_pass_through(name, shape):
    light = np.random.default_rng(2).integers(-ONE // 2, 3 * ONE // 2, shape, np.int32).clip(0, ONE)
    bits = named_dither(name)(light)
    assert bits[light == ONE].all()
    assert not bits[light == 0].any()


@pytest.mark.parametrize("name", NAMES)
def test_a_pickled_dither_treats_equal_channels_as_grey(name):
    dither = named_dither(name, 0.5, 1.2)
    assert np.array_equal(pickle.loads(pickle.dumps(dither))(np.dstack([NOISE] * 3)), dither(NOISE))


@pytest.mark.parametrize("name", ["bayer", "blue-noise", "threshold"])
def test_an_ordered_pattern_holds_still_around_a_change(name):
    changed = NOISE.copy()
    changed[10:20, 30:50] = ONE
    assert np.array_equal(named_dither(name)(changed), named_dither(name)(NOISE) | (changed == ONE))


def test_bayer_has_the_textbook_order():
    textbook = np.tile([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], (50, 75))
    for level in range(17):
        assert np.array_equal(named_dither("bayer")(flat(level / 16, textbook.shape)), textbook < level)


@pytest.mark.parametrize("side", [2, 4, 8])
def test_a_smaller_bayer_repeats_sooner_and_has_a_tone_for_each_cell(side):
    for level in range(side * side + 1):
        bits = named_dither(f"bayer{side}")(flat(level / side**2, (16, 16)))
        assert bits[:side, :side].sum() == level
        assert np.array_equal(bits, np.tile(bits[:side, :side], (16 // side,) * 2))


@pytest.mark.parametrize("light", [0.02, 0.1, 0.3, 0.5, 0.8, 0.98])
def test_blue_noise_has_no_low_frequencies_and_no_spikes(light):
    bits = named_dither("blue-noise")(flat(light, (128, 128)))
    power = abs(np.fft.fft2(bits - bits.mean())) ** 2 / (bits.size * bits.var())  # white noise has 1 everywhere
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128)] * 2))
    principal = np.sqrt(min(light, 1 - light))
    assert power[frequency < principal / 3].mean() < 0.1
    assert power.max() < 40  # a lattice reaches hundreds


def test_a_scene_chooses_its_dither(data):
    def chosen(**keys):
        return dither_for(load_scene(data / "classic.toml", keys))

    assert chosen() is classic_dither
    assert chosen(dither="bayer") is named_dither("bayer")
    assert chosen(dither="floyd-steinberg")(flat(0.25)).mean() == pytest.approx(0.25, abs=0.002)
    assert chosen(exposure=-2)(flat(1)).mean() == pytest.approx(0.5, abs=0.01)  # the square root of a quarter


def test_an_unknown_name_lists_the_others():
    with pytest.raises(ValueError, match=r"atkinson.*not 'dots'"):
        named_dither("dots")


def test_the_names_and_the_gallery_load_no_numpy():
    code = "import sys, pipelines.dither, pipelines.export.gallery; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
