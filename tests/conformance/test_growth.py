"""Kernels that are long, wide or deeply nested give the same bits as small ones."""

import pickle
import subprocess
import sys

import pytest

import vecfix as vf
from tests.conformance.hack import BACK_ENDS, run_on
from tests.conformance.programs import in_vecfix, on_integers, random_inputs, random_program
from vecfix import Fix, FixError, Int32, cache, kernel
from vecfix.errors import MAX_DEPTH, LimitError
from vecfix.fused import engine, splitting


def branches(x, depth):
    return vf.branch(x > 0, lambda: branches(x - 1, depth - 1) + 2, x) if depth else x


def else_ifs(x, depth):
    return vf.branch(x == depth, lambda: x * 2, lambda: else_ifs(x, depth - 1)) if depth else x


def loops(x, depth):
    return vf.loop(lambda s: s > 0, lambda s: loops(s - 1, depth - 1), x, limit=1, on_limit="stop") if depth else x


NESTS = {
    branches: lambda x: x + min(x, MAX_DEPTH),
    else_ifs: lambda x: 2 * x if x <= MAX_DEPTH else x,
    loops: lambda x: max(x - MAX_DEPTH, 0),
}


@pytest.mark.parametrize("engine", BACK_ENDS)
@pytest.mark.parametrize("nest", NESTS)
def test_nesting_up_to_the_limit(engine, nest):
    xs = [0, 1, 140, MAX_DEPTH, 1000]
    assert run_on(engine, kernel(lambda x: nest(x, MAX_DEPTH)), Int32(xs)).tolist() == list(map(NESTS[nest], xs))


@pytest.mark.parametrize("nest", NESTS)
def test_nesting_past_the_limit(nest):
    with pytest.raises(LimitError, match="nested more than 256 deep"):
        kernel(nest).bind(Int32(0), MAX_DEPTH + 1)


def test_a_deep_graph_runs_in_a_fresh_process():
    call = kernel(branches).bind(Int32([300]), MAX_DEPTH)
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).run('limbs').tolist())"
    assert subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(call)).strip() == b"[556]"


def test_a_container_that_holds_itself():
    state = [Fix(1)]
    state.append(state)
    with pytest.raises(LimitError, match="containers are nested"):
        vf.where(True, state, state)


@pytest.mark.parametrize("seed", range(12))
def test_a_kernel_cut_into_tiny_parts(monkeypatch, seed):
    monkeypatch.setattr(splitting, "_LARGEST_FUNCTION", 0)
    monkeypatch.setattr(splitting, "_PART", 3 + 5 * seed)
    monkeypatch.setattr(engine, "_name", engine._name.__wrapped__)
    monkeypatch.setattr(cache, "package_digest", lambda _: f"parts {seed}")
    monkeypatch.setattr(cache, "save", lambda *_: None)
    program, raws = random_program(seed), [random_inputs((seed, place), 37) for place in range(3)]
    expected = [on_integers(program, list(row)) for row in zip(*raws, strict=True)]
    traced = kernel(lambda *values: (in_vecfix(program, values), *values))
    if None in expected:
        with pytest.raises(FixError) as caught:
            traced(*map(Fix.from_raw, raws))
        assert caught.value.element == (expected.index(None),)
    else:
        assert traced(*map(Fix.from_raw, raws))[0].raw.tolist() == expected


def test_a_loop_with_more_state_than_one_part_holds():
    def rotated(passes):
        return sum(vf.for_each(passes, lambda i, s: (*s[1:], s[0] + i), tuple(passes + k for k in range(900)))[:2])

    assert kernel(rotated)(Int32([0, 3, 900])).tolist() == [1, 13, 1804 - 2]


def test_fused_runs_without_numba():
    script = "import sys; sys.modules['numba'] = None; import vecfix; print(vecfix.kernel(abs)(vecfix.Int32(-7)))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"Int32(7)"


def test_the_package_imports_neither_llvm_nor_the_search():
    script = "import sys, vecfix; print({'llvmlite', 'numba', 'vecfix.search'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
