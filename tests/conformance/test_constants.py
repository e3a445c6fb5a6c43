"""Python numbers beside values, against Fractions."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import vecfix
from vecfix import Fix, FixError, Int32, Vec3, clamp, div, maximum, minimum, mix, mul, product, smoothstep

ONE, MIN, MAX = 2**16, -(2**31), 2**31 - 1
STEP = Fraction(1, ONE)
_RNG = np.random.default_rng(12)
RAWS = [0, 1, -1, 2, 66, ONE, -ONE, 1000 * ONE, MAX, MIN, *(_RNG.integers(MIN, MAX, 31) >> np.arange(31)).tolist()]
UNHELD = [0.00002, -1e-6, 0.001, 0.003, 1e-9, 3e-10, 1e-30, 1e5, -1e6, 40000.7, 3e9, 1e30, 10**400, 100_000, 32768]
UNHELD += [Fraction(1, 3000), Fraction(1, 10**400), np.float32(1e-5), np.int64(10**7), Decimal("0.0007")]
ARITHMETIC = {
    "x * c": operator.mul,
    "x / c": operator.truediv,
    "c / x": lambda x, c: c / x,
    "x // c": operator.floordiv,
    "c // x": lambda x, c: c // x,
    "x % c": operator.mod,
    "c % x": lambda x, c: c % x,
}
RELATIONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne


def exact(number):
    return Fraction(number.item() if isinstance(number, np.generic) else number)


def fractions(value):
    return [raw * STEP for raw in value.raw.ravel().tolist()]


def fits(number):
    return MIN <= number * ONE <= MAX


def fitting(function, constant):
    """The raw values whose result fits, those results, and the other raw values."""
    results = {raw: function(raw * STEP, exact(constant)) for raw in RAWS if raw}
    good = {raw: result for raw, result in results.items() if fits(result)}
    return list(good), list(good.values()), [raw for raw, result in results.items() if abs(result) > 32769]


def assert_close(value, expected, share=1e-6, steps=1):
    for got, wanted in zip(fractions(value), expected, strict=True):
        assert abs(got - wanted) <= abs(wanted) * Fraction(share) + steps * STEP, (float(got), float(wanted))


@pytest.mark.parametrize("name", ARITHMETIC)
def test_a_result_is_right_or_a_fault(name):
    function = ARITHMETIC[name]
    for constant in UNHELD:
        if name == "c % x" and abs(constant) > 2**44:
            continue
        raws, expected, overflowing = fitting(function, constant)
        assert_close(function(Fix.from_raw(raws), constant), expected, share=0 if name[2:4] in ("//", "% ") else 1e-6)
        for raw in overflowing[:4]:
            with pytest.raises(FixError, match="overflow"):
                function(Fix.from_raw(raw), constant)


@pytest.mark.parametrize("constant", [0.00002, -1e6])
def test_every_engine_agrees(on_engine, constant):
    halves = ("x * c", "x % c", "c % x"), ("x / c", "x // c"), ("c / x", "c // x")
    for names in halves:
        functions = [ARITHMETIC[name] for name in names]
        raws = sorted(set.intersection(*(set(fitting(each, constant)[0]) for each in functions)))[:16]
        results = on_engine(lambda x, functions=functions: [each(x, constant) for each in functions])(
            Fix.from_raw(raws)
        )
        for function, result in zip(functions, results, strict=True):
            assert result.tolist() == function(Fix.from_raw(raws), constant).tolist()
    with pytest.raises(FixError):
        on_engine(lambda x: x * 1e5)(Fix([0.25, 1]))


def test_whole_results_are_exact():
    assert (Fix([1000, -3000]) * 0.001).tolist() == [1, -3] and (Fix(1000) * 0.003).tolist() == 3
    assert (Fix(2**-6) / 1e-6).tolist() == 15625 and (1e6 / Fix(50)).tolist() == 20000
    assert (Int32(3_000_000) * 1e-6).tolist() == 3 and (Int32(2 * 10**9) / 10**10).raw == ONE // 5
    assert mul(1e-6, 1e6).tolist() == div(1e-6, 1e-6).tolist() == 1 and (Fix(0) * 1e300).tolist() == 0
    assert (Int32(7_000_000) / 100_000).tolist() == 70 and (10**10 / Int32(10**7)).tolist() == 1000


def test_a_whole_dividend_need_not_fit(on_engine):
    assert on_engine(lambda n: n / 1000.5)(Int32([2001 * 10**4, -2001])).tolist() == [20000, -2]


def test_modes_apply():
    x = Fix([1, -1, 0])
    assert mul(x, 1e10, overflow="saturate").raw.tolist() == [MAX, MIN, 0]
    assert div(-1e30, x[:2], overflow="saturate").raw.tolist() == [MIN, MAX]
    rounded = [mul(x, 0.00004, rounding=way).raw.tolist() for way in ("zero", "floor", "nearest")]
    assert rounded == [[2, -2, 0], [2, -3, 0], [3, -3, 0]]


@pytest.mark.parametrize("name", ARITHMETIC)
def test_held_numbers_keep_their_bits_even_among_others(name):
    function, x, numbers = ARITHMETIC[name], Fix(0.3), [0.1, -0.0078, 2**-14, 321.123, 0.001, 0.00002]
    together = function(x, np.array(numbers))
    assert together.tolist() == [function(x, number).tolist() for number in numbers]
    assert together.tolist()[:4] == function(x, Fix(numbers[:4])).tolist()


@pytest.mark.parametrize("number", [math.inf, math.nan])
def test_a_product_needs_a_finite_number(number):
    with pytest.raises(FixError, match="does not fit"):
        Fix(1) * number


@pytest.mark.parametrize("kind", [Fix, Int32])
def test_comparisons_are_exact(kind):
    raws = [*RAWS, 6553, 6554]
    x = kind.adopt(np.array(raws))
    values = fractions(x) if kind is Fix else raws
    others = [0.1, 0.5, 1, -32768, 32768.0, 2**31, -(2**31), 1 + Fraction(1, 10**30), math.inf, -math.inf, math.nan]
    for constant in UNHELD + others:
        plain = constant if isinstance(constant, float) else exact(constant)
        for relation in RELATIONS:
            assert relation(x, constant).tolist() == [relation(value, plain) for value in values], (relation, constant)
    assert (np.array([1e-6, 1e10, -math.inf]) > kind(0)).tolist() == [True, True, False]


def test_limits_on_every_engine(on_engine):
    def limits(x):
        return x < 1e-6, x != 1e10, minimum(x, 1e10), maximum(-math.inf, x), clamp(x, 1e-6, 10**20), minimum(x, 1e-6)

    results = [each.tolist() for each in on_engine(limits)(Fix([-32768, 0, 5]))]
    same = [-32768, 0, 5]
    assert results == [[True, True, False], [True] * 3, same, same, [2**-16, 2**-16, 5], [-32768, 0, 0]]


def test_only_the_result_of_a_limit_has_to_fit():
    assert minimum(Int32([100_000, -3]), 0.5).tolist() == [0.5, -3] and maximum(Int32(-(10**6)), 0.5).tolist() == 0.5
    assert minimum(Int32(100_000), 10**20).tolist() == 100_000 and minimum(Int32(7), math.inf).tolist() == 7
    assert clamp(1e10, 0, Fix(2)).tolist() == 2 and minimum(1e10, 3).tolist() == 3
    assert maximum(Fix(0), 0.1).raw == 6554 and minimum(Fix(1), Fraction(-1, 10**9)).raw == -1
    for impossible in (1e10, math.inf, math.nan):
        with pytest.raises(FixError, match="does not fit"):
            maximum(Fix(1), impossible)
    with pytest.raises(FixError):
        minimum(Int32(100_000), 1e10)


def test_vectors_and_blends_on_every_engine(on_engine):
    def results(x):
        v = Vec3(x, x * 0 + 0.125, -x)
        vectors = (v * (0.00002, 1e5, 1)).y, (v / 1e6).z, v.cross((0, 0.00002, 0)).z
        wide = v.dot((0.00002, 1e5, 1e-6)), product(x, 0.00002).over(0.001)
        return *vectors, *wide, mix(0, x, 0.00002), mix(1e-6, 1e5, x >> 17)

    for x, *got in zip([30000, -1024], *on_engine(results)(Fix([30000, -1024])), strict=True):
        expected = 12500, -x / 1e6, x * 0.00002, x * 0.000019 + 12500, x * 0.02, x * 0.00002, 1e5 * x / 2**17
        for value, wanted in zip(got, expected, strict=True):
            assert_close(value, [Fraction(wanted)], steps=1.5)


@pytest.mark.parametrize(
    "edges",
    [(0, 1e-4), (3e-5, -2e-5), (0, 1e-12), (-1e-12, 3e-12), (-1e5, 1e5), (0.001, 0.5), (1e-6, 20000), (-1e10, 3e10)],
)
def test_smoothstep_uses_its_edges_in_full(edges):
    raws = [*RAWS, *range(-8, 8)]
    start, end = map(Fraction, edges)
    ramps = [min(max((raw * STEP - start) / (end - start), 0), 1) for raw in raws]
    assert_close(smoothstep(*edges, Fix.from_raw(raws)), [t * t * (3 - 2 * t) for t in ramps], share=1e-4, steps=2)


def test_powers_and_roots_use_a_number_in_full():
    powers = [-0.5, 0.25, 0.5, 1]
    assert_close(vecfix.pow(1e-6, Fix(powers)), [Fraction(1e-6**power) for power in powers])
    assert_close(vecfix.pow(1e6, Fix(powers[:3])), [Fraction(1e6**power) for power in powers[:3]])
    assert_close(vecfix.log([1e-6, 2, 1e30]), [Fraction(math.log(each)) for each in (1e-6, 2, 1e30)])
    assert_close(vecfix.sqrt([1e-6, 1e6]), [Fraction(1, 1000), 1000])


@pytest.mark.parametrize("name", ["minimum", "maximum", "add", "sub", "mul", "div", "mod", "pow", "atan2"])
@pytest.mark.parametrize("other", [2, 0.5, Fix(3), Int32(2), (1, 2, 3), np.array([1.5, 2, 3]), Vec3(3, 2, 1)])
def test_a_vector_may_be_either_argument(name, other):
    function, v = getattr(vecfix, name), Vec3(1, 4, 2)
    pairs = list(zip(v, Vec3.of(other), strict=True))
    assert function(v, other).to_float().tolist() == [function(a, b).tolist() for a, b in pairs]
    assert function(other, v).to_float().tolist() == [function(b, a).tolist() for a, b in pairs]


def test_the_maximum_of_a_vector():
    assert maximum(Vec3(1, -1, 2), 0).to_float().tolist() == [1, 0, 2]
    assert (7 % Vec3(2, 4, 5) + 7 // Vec3(2, 4, 5)).to_float().tolist() == [4, 4, 3]
