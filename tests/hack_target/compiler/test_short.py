"""Operations whose ranges fit one word, on the emulator against Python integers."""

import numpy as np
import pytest

from tests.conformance.hack import run_on_hack
from vecfix import Int32, kernel, product

RANGES = (0, 255), (0, 8191), (-2048, 6143), (-300, 200), (0, 65535), (-32768, 32767), (-65536, -1), (-70000, 900_000)


def values(low, high, seed=0):
    cells = np.random.default_rng(seed).integers(low, high + 1, (3, 8))
    cells[0, :2] = low, high
    return cells


@pytest.mark.parametrize("bounds", [*RANGES, (-(2**31), 2**31 - 1)])
def test_shifts_by_a_constant(bounds):
    def shifts(a):
        most = 31 - max(map(abs, bounds)).bit_length()
        return [a >> count for count in range(32)] + [a << count for count in range(most)]

    cells = values(*bounds)
    assert np.array_equal([each.raw for each in run_on_hack(kernel(shifts), Int32(cells))], shifts(cells))


@pytest.mark.parametrize("bounds", [((0, 255), (0, 255)), ((-100, 90), (-70, 3)), ((0, 9), (-3000, 3000))])
def test_products(bounds):
    def sums(a, b):
        mixed = (product(b, Int32(-3)) - product(a, b) + product(a, Int32(7))).narrow(0).steps
        return a * b, a * -107, a * 255 + b, mixed

    a, b = (values(*each, seed) for seed, each in enumerate(bounds))
    found = [each.raw for each in run_on_hack(kernel(sums), Int32(a), Int32(b))]
    assert np.array_equal(found, [a * b, a * -107, a * 255 + b, 7 * a - 3 * b - a * b])
