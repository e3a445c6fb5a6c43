"""Dithering to a palette, against float64."""

import pickle
from itertools import combinations, product

import numpy as np
import pytest

from pipelines.colour.palettes import PRESETS, as_palette, nominal
from pipelines.colour.srgb import from_srgb
from pipelines.dither import NAMES, named_dither
from pipelines.dither.mixing import Mixer, mixer_for

ONE = 1 << 16
PALETTES = {name: colours for name, colours in PRESETS.items() if len(colours) > 2} | {
    "a line": as_palette("102040,f0e0a0"),
    "a plane": as_palette("000000,ff0000,00ff00,ffff00,808000"),
    "nearly a line": as_palette("0f380f,306230,8bac0f,9bbc0f"),
    "nearly grey": as_palette("000000,010000,3f4040,808180,c0c0c1,ffffff"),
    "a grid": tuple(product((0, 128, 255), repeat=3)),
    "repeats": as_palette("ff0000,000000,ff0000,ffffff,0000ff"),
    "random": tuple(map(tuple, np.random.default_rng(0).integers(0, 256, (40, 3)).tolist())),
}
PICO_8 = as_palette(
    "000000,1d2b53,7e2553,008751,ab5236,5f574f,c2c3c7,fff1e8,ff004d,ffa300,ffec27,00e436,29adff,83769c,ff77a8,ffccaa"
)
PALETTES["PICO-8"] = PICO_8
each_palette = pytest.mark.parametrize("palette", PALETTES.values(), ids=PALETTES)


def linear(levels):
    encoded = np.array(levels) / 255
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def raw(light):
    return np.rint(light * ONE).astype(np.int32)


def test_levels_become_the_nearest_light():
    assert list(map(from_srgb, range(256))) == raw(linear(range(256))).tolist()


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("bwr", "0a070e,adb2ae,55180e"),
        ("acep7", "191E21,F1F1F1,53A428,31318F,D20E13,F3CF11,B85E1C"),
        ("spectra6", "191E21,e8e8e8,efde44,b21318,2157ba,125f20"),
    ],
)
def test_inks_are_the_published_ones_between_the_panels_black_and_white(name, published):
    black, white, *_ = inks = linear(as_palette(published))
    np.testing.assert_allclose(linear(PRESETS[name]), ((inks - black) / (white - black)).clip(0, 1), atol=0.004)


@pytest.mark.parametrize("name", ["floyd-steinberg", "stucki", "blue-noise"])
@each_palette
def test_a_flat_area_keeps_any_colour_in_reach(name, palette):
    random, colours = np.random.default_rng(1), linear(palette)
    tolerance = 0.005 if palette in PRESETS.values() else 0.03 + 0.002
    for concentration in [0.02, 0.2, 1] * 4:
        target = random.dirichlet([concentration] * len(palette)) @ colours
        indices = named_dither(name, palette=palette).indices(np.tile(raw(target), (64, 64, 1)))
        np.testing.assert_allclose(colours[indices].mean(axis=(0, 1)), target, atol=tolerance)


def mixtures_of(palette, targets):
    """The weight and the light of each of the four colours that stand for each target."""
    mixer = mixer_for(palette)
    mixtures = mixer.mixtures(raw(targets)[None])[0]
    weights = np.diff(mixtures[:, :3], prepend=0, append=ONE) / ONE
    return weights, raw(linear(palette))[mixer.indices[mixtures[:, 3]]] / ONE


@pytest.mark.parametrize("name", [name for name in NAMES if name != "threshold"])
def test_grey_in_pico_8_is_mixed_from_its_greys(name):
    ramp = raw(linear(range(88, 184))).repeat(16)
    indices = named_dither(name, palette=PICO_8).indices(np.tile(ramp, (16, 1)))
    assert {bytes(PICO_8[index]).hex() for index in np.unique(indices)} <= {"000000", "5f574f", "83769c", "c2c3c7"}


@pytest.mark.parametrize("name", ["PICO-8", "random", "a grid", "a plane", "nearly a line"])
def test_the_mean_is_given_up_seldom_and_by_little_and_mostly_in_hue(name):
    palette, random = PALETTES[name], np.random.default_rng(6)
    targets = random.dirichlet([2 / len(palette)] * len(palette), 20_000) @ linear(palette)
    weights, colours = mixtures_of(palette, targets)
    errors = np.einsum("ps,psc->pc", weights, colours) - targets
    assert weights.min() >= -1 / ONE
    assert abs(errors).max() < 0.03
    assert np.quantile(abs(errors @ [0.2126, 0.7152, 0.0722]), 0.99) < 0.005
    is_inexact = abs(errors).max(axis=1) > 0.005
    assert is_inexact.mean() < 0.5
    assert (weights[is_inexact] > 0).sum(axis=1).max(initial=0) <= 3


def test_a_grey_with_no_near_mixture_keeps_its_mean():
    weights, colours = mixtures_of(PICO_8, linear([[224] * 3]))
    np.testing.assert_allclose(np.einsum("ps,psc->pc", weights, colours)[0], linear([224] * 3), atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
@each_palette  # It changes least often, since only the last few palettes stay set up.
def test_palette_colours_pass_through_beside_colours_out_of_reach(name, palette):
    random, dither = np.random.default_rng(2), pickle.loads(pickle.dumps(named_dither(name, palette=palette)))
    chosen, is_wild = random.integers(0, len(palette), (30, 41)), random.random((30, 41)) < 0.3
    for names in palette, nominal(palette):
        light = np.where(is_wild[..., None], random.integers(-ONE, 3 * ONE, (30, 41, 3)), raw(linear(names))[chosen])
        shown = np.array(palette)[dither.indices(light)]
        np.testing.assert_array_equal(shown[~is_wild], np.array(palette)[chosen][~is_wild])


@pytest.mark.parametrize("name", ["floyd-steinberg", "stucki"])
def test_a_colour_out_of_reach_leaves_its_neighbour_alone(name):
    palette, light = as_palette("000000,ffffff,802020,204080"), np.full((128, 256, 3), ONE // 4, np.int32)
    light[:120] = 0, ONE, 0
    below = linear(palette)[named_dither(name, palette=palette).indices(light)[120:]]
    np.testing.assert_allclose(below.mean(axis=(0, 1)), 0.25, atol=0.03)


@pytest.mark.parametrize("name", ["a line", "a plane", "nearly a line", "nearly grey", "repeats", "a grid"])
def test_any_colour_becomes_the_nearest_in_reach(name, monkeypatch):
    monkeypatch.setitem(PRESETS, name, PALETTES[name])  # so that every mixture is exact
    palette, targets = PALETTES[name], np.random.default_rng(3).random((2000, 3)) ** 2
    luma = np.array([54, 183, 19]) / 256
    axes = np.array([2**0.5 * luma, [1, 0, 0] - luma, [0, 0, 1] - luma]).T
    mixer, colours = Mixer(palette), raw(linear(palette)) / ONE
    mixtures = mixer.mixtures(raw(targets)[None])[0]
    weights = np.diff(mixtures[:, :3], prepend=0, append=ONE) / ONE
    mixed = np.einsum("ps,psc->pc", weights, colours[mixer.indices[mixtures[:, 3]]])
    assert weights.min() >= -1 / ONE
    # A point of a convex hull is the nearest if no corner lies ahead of it, as seen along the way to the target.
    ahead = np.einsum("pc,pkc->pk", (targets - mixed) @ axes, (colours - mixed[:, None]) @ axes)
    assert ahead.max() < 2e-4


@pytest.mark.parametrize("preset", ["bwr", "acep7", "spectra6"])
def test_a_panel_mixes_grey_from_black_and_white(preset):
    ramp = np.tile(np.arange(0, ONE, 256, dtype=np.int32), (32, 1))
    assert set(np.unique(named_dither(palette=preset).indices(ramp))) == {0, 1}


def test_threshold_takes_the_nearest_grey():
    light = np.random.default_rng(4).random((20, 30))
    nearest = abs(light[..., None] - linear([0, 85, 170, 255])).argmin(axis=2)
    np.testing.assert_array_equal(named_dither("threshold", palette="gray4").indices(raw(light)), nearest)


@pytest.mark.parametrize("palette", ["bw", "acep7"])
@pytest.mark.parametrize("name", ["floyd-steinberg", "blue-noise"])
def test_no_error_enters_leaves_or_crosses_skipped_pixels(name, palette):
    dither, skip = named_dither(name, palette=palette), np.zeros((40, 50), bool)
    skip[:, 20] = skip[15] = True
    light, other = np.random.default_rng(5).integers(0, ONE, (2, 40, 50, 3), np.int32)
    other[16:, 21:] = light[16:, 21:]
    np.testing.assert_array_equal(dither.indices(light, skip)[16:, 21:], dither.indices(other, skip)[16:, 21:])


@pytest.mark.parametrize("name", ["floyd-steinberg", "bayer", "threshold"])
def test_any_shape_of_frame_is_dithered(name):
    for shape in [(0, 3), (3, 0), (1, 1), *combinations((1, 2, 300), 2), (300, 1), (300, 2)]:
        indices = named_dither(name, palette="acep7").indices(np.full(shape, ONE // 2, np.int32))
        assert indices.shape == shape
        if indices.size >= 300 and name == "floyd-steinberg":
            assert indices.mean() == pytest.approx(0.5, abs=0.02)
