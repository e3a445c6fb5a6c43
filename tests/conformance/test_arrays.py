"""Seeded random updates of arrays. One text runs as a shader on every back end, and as plain Python on lists."""

import os
import random
import re
from contextlib import suppress
from functools import partial, reduce
from itertools import product

import numpy as np
import pytest

import vecfix
from hack_target.compiler import compile_screen, explain_fault
from pipelines.api.playing import Playable
from pipelines.hack_rom import playing_program
from pipelines.hack_rom.checking import checked_cycles, finished_frames, host_frames
from pipelines.shaders import Shader
from pipelines.shaders.settings import Settings
from pipelines.state.update import as_inputs
from vecfix import ENGINES, FixError, reference

PROGRAMS = int(os.environ.get("VECFIX_TEST_PROGRAMS", 120)) // 3

# A, N, I and M stand for an array, a number, an index and a mask. In braces, they may read the lambda's parameters.
FORMS = {
    "A": [
        "A.at[I].set(N)",
        "A.at[I].set(N)",
        "where(M, A, A)",
        "where(M, A, tabulate(SHAPE, lambda *at: 0))",
        "branch(M, lambda: A, A)",
        "branch(M, lambda: A, lambda: A)",
        "for_each(N & 3, lambda i, array: {A}, A)",
        "for_each(3, lambda i, array: array.at[{I}].set({N}), A)",
        "tabulate(SHAPE, lambda *at: <N>)",
        "tabulate(SHAPE, lambda *at: a[at] + b[at] + <N> & 255)",
        "(A ^ A)",
    ],
    "N": [
        "A[I]",
        "A[I]",
        "(N + N & 7)",
        "(N - N & 65535)",
        "((N & 255) * -70000)",
        "minimum(N, N)",
        "where(M, N, N)",
        "branch(M, lambda: N, N)",
        "for_each(N & 3, lambda i, total: total ^ {N}, N)",
    ],
    "M": ["(N < N)", "(key & 1 == 0)"],
}
LEAVES = {"A": ["a", "a", "b", "FIXED"], "N": ["n", "key", "key + 2", "n & 1"], "M": ["(key & 2 == 0)"]}


def written(rng, kind, depth, leaves, shape, risk, is_element=False):
    """Returns an expression in which every value feeds the result, so that no fault is dropped."""

    def part(kind, scope=leaves, inside=is_element):
        return written(rng, kind, rng.randrange(depth or 1), scope, shape, risk, inside)

    if kind == "I":
        return ", ".join(f"{part('N')} % {side + (rng.random() < risk)}" for side in shape)
    if not depth or (kind == "A" and is_element):
        return f"({rng.choice(leaves[kind])})"
    form = rng.choice(FORMS[kind])
    inner = {**leaves, "N": [*leaves["N"], "i", "i"], "A": leaves["A"] + ["array"] * 3 * ("array" in form)}
    element = {**leaves, "N": [*leaves["N"], "at[0]", "at[-1]", "a[at]", "b[at]"]}

    def filled(match):
        if match[1] == "<":
            return part(match[2], element, True)
        return part(match[2], inner if match[1] else leaves)

    return re.sub(r"([{<]?)\b([ANIM])\b[}>]?", filled, form)


class Plain(dict):
    """An array is a dict from indices to Python integers. An index outside it raises `KeyError`."""

    def __getitem__(self, index):
        return super().__getitem__(index if isinstance(index, tuple) else (index,))

    def __xor__(self, other):
        return Plain({index: self[index] ^ other[index] for index in self})

    @property
    def at(array):
        class At:
            def __getitem__(self, index):
                self.index = index if isinstance(index, tuple) else (index,)
                return self

            def set(self, value):
                array[self.index]
                return Plain({**array, self.index: value})

        return At()


PYTHON = {
    "minimum": min,
    "where": lambda mask, a, b: a if mask else b,
    "branch": lambda mask, a, b: a() if mask else b() if callable(b) else b,
    "for_each": lambda count, body, state: reduce(lambda state, i: body(i, state), range(count), state),
    "tabulate": lambda shape, function: Plain({at: function(*at) for at in product(*map(range, shape))}),
}


def loaded(text, names):
    exec(text, names := dict(names))
    return names


def as_lists(state):
    return [list(each.values()) if isinstance(each, Plain) else np.ravel(each).tolist() for each in state]


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_a_random_update(seed):
    rng = random.Random(seed)
    shape, risk = rng.choice([(1,), (7,), (1, 4), (3, 1), (3, 5), (4, 8)]), rng.choice([0, 0, 0.3])
    results = [written(rng, kind, rng.choice([0, 3, 4, 4]), LEAVES, shape, risk) for kind in "AAN"]
    place = ", ".join(f"p.{axis}.to_int() % {side}" for axis, side in zip(rng.sample("xy", 2), shape, strict=False))
    text = f"""
SHAPE = {shape}
FIXED = tabulate(SHAPE, lambda *at: at[0] * 3 - at[-1] * 2)
STATE = tabulate(SHAPE, lambda *at: at[-1] + 1), tabulate(SHAPE, lambda *at: 0), 1
def update(state, key):
    a, b, n = state
    return {", ".join(results)}
def shade(p, state):
    return (state[0][{place}] ^ state[1][{"0," * len(shape)}]) & 1
"""
    keys, plain, ours = rng.choices(range(9), k=5), loaded(text, PYTHON), loaded(text, vars(vecfix))
    states = [plain["STATE"]]
    with suppress(KeyError):
        for key in keys:
            states.append(plain["update"](states[-1], key))
    expected, sound = [*map(as_lists, states)], len(states) - 1

    settings = Settings((8, 4), dither=rng.choice(["bayer", "threshold", "atkinson"]))
    shader = Shader(ours["shade"], settings, ours["STATE"], ours["update"])
    update, reasons = shader.update, set()

    def on_reference(state, key):
        inputs = as_inputs([*state, key])
        raws = reference.replay(update.graph, [*inputs, *update.values], ())
        return [np.broadcast_to(raw, old.shape).astype(np.int32) for raw, old in zip(raws, inputs, strict=False)]

    for step in on_reference, *(partial(update, engine=engine) for engine in ENGINES):
        state = update.initial
        for key, following in zip(keys, expected[1:], strict=False):
            state = step(state, key)
            assert as_lists(as_inputs(state)) == following
        if sound < len(keys):
            with pytest.raises(FixError, match="outside a table") as caught:
                step(state, keys[sound])
            reasons.add(caught.value.reason)
    assert len(reasons) <= 1

    compiled = compile_screen(playing_program(playable := Playable(shader)))
    computers = list(finished_frames(compiled, keys[: sound + 1]))
    arrays = list(compiled.stored.values())[-2:]
    assert [[each.read(computer.ram).tolist() for each in arrays] for computer in computers[: sound + 1]] == [
        state[:2] for state in expected
    ]
    assert ("outside its table" in (explain_fault(computers[-1].ram) or "")) == (sound < len(keys))
    checked_cycles(compiled, host_frames(playable, keys[:sound]), keys[:sound])
