"""What the conformance suite leaves out: drawing, state between pixels, fault notes, and making a program fit."""

import functools
import operator
import random
import re

import numpy as np
import pytest

import vecfix as vf
from hack_target import machine, screen
from hack_target.assembler import assemble
from hack_target.compiler import Carry, ScreenProgram, Store, compile_screen, explain_fault, fitting
from hack_target.compiler.operations import Operations
from hack_target.emulator import Computer
from hack_target.errors import HackError
from tests.conformance import hack
from tests.conformance.operations import OPERATIONS, fit, operand_rows, ratio
from tests.conformance.test_operations import check
from vecfix import Fix, Int32, kernel


def compiled(function, size, *args, **options):
    call = kernel(function).bind(Int32(0), Int32(0), *args)
    return compile_screen(ScreenProgram(call.graph, call.inputs, *size, **options))


def run(rom):
    computer = Computer(rom)
    computer.ram[:-1] = np.random.default_rng(1).integers(1 << 16, size=machine.KEYBOARD)
    assert computer.run(10**9)
    return computer


def pattern(x, y):
    return ((x ^ y) + (y & 4) & 3) == 1


@pytest.mark.parametrize("serpentine", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (16, 3), (17, 4), (47, 5), (512, 256)])
def test_draws_its_frame_on_a_dirty_screen(size, serpentine):
    computer = run(compiled(pattern, size, serpentine=serpentine).rom)
    assert np.array_equal(computer.screen, screen.pack(pattern(np.arange(size[0]), np.arange(size[1])[:, None])))
    assert explain_fault(computer.ram) is None


@pytest.mark.parametrize("serpentine", [False, True])
def test_carries_and_stores_follow_the_scan(serpentine):
    def step(x, y, a, b, c, above):
        return (a + above[x]) & 2 == 0, b, a, c + x + 70000, x, above[x] + c, y != 1

    args = Int32(1), Int32(-70002), Int32(3), Int32(np.arange(20))
    carries, stores = [Carry(2, 1), Carry(3, 2), Carry(4, 3)], [Store(5, 4, 5, when=6)]
    result = compiled(step, (20, 4), *args, carries=carries, stores=stores, serpentine=serpentine)
    state, above, bits = (1, -70002, 3), list(range(20)), np.zeros((4, 20), bool)
    for y in range(4):
        for x in range(20)[:: -1 if serpentine and y % 2 else 1]:
            bits[y, x], *state, _, value, when = step(x, y, *state, above)
            above[x] = value if when else above[x]
    computer = run(result.rom)
    assert np.array_equal(computer.screen, screen.pack(bits))
    assert result.stored[5].read(computer.ram).tolist() == above


FAULTY = {
    "overflow": lambda n: n + (2**31 - 13),
    "division by zero": lambda n: 100 // (13 - n),
    "the root of a negative number": lambda n: (12 - n).isqrt(),
    "outside its bounds": lambda n: n.within(0, 12),
    "outside its table": lambda n: vf.gather(Int32(np.arange(13)), n),
    "at its limit": lambda n: vf.loop(lambda left: left > 0, lambda left: left - 1, n, limit=12),
}


@pytest.mark.parametrize("reason", FAULTY)
def test_a_fault_is_explained(reason):
    result = compiled(lambda x, y: FAULTY[reason](x + 2 * y) > 3, (10, 4))
    ram = run(result.rom).ram
    assert "pixel (9, 2)" in explain_fault(ram)
    assert reason in explain_fault(ram)
    assert f"at test_compiler.py:{FAULTY[reason].__code__.co_firstlineno}, pixel" in explain_fault(ram, result.text)


def test_a_store_outside_its_table_is_a_fault():
    result = compiled(lambda x, y, row: (row[0] > 0, x, y), (9, 1), Int32([0] * 5), stores=[Store(2, 1, 2)])
    assert explain_fault(run(result.rom).ram).endswith("pixel (5, 0): an index is outside its table")


def test_other_programs_have_no_fault():
    for fill in 0, 1, 0xFFFF:
        assert explain_fault(np.full(machine.KEYBOARD + 1, fill, np.uint16), "@0") is None


def test_the_listing_suits_both_official_tools():
    title = "a\n@7\r*/ /* \u2028é"
    result = compiled(lambda x, y: (Fix(x) / (y + 1) * Fix(x & 7)).sqrt() > 2, (20, 3), title=title)
    assert np.array_equal(assemble(result.text), result.rom)
    assert len(result.rom) == len(result.sources) == sum(result.sizes[:3])
    assert result.text.isascii()
    assert "test_compiler.py:" in result.text
    assert __file__ not in result.text
    lines = (line.partition("//")[0].strip() for line in result.text.splitlines())
    for word, line in zip(result.rom, (line for line in lines if line and line[0] != "("), strict=True):
        assert line[0] == "@" or (line == machine.spell(word) and not re.match("A.*=.*;", line))


@pytest.mark.parametrize("name", ["add-raise", "add-wrap", "sub-raise", "sub-wrap", "neg", "abs", "less", "min"])
def test_the_shared_routines_agree_with_the_code_in_line(name, monkeypatch):
    monkeypatch.setattr(Operations, "_choose", lambda self, inline, call, extra=0: call(self.code))
    monkeypatch.setattr(hack, "_reading_ram", functools.cache(hack._reading_ram.__wrapped__))
    operation = OPERATIONS[name]
    traced = kernel(operation.written)
    check(lambda *values: hack.run_on_hack(traced, *values), operation, operand_rows(operation.arity), most_faults=6)


def test_speed_is_traded_for_room(monkeypatch):
    rng = random.Random(0)
    cells = [rng.randrange(-(2**24), 2**24) for _ in range(24)]

    def step(x, y, cell, total):
        for _ in range(3):
            total = total + (total ^ x ^ cell) - (total ^ y) & 0x3FFFFFF
        return total

    def shade(x, y, table):
        return vf.for_each(vf.count(table), lambda row, total: step(x, y, table[row], total), x) & 256 == 0

    x, y = np.arange(30), np.arange(3)[:, None]
    total = x
    for cell in cells:
        total = step(x, y, cell, total)
    room, cycles = machine.ROM_WORDS, []
    for _ in range(3):
        monkeypatch.setattr(fitting, "ROM_WORDS", room)
        rom = compiled(shade, (30, 3), Int32(cells)).rom
        computer = run(rom)
        assert len(rom) <= room
        assert np.array_equal(computer.screen, screen.pack(total & 256 == 0))
        room = len(rom) * 9 // 10 if not cycles else len(rom) // 3
        cycles.append(computer.cycles)
    assert cycles[0] < min(cycles[1:])


def test_repeated_code_is_shared_when_room_is_short(monkeypatch):
    def churned(value, salt):
        for step in range(20):
            value = (value ^ salt + step) + (value & 0x3F0F0) & 0xFFFFF
        return value

    def shade(x, y):
        for salt in 70_000, 12, 900_000, 5:
            x = vf.branch(y != salt & 3, lambda x=x, salt=salt: churned(x + y, salt), x)
        return x & 64 == 0

    monkeypatch.setattr(fitting, "ROM_WORDS", len(compiled(shade, (30, 3)).rom) * 2 // 5)
    x, y = np.arange(30), np.arange(3)[:, None]
    for salt in 70_000, 12, 900_000, 5:
        x = np.where(y != salt & 3, churned(x + y, salt), x)
    assert np.array_equal(run(compiled(shade, (30, 3)).rom).screen, screen.pack(x & 64 == 0))


def test_the_quicker_routines_go_last(monkeypatch):
    def shade(x, y):
        return (Fix(x ^ y) / (Fix(x + y) + 0.7) * Fix(x * y - 9) / 3).steps & 4 == 0

    quick = compiled(shade, (30, 3)).rom
    monkeypatch.setattr(fitting, "ROM_WORDS", len(quick) - 1000)
    assert np.array_equal(run(compiled(shade, (30, 3)).rom).screen, run(quick).screen)


def test_a_program_too_long_is_refused_with_its_largest_line(monkeypatch):
    monkeypatch.setattr(fitting, "ROM_WORDS", 2000)

    def long(x, y):
        for number in range(100):
            x = (x ^ y) + (x ^ 70000 * number)
        return x > 0

    with pytest.raises(HackError, match=r"(?s)needs [\d,]+ instructions.*2,000.*test_compiler.py:\d+: x = "):
        compiled(long, (8, 8))


def test_a_table_too_large_is_refused():
    with pytest.raises(HackError, match=r"(?s)words of RAM.*20,000  tables"):
        compiled(lambda x, y, table: table[(x << 4) + y] > 9, (512, 8), Int32(np.arange(20_000)))


def test_a_frame_too_large_is_refused():
    with pytest.raises(HackError, match="513x2 frame does not fit"):
        compiled(pattern, (513, 2))


@pytest.mark.parametrize("rounding", ["zero", "floor", "nearest"])
@pytest.mark.parametrize("factors", [(46345, 46345, 7), (65536, -3, 3), (-65536, 65536, -65536), (0, -9, -9)])
def test_sums_of_multiples(factors, rounding):
    def total(*values):
        a, b, c = (vf.product(value, Fix.from_raw(factor)) for value, factor in zip(values, factors, strict=True))
        return (a - b + c).narrow(rounding=rounding, overflow="saturate")

    for bits in 20, 31:
        rows = np.random.default_rng(bits).integers(-(2**bits), 2**bits, (3, 2, 20))
        exact = (rows * np.reshape(factors, (3, 1, 1)) * np.reshape([1, -1, 1], (3, 1, 1))).sum(axis=0)
        expected = [fit(ratio(int(each), 65536, rounding), "saturate") for each in exact.flat]
        assert hack.run_on_hack(kernel(total), *map(Fix.from_raw, rows)).raw.ravel().tolist() == expected


def test_products_that_are_skipped_or_remembered():
    cells = [-3, 0, 2, 5]

    def total(row, value):
        cell, positive = vf.gather(Int32(cells), row), vf.maximum(value, 0)
        return cell * (cell + 9) + (positive + 4) * (positive + 4) + positive * cell

    rng = np.random.default_rng(0)
    rows, values = rng.integers(4, size=(3, 10)).repeat(3, axis=1), rng.integers(-999, 999, (3, 30))
    cell, positive = np.take(cells, rows), np.maximum(values, 0)
    expected = cell * (cell + 9) + (positive + 4) ** 2 + positive * cell
    assert np.array_equal(hack.run_on_hack(kernel(total), Int32(rows), Int32(values)).raw, expected)


def test_a_long_chain_of_masks():
    def is_listed(x, y):
        return functools.reduce(operator.or_, (x + y == 3 * number for number in range(1, 200)))

    computer = run(compiled(is_listed, (512, 2)).rom)
    assert np.array_equal(computer.screen, screen.pack(is_listed(np.arange(512), np.arange(2)[:, None])))


@pytest.mark.parametrize("cells", [[], [5], [9, 2, 30, 4, 17], list(range(40, 0, -1))])
def test_a_search_through_a_table_leaves_early(cells):
    def search(limit):
        def add(row, total):
            return total + vf.gather(Int32(np.array(cells, int)), row)

        return vf.for_each(len(cells), add, limit * 0, until=lambda total: total > limit)

    limits = np.arange(-1, 79).reshape(2, 40)
    totals = np.cumsum([0, *cells])
    expected = totals[np.searchsorted(totals, limits, side="right").clip(max=len(cells))]
    assert np.array_equal(hack.run_on_hack(kernel(search), Int32(limits)).raw, expected)


@pytest.mark.parametrize("terms", [2, 12])
def test_the_work_of_a_column_is_done_once_while_it_fits(terms):
    def shade(x, y):
        return functools.reduce(operator.xor, ((x * (70001 + 2 * term)) // 7 + y for term in range(terms))) & 8 == 0

    computers = [run(compiled(shade, (512, height)).rom) for height in (2, 3)]
    assert np.array_equal(computers[1].screen, screen.pack(shade(np.arange(512), np.arange(3)[:, None])))
    assert computers[1].cycles - computers[0].cycles < computers[0].cycles / 3
