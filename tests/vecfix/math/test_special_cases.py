"""Exact values, faults, and the kinds of argument that the functions take."""

import math

import numpy as np
import pytest

import vecfix
from vecfix import PI, TAU, Fix, FixError, Int32, Vec3, kernel

STEP = 2.0**-16


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("sin", [0], 0),
        ("sin", [PI], 0),
        ("sin", [PI / 2], 1),
        ("cos", [0], 1),
        ("cos", [TAU], 1),
        ("tan", [0], 0),
        ("atan2", [0, 0], 0),
        ("atan2", [0, -1], float(PI)),
        ("exp", [0], 1),
        ("exp", [-32768], 0),
        ("log", [1], 0),
        ("pow", [0, 0], 1),
        ("pow", [0, STEP], 0),
        ("pow", [-7.3, 0], 1),
        ("pow", [32768 - STEP, 1], 32768 - STEP),
        ("pow", [-32768, 1], -32768),
        ("pow", [-2, -3], -0.125),
        ("pow", [10000, 0.5], 100),
        ("pow", [0.5, 30000], 0),
        ("pow", [-1, 32767], -1),
        ("mix", [-32768, 32767, 0], -32768),
        ("mix", [-32768, 32767, 1], 32767),
        ("smoothstep", [-30000, 30000, 0], 0.5),
        ("smoothstep", [2, 1, 1], 1),
        ("length", [18000, 24000], 30000),
        ("length", [1, 1, 1, 1], 2),
        ("length", [Vec3(3, 4, 12)], 13),
    ],
)
def test_exact_values(name, arguments, expected):
    assert float(getattr(vecfix, name)(*arguments)) == expected


def test_the_constants_are_the_nearest_steps():
    assert (PI.raw, TAU.raw) == (round(math.pi * 65536), round(math.tau * 65536))


def test_whole_powers_of_whole_numbers_are_exact():
    x, y = np.array([(x, y) for x in range(-181, 182) for y in range(16) if -32768 <= x**y < 32768]).T
    np.testing.assert_array_equal(vecfix.pow(x, y).to_float(), x**y)


def test_sin_is_odd_and_cos_is_even():
    x = Fix(np.random.default_rng(0).uniform(0, 32767, 20_000))
    assert ((vecfix.sin(-x) == -vecfix.sin(x)) & (vecfix.cos(-x) == vecfix.cos(x))).all()


@pytest.mark.parametrize("engine", [None, "fused", "limbs"])
@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("log", [0], "logarithm of zero"),
        ("log", [-1], "negative"),
        ("exp", [math.log(32768) + STEP], "too large"),
        ("pow", [2, 15], "too large"),
        ("pow", [0.001, -30000], "too large"),
        ("pow", [-2, 0.5], "not whole"),
        ("pow", [0, -1], "zero to a negative power"),
        ("tan", [math.pi / 2], "right angle"),
        ("sqrt", [-1], "negative"),
        ("mod", [1, 0], "zero"),
        ("ceil", [32767.5], "overflow"),
        ("mix", [0, 30000, 2], "overflow"),
        ("length", [30000, 30000], "overflow"),
    ],
)
def test_a_fault_names_the_function_the_element_and_the_cause(name, arguments, reason, engine):
    function, columns = getattr(vecfix, name), [Fix([1, argument]) for argument in arguments]
    with pytest.raises(FixError, match=reason) as caught:
        kernel(lambda *columns: function(*columns))(*columns, engine=engine) if engine else function(*columns)
    assert (caught.value.operation, caught.value.element) == (name, (1,))


def test_the_zero_vector_has_no_unit():
    with pytest.raises(FixError, match=r"^unit .*no direction"):
        Vec3(0, 0, 0).unit()


def test_a_vector_in_any_place_works_by_component():
    v = Vec3(-1, 0.5, 2)
    assert vecfix.clamp(v).to_float().tolist() == [0, 0.5, 1]
    assert vecfix.mix(0, v, Fix([0, 0.5])).to_float().tolist() == [[0, 0, 0], [-0.5, 0.25, 1]]
    assert vecfix.pow(4, v).to_float().tolist() == [0.25, 2, 16]


def test_clamp_and_mod_keep_whole_numbers_whole():
    for result in vecfix.clamp(Int32([-100_000, 100_000]), 0, 3), vecfix.mod(Int32([-100_000, 100_003]), 4):
        assert isinstance(result, Int32)
        assert result.tolist() == [0, 3]


def test_no_power_that_is_too_large_slips_through():
    rng, power = np.random.default_rng(0), kernel(vecfix.pow)
    x, y = (Fix.from_raw(rng.integers(1, 2**31, 1500) >> rng.integers(0, 20, 1500)).to_float() for _ in range(2))
    y *= np.where(x < 1, -1, 1)
    too_large = y * np.log2(x) > 15.001
    assert too_large.sum() > 500
    for base, exponent in zip(x[too_large], y[too_large], strict=True):
        with pytest.raises(FixError, match="too large"):
            power(Fix(base), Fix(exponent))
