import numpy as np
import pytest

from tests.conformance.operations import OPERATIONS, operand_rows
from vecfix import Fix, branch, kernel, loop
from vecfix.limbs import planes


class Audited(np.ndarray):
    """Checks each numpy operation against the same one in 64 bits, and counts the lanes that it works on."""

    __array_priority__ = 1
    work = 0

    def __array_ufunc__(self, ufunc, method, *inputs, out=None, **options):
        inputs = [np.asarray(each) if isinstance(each, np.ndarray) else each for each in inputs]
        result = np.asarray(getattr(ufunc, method)(*inputs, **options))
        assert result.dtype in (np.int16, np.bool_), f"{ufunc.__name__} gave {result.dtype}"
        if result.dtype == np.int16:
            exact = getattr(ufunc, method)(*(np.asarray(each, np.int64) for each in inputs), **options)
            assert np.array_equal(result, exact), f"{ufunc.__name__} wrapped"
            Audited.work += result.size
        if out:
            np.asarray(out[0])[...] = result
            return out[0]
        return result.view(Audited)


def audited(raws):
    return Fix.adopt(limbs=Fix.from_raw(raws).limbs.view(Audited))


def work_of(function, *columns):
    Audited.work = 0
    function(*map(audited, columns))
    return Audited.work


def test_limbs_are_four_octets_in_int16():
    limbs = Fix.from_raw([[0x01020304, -2]]).limbs
    assert limbs.dtype == np.int16
    assert limbs.tolist() == [[[4, 254]], [[3, 255]], [[2, 255]], [[1, 255]]]


def test_the_audit_notices_wrapping_and_widening():
    limbs = audited([255]).limbs
    with pytest.raises(AssertionError, match="wrapped"):
        limbs * limbs
    with pytest.raises(AssertionError, match="int32"):
        limbs * np.array([1], np.int32)


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_intermediate_leaves_16_bits(name):
    operation = OPERATIONS[name]
    rows = [row for row in operand_rows(operation.arity) if operation.expected(row) is not None]
    result = operation.written(*map(audited, zip(*rows, strict=True)))
    assert isinstance(result.limbs, Audited)
    assert (
        result.limbs.dtype == np.int16
        and 0 <= np.min(np.asarray(result.limbs)) <= np.max(np.asarray(result.limbs)) < 256
    )


@pytest.mark.parametrize(
    ("function", "slow", "quick", "share"),
    [
        (lambda a, b: a + b, (0x00FFFFFF, 1), (1, 1), 0.5),
        (lambda a, b: a * b, (0x7FFFFF, 0x7FFFFF), (0, 0), 0.75),
        (lambda a, b: a / b, (0x7FFFFFFF, 0x12345), (0, 0x12345), 0.6),
        (lambda a: a.sqrt(), (0x7ABCDEF1,), (0,), 0.2),
    ],
    ids=["add", "mul", "div", "sqrt"],
)
def test_work_falls_when_most_lanes_finish_early(function, slow, quick, share):
    all_slow = work_of(function, *([raw] * 1000 for raw in slow))
    mostly_quick = work_of(function, *([a] * 10 + [b] * 990 for a, b in zip(slow, quick, strict=True)))
    assert mostly_quick < share * all_slow


@pytest.mark.parametrize(
    "function",
    [
        lambda a: branch(a > 1, lambda: a.sqrt() / 3, a),
        lambda a: loop(lambda x: x > 1, lambda x: x / 3, a, limit=20),
    ],
    ids=["branch", "loop"],
)
def test_a_kernel_on_limbs_works_only_on_live_lanes(function, monkeypatch):
    split = planes.split
    monkeypatch.setattr(planes, "split", lambda raw: split(raw).view(Audited))

    def work(raws):
        return work_of(lambda a: kernel(function)(a, engine="limbs"), raws)

    assert 0 < work([2**30] * 10 + [1] * 990) < 0.2 * work([2**30] * 1000)
