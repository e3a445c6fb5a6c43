import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conformance.hack import BACK_ENDS, run_on
from tests.conformance.operations import EDGES, MAX, MIN, OPERATIONS, any_size, operand_rows
from vecfix import Fix, FixError, kernel


def columns(rows, arity):
    return [Fix.from_raw(column) for column in np.array(rows, np.int64).reshape(-1, arity).T]


def check(run, operation, rows, most_faults=12):
    """All rows with a result at once; then some without, each behind a good row."""
    outcomes = [(row, operation.expected(row)) for row in rows]
    good = [(row, result) for row, result in outcomes if result is not None]
    assert run(*columns([row for row, _ in good], operation.arity)).raw.tolist() == [result for _, result in good]
    bad = [row for row, result in outcomes if result is None]
    lead = [row for row, _ in good[:1]]
    for row in random.Random(0).sample(bad, min(len(bad), most_faults)):
        with pytest.raises(FixError) as caught:
            run(*columns([*lead, row, row], operation.arity))
        assert caught.value.element == (len(lead),)


@pytest.mark.parametrize("name", OPERATIONS)
def test_edge_and_random_values(on_engine, name):
    operation = OPERATIONS[name]
    check(on_engine(operation.written), operation, operand_rows(operation.arity), most_faults=40)


@pytest.mark.parametrize("engine", BACK_ENDS)
@pytest.mark.parametrize("name", [name for name, operation in OPERATIONS.items() if operation.arity > 1])
def test_operands_that_the_compiler_knows_about(engine, name):
    """Constants and narrow ranges choose other instructions, and drop checks."""
    operation, rng = OPERATIONS[name], random.Random(name)
    rows = operand_rows(operation.arity, seed=1, extra=150)
    for constant in rng.choice(EDGES), rng.choice((65536, -65536, 1, -1)), rng.choice((0, 3, 256, -(2**20))):
        place = rng.randrange(operation.arity)

        def with_constant(*values, place=place, constant=constant):
            return operation.written(*values[:place], Fix.from_raw(constant), *values[place + 1 :])

        traced, fixed = kernel(with_constant), {(*row[:place], constant, *row[place + 1 :]) for row in rows}
        check(lambda *values, traced=traced: run_on(engine, traced, *values), operation, sorted(fixed), 3)

    shifts, signed = [rng.randrange(1, 20) for _ in range(3)], rng.random() < 0.5
    bounds = [(MIN >> shift if signed else 0, MAX >> shift) for shift in shifts]

    @kernel
    def bounded(*values):
        pairs = zip(values, bounds, strict=False)
        return operation.written(*(Fix.from_raw(value.steps.within(*bound)) for value, bound in pairs))

    rows = [tuple(min(max(raw, low), high) for raw, (low, high) in zip(row, bounds, strict=False)) for row in rows]
    check(lambda *values: run_on(engine, bounded, *values), operation, rows, 3)


@pytest.mark.parametrize("name", OPERATIONS)
def test_single_values(on_engine, name):
    """A value that is the same in all lanes takes the scalar path."""
    operation, run = OPERATIONS[name], on_engine(OPERATIONS[name].written)
    rows = operand_rows(operation.arity, extra=60)
    for row in random.Random(name).sample(rows, 25):
        if (expected := operation.expected(row)) is None:
            with pytest.raises(FixError):
                run(*map(Fix.from_raw, row))
        else:
            assert run(*map(Fix.from_raw, row)).raw == expected


@pytest.mark.parametrize("name", ["add-raise", "mul-zero-raise", "div-zero-raise", "sqrt", "where"])
def test_every_length_up_to_65(on_engine, name):
    operation, rng = OPERATIONS[name], random.Random(name)
    run = on_engine(operation.written)
    rows = [tuple(any_size(rng) for _ in range(operation.arity)) for _ in range(400)]
    rows = [row for row in rows if operation.expected(row) is not None]
    for length in range(66):
        check(run, operation, rng.sample(rows, length))


def test_hypothesis(on_engine):
    runs = {name: on_engine(operation.written) for name, operation in OPERATIONS.items()}
    raws = st.integers(MIN, MAX) | st.sampled_from(EDGES)

    @settings(max_examples=300, derandomize=True, deadline=None, database=None)
    @given(st.sampled_from(list(OPERATIONS)), st.lists(st.tuples(raws, raws, raws), max_size=65))
    def agrees(name, rows):
        check(runs[name], OPERATIONS[name], [row[: OPERATIONS[name].arity] for row in rows], most_faults=2)

    agrees()
