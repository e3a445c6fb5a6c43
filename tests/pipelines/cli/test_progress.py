"""What a batch shows while it runs."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pipelines.batch.jobs import FrameReport, Job
from pipelines.cli import progress

JOB = Job(Path("[bold]slow.toml"), Path("out/slow"), open=None)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_estimate_counts_part_of_a_frame_and_no_skipped_one(capsys, monkeypatch, is_terminal):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    display = progress.BatchProgress(jobs=1, as_json=False)
    display.job_opened(3)
    display.frame_ended(FrameReport(JOB, 0, "skipped"))
    clock.monotonic = lambda: 20
    display.waiting(JOB, share=0.5, workers=2)
    display.close()
    shown = capsys.readouterr().err
    assert "[bold]slow.toml" in shown
    assert "0/2 frames, 25%, about 0:01:00 left" in shown
    assert ("\x1b[" in shown) == is_terminal
