"""Seeded random programs with branches, loops and calls, each written twice: in vecfix and on Python integers."""

import random

import vecfix as vf
from tests.conformance.operations import OPERATIONS, NoResult, any_size, demand
from vecfix import Fix

TABLE = [5, -70000, 2**31 - 1, 0, 131072]
_TABLE = Fix.from_raw(TABLE)
_CONSTANTS = [0, 1, -1, 2, 7, 65536, -65536, 32768, 131072, 205887, -(2**31)]
_TAME = [name for name in OPERATIONS if "wrap" in name or "saturate" in name] + ["min", "max", "and", "xor", "where"]


def random_program(seed, inputs=3):
    """A tree in which every value feeds the result. Numbers in it are places in the list of variables in scope."""
    rng = random.Random(seed)
    risk = rng.choice((0, 0.05, 0.4))

    def expression(depth, scope):
        roll = rng.random()
        if depth == 0 or roll < 0.1:
            if rng.random() < 0.25:
                return "constant", rng.choice(_CONSTANTS)
            return "variable", rng.randrange(scope)
        if roll < 0.25:
            return "branch", rng.random() < 0.5, *(expression(depth - 1, scope) for _ in range(4))
        if roll < 0.37:
            on_limit = "raise" if rng.random() < risk else "stop"
            start, passes = expression(depth - 1, scope), expression(depth - 1, scope)
            return "loop", rng.randrange(7), on_limit, start, passes, expression(depth - 1, scope + 2)
        if roll < 0.42:
            return "gather", 7 if rng.random() < risk else 3, expression(depth - 1, scope)
        if roll < 0.5:
            return "operation", "shift_right", expression(depth - 1, scope), ("constant", rng.randrange(32))
        if roll < 0.62:  # The second result is dropped, and so are its faults.
            return "call", rng.random() < 0.5, expression(depth - 1, scope), expression(min(depth - 1, 2), scope)
        name = rng.choice(list(OPERATIONS) if rng.random() < risk else _TAME)
        return "operation", name, *(expression(depth - 1, scope) for _ in range(OPERATIONS[name].arity))

    return expression(4, inputs)


def random_inputs(seed, count):
    rng = random.Random(f"inputs {seed}")
    return [any_size(rng) for _ in range(count)]


class _Code:
    """Hides a program's tuples, which `call` would take apart."""

    def __init__(self, program):
        self.program = program


def _both(first, second, scope, table=_TABLE):
    return in_vecfix(first.program, scope, table), in_vecfix(second.program, scope, table)


def in_vecfix(program, scope, table=_TABLE):
    def value(part):
        return in_vecfix(part, scope, table)

    match program:
        case "constant", raw:
            return Fix.from_raw(raw)
        case "variable", place:
            return scope[place]
        case "operation", name, *operands:
            result = OPERATIONS[name].written(*map(value, operands))
            return (
                result
                if isinstance(result, Fix)
                else Fix.from_raw(-vf.Int32(result) if isinstance(result, vf.Mask) else result)
            )
        case "gather", mask, index:
            return vf.gather(table, value(index).steps & mask)
        case "call", passes_table, kept, dropped:
            return vf.call(_both, _Code(dropped), _Code(kept), scope, *[table] * passes_table)[1]
        case "branch", lazy, a, b, then, otherwise:
            mask = value(a) < value(b)
            return vf.branch(mask, lambda: value(then), (lambda: value(otherwise)) if lazy else value(otherwise))
        case "loop", limit, on_limit, start, passes, body:
            total, wanted = value(start), value(passes).steps & 7

            def step(state):
                done, total = state
                return done + 1, vf.add(
                    total, in_vecfix(body, [*scope, Fix.from_raw(done), total], table), overflow="wrap"
                )

            return vf.loop(lambda state: state[0] < wanted, step, (0, total), limit=limit, on_limit=on_limit)[1]


def on_integers(program, scope):
    """The raw result, or None for a fault."""
    try:
        return _on_integers(program, scope)
    except NoResult:
        return None


def _on_integers(program, scope):
    def value(part):
        return _on_integers(part, scope)

    match program:
        case "constant", raw:
            return raw
        case "variable", place:
            return scope[place]
        case "operation", name, *operands:
            return OPERATIONS[name].meaning(*map(value, operands))
        case "call", _, kept, _:
            return value(kept)
        case "gather", mask, index:
            row = value(index) & mask
            return TABLE[demand(row < len(TABLE), row)]
        case "branch", lazy, a, b, then, otherwise:
            if not lazy:
                value(otherwise)
            return value(then if value(a) < value(b) else otherwise)
        case "loop", limit, on_limit, start, passes, body:
            total, wanted = value(start), value(passes) & 7
            for done in range(min(wanted, limit)):
                total = OPERATIONS["add-wrap"].meaning(total, _on_integers(body, [*scope, done, total]))
            return demand(wanted <= limit or on_limit == "stop", total)
