"""Noise against float64 interpolation of its lattice."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pipelines import sdf
from vecfix import Fix, Vec3, random

POINTS = Fix(np.random.default_rng(3).uniform(-50, 50, (3, 500))).to_float()


def float_noise(points, seed):
    cells, part = np.floor(points).astype(int), points % 1
    eased, total = 3 * part**2 - 2 * part**3, 0
    for corner in product((0, 1), repeat=len(points)):
        offset = np.array(corner)[:, None]
        total += np.where(offset, eased, 1 - eased).prod(axis=0) * random(seed, *(cells + offset)).to_float()
    return total


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_noise(dimensions):
    points = POINTS[:dimensions]
    assert_allclose(sdf.noise(*points, seed=5).to_float(), float_noise(points, 5), atol=2e-4)


def test_fbm_of_a_vector():
    expected = sum(float_noise(POINTS * 2**octave, 5 + octave) / 2**octave for octave in range(3)) / 1.75
    assert_allclose(sdf.fbm(Vec3(*POINTS), octaves=3, seed=5).to_float(), expected, atol=2e-4)


def test_fbm_stays_in_range_at_the_ends_of_the_number_line():
    values = sdf.fbm(Fix([-32768, 32767.9999]), octaves=14)
    assert ((values > 0) & (values < 1)).all()


def test_bad_arguments():
    with pytest.raises(ValueError, match="1 to 14"):
        sdf.fbm(1, octaves=0)
    with pytest.raises(TypeError, match="at least one coordinate"):
        sdf.noise()
