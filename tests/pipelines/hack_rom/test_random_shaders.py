"""Seeded random shaders, played on the emulator against the host's frames.

Their values follow the column, the row and the state apart, and are often linear, so they reach the passes that hoist,
tabulate, cut spans and make running sums.
"""

import random

import pytest

from tests.pipelines.hack_rom.test_playing import check, shader

STATE = ["s[0]", "Fix(s[1])", "s[2][1, 2]", "p.time"]
COLUMN = ["p.x", "p.u", "p.p.x", "s[2][0, p.x.to_int() % 3]"]
ROW = ["p.y", "p.v", "p.p.y", "s[2][p.y.to_int() & 1, 1]"]
LINEAR = ["({} + {})", "({} - {})", "({} * 5)", "(-{})", "sin({} + {})"]
OTHERS = [
    "({} * fract({}))",
    "(3 / (floor(clamp({}, 0, 20)) + 1))",
    "minimum({}, {})",
    "length({}, {})",
    "({} >> 3)",
    "where({} < {}, {}, {})",
    "(where({} < 0.5, 0.75, where({} < 2, -3.0, 0.125)) * 1.5 + Fix(Int32({} < 1)) / 3)",
    "s[2][{}.to_int() & 1, {}.to_int() % 3]",
    "for_each(clamp({}, 0, 3).to_int(), lambda i, v: fract(v * 1.3) + Fix(i) * {}, {})",
]


def expression(rng, depth, leaves):
    if depth == 0:
        return rng.choice(leaves)
    form = rng.choice(rng.choice([LINEAR, LINEAR, OTHERS]))
    return form.format(*(expression(rng, rng.randrange(depth), leaves) for _ in range(form.count("{}"))))


@pytest.mark.parametrize("seed", range(40))
def test_a_random_shader(tmp_path, seed):
    rng = random.Random(seed)
    size = rng.choice([16, 32, 45]), rng.choice([16, 32, 22])
    test = [expression(rng, 2, COLUMN + STATE), expression(rng, 1, ROW)]
    first, second = (expression(rng, 3, COLUMN + ROW + STATE) for _ in range(2))
    text = f"""
from vecfix import Fix, Int32, branch, clamp, floor, for_each, fract, length, minimum, sin, tabulate, where
SIZE, PIXEL_SIZE, DITHER, FRAMES = {size}, {rng.choice([1, 2, 3, 4])}, "bayer", 3
STATE = Fix(0.25), Int32(-1), Fix([[0.1, 0.7, -2], [0.4, 3, 0.9]])
def update(s, key):
    level = clamp({expression(rng, 2, [*STATE[:3], "Fix(key & 7)"])}, -9, 9)
    turned = tabulate((2, 3), lambda row, column: s[2][1 - row, (column + 1) % 3])
    return level, s[1] + key & 15, turned.at[key & 1, s[1] % 3].set(level)
def shade(p, s):
    return fract(branch({" < ".join(rng.sample(test, 2))}, lambda: {first}, lambda: {second}))
"""
    check(shader(tmp_path, text), rng.choices([0, 65, 131], k=3))
