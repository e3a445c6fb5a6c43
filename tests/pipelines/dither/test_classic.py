"""The classic dither, against a plain model in Python integers."""

import math

import numpy as np
import pytest

from pipelines.dither.classic import classic_dither, classic_sqrt
from vecfix import FixError


def model_sqrt(raw):
    n = 16 * raw
    guess = 45056 if n >= 2**24 else 2816 if n >= 2**16 else 176 if n >= 2**8 else 11
    for _ in range(20):
        guess = guess and (guess + n // guess) // 2
    return 64 * guess


def model_dither(linear):
    """The bits, or (y, x) of the pixel where a stored error leaves int16."""
    height, width = linear.shape
    bits = np.zeros(linear.shape, bool)
    errors = [[0] * width for _ in range(height)]
    carry = 0
    for y in range(height):
        ahead = -1 if y % 2 else 1
        for x in range(width)[::ahead]:
            value = model_sqrt(int(linear[y, x])) + 2 * carry + 2 * errors[y][x]
            bits[y, x] = value >= 32768
            q = math.trunc((value - 65536 * (value >= 32768)) / 16)
            if x < width - 1:
                carry = math.trunc(7 * q / 2)
            stored = [carry]
            for column, weight in (x - ahead, 3), (x, 5), (x + ahead, 1):
                if y + 1 < height and 0 <= column < width:
                    errors[y + 1][column] += math.trunc(weight * q / 2)
                    stored.append(errors[y + 1][column])
            if not all(-32768 <= error <= 32767 for error in stored):
                return y, x
    return bits.tolist()


def dither_or_fault(linear):
    try:
        return classic_dither(linear).tolist()
    except FixError as fault:
        return fault.element


def test_the_root_matches_the_babylonian_method_around_every_swing():
    swings = [(k * k - 1) // 16 for k in range(2, 46341) if (k * k - 1) % 16 == 0]
    raws = [*range(300), 2**27 - 1, *(raw + step for raw in swings for step in (-1, 0, 1))]
    assert [classic_sqrt(raw) for raw in raws] == [model_sqrt(raw) for raw in raws]


@pytest.mark.parametrize("brightest", [2**10, 2**16, 2**18, 2**19, 2**21])
def test_random_frames_give_the_bits_or_the_overflow_of_the_model(brightest):
    random = np.random.default_rng(brightest)
    for _ in range(150):
        linear = random.integers(0, brightest, random.integers(1, 9, 2), dtype=np.int32)
        assert dither_or_fault(linear) == model_dither(linear)


def test_a_flat_frame_just_over_white_overflows_by_row_41():
    with pytest.raises(FixError, match="too bright") as fault:
        classic_dither(np.full((256, 512), int(1.05 * 65536), np.int32))
    assert fault.value.element[0] == 41


@pytest.mark.parametrize("raw", [-1, -(2**31), 2**27, 2**31 - 1])
def test_light_outside_the_range_of_the_root_is_a_fault(raw):
    assert dither_or_fault(np.array([[0, 0], [raw, 0]], np.int32)) == (1, 0)
