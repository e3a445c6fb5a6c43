import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from vecfix import Fix, FixError, Int32, Mask, Vec3, add, kernel, product, where


def test_values_round_to_the_nearest_step_with_ties_to_even():
    assert Fix([0.5 / 65536, 1.5 / 65536, -2.5 / 65536, 3, -32768]).raw.tolist() == [0, 2, -2, 3 << 16, -(2**31)]
    assert Fix(Fraction(1, 3)).raw == 21845
    assert Fix([1.5, 2.25]).to_float().tolist() == [1.5, 2.25]


@pytest.mark.parametrize("value", [32768, -32768.01, math.nan, math.inf, 10**400, 1e308])
def test_a_value_that_does_not_fit_is_refused(value):
    with pytest.raises(FixError, match=r"element \[1\].*does not fit"):
        Fix([0, value])


@pytest.mark.parametrize(
    "make", [lambda: Fix("1"), lambda: Fix(1j), lambda: Fix(None), lambda: Int32(1.5), lambda: Mask(2)]
)
def test_the_wrong_kind_of_thing_is_refused(make):
    with pytest.raises(TypeError):
        make()


def test_a_python_number_that_fits_is_converted_first():
    a = Fix([1, 2])
    assert (0.1 * a).raw.tolist() == [6554, 13108]
    assert (7 - a).tolist() == [6, 5] and (1 / a).tolist() == [1, 0.5] and (7 % (a + 1)).tolist() == [1, 1]
    assert (np.array([1.5, 2]) * a).tolist() == [1.5, 4] and (np.float64(2) * a).tolist() == [2, 4]
    with pytest.raises(FixError, match="would become zero"):
        a + 1e-6
    with pytest.raises(FixError, match="does not fit"):
        a - 100_000


def test_int32_mixes_with_fix():
    n = Int32([7, -7])
    assert isinstance(n * 2, Int32) and (n // 2).tolist() == [3, -4] and (n % 2).tolist() == [1, 1]
    assert (
        (n / 2).tolist() == [3.5, -3.5] and (n + 0.5).tolist() == [7.5, -6.5] and (n / Fix(0.5)).tolist() == [14, -14]
    )
    assert (Int32(100_000) * Fix(0.25)).tolist() == 25_000
    assert (Fix([-1.5, 3]) ** 3).tolist() == [-3.375, 27] and (Fix(-7) // 2).tolist() == -4


def test_numpy_habits():
    grid = Fix([[1], [2]]) * Fix([1, 2, 3])
    assert grid.shape == (2, 3) and len(grid) == 2 and grid[1, ::2].tolist() == [2, 6]
    assert grid[grid > 3].tolist() == [4, 6] and grid[0][Int32([2, 0])].tolist() == [3, 1]
    assert np.asarray(grid).sum() == 18 and float(grid[0, 0]) == 1 and (grid >= 1).all()
    assert repr(Fix([1.5, 2.25])) == "Fix([1.5 , 2.25])" and repr(grid[0] > 2) == "Mask([False, False,  True])"
    assert pickle.loads(pickle.dumps(grid)).tolist() == grid.tolist()


def test_values_are_immutable():
    source = np.array([1, 2], np.int32)
    a = Fix.from_raw(source)
    source[0] = 9
    assert a.raw.tolist() == [1, 2]
    for array in a.raw, a.limbs:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_python_cannot_test_a_mask():
    with pytest.raises(TypeError, match=r"where\(mask"):
        bool(Fix([1, 2]) > 1)
    with pytest.raises(TypeError, match=r"vecfix\.sin"):
        kernel(math.sin)(Fix(1))


def test_a_fault_names_the_operation_the_line_and_the_element():
    with pytest.raises(FixError, match=r"div at .*test_numbers.py:\d+, element \[1, 0\]: division by zero") as caught:
        3 / Fix([[1, 2], [0, 0]])
    assert caught.value.source.lines[0].text == "3 / Fix([[1, 2], [0, 0]])"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="'saturate'"):
        add(Fix(1), 1, overflow="clamp")


def test_a_wide_sum_cancels_exactly():
    big = Fix(30000)
    assert (product(big, big) - product(big, big + 2**-16) + 1).narrow().raw == 65536 - 30000


def test_vectors():
    v = Vec3.of([[3, 4, 12], [0, 0, 30000]])
    assert v.length().tolist() == [13, 30000] and v.dot((1, 0, -1)).tolist() == [-9, -30000]
    assert v[0].cross((1, 0, 0)).to_float().tolist() == np.cross([3, 4, 12], [1, 0, 0]).tolist()
    assert (Fix([1, 0]) * v + 1).to_float().tolist() == [[4, 5, 13], [1, 1, 1]]
    assert where(v.x > 0, v.unit() * 13, 0).to_float() == pytest.approx(np.array([[3, 4, 12], [0, 0, 0]]), abs=1e-3)
    assert Vec3(1, 2, 3)[1].tolist() == 2


@pytest.mark.parametrize("exponent", [3, np.int8(3), 3.0, np.float32(3)])
def test_any_whole_number_is_an_exponent(exponent):
    assert (Fix([1.5, -2]) ** exponent).tolist() == [3.375, -8]
    assert type(Int32(2) ** exponent) is (Fix if isinstance(exponent, float | np.floating) else Int32)


@pytest.mark.parametrize("exponent", [0.5, -1, math.nan, math.inf])
def test_other_exponents_point_to_pow(exponent):
    with pytest.raises(TypeError, match=r"vecfix\.pow"):
        Fix(2) ** exponent


def test_builtins_treat_numbers_as_they_do_floats():
    assert tuple(map(float, divmod(Fix(-7.5), 2))) == divmod(-7.5, 2)
    assert tuple(map(float, divmod(7, Fix(-2.5)))) == divmod(7, -2.5)
    assert f"{Fix(1.25):6.3f} {Int32(255):x} {Fix(1.5)}" == " 1.250 ff Fix(1.5)"
    assert all(value not in [None] and value != None for value in (Fix(1), Mask(True), Vec3(1, 2, 3)))  # noqa: E711


def test_values_are_made_from_lists_of_single_values():
    assert Mask(list(Fix([1, 3]) > 2)).tolist() == [False, True]
    assert Int32(np.array([np.int8(1), 2], object)).tolist() == [1, 2]


def test_an_unpickled_value_is_read_only():
    copy = pickle.loads(pickle.dumps(Fix([1.5]) + 1))
    assert copy.tolist() == [2.5]
    assert not copy.raw.flags.writeable and not copy.limbs.flags.writeable


def test_a_vector_has_the_operators_of_its_components():
    assert (+Vec3(1.5, -3, 5) // 2).to_float().tolist() == [0, -2, 2]
    assert (Vec3(1.5, -3, 5) ** 2).to_float().tolist() == [2.25, 9, 25]


@pytest.mark.parametrize("other", [(1e-7, 1, 1), [Fix(1), 1e-7, 1], np.array([1, 1, 1e-7])])
def test_a_number_added_to_a_vector_may_not_become_zero(other):
    with pytest.raises(FixError, match="would become zero"):
        Vec3(1, 2, 3) + other


def test_where_does_not_guess_what_a_list_of_numbers_means():
    values = Fix([1, 2])
    with pytest.raises(TypeError, match="one array or several values"):
        where(values > 1, values, [3, 4])
    assert [each.tolist() for each in where(values > 1, [values, 0], [3, 4])] == [[3, 2], [4, 0]]
