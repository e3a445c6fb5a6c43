"""A spliced graph computes and faults as the function that it was traced from."""

import pytest

from vecfix import FixError, Int32, branch, for_each, gather, kernel
from vecfix.splicing import splice

SQUARES = Int32([0, 1, 4, 9, 16])


@kernel
def odd_sums(n, start):
    return branch(n & 1 == 1, lambda: for_each(n, lambda i, total: total + gather(SQUARES, i), start), -1), n


def spliced(n, start):
    call = odd_sums.bind(Int32(0), Int32(0))
    return splice(call.graph, [n, start, *map(Int32.adopt, call.inputs[2:])])


@pytest.mark.parametrize("engine", ["limbs", "fused"])
def test_branches_loops_and_tables_survive_two_splices(engine):
    @kernel
    def twice(n):
        first, same = spliced(n, gather(Int32([100, 200]), 1))
        return branch(n > 1, lambda: spliced(same, first)[0], first)

    assert twice(Int32([1, 2, 3, 5]), engine=engine).tolist() == [200, -1, 210, 260]


def test_a_fault_names_the_line_that_was_first_traced():
    with pytest.raises(FixError, match="index 5") as caught:
        kernel(spliced)(Int32([7]), Int32(0), engine="limbs")
    assert "gather(SQUARES, i)" in caught.value.source.lines[0].text


def test_needs_a_kernel():
    with pytest.raises(TypeError, match="inside a kernel"):
        spliced(Int32(1), Int32(0))
