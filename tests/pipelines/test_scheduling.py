"""Tiles and dask, with a program whose every pixel is known."""

import threading
from dataclasses import dataclass

import numpy as np
import pytest

from pipelines.scheduling import trace
from pipelines.tiles import cut
from vecfix.errors import FixError, Source

SIDES = [None, 1, 7, 32, 1000]


@dataclass
class Numbering:
    """Gives each pixel its place in row-major order."""

    size: tuple = (61, 43)
    channels: int = 1
    faults: tuple = ()

    def run(self, columns, rows, engine):
        for y, x in sorted(self.faults):
            if y in rows and x in columns:
                raise FixError("fault", Source("add", ()), (y, x))
        return np.add.outer(np.array(rows) * self.size[0], columns).astype(np.int32)


@pytest.mark.parametrize("side", SIDES)
def test_tiles_cover_each_pixel_once(side):
    covered = np.zeros((43, 1999), int)
    for tile in cut((1999, 43), side):
        covered[tile.region] += 1
    assert (covered == 1).all()


@pytest.mark.parametrize("side", SIDES)
def test_each_tile_lands_in_its_place(side):
    linear = trace(Numbering(), cut((61, 43), side), "fused", workers=3)
    np.testing.assert_array_equal(linear, np.arange(61 * 43).reshape(43, 61))


@pytest.mark.parametrize("side", SIDES)
def test_the_first_faulting_pixel_is_reported_whatever_the_tiles(side):
    with pytest.raises(FixError) as fault:
        trace(Numbering(faults=((20, 0), (17, 60), (18, 2), (42, 5))), cut((61, 43), side), "fused", workers=3)
    assert fault.value.element == (17, 60)


def test_a_later_window_of_tiles_can_hold_an_earlier_fault():
    program = Numbering(size=(3000, 2), faults=((1, 0), (0, 2999)))
    with pytest.raises(FixError) as fault:
        trace(program, cut(program.size, 2), "fused", workers=2)
    assert fault.value.element == (0, 2999)


def test_workers_run_at_the_same_time():
    all_three = threading.Barrier(3, timeout=20)

    class Meeting(Numbering):
        def run(self, *tile):
            all_three.wait()
            return super().run(*tile)

    assert trace(Meeting(size=(3, 1)), cut((3, 1), 1), "fused", workers=3).tolist() == [[0, 1, 2]]
