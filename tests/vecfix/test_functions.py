"""A call gives what inlining gives. The random programs of `tests/conformance` check that at length."""

import pickle
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import vecfix as vf
from vecfix import ENGINES, Fix, FixError, Int32, Table, kernel
from vecfix.fused import building, compilers, engine, jit

TABLE = Table.of((Int32([3, 5, 7]), Int32([10, 20, 30])))


def weighted(table, index, x, unused=None):
    weight, offset = table[index]
    return vf.for_each(index, lambda _, total: total + offset, x * weight)


@pytest.fixture
def drafted(monkeypatch):
    """Lists each function that is compiled, with a cache that is empty."""
    callees, draft = [], building._function_draft
    monkeypatch.setattr(building, "_function_draft", lambda callee: (callees.append(callee), draft(callee))[1])
    monkeypatch.setattr(building.cache, "load", lambda _: None)
    return callees


@pytest.mark.parametrize("engine", ENGINES)
def test_a_function_reads_tables_under_the_callers_mask(engine):
    def guarded(table, index, x):
        return vf.branch(index < 3, lambda: vf.call(weighted, table, index, x), -1)

    assert kernel(guarded)(TABLE, Int32([0, 9, 2, 1]), Int32(2), engine=engine).tolist() == [6, -1, 74, 30]


def test_kernels_share_one_trace_and_one_compilation(drafted):
    traces = []

    def shared(index, x, unused):
        traces.append(1)
        return weighted(TABLE, index, x) + 1000

    twice = kernel(lambda i, x: vf.call(shared, i, vf.call(shared, i, x, x), x))
    assert twice(Int32(0), Int32([1, 2])).tolist() == [4009, 4018]
    assert kernel(lambda i, x: -vf.call(shared, i, x, x * x))(Int32(1), Int32([1, 2])).tolist() == [-1025, -1030]
    [callee] = drafted
    assert (len(traces), callee.widths) == (1, (1, callee.lanes))  # The index is a scalar, and `unused` is gone.


@pytest.mark.parametrize("engine", ENGINES)
def test_a_fault_names_the_line_and_its_callers(engine):
    def fault(through):
        with pytest.raises(FixError) as caught:
            kernel(lambda i: through(weighted, TABLE, i, i))(Int32([1, 2, 3, 4]), engine=engine)
        return caught.value

    called, inlined = fault(vf.call), fault(lambda function, *args: function(*args))
    assert str(called) == str(inlined)
    assert "element [2]: index 3 is outside a table of 3" in str(called)
    assert [line.text for line in called.source.lines] == [inlined.source.lines[each].text for each in (0, 2)]


def test_a_method_in_a_kernel_and_outside():
    @dataclass
    class Scaler:
        factor: Fix
        table: Table

        def scaled(self, x):
            return x * self.factor + self.table[1][0], x

    def use(scaler, x):
        y, same = vf.call(scaler.scaled, x)
        return y + same

    assert kernel(use)(Scaler(Fix(2), TABLE), Fix([1, 1.5])).tolist() == [8, 9.5]
    assert use(Scaler(Fix(2), TABLE), Fix([1, 1.5])).tolist() == [8, 9.5]


def test_a_traced_value_must_be_an_argument():
    with pytest.raises(TypeError, match="pass it to `call`"):
        kernel(lambda x: vf.call(lambda: x + 1))(Fix([1]))


def test_a_compiled_graph_runs_without_its_statements():
    call = kernel(lambda i: vf.call(weighted, TABLE, i, i)).bind(Int32([0, 1, 2]))
    call.run("fused")
    copy = pickle.loads(pickle.dumps(call))
    assert copy.run("fused").tolist() == [0, 25, 74]
    assert "_contents" not in vars(copy.graph)
    assert copy.run("limbs").tolist() == [0, 25, 74]


@pytest.mark.parametrize("command", [None, ["no such program"], [sys.executable, "-S", "-c", ""]])
def test_children_compile_and_are_not_needed(monkeypatch, drafted, command):
    offset, here, compiled = len(command or ()), [], jit.Module.compiled
    monkeypatch.setattr(engine, "_CHILD_SECONDS", -1)
    monkeypatch.setattr(compilers, "_COMMAND", command or compilers._COMMAND)
    monkeypatch.setattr(jit.Module, "compiled", lambda module: (here.append(1), compiled(module))[1])
    call = kernel(lambda x: vf.call(lambda y: y * 77 + offset, x) + 1).bind(Int32([[1, 2]]))
    assert not vf.engines.is_compiled(call.graph, call.inputs)
    vf.engines.compile_ahead(call.graph, call.inputs)
    assert vf.engines.is_compiled(call.graph, call.inputs)
    vf.engines.run_into(call.graph, call.inputs, out := np.empty((1, 2, 1), np.int32))
    assert out.ravel().tolist() == [78 + offset, 155 + offset]
    assert len(here) == (2 if command else 0)
