"""The arithmetic routines on the emulator, against `vecfix.primitives` on Python integers."""

import itertools
import random

import numpy as np
import pytest

from hack_target import machine
from hack_target.assembler import assemble_with_symbols, to_hack_text
from hack_target.compiler import wide
from hack_target.compiler.wide.notation import written_routines
from hack_target.emulator import Computer
from vecfix import primitives
from vecfix.graph.ranges import ANY, Range
from vecfix.graph.statements import Node
from vecfix.primitives import MAX, MIN, ONE, Mode

OVERFLOWS, ROUNDINGS = ("raise", "wrap", "saturate"), ("zero", "floor", "nearest")
MAGNITUDES = 0, 1, 2, 3, 255, 256, 32767, 32768, 65535, ONE, 65537, 98304, 2 * ONE, 2**24 - 1, 2**24, 2**28, 2**30, MAX
EDGES = sorted({MIN, 0x00FF00FF, -0x7F00FF01, -(2**24) - 1} | {sign * n for sign in (1, -1) for n in MAGNITUDES})
WANTED, OUTCOME, SITE, RESULT, OPERANDS = 0, 1, 2, 20, 22


def program(op, mode, operands, result):
    """Runs the site once whenever RAM[WANTED] is set."""
    node = Node(-1, op, tuple(range(len(operands))), mode, None)
    call = wide.lower(node, operands, result, "site")
    lines = [*wide.start_up(call.routines), "(WAIT)", f"@{WANTED}", "D=M", "M=0", "@WAIT", "D;JEQ"]
    lines += [f"@{OUTCOME}", "M=0", *call.lines, "@WAIT", "0;JMP"]
    for code, label in enumerate(wide.FAULTS, start=1):
        lines += [f"({label})", f"@{SITE}", "M=D", f"@{code}", "D=A", f"@{OUTCOME}", "M=D", "@WAIT", "0;JMP"]
    return "\n".join(itertools.chain(lines, *wide.library(call.routines).values()))


def check(op, mode, pattern, rows, result=RESULT, bounds=ANY):
    """Each of `pattern` is a constant, or a letter that stands for a value of the row. `bounds` may be a list."""
    bounds = bounds if isinstance(bounds, list) else [bounds] * len(pattern)
    letters = sorted({each for each in pattern if isinstance(each, str)})
    operands = [
        wide.Operand(OPERANDS + 2 * letters.index(each), bounds[letters.index(each)])
        if each in letters
        else wide.Operand(None, Range(each, each))
        for each in pattern
    ]
    rom, symbols = assemble_with_symbols(program(op, mode, operands, result))
    computer = Computer(rom)
    for span in wide.RESERVED:
        computer.ram[span.start : span.stop] = 0xA5C3
    values = computer.ram[:-1].view("<i4")
    for row in rows:
        values[OPERANDS // 2 : OPERANDS // 2 + len(letters)] = row[: len(letters)]
        computer.ram[WANTED] = 1
        assert computer.run(1_000_000)
        arguments = [row[letters.index(each)] if each in letters else each for each in pattern]
        try:
            expected = primitives.evaluate(op, mode, arguments)
        except primitives.Fault as fault:
            expected = str(fault)
            assert computer.ram[SITE] == symbols["site"], arguments
        found = [values[result // 2], *wide.FAULTS.values()][computer.ram[OUTCOME]]
        assert found == expected, (mode, arguments)
    assert not np.any(computer.ram[OPERANDS + 2 * max(len(letters), 1) : wide.RESERVED[0].start])


def any_size(rng):
    if rng.random() < 0.2:
        return rng.choice(EDGES)
    value = rng.randrange(MIN, MAX + 1) >> rng.choice((rng.randrange(32), rng.randrange(10, 17)))
    return value & -(1 << rng.choice((0, 0, 0, 0, 6, 8, 16)))


def rows(count, width=2):
    rng = random.Random(count)
    return [[any_size(rng) for _ in range(width)] for _ in range(count)]


PAIRS = [*itertools.product(EDGES, repeat=2), *rows(500)]
SINGLES = [(edge,) for edge in EDGES] + [((sign << n) + k,) for n in range(31) for sign in (1, -1) for k in (-1, 0)]
SINGLES += rows(60)


@pytest.mark.parametrize("result", [RESULT, OPERANDS, OPERANDS + 2])
def test_the_usual_product_and_quotient(result):
    check("scale", Mode(16, (1,)), "ab", PAIRS + rows(4000), result)
    check("divide", Mode(signs=(1,)), ("a", ONE, "b"), PAIRS + rows(4000), result)


def test_every_high_byte_of_a_fraction():
    fractions = [(a, b) for a in range(-ONE, ONE, 251) for b in (-65535, -257, 40503, 65535)]
    check("scale", Mode(16, (1,)), "ab", fractions + [pair[::-1] for pair in fractions])
    check("scale", Mode(16, (1,)), "aa", [(a,) for a in range(-ONE, ONE, 37)])


@pytest.mark.parametrize("overflow", OVERFLOWS)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_products_in_every_mode(rounding, overflow):
    check("scale", Mode(16, (1,), rounding, overflow), "ab", PAIRS)
    check("scale", Mode(16, (1,), rounding, overflow), "aa", SINGLES)
    for shift in range(OVERFLOWS.index(overflow), 32, 3):
        ties = [(k, 1 << max(shift - 1, 0), 0) for k in range(-5, 6)]
        check("scale", Mode(shift, (1, -1, 1), rounding, overflow), "abcacc", rows(150 + shift, 3) + ties)


@pytest.mark.parametrize("overflow", OVERFLOWS)
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_quotients_in_every_mode(rounding, overflow):
    check("divide", Mode(0, (1,), rounding, overflow), ("a", 1, "b"), PAIRS)
    check("divide", Mode(0, (1,), rounding, overflow), ("a", ONE, "b"), PAIRS[::3])
    check("divide", Mode(0, (1, -1), rounding, overflow), "abacd", rows(500, 4))


@pytest.mark.parametrize("overflow", OVERFLOWS)
@pytest.mark.parametrize("bits", [1, 10, 13, 15, 16, 17, 26, 30])
def test_quotients_with_any_fraction_bits(bits, overflow):
    rng, mode = random.Random(bits), Mode(0, (1,), overflow=overflow)
    small = [
        (rng.randrange(-(2**19), 2**19) >> rng.randrange(8), rng.randrange(ONE) >> rng.randrange(7)) for _ in PAIRS
    ]
    pairs = [row for row in PAIRS if bits >= 16 or 0 <= row[1] < ONE]
    bounds = [ANY, ANY if bits >= 16 else Range(0, ONE - 1)]
    check("divide", mode, ("a", 1 << bits, "b"), pairs + small, bounds=bounds)


def test_products_with_small_whole_parts():
    rng = random.Random(0)
    pairs = [[rng.randrange(-(2**bits), 2**bits) for bits in (16, rng.randrange(17, 25))] for _ in range(1500)]
    pairs += itertools.product((-65535, -1, 1, 65535), (-(2**23) - 1, -(2**23) + 1, 2**23 - 1, 2**23 + 1, -65537))
    check("scale", Mode(16, (1,)), "ab", pairs + [pair[::-1] for pair in pairs], OPERANDS)
    check("scale", Mode(16, (1,)), "aa", [pair[::-1] for pair in pairs], OPERANDS)


def test_small_multiples():
    pairs = [(a, b) for a, *_ in SINGLES[::2] for b in (-256, -77, -1, 0, 1, 66, 255)]
    check("scale", Mode(0, (1,), overflow="wrap"), "ab", pairs, bounds=[ANY, Range(-256, 256)])


@pytest.mark.parametrize("signs", [(1,) * 64, (-1,) * 64, (1, -1) * 32, (1,) * 11])
def test_the_longest_sums(signs):
    pairs = [*itertools.product((MIN, MAX, -1, 0x7F7F7F7F, 0xFFFFFF, 65535, -65535), repeat=2), *rows(30)]
    factors = "ab" * len(signs)
    for shift, overflow in (0, "wrap"), (16, "saturate"), (31, "wrap"):
        check("scale", Mode(shift, signs, "floor", overflow), factors, pairs)
    check("divide", Mode(0, signs, "nearest", "wrap"), factors + "a", pairs)
    check("root", Mode(signs=signs, overflow="saturate"), "aa" * len(signs), pairs)


def test_roots():
    rng = random.Random(1)
    near_squares = [(max(rng.randrange(46341) >> rng.randrange(12), 1) ** 2 - k % 2,) for k in range(600)]
    for factor in 1, ONE:
        check("root", Mode(signs=(1,)), ("a", factor), SINGLES + near_squares)
    check("root", Mode(signs=(1,)), ("a", 1), [(n * n + k,) for n in range(257) for k in (-1, 0, n)])
    for overflow in "raise", "saturate":
        check("root", Mode(signs=(1, 1), overflow=overflow), "aabb", PAIRS)
        check("root", Mode(signs=(1, 1), overflow=overflow), ("a", "a", "b", 1), [(a, b % 3 - 1) for a, b in rows(600)])


@pytest.mark.parametrize("overflow", OVERFLOWS)
def test_left_shifts(overflow):
    check("shift_left", Mode(overflow=overflow), "ab", itertools.product(EDGES, range(-1, 34)))
    for count in range(33):
        check("shift_left", Mode(overflow=overflow), ("a", count), SINGLES, OPERANDS)


def test_right_shifts_and_bit_length():
    check("shift_right", Mode(), "ab", itertools.product(EDGES, range(-1, 34)))
    check("bit_length", Mode(), "a", SINGLES)
    for count in range(32):
        check("shift_right", Mode(), ("a", count), SINGLES, OPERANDS)
        check("scale", Mode(count, (1,)), ("a", 1), SINGLES, OPERANDS)


@pytest.mark.parametrize("constant", [0, 1, -1, 3276, -65535, ONE, -ONE, 3 * ONE, -(2**24), 205887, 2**25, MIN, MAX])
def test_constant_operands(constant):
    few = SINGLES[::3]
    for rounding in ROUNDINGS:
        check("scale", Mode(16, (1,), rounding), (constant, "a"), few)
        check("divide", Mode(0, (1,), rounding), ("a", ONE, constant), few)
    check("divide", Mode(signs=(1,)), (constant, ONE, "a"), few)
    check("scale", Mode(16, (-1, 1), "floor", "wrap"), ("a", constant, constant, -7), few)
    check("scale", Mode(16, (1, 1)), ("a", 0, constant, ONE), few)
    check("scale", Mode(16, (1,)), (constant, constant), [()])
    check("scale", Mode(0, (1, -1), overflow="wrap"), ("a", constant, constant, constant), few)
    check("scale", Mode(31, (1, 1), "nearest", "saturate"), ("a", constant // -3, constant, MAX), few)
    check("root", Mode(signs=(1,)), (constant, ONE), [()])
    check("shift_left", Mode(), (constant, 16), [()])
    check("shift_right", Mode(), (constant, "a"), few)


@pytest.mark.parametrize("bounds", [Range(0, 30000), Range(-32768, 32767), Range(0, 2**27), Range(-ONE, ONE)])
def test_what_ranges_allow(bounds):
    inside = [row for row in PAIRS if all(map(bounds.holds, row))]
    for overflow in OVERFLOWS:
        check("scale", Mode(16, (1,), overflow=overflow), "ab", inside, bounds=bounds)
        check("scale", Mode(7, (1, 1), overflow=overflow), "abba", inside, bounds=bounds)
    check("scale", Mode(0, (1,)), "ab", inside, bounds=bounds)
    for count in 1, 4, 16:
        check("shift_left", Mode(), ("a", count), inside, bounds=bounds)


def test_every_routine_is_in_the_subset_that_both_official_tools_accept(hasm):
    names = {name for name in written_routines() if not name.startswith("build_")}
    names |= {f"narrow_{shift}_{rounding}_saturate" for shift in (8, 16, 30) for rounding in ROUNDINGS}
    names |= {"narrow_0_floor_wrap", "over_floor_wrap", "sqrt_raise", "shift_raise", "left_5_raise", "right_3_zero"}
    lines = [*wide.start_up(names), *(f"({label})" for label in wide.FAULTS)]
    text = "\n".join(itertools.chain(lines, *wide.library(names).values()))
    rom = assemble_with_symbols(text).rom
    assert hasm(text).split() == to_hack_text(rom).split()
    assert {line for line in text.splitlines() if line[0] not in "@(/"} <= set(map(machine.spell, rom.tolist()))
    assert not np.any((rom & 0x8020 == 0x8020) & (rom & 7 != 0)), "a jump writes A"
