"""The dither steps give the host's bits, when their graphs are run pixel by pixel on Python integers."""

import numpy as np
import pytest

from hack_target.errors import HackError
from pipelines.dither import named_dither
from pipelines.dither.classic import classic_dither
from pipelines.dither.diffusion import tone_thresholds
from pipelines.dither.tone import Toned
from pipelines.hack_rom import screen_program
from pipelines.hack_rom.diffusion import reaches_threshold
from pipelines.runtime.program import Program
from vecfix import Fix, FixError, Int32, kernel
from vecfix.reference import replay


def showing(linear):
    """The program whose frame is this raw light."""
    planes = [Fix.from_raw(plane.copy()) for plane in np.atleast_3d(linear).transpose(2, 0, 1)]
    return Program.of(kernel(lambda x, y: [plane[y, x] for plane in planes]).bind, linear.shape[1::-1])


def scanned(linear, dither):
    program = screen_program(showing(linear), dither)
    inputs, bits = [np.array(raw) for raw in program.inputs], np.empty(linear.shape[:2], bool)
    for y in range(program.height):
        for x in range(program.width)[:: -1 if y % 2 else 1]:
            inputs[:2] = np.array(x), np.array(y)
            results = replay(program.graph, inputs, ())
            bits[y, x] = results[0]
            for carry in program.carries:
                inputs[carry.slot] = np.array(results[carry.result])
            for store in program.stores:
                if store.when is None or results[store.when]:
                    assert results[store.index] >= 0
                    inputs[store.slot][results[store.index]] = results[store.value]
            for slot, (low, high) in program.bounds.items():
                assert low <= inputs[slot].min() <= inputs[slot].max() <= high
    return bits


def light(*shape):
    """Some of it is pure black or white, and some is beyond them."""
    return np.random.default_rng(shape).integers(-9000, 75000, shape, dtype=np.int32)


@pytest.mark.parametrize("name", ["floyd-steinberg", "atkinson", "stucki", "bayer", "bayer4", "threshold"])
@pytest.mark.parametrize("shape", [(1, 1), (30, 1), (20, 2), (15, 3), (12, 4), (18, 19), (7, 9, 3)])
def test_named_dithers_give_the_hosts_bits(name, shape):
    linear, dither = light(*shape), named_dither(name)
    assert np.array_equal(scanned(linear, dither), dither(linear))


@pytest.mark.parametrize("shape", [(1, 1), (20, 1), (20, 2), (18, 19)])
@pytest.mark.parametrize("dither", [classic_dither, Toned(classic_dither, -0.7, 1.4)], ids=["plain", "toned"])
def test_classic_gives_the_hosts_bits(shape, dither):
    linear = light(*shape).clip(0, 65536) // 2
    assert np.array_equal(scanned(linear, dither), dither(linear))


@pytest.mark.parametrize("spot", [-1, 300_000, 500_000, 900_000, 3_000_000, 2**27 - 1, 2**27])
def test_classic_faults_just_where_the_host_does(spot):
    def outcome(dither, *args):
        try:
            return dither(linear, *args).tolist()
        except FixError as error:
            return "negative" if "negative" in error.reason else error.reason

    for place in np.ndindex(3, 3):
        linear = np.full((3, 3), 40_000, np.int32)
        linear[place] = spot
        assert outcome(scanned, classic_dither) == outcome(classic_dither)


@pytest.mark.parametrize("noise", [0, -1, 2**31 - 1, -(2**31), 123456789])
def test_the_threshold_is_the_hosts_at_every_level(noise):
    lowest, spread = tone_thresholds().reshape(-1, 2)[1:-1].astype(np.int64).T
    least_white = lowest + (noise % 2**32 * spread >> 32)
    values = Int32(least_white + np.array([[-40_000], [-1], [0], [40_000]]))
    reached = kernel(reaches_threshold)(values, Int32(np.arange(1, 65536)), Int32(noise)).to_bool()
    assert not reached[:2].any()
    assert reached[2:].all()


@pytest.mark.parametrize(
    ("exposure", "contrast"), [(0, 1), (1, 1), (-0.3, 2.5), (5.7, 1), (-15.5, 1), (32, 1), (-32, 0)]
)
def test_tone_is_the_hosts_over_the_whole_range(exposure, contrast):
    random = np.random.default_rng(1)
    linear = random.integers(-(2**28), 2**31, (1, 2000, 3), np.int32) >> random.integers(0, 32, (1, 2000, 3), np.int32)
    toned = Toned(classic_dither, exposure, contrast)
    levels = kernel(toned.pixel_light)([Int32(linear[..., channel]) for channel in range(3)], engine="limbs")
    assert np.array_equal(levels.raw, toned.light(linear))


def test_gamma_gives_the_hosts_bits():
    linear, dither = light(9, 11, 3), named_dither("floyd-steinberg", contrast=1.3, gamma=2.2)
    assert np.array_equal(scanned(linear, dither), dither(linear))


def test_refuses_a_palette():
    with pytest.raises(HackError, match="cannot show palette gray4"):
        screen_program(showing(light(2, 2)), named_dither(palette="gray4"))


def test_refuses_a_table_that_cannot_fit():
    with pytest.raises(HackError, match=r"16,384 cells.*--dither"):
        screen_program(showing(light(2, 2)), named_dither("blue-noise"))
