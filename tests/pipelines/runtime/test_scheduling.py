"""Tiles and dask, with a program whose every pixel is known."""

import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from pipelines.runtime.program import Program
from pipelines.runtime.scheduling import Threads, trace
from pipelines.runtime.tiles import cut, task_pixels
from vecfix.errors import FixError, Source

SIDES = [None, 1, 7, 32, 1000]


@dataclass
class Numbering:
    """Gives each pixel its place in row-major order."""

    size: tuple = (61, 43)
    channels: int = 1
    faults: tuple = ()

    blank = Program.blank

    def run(self, columns, rows, engine, out=None):
        out = self.blank(columns, rows) if out is None else out
        for y, x in sorted(self.faults):
            if y in rows and x in columns:
                raise FixError("fault", Source("add", ()), (y, x))
        out[...] = np.add.outer(np.array(rows) * self.size[0], columns)
        return out


@pytest.mark.parametrize(("side", "pixels"), [*((side, 1 << 16) for side in SIDES), (None, 300), (None, 5000)])
def test_tiles_cover_each_pixel_once(side, pixels):
    covered = np.zeros((43, 1999), int)
    for tile in cut((1999, 43), side, pixels):
        assert side or tile.pixels <= pixels
        covered[tile.region] += 1
    assert (covered == 1).all()


@pytest.mark.parametrize("side", SIDES)
def test_each_tile_lands_in_its_place(side):
    linear = trace(Numbering(), cut((61, 43), side), "fused", Threads(3))
    np.testing.assert_array_equal(linear, np.arange(61 * 43).reshape(43, 61))


@pytest.mark.parametrize("side", SIDES)
def test_the_first_faulting_pixel_is_reported_whatever_the_tiles(side):
    with pytest.raises(FixError) as fault:
        trace(Numbering(faults=((20, 0), (17, 60), (18, 2), (42, 5))), cut((61, 43), side), "fused", Threads(3))
    assert fault.value.element == (17, 60)


def test_a_later_window_of_tiles_can_hold_an_earlier_fault():
    program = Numbering(size=(3000, 2), faults=((1, 0), (0, 2999)))
    with pytest.raises(FixError) as fault:
        trace(program, cut(program.size, 2), "fused", Threads(2))
    assert fault.value.element == (0, 2999)


def test_workers_run_at_the_same_time():
    all_three = threading.Barrier(3, timeout=20)

    class Meeting(Numbering):
        def run(self, *tile):
            all_three.wait()
            return super().run(*tile)

    assert trace(Meeting(size=(3, 1)), cut((3, 1), 1), "fused", Threads(3)).tolist() == [[0, 1, 2]]


def test_an_error_from_advance_stops_the_other_tiles():
    calls = []

    def advance(pixels):
        calls.append(pixels)
        if len(calls) == 5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        trace(Numbering(), cut((61, 43), 1), "fused", Threads(1), advance)
    assert len(calls) == 5


def test_tasks_are_short_though_the_compiler_is_slow_and_only_the_ground_is_costly(monkeypatch):
    spent = []
    monkeypatch.setattr("pipelines.runtime.tiles.time", SimpleNamespace(thread_time=lambda: sum(spent)))

    class Landscape(Numbering):
        def run(self, columns, rows, engine):
            spent.append((0 if spent else 60) + sum(len(columns) * 1e-4 for row in rows if row >= 128))

    assert 0.2 < task_pixels(Landscape(size=(512, 256)), "fused") * 1e-4 < 0.5


def test_a_user_with_no_home_takes_no_dask_settings_from_the_current_folder(tmp_path):
    pytest.importorskip("pwd")
    (tmp_path / "~/.config/dask").mkdir(parents=True)
    (tmp_path / "~/.config/dask/a.yaml").write_text("planted: 1")
    script = (
        "import os, pwd; os.environ.pop('HOME', None); pwd.getpwuid = {}.__getitem__;"
        "import pipelines.runtime.scheduling, dask; print(dask.config.get('planted', None))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "None\n"


def test_a_malformed_dask_setting_is_one_error(tmp_path):
    (tmp_path / "a.yaml").write_text("a: [")
    (tmp_path / "a.toml").write_text("size = [8, 8]\nambient = 1")
    command = [sys.executable, "-c", "from pipelines.cli import main; main()", "render", "a.toml"]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | {"DASK_CONFIG": "a.yaml"}, capture_output=True)
    [line] = result.stderr.splitlines()
    assert (result.returncode, b"a.yaml' is malformed" in line) == (1, True)
