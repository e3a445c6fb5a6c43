"""The sampler's points are stratified within a pixel, and among neighbouring pixels."""

import numpy as np
import pytest

from pipelines.shading.sampler import Sequence
from vecfix import Int32, kernel


@kernel
def points(x, y, samples, sample, depth):
    sampler = Sequence.of(Int32(7), x, y, samples).at(sample, depth)
    return (
        *sampler.get_2d("bounce"),
        *sampler.get_2d("sky", is_fine=True),
        sampler.get_1d("roulette"),
        sampler.get_third("bounce"),
    )


def drawn(*arguments):
    return [each.to_float() / 16384 for each in points(*map(Int32, arguments))]


def is_net(u, v):
    """True if every box of a power-of-two shape, and of one point's area, has one point."""
    count = u.size
    columns = 2 ** np.arange(count.bit_length())
    return all(len(set(zip((u * n // 1).flat, (v * count / n // 1).flat, strict=True))) == count for n in columns)


@pytest.mark.parametrize("depth", [0, 1, 9])
def test_every_bounce_is_stratified(depth):
    u, v, fine_u, fine_v, single, third = drawn(16000, 333, 256, np.arange(256), depth)
    assert is_net(u, v) and is_net(fine_u, fine_v)
    assert sorted(single * 256 // 1) == list(range(256))
    assert is_net(u[third < 0.25], v[third < 0.25])


def test_any_count_of_samples_chooses_evenly():
    for x in range(8):
        assert abs((drawn(x, 0, 96, np.arange(96), 0)[-1] < 0.3).sum() - 0.3 * 96) < 2


def test_dimensions_and_bounces_are_unrelated():
    numbers = [each for depth in range(3) for each in drawn(5, 6, 4096, np.arange(4096), depth)]
    assert np.abs(np.corrcoef(numbers) - np.eye(18)).max() < 0.1


def test_neighbours_fill_each_others_gaps_so_the_error_is_blue():
    y, x, sample = np.mgrid[:64, :64, :4]
    u, v, *_ = drawn(x, y, 4, sample, 2)
    assert is_net(u[8:12, 4:8], v[8:12, 4:8])
    error = (u * u + v * v < 1).mean(axis=2) - np.pi / 4
    power, frequency = np.abs(np.fft.fft2(error)) ** 2, np.hypot(*np.meshgrid(*[np.fft.fftfreq(64)] * 2))
    assert power[frequency < 0.1].mean() < 0.6 * power.mean()
