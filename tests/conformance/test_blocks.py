"""Random programs through the Hack back end's scan by blocks, for two frames, against Python integers."""

import itertools
import os
import random

import numpy as np
import pytest

from hack_target import screen
from hack_target.compiler import Blocks, compile_screen, explain_fault
from pipelines.dither.ordered import BAYER
from pipelines.hack_rom.checking import finished_frames
from pipelines.hack_rom.raster_loop import RasterLoop
from tests.conformance.operations import fit
from tests.conformance.programs import in_vecfix, on_integers, random_inputs, random_program
from vecfix import Fix, add, branch, mul

PROGRAMS = int(os.environ.get("VECFIX_TEST_PROGRAMS", 30))
COLUMNS, ROWS, SIDE = 3, 5, 16  # a block then shows all 257 levels


def level(raw):
    return (raw ^ raw >> 8 ^ raw >> 16 ^ raw >> 24) & 255


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_program(seed):
    """Its inputs vary by frame, by row, by column and along a line. A test of row against column picks a side."""
    sides = [random_program(f"{seed} {side}", inputs=4) for side in range(2)]
    first, step, stride = random_inputs(seed, 3)
    turn = random.Random(seed).randrange(ROWS)

    def shade():
        x, y, state = raster.x, raster.y, raster.state(first)
        raster.animate(lambda key: [add(state, key + (step >> 1), overflow="wrap")])
        column = add(mul(x, stride, overflow="wrap"), state, overflow="wrap")
        scope = [*map(Fix.from_raw, (state, y * 70001 - 99999, column, mul(column, y - 2, overflow="wrap")))]
        return level(branch(abs(y - turn) < column & 3, *(lambda p=p: in_vecfix(p, scope) for p in sides)).steps)

    def expected(x, y, state):
        column = fit(x * stride + state, "wrap")
        scope = [state, y * 70001 - 99999, column, fit(column * (y - 2), "wrap")]
        return on_integers(sides[abs(y - turn) >= column & 3], scope)

    raster = RasterLoop((COLUMNS * SIDE, ROWS * SIDE))
    compiled = compile_screen(raster.program(shade, blocks=Blocks(SIDE, BAYER.ranks())))
    for state, computer in zip(
        (first, fit(first + 7 + (step >> 1), "wrap")), finished_frames(compiled, [7]), strict=True
    ):
        raws = [expected(x, y, state) for y, x in itertools.product(range(ROWS), range(COLUMNS))]
        assert (explain_fault(computer.ram) is None) == (None not in raws)
        if None in raws:
            break
        levels = level(np.reshape(raws, (ROWS, COLUMNS))).repeat(SIDE, 0).repeat(SIDE, 1)
        assert np.array_equal(computer.screen, screen.pack(levels > np.tile(BAYER.ranks(), (ROWS, COLUMNS))))
