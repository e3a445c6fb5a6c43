"""Compiled code is never handed an array that it would run past."""

import numpy as np
import pytest

from pipelines import Frame
from pipelines.colour.luminance import luminance
from pipelines.dither import NAMES, named_dither
from pipelines.dither.classic import classic_dither
from pipelines.runtime.program import Program
from vecfix import ENGINES, Fix, Int32, Table, kernel

TAKERS = [*map(named_dither, NAMES), named_dither(exposure=1, contrast=2), classic_dither, luminance]
BAD_SHAPES = [(), (5,), (4, 5, 0), (4, 5, 1), (4, 5, 2), (4, 5, 4), (2, 4, 5, 3)]


@pytest.mark.parametrize("shape", BAD_SHAPES)
def test_light_of_another_shape_is_refused(shape):
    for take in [*TAKERS, lambda raw: Frame(Fix.from_raw(raw))]:
        with pytest.raises(ValueError, match=r"\(height, width, 3\)"):
            take(np.zeros(shape, np.int32))


def test_light_of_another_type_is_refused():
    for take in [*TAKERS, Frame]:
        with pytest.raises(TypeError, match="Fix"):
            take(np.full((4, 5), np.nan))
    with pytest.raises(ValueError, match="grey"):
        classic_dither(np.zeros((4, 5, 3), np.int32))


@pytest.mark.parametrize("take", TAKERS)
def test_layout_and_integer_type_change_nothing(take):
    light = np.random.default_rng(0).integers(0, 60000, (9, 14), np.int32)[::-1, ::2]
    for same in light, np.asfortranarray(light), light.astype(np.uint16), light.astype(">i4"), light.astype(np.int64):
        assert np.array_equal(take(same), take(light.copy()))
    for shape in (0, 0), (3, 0), (0, 3), (1, 1), (3, 1):
        assert take(np.zeros(shape, np.int32)).shape == shape


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_stays_inside_its_frame_and_its_output(engine):
    program = Program.of(kernel(lambda x, y: Fix(x + y)).bind, (4, 3))
    for columns, rows in (range(5), range(3)), (range(4), range(-1, 2)), (range(4, 0, -1), range(3)):
        with pytest.raises(ValueError, match="inside a frame"):
            program.run(columns, rows, engine)
    whole = np.zeros((6, 8), np.int32)
    for out in whole[:2, :4], whole[:3, :5], whole[:3, ::2], whole[0, :4], np.zeros((3, 4), np.int16):
        with pytest.raises(ValueError, match="`out`"):
            program.run(range(4), range(3), engine, out)
    assert program.run(range(0), range(3), engine).shape == (3, 0) and not whole.any()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_table_has_whole_rows(engine):
    table = Table.of((Fix([1]), Fix([2]), Fix([3])))
    with pytest.raises(ValueError, match="whole rows of 3"):
        kernel(lambda table, at: table[at])(Table(Int32([1]), table.layout), Int32(0), engine=engine)
