"""Passes that only some programs reach, on the emulator against numpy."""

import math

import numpy as np
import pytest

import vecfix as vf
from hack_target import screen
from hack_target.compiler import Blocks, ScreenProgram, compile_screen
from hack_target.emulator import Computer
from pipelines.dither.ordered import BAYER
from tests.conformance.hack import run_on_hack
from vecfix import Int32, kernel


def drawn(function, size, *args, **options):
    call = kernel(function).bind(Int32(0), Int32(0), *args)
    compiled = compile_screen(ScreenProgram(call.graph, call.inputs, *size, **options))
    computer = Computer(compiled.rom)
    assert computer.run(10**9)
    return computer, compiled


def assert_levels(function, size, block, *tables):
    computer, compiled = drawn(function, size, *map(Int32, tables), blocks=Blocks(block, BAYER.ranks()))
    y, x = np.indices(size[::-1])
    expected = function(x // block, y // block, *tables) > BAYER.ranks()[y % 16, x % 16]
    assert np.array_equal(computer.screen, screen.pack(expected))
    return compiled


def where(mask, a, b):
    return np.where(mask, a, b) if isinstance(mask, np.ndarray) else vf.where(mask, a, b)


@pytest.mark.parametrize("block", [1, 2, 3, 4, 6, 8, 20])
@pytest.mark.parametrize("size", [(1, 1), (16, 16), (36, 20), (47, 33), (512, 8)])
def test_blocks_of_every_level(size, block):
    assert_levels(lambda x, y: (x * 37 + y * 11) % 257, size, block)


@pytest.mark.parametrize("rows", [[5, 4, 4, 1, 0], [0, 3, 9, 9, 2, 1], [7, 2, 5, 5, 8, 1, 3], [0, 9, 0, 9, 0, 9, 0]])
@pytest.mark.parametrize("is_swapped", [False, True])
def test_spans_follow_a_table_that_rises_and_falls(rows, is_swapped):
    def level(x, y, rows, columns):
        test = columns[x] < rows[y] if is_swapped else rows[y] < columns[x]
        return where(test, (columns[x] * 70001 * y + x) >> 12 & 255, y * 30)

    columns = np.random.default_rng(0).integers(-1, 11, 40)
    compiled = assert_levels(level, (160, 4 * len(rows)), 4, np.array(rows), columns)
    assert ("(span1)" in compiled.text) == (rows[1] != 9)


@pytest.mark.parametrize("step", [-65536, -8192, -1, 3, 40_000, 70_000])
@pytest.mark.parametrize("order", [1, -1])
def test_running_sums_step_by_constants_and_by_a_columns_value(step, order):
    def level(x, y, rows, columns):
        a, b = (rows[y], columns[x])[::order]
        return ((a + b) * 1043 >> 13) + ((a - b) * 77 >> 9) + ((y + 1) * columns[x] >> 5) + ((x + 5) * step >> 3) & 255

    columns = np.random.default_rng(0).integers(-(2**18), 2**18, 12)
    assert_levels(level, (48, 32), 4, np.arange(8) * step + 61440, columns)


@pytest.mark.parametrize(
    ("values", "rows"), [([0, 7, 65536, 65535], 5000), (range(0, 900_000, 5000), 9001), (range(200), 11_000)]
)
def test_a_large_table_is_packed(values, rows):
    cells = np.random.default_rng(0).choice(values, rows // 20 + 1).repeat(20)[:rows]
    cells[::7] = values[-1]
    assert_levels(lambda x, y, cells: cells[(x + 64 * y) * 11 % rows] % 257, (256, 64), 4, cells)


@pytest.mark.parametrize("shift", [0, 4])
def test_roots_of_squares_that_drift_and_jump(shift):
    rng = np.random.default_rng(shift)
    starts = [0, 40, 3000, 10**6, 3071**2, 3080**2, 2**30 + 5, 46340**2 - 10**6]
    steps = rng.integers(-9, 10, (len(starts), 60)) * rng.choice([0, 1, 30, 3000], (len(starts), 60))
    cells = abs(np.array(starts)[:, None] + steps.cumsum(axis=1)) >> shift
    found = run_on_hack(kernel(lambda a: (a << shift).isqrt()), Int32(cells))
    assert found.raw.tolist() == [[math.isqrt(cell << shift) for cell in row] for row in cells.tolist()]


def test_reciprocals_of_few_divisors_are_looked_up():
    def is_white(x, y):
        return (10**7 // ((x ^ y) + 300) + 999_999 // ((x ^ y) + 300)) & 4 == 0

    computer, _ = drawn(is_white, (64, 64))
    assert np.array_equal(computer.screen, screen.pack(is_white(*np.indices((64, 64)))))
    assert computer.cycles < 64 * 64 * 200
