import csv
import operator
from pathlib import Path

import pytest

from pipelines.renderers.classic.arithmetic import sqrt
from vecfix import ENGINES, Fix, FixError, kernel

# Results of the original ray tracer's Rust build.
CASES = list(csv.DictReader((Path(__file__).parent.parent / "data/classic_ops.csv").read_text().splitlines()))
FUNCTIONS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "classic_sqrt": lambda a, _: sqrt(a),
}

pytestmark = pytest.mark.parametrize("engine", ENGINES)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_matches_the_original(engine, name):
    a, b, expected = ([int(row[key] or 0) for row in CASES if row["op"] == name] for key in ("a", "b", "result"))
    assert expected
    assert kernel(FUNCTIONS[name])(Fix.from_raw(a), Fix.from_raw(b), engine=engine).raw.tolist() == expected


def babylonian(n):
    guess = 45056 if n >= 2**24 else 2816 if n >= 2**16 else 176 if n >= 2**8 else 11
    for _ in range(20):
        guess = (guess + n // guess) // 2
    return guess


def test_every_root_that_swings_and_the_largest(engine):
    raws = [(k * k - 1) // 16 for k in range(2, 46341) if (k * k - 1) % 16 == 0] + [2**27 - 1]
    assert kernel(sqrt)(Fix.from_raw(raws), engine=engine).raw.tolist() == [64 * babylonian(16 * raw) for raw in raws]


@pytest.mark.parametrize("value", [-1, 2048])
def test_outside_its_domain_the_root_faults(engine, value):
    with pytest.raises(FixError):
        kernel(sqrt)(Fix([value]), engine=engine)
