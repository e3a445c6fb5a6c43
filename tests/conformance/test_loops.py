"""Loops whose conditions and counters let the compiler bound their state, unroll them, or drop checks."""

import operator
import random

import pytest

import vecfix as vf
from tests.conformance.hack import BACK_ENDS, run_on
from tests.conformance.operations import MAX, MIN, NoResult, demand, fit
from vecfix import FixError, Int32, kernel


@pytest.mark.parametrize("seed", range(80))
def test_a_counted_loop(seed):
    rng = random.Random(seed)
    relation = rng.choice((operator.lt, operator.lt, operator.le, operator.gt, operator.ge))
    origin = rng.choice((0, 0, 0, 32765, -32770, MAX - 9, MIN + 9))
    stride = rng.choice((1, 1, 1, 3, -2, 2**30)) * (1 if relation in (operator.lt, operator.le) else -1)
    limit, on_limit = rng.choice((0, 1, 3, 12, 12)), rng.choice(("stop", "stop", "raise"))
    overflow, amount = rng.choice(("raise", "wrap", "saturate")), rng.choice((1, -7, 20000, 2**28))
    start_bits, stop_bits, lead, reach = rng.choice((0, 3)), rng.choice((0, 7)), rng.randrange(-2, 3), rng.randrange(4)

    def on_integers(x):
        index, stop, total, last = origin + lead + (x & start_bits), origin + (x >> 2 & stop_bits | reach), x, 0
        for _ in range(limit):
            if relation(index, stop):
                total = fit(total + (amount + (index & 1)), overflow)
                index, last = fit(index + stride, overflow), min(max(index, origin), origin + 4)
        return demand(on_limit == "stop" or not relation(index, stop), [index, total, last])

    @kernel
    def traced(x):
        def step(state):
            index, total, _ = state
            total = vf.add(total, amount + (index & 1), overflow=overflow)
            return vf.add(index, stride, overflow=overflow), total, vf.minimum(vf.maximum(index, origin), origin + 4)

        start, stop = origin + lead + (x & start_bits), origin + (x >> 2 & stop_bits | reach)
        return vf.loop(
            lambda s: relation(s[0], stop), step, (start, x.within(0, 31), 0), limit=limit, on_limit=on_limit
        )

    expected = {}
    for x in range(32):
        try:
            expected[x] = on_integers(x)
        except NoResult:
            continue
    for engine in BACK_ENDS:
        if expected:
            results = run_on(engine, traced, Int32(list(expected)))
            assert [list(row) for row in zip(*(each.tolist() for each in results), strict=True)] == [*expected.values()]
        if faulty := [x for x in range(32) if x not in expected]:
            with pytest.raises(FixError) as caught:
                run_on(engine, traced, Int32(list(range(32))))
            assert caught.value.element == (faulty[0],)
