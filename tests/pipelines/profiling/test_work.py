"""Counts, against programs small enough to count by hand."""

import numpy as np
import pytest

import vecfix
from pipelines.profiling.work import measure
from pipelines.runtime.program import Program
from pipelines.runtime.scheduling import Threads
from vecfix import Fix, FixError, Int32, Vec3, branch, kernel, loop


def work_of(function, size, *args):
    threads = Threads(2)
    try:
        return measure(Program.of(kernel(function).bind, size, *args), threads)
    finally:
        threads.close(hurry=False)


def count_down(start):
    return loop(lambda left: left > 0, lambda left: left - 1, start, limit=1000)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (37, 5), (700, 300)])
def test_each_operation_counts_at_the_level_it_is_hoisted_to(width, height):
    def shade(x, y, k):
        return Fix.from_raw(((x ^ 5) ^ abs(k)) + (y | 3))

    work = work_of(shade, (width, height), Int32(-2))
    assert {name: dict(tally.counts) for name, tally in work.operations.items()} == {
        "abs": {"frame": 1},
        "xor": {"column": 2 * width},
        "or": {"row": height},
        "add": {"pixel": width * height},
    }
    assert (work.heat == 1).all()
    assert work.total.lanes.share == width / (16 * -(-width // 16))


def test_a_loop_counts_each_pass_and_each_test():
    work = work_of(lambda x, y: Fix.from_raw(count_down(x + y)), (40, 3))
    passes = np.arange(40) + np.arange(3)[:, None]
    assert work.operations["sub"].counts == {"pixel": passes.sum()}
    assert work.operations["compare"].counts == {"pixel": (passes + 1).sum()}
    assert (work.heat == 1 + 2 * passes + 1).all()
    [control] = work.controls.values()
    longest = passes[:, [15, 31, 39]]
    assert control.passes == passes.sum()
    assert (control.lanes.live, control.lanes.issued) == ((2 * passes + 1).sum(), 16 * (2 * longest + 1).sum())


def test_a_branch_in_a_loop_runs_whenever_any_lane_takes_it():
    def shade(x, y):
        def step(state):
            left, total = state
            return left - 1, branch((left & 7) == 0, lambda: total ^ left, total)

        return Fix.from_raw(loop(lambda state: state[0] > 0, step, ((x & 3) + y, x), limit=99)[1])

    work, runs, live = work_of(shade, (32, 20)), 0, 0
    for y in range(20):
        for done in range(y + 3):
            takers = sum((left := (x & 3) + y - done) > 0 and left % 8 == 0 for x in range(16))
            runs, live = runs + 2 * bool(takers), live + 2 * takers
    [lanes] = [control.lanes for (kind, _), control in work.controls.items() if kind == "branch"]
    assert (lanes.live, lanes.issued) == (live, 16 * runs)


def test_lines_are_the_callers_own():
    def shade(x, y):
        total = x + y
        return Fix.from_raw(total ^ (total >> 1))

    lines = {line.text: tally.counts["pixel"] for line, tally in work_of(shade, (16, 2)).lines.items()}
    assert lines == {"total = x + y": 32, "return Fix.from_raw(total ^ (total >> 1))": 64}


@pytest.mark.parametrize(
    ("shade", "costly"),
    [
        (lambda x, y: vecfix.sin(x) + vecfix.sqrt(y) + 1 / (y + 1), set()),
        (lambda x, y: branch(x > y, lambda: vecfix.sin(x), 0), set()),
        (lambda x, y: vecfix.cos(x + y), {"trigonometry"}),
        (lambda x, y: Vec3(Fix(x + y), Fix(0), Fix(0)).map(vecfix.sin), {"trigonometry"}),
        (lambda x, y: vecfix.length(x, y), {"root"}),
        (lambda x, y: x / (y + 1), {"division"}),
    ],
)
def test_costly_work_is_named_only_if_it_is_per_pixel(shade, costly):
    assert work_of(shade, (20, 4)).costly == costly


def test_a_fault_is_raised():
    with pytest.raises(FixError, match=r"pixel \(7, 0\)"):
        work_of(lambda x, y: 1 / (x + y - 7), (20, 4))
