"""The random numbers, judged by statistics. Each limit is five standard deviations."""

import numpy as np
import pytest

from vecfix import Fix, Int32, kernel, random, random_bits

COUNT = 1 << 18
INDEX = np.arange(COUNT)
draw, draw_bits = kernel(random), kernel(random_bits)


def counters(place, varying):
    return [Int32(varying if each == place else 0) for each in range(4)]


def assert_even(cells, size):
    counts, mean = np.bincount(cells, minlength=size), len(cells) / size
    assert len(counts) == size
    assert abs(((counts - mean) ** 2 / mean).sum() - (size - 1)) < 5 * np.sqrt(2 * size)


@pytest.mark.parametrize("stride", [1, 4096])
@pytest.mark.parametrize("place", range(4))
def test_values_and_neighbouring_pairs_are_uniform_along_each_counter(place, stride):
    steps = draw(*counters(place, INDEX * stride)).raw
    assert_even(steps, 65536)
    assert_even((steps[0::2] >> 10) * 64 + (steps[1::2] >> 10), 4096)


def test_three_dimensions_of_a_path_are_independent():
    x, y, z = (draw(Int32(7), INDEX // 16, INDEX % 16, Int32(dimension)).raw >> 12 for dimension in range(3))
    assert_even(x * 256 + y * 16 + z, 4096)


@pytest.mark.parametrize("place", [0, 3])
def test_each_bit_of_a_counter_flips_each_bit_of_the_result_half_the_time(place):
    base = np.random.default_rng(0).integers(-(2**31), 2**31, 10_000, np.int32)
    flipped = base ^ (np.int32(1) << np.arange(32, dtype=np.int32))[:, None]
    changes = draw_bits(*counters(place, base)).raw ^ draw_bits(*counters(place, flipped)).raw
    shares = np.array([(changes >> bit & 1).mean(axis=1) for bit in range(32)])
    assert np.abs(shares - 0.5).max() < 5 * 0.5 / np.sqrt(len(base))


def test_a_prefix_can_be_extended_and_every_engine_agrees():
    pixel = Int32(INDEX[:1000] - 500)
    expected = random_bits(3, pixel, 5).raw
    np.testing.assert_array_equal(random_bits(5, prefix=random_bits(3, pixel)).raw, expected)
    for engine in "fused", "limbs":
        np.testing.assert_array_equal(draw_bits(3, pixel, 5, engine=engine).raw, expected)


def test_order_number_and_fractions_of_counters_all_matter():
    keys = [(0,), (0, 0), (0, 0, 0), (1, 2), (2, 1), (Fix(0.25),), (0.5,), (-1,), (-1, -1), (-1, 0)]
    assert len({int(random_bits(*key)) for key in keys}) == len(keys)
