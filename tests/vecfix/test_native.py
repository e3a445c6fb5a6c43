import threading
from types import ModuleType

import numpy as np
import pytest

from vecfix.native import native

pytestmark = pytest.mark.filterwarnings("error")
_LARGE = np.arange(1 << 18)
elsewhere = ModuleType("elsewhere")


@native
def _twice(value):
    return 2 * value


@native
def _weighted(array):
    total = 0
    for row in range(array.shape[0]):
        for column in range(array.shape[1]):
            total += _twice(array[row, column]) * (row + 10 * column)
    return total


@native
def _echo(a, b, c, d, e):
    return a, b, c, d, e is None


@native
def _fill(array, value):
    for index in range(len(array)):
        array[index] = value


def test_whole_numbers_keep_their_values():
    assert _echo(-(2**63), 2**63 - 1, np.uint8(200), True, None) == (-(2**63), 2**63 - 1, 200, 1, 1)


def test_arrays_of_any_layout_are_read_in_place():
    grid = np.arange(-12, 12, dtype=np.int16).reshape(4, 6)
    for array in grid, grid[:0], grid.T, grid[::-1, 1::2], np.broadcast_to(grid[0], (3, 6)):
        assert _weighted(array) == sum(2 * each * (y + 10 * x) for (y, x), each in np.ndenumerate(array))


def test_only_a_writable_array_is_written():
    array = np.zeros(5, np.int32)
    assert _fill(array[1:4], 7) is None
    array.flags.writeable = False
    with pytest.raises(Exception, match="readonly"):
        _fill(array, 1)
    assert array.tolist() == [0, 7, 7, 7, 0]


@pytest.mark.parametrize("argument", [[1], "1", 0.5, 2**63, np.zeros(1, object), np.zeros(1, ">i4"), np.int32])
def test_other_arguments_are_refused(argument):
    with pytest.raises(TypeError, match="a native function takes"):
        _fill(argument, 1)


def test_other_threads_run_meanwhile():
    @native
    def wait(flags, places):
        for step in range(1 << 33):
            flags[places[step & 1]] = 1  # for all the compiler knows, this changes the flag, so it is read each time
            if flags[0]:
                return True
        return False

    def answer():
        while not flags[1]:
            pass
        flags[0] = 1

    flags = np.zeros(2, np.int64)
    threading.Thread(target=answer, daemon=True).start()
    assert wait(flags, np.ones(2, np.int64))


@pytest.mark.parametrize("function", [lambda n: len(np.empty(n)), lambda n: _LARGE[n]])
def test_code_that_needs_this_process_is_refused(function):
    with pytest.raises(TypeError, match="a native function can"):
        native(function)(3)


def test_constants_from_any_file_and_from_closures_are_never_stale(tmp_path, monkeypatch):
    def scaler(factor):
        return native(lambda value: factor * _twice(value) + elsewhere.TERM)

    monkeypatch.setenv("VECFIX_CACHE_DIR", str(tmp_path))
    for factor, term in (3, 1), (4, 1), (4, 2):
        elsewhere.TERM = term
        assert scaler(factor)(5) == factor * 10 + term
