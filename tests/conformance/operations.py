"""Every operation as users write it, beside its meaning on Python integers. Shares no code with the engines."""

import itertools
import math
import random
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import vecfix as vf
from vecfix import Fix, product

MIN, MAX, ONE = -(2**31), 2**31 - 1, 65536
EDGES = sorted(
    {MIN}
    | {sign * n for sign in (1, -1) for n in (0, 1, 2, 3, 31, 255, 256, 32768, 65535, ONE, 98304, 2**24, 2**30, MAX)}
    | {46340, 46341, 11863283, 11863284, 0x00FF00FF, -0x7F00FF01}
)


class NoResult(Exception):
    pass


def fit(exact, overflow="raise"):
    if overflow == "wrap":
        return (exact + 2**31) % 2**32 - 2**31
    if overflow == "raise" and not MIN <= exact <= MAX:
        raise NoResult
    return min(max(exact, MIN), MAX)


def demand(condition, value):
    if not condition:
        raise NoResult
    return value


def ratio(top, bottom, rounding="zero"):
    return {"zero": math.trunc, "floor": math.floor, "nearest": round}[rounding](Fraction(top, demand(bottom, bottom)))


def root(square):
    return math.isqrt(demand(square >= 0, square))


def count(bits):
    return demand(0 <= bits < 32, bits)


class Operation(NamedTuple):
    written: Callable  # on Fix
    meaning: Callable  # on raw integers; a mask is 0 or -1

    @property
    def arity(self):
        return self.meaning.__code__.co_argcount

    def expected(self, operands):
        try:
            return self.meaning(*operands)
        except NoResult:
            return None


def _with_modes(overflow):
    saturate = overflow == "saturate"
    yield "add", lambda a, b: vf.add(a, b, overflow=overflow), lambda a, b: fit(a + b, overflow)
    yield "sub", lambda a, b: vf.sub(a, b, overflow=overflow), lambda a, b: fit(a - b, overflow)
    yield "imul", lambda a, b: vf.mul(a.steps, b.steps, overflow=overflow), lambda a, b: fit(a * b, overflow)
    if overflow != "wrap":
        yield (
            "wide_sqrt",
            lambda a, b, c: (product(a, a) + product(b, b) + product(a, c)).sqrt(saturate=saturate),
            lambda a, b, c: fit(root(a * a + b * b + a * c), overflow),
        )
    for rounding in "zero", "floor", "nearest":
        for name, written, meaning in _with_rounding(overflow, rounding):
            yield f"{name}-{rounding}", written, meaning


def _with_rounding(overflow, rounding):
    modes = {"overflow": overflow, "rounding": rounding}

    def rounded(top, bottom):
        return fit(ratio(top, bottom, rounding), overflow)

    def narrow(shift):
        return (
            lambda a, b, c: (product(a, b) + product(a, a) + product(b, b) - product(b, c)).narrow(shift, **modes),
            lambda a, b, c: rounded(a * b + a * a + b * b - b * c, 2**shift),
        )

    yield "mul", lambda a, b: vf.mul(a, b, **modes), lambda a, b: rounded(a * b, ONE)
    yield "div", lambda a, b: vf.div(a, b, **modes), lambda a, b: rounded(a * ONE, b)
    for shift in {"zero": (0, 16, 29), "floor": (5, 31), "nearest": (1, 31)}[rounding]:
        yield f"narrow{shift}", *narrow(shift)
    if overflow != "wrap":
        yield (
            "over",
            lambda a, b, c: (product(a, b) + product(a, a)).over(c, rounding=rounding, saturate=overflow == "saturate"),
            lambda a, b, c: rounded(a * b + a * a, c),
        )


OPERATIONS = {
    "neg": Operation(lambda a: -a, lambda a: fit(-a)),
    "abs": Operation(abs, lambda a: fit(abs(a))),
    "square": Operation(lambda a: a * a, lambda a: fit(a * a >> 16)),
    "sqrt": Operation(Fix.sqrt, lambda a: root(a * ONE)),
    "isqrt": Operation(lambda a: a.steps.isqrt(), root),
    "to_int": Operation(Fix.to_int, lambda a: a // ONE),
    "from_int": Operation(lambda a: Fix(a.steps), lambda a: fit(a * ONE)),
    "bit_length": Operation(lambda a: a.steps.bit_length(), lambda a: 32 if a < 0 else a.bit_length()),
    "within": Operation(lambda a: a.within(-1, 256), lambda a: demand(-ONE <= a <= 2**24, a)),
    "invert": Operation(lambda a: ~a.steps, lambda a: ~a),
    "and": Operation(lambda a, b: a.steps & b.steps, lambda a, b: a & b),
    "or": Operation(lambda a, b: a.steps | b.steps, lambda a, b: a | b),
    "xor": Operation(lambda a, b: a.steps ^ b.steps, lambda a, b: a ^ b),
    "shift_left": Operation(lambda a, b: a << b.steps, lambda a, b: fit(a << count(b))),
    "shift_right": Operation(lambda a, b: a >> b.steps, lambda a, b: a >> count(b)),
    "floordiv": Operation(lambda a, b: a.steps // b.steps, lambda a, b: fit(a // demand(b, b))),
    "mod": Operation(lambda a, b: a % b, lambda a, b: a % demand(b, b)),
    "over_int": Operation(lambda a, b: a / b.steps, lambda a, b: fit(ratio(a, b))),
    "min": Operation(vf.minimum, lambda a, b: min(a, b)),
    "max": Operation(vf.maximum, lambda a, b: max(a, b)),
    "less": Operation(lambda a, b: a < b, lambda a, b: -(a < b)),
    "at_least": Operation(lambda a, b: a >= b, lambda a, b: -(a >= b)),
    "equal": Operation(lambda a, b: a == b, lambda a, b: -(a == b)),
    "where": Operation(lambda a, b, c: vf.where(a < b, b, c), lambda a, b, c: b if a < b else c),
    "is_negative": Operation(
        lambda a, b, c: (product(a, b) - product(c, c)).is_negative(), lambda a, b, c: -(a * b < c * c)
    ),
} | {
    f"{name}-{overflow}": Operation(written, meaning)
    for overflow in ("raise", "wrap", "saturate")
    for name, written, meaning in _with_modes(overflow)
}


def any_size(rng):
    """A raw value whose bit length is as likely small as large."""
    return rng.choice(EDGES) if rng.random() < 0.15 else rng.randrange(MIN, MAX + 1) >> rng.randrange(32)


def operand_rows(arity, seed=0, extra=600):
    """Every pairing of edge values, then random ones, then near-exact quotients and squares."""
    rng = random.Random(seed)
    rows = [(*pair, rng.choice(EDGES)) for pair in itertools.product(EDGES, repeat=2)]
    rows += [(any_size(rng), any_size(rng), any_size(rng)) for _ in range(extra)]
    for _ in range(extra // 3):
        k, nudge = any_size(rng) or 1, rng.choice((-1, 0, 1))
        rows += [(fit(k * rng.randrange(-9, 9) + nudge, "wrap"), k, k), (k, nudge, -nudge), (k, 0, 0)]
        rows.append(((k % 46340) ** 2 + nudge, 1, k))
    return sorted({row[:arity] for row in rows})
