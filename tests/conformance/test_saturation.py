"""A trace that saturates, against float64 clipped to the range, on every back end."""

import numpy as np
import pytest

import vecfix
from tests.conformance.hack import BACK_ENDS, run_on
from vecfix import Fix, FixError, Vec2, kernel
from vecfix.tracing import active_trace

STEP = 2.0**-16
EDGES = [-32768, -200, -3, -1, -STEP, 0, STEP, 1, 1.5708, 12, 200, 32767.5]


def operators(_, a, b):
    return a + b, a - b, a * b, a / b, a // b, -a, abs(a), a * 1e5, 1e5 / b, a / 0, a - 4e4, a**3


def powers(m, a, b):
    return m.exp(a), m.exp2(a), m.log(abs(a)), m.log2(abs(a)), m.pow(a, m.floor(b)), m.ceil(a)


def others(m, a, b):
    if m is np:
        return np.tan(a), np.sinh(a), abs(a) ** -0.5, np.hypot(a, b), a / np.hypot(a, b), a // 1
    return m.tan(a), m.sinh(a), m.inversesqrt(abs(a)), m.length(a, b), Vec2(a, b).unit().x, Fix(a.to_int())


def saturating(function):
    def traced(*arguments):
        active_trace().saturates = True
        return function(*arguments)

    return kernel(traced)


@pytest.mark.parametrize("engine", BACK_ENDS)
@pytest.mark.parametrize("function", [operators, powers, others])
def test_results_are_the_largest_of_their_sign(engine, function):
    a, b = map(Fix, np.meshgrid(EDGES, EDGES))
    with np.errstate(all="ignore"):
        exact = np.nan_to_num(function(np, a.to_float(), b.to_float())).clip(-32768, 32768 - STEP)
    results = run_on(engine, saturating(lambda a, b: function(vecfix, a, b)), a, b)
    for result, expected in zip(results, exact, strict=True):
        np.testing.assert_allclose(result.to_float(), expected, rtol=1e-6, atol=3 * STEP)


def test_a_wrapping_quotient_by_zero_keeps_its_sign():
    quotient = saturating(lambda a: vecfix.div(a, 0, overflow="wrap"))(Fix([-1, 0, 1]), engine="limbs")
    assert quotient.raw.tolist() == [-(2**31), 0, 2**31 - 1]


@pytest.mark.parametrize("function", [vecfix.sqrt, vecfix.log, vecfix.acos, lambda a: vecfix.pow(a, 0.5)])
def test_what_has_no_value_still_faults(function):
    with pytest.raises(FixError):
        saturating(function)(Fix(-2), engine="limbs")
