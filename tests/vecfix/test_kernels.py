import pickle
from typing import NamedTuple

import numpy as np
import pytest

from vecfix import (
    ENGINES,
    Fix,
    FixError,
    Int32,
    Table,
    Vec3,
    branch,
    count,
    engines,
    for_each,
    gather,
    kernel,
    loop,
    where,
)

pytestmark = pytest.mark.parametrize("engine", ENGINES)


def fault_of(function, *args, engine):
    with pytest.raises(FixError) as caught:
        kernel(function)(*args, engine=engine)
    return caught.value.operation, caught.value.element


def test_where_computes_both_sides_and_branch_masks_lanes_off(engine):
    a = Fix([4, 0, 2])
    assert fault_of(lambda a: where(a != 0, 1 / a, 0), a, engine=engine) == ("div", (1,))
    assert kernel(lambda a: branch(a != 0, lambda: 1 / a, 9))(a, engine=engine).tolist() == [0.25, 9, 0.5]
    assert branch(a != 0, lambda: 1 / a, lambda: a - 1).tolist() == [0.25, -1, 0.5]


def test_faults_are_judged_before_any_rewriting(engine):
    a = Fix([1, 300])
    assert kernel(lambda a: (a * a, a)[1])(a, engine=engine).tolist() == [1, 300]
    assert fault_of(lambda a: a * a * 0, a, engine=engine) == ("mul", (1,))
    assert fault_of(lambda a: where(True, a, a * a), a, engine=engine) == ("mul", (1,))
    assert kernel(lambda a: branch(a < 0, lambda: Fix(1) / 0, a))(a, engine=engine).tolist() == [1, 300]


def test_the_first_fault_of_the_lowest_element_is_reported(engine):
    def function(a):
        early = 1 / (a - 40)
        return early + (10 - a).sqrt() + 1 / (a - 11)

    assert fault_of(function, Fix(np.arange(50)), engine=engine) == ("sqrt", (11,))


def test_a_hoisted_operation_faults_only_where_it_is_reached(engine):
    x, y = Fix(np.arange(40)), Fix([[1], [0], [2]])
    assert fault_of(lambda x, y: branch(x + y > 20, lambda: 1 / y, 0), x, y, engine=engine) == ("div", (1, 21))
    assert fault_of(lambda x, y: 1 / (x - 35) + 1 / (x - y - 2), x, y, engine=engine) == ("div", (0, 3))
    assert kernel(lambda x, y: branch(x * y > 20, lambda: y / y, 0))(x, y, engine=engine).raw[1].max() == 0


def test_loops_count_collatz_steps(engine):
    def steps(start, limit, on_limit="raise"):
        def step(state):
            n, taken = state
            return where(n & 1 == 0, n >> 1, 3 * n + 1), taken + 1

        return loop(lambda state: state[0] != 1, step, (start, 0), limit=limit, on_limit=on_limit)[1]

    starts = Int32([1, 6, 27, 7])
    assert kernel(steps)(starts, 111, engine=engine).tolist() == steps(starts, 111).tolist() == [0, 8, 111, 16]
    assert kernel(steps)(starts, 10, "stop", engine=engine).tolist() == [0, 8, 10, 10]
    assert fault_of(steps, starts, 110, engine=engine) == ("loop", (2,))


def test_a_faulty_lane_does_not_keep_a_loop_running(engine):
    def function(a):
        return for_each((a * a).steps, lambda _, total: total + 1, Int32(0))

    assert fault_of(function, Fix([0, 0.25, 280]), engine=engine) == ("mul", (2,))


def test_one_graph_serves_tables_of_any_length(engine):
    @kernel
    def weighted(x, table):
        return for_each(count(table), lambda row, total: total + table[row][0] * x + table[row][1].z, Fix(0))

    graphs = set()
    for rows in 0, 1, 5:
        table = Table.of((Fix(np.arange(rows)), Vec3(0, 0, [1] * rows)))
        assert weighted(Fix([1, 2]), table, engine=engine).tolist() == [x * sum(range(rows)) + rows for x in (1, 2)]
        graphs.add(weighted.bind(Fix([1, 2]), table).graph)
    assert len(graphs) == 1


@pytest.mark.parametrize("index", [-1, 3, 2**31 - 1])
def test_gather_checks_its_index(engine, index):
    table = Fix([5, 6, 7])
    assert kernel(gather)(table, Int32([2, 0] * 10), engine=engine).tolist() == [7, 5] * 10
    assert fault_of(gather, table, Int32([0, index]), engine=engine) == ("gather", (1,))
    assert fault_of(gather, Fix([]), Int32([index]), engine=engine) == ("gather", (0,))


def test_arguments_broadcast_in_any_number_of_dimensions(engine):
    a, b = np.arange(6.0).reshape(2, 1, 3), np.arange(4.0).reshape(4, 1)
    result = kernel(lambda a, b, scale: {"sum": a + b * scale})(a, b, scale=2, engine=engine)
    assert result["sum"].tolist() == (a + 2 * b).tolist()


def test_a_graph_can_be_sent_elsewhere(engine):
    offsets = Fix([10, 20])
    call = kernel(lambda a: a + offsets).bind(Fix([1, 2]))
    [raw] = engines.run(*pickle.loads(pickle.dumps((call.graph, call.inputs))), engine)
    assert (raw >> 16).tolist() == [11, 22]


def test_mistakes_say_what_to_write(engine):
    def leaks(a):
        kept = []
        branch(a > 0, lambda: kept.append(a + 1) or a, a)
        return kept[0]

    with pytest.raises(TypeError, match="return it from there"):
        kernel(leaks)(Fix([1]), engine=engine)
    with pytest.raises(TypeError, match=r"start it as Fix\(0\)"):
        kernel(lambda a: loop(lambda x: x < a, lambda x: x + 0.5, 0, limit=9))(Fix([1]), engine=engine)
    with pytest.raises(TypeError, match="made outside"):
        kernel(lambda a: gather(a * 2, 0))(Fix([1]), engine=engine)


@kernel
def doubled_past_ten(x):
    return loop(lambda x: x < 10, lambda x: x * 2, x, limit=np.int64(5))


def test_a_kernel_is_pickled_by_name(engine):
    assert pickle.loads(pickle.dumps(doubled_past_ten))(Fix([1, 3]), engine=engine).tolist() == [16, 12]


def test_a_kernel_may_be_a_method(engine):
    class Line(NamedTuple):
        slope: Fix

        @kernel
        def at(self, x):
            return self.slope * x

    assert Line(Fix(2)).at(Fix([1, 2]), engine=engine).tolist() == [2, 4]
