import os
import random

import numpy as np
import pytest

from tests.conformance.hack import BACK_ENDS, run_on
from tests.conformance.programs import in_vecfix, on_integers, random_inputs, random_program
from vecfix import Fix, FixError, kernel

PROGRAMS = int(os.environ.get("VECFIX_TEST_PROGRAMS", 120))


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_program(monkeypatch, seed):
    """Inputs vary by frame, row, column or element, so that every kind of hoisting happens."""
    monkeypatch.setattr("vecfix.fused.engine.lanes_for", lambda _: 4 << seed % 3)
    rng, program = random.Random(seed), random_program(seed)
    rows, columns = rng.randrange(1, 4), rng.randrange(1, 40)
    shapes = [rng.choice([(), (columns,), (rows, 1), (rows, columns)]) for _ in range(3)]
    raws = [np.reshape(random_inputs((seed, place), int(np.prod(shape))), shape) for place, shape in enumerate(shapes)]
    spread = np.broadcast_arrays(*raws)
    expected = {at: on_integers(program, [int(raw[at]) for raw in spread]) for at in np.ndindex(spread[0].shape)}
    faulty = [at for at, result in expected.items() if result is None]
    traced = kernel(lambda *values: (in_vecfix(program, values), *values))
    messages = set()
    for engine in BACK_ENDS:
        if faulty:
            with pytest.raises(FixError) as caught:
                run_on(engine, traced, *map(Fix.from_raw, raws))
            assert caught.value.element == faulty[0]
            messages |= set() if engine == "hack" else {str(caught.value)}  # RAM holds only the kind of fault
        else:
            assert run_on(engine, traced, *map(Fix.from_raw, raws))[0].raw.ravel().tolist() == list(expected.values())
    assert len(messages) <= 1

    if sound := [at for at, result in expected.items() if faulty and result is not None]:
        survivors = [Fix.from_raw([raw[at] for at in sound]) for raw in spread]
        for engine in BACK_ENDS:
            assert run_on(engine, traced, *survivors)[0].raw.tolist() == [expected[at] for at in sound]


def test_the_programs_are_a_mix_of_sound_and_faulty():
    faulty = sum(on_integers(random_program(seed), random_inputs(seed, 3)) is None for seed in range(200))
    assert 20 < faulty < 160
