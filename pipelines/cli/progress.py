"""Showing a batch as it runs: a bar on a terminal, plain lines elsewhere, and JSON for scripts."""

import json
import sys
import time
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipelines.batch.jobs import FrameReport, Job
from pipelines.cli.escaping import escaped, escaping, unescaped
from pipelines.cli.messages import BEAT_SECONDS, show_error, show_line, show_warning
from pipelines.errors import PipelineError

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_DELAY_SECONDS = 0.3  # a quicker batch needs no bar


class BatchProgress:
    """Shows a batch's progress. An input counts as one frame until it is opened, and a skipped frame as none."""

    def __init__(self, jobs: int, as_json: bool) -> None:
        self.failures: list[Path] = []
        self.jack_classes: list[Path] = []  # of this run, whether written or up to date
        self._as_json, self._is_terminal = as_json, sys.stderr.isatty()
        self._total, self._done, self._share = jobs, 0, 0.0
        self._statuses: Counter[str] = Counter()
        self._job_statuses: Counter[str] = Counter()
        self._last_good: FrameReport | None = None
        self._started = self._last_line = time.monotonic()
        self._bar: Progress | None = None

    def warn(self, path: Path, warning: str) -> None:
        self.close()
        show_warning(path, warning)

    def reject(self, path: Path, error: PipelineError) -> None:
        """Reports a path that gave no jobs."""
        self.failures.append(path)
        show_error(error)
        if self._as_json:
            click.echo(_json_line(path, {"error": str(error)}))

    def job_opened(self, frames: int) -> None:
        self._total += frames - 1

    def frame_ended(self, report: FrameReport) -> None:
        self._job_statuses[report.status] += 1
        if report.status == "rendered":
            self._done += 1
            self._share = max(0, self._share - 1)
        else:
            self._total -= 1
        if report.status != "failed":
            self._last_good = report
        elif self._job_statuses["failed"] == 1:  # the rest are likely the same, and are counted
            self.close()
            show_error(PipelineError(report.error))
        if self._as_json:
            if sys.stdout.isatty():
                self.close()
            click.echo(_json_line(report.job.path, report._asdict()))
        self._show_progress(report.job)

    def note(self, path: Path, remark: str) -> None:
        self.close()
        show_line(f"{path}: {remark}")

    def job_ended(self, job: Job) -> None:
        statuses, last = self._job_statuses, self._last_good
        self._statuses += statuses
        self._job_statuses, self._last_good = Counter(), None
        if statuses["failed"]:
            self.failures.append(job.path)
        if last and last.files:
            self.jack_classes += [file for file in last.files if file.suffix == ".jack"]
            self.close()
            show_line(f"{job.path} -> {_describe(last, statuses)}")

    def waiting(self, job: Job, share: float, workers: int) -> None:
        self._share = share
        self._show_progress(job, "" if workers else "waiting for workers to join")

    def close(self) -> None:
        """Hides the bar, until the next progress."""
        if self._bar:
            self._bar.stop()

    def summarise(self, inputs: int) -> None:
        if inputs > 1:
            seconds = time.monotonic() - self._started
            show_line(f"Frames: {_counts(self._statuses) or 'none'}, in {seconds:.1f} s")
            if self.failures:
                show_line(f"Failed: {', '.join(map(str, self.failures))}")

    def _show_progress(self, job: Job, remark: str = "") -> None:
        now, done = time.monotonic(), min(self._done + self._share, self._total)
        is_due = now - self._last_line > (_BAR_DELAY_SECONDS if self._is_terminal else BEAT_SECONDS)
        if not is_due or not self._total:
            return
        if done and not remark:
            remark = f"about {timedelta(seconds=round((now - self._started) * (self._total - done) / done))} left"
        name = escaped(str(job.path))
        status = ", ".join(filter(None, [f"{self._done}/{self._total} frames", f"{done / self._total:.0%}", remark]))
        if self._is_terminal:
            self._bar = self._bar or _new_bar()
            self._bar.update(self._bar.task_ids[0], description=name, completed=done, total=self._total, status=status)
            self._bar.start()
            sys.stderr = escaping(sys.stderr)  # rich has put in its own stream, and puts ours back when it stops
        else:
            self._last_line = now
            show_line(f"{name}: {status}")


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[status]}")
    console = Console(file=unescaped(sys.stderr))
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)  # logs go above it
    bar.add_task("", status="")
    return bar


def _json_line(scene: Path, report: Mapping[str, object]) -> str:
    defaults = {"scene": scene, "frame": None, "status": "failed", "files": (), "verified": False, "error": None}
    return json.dumps({key: report.get(key, default) for key, default in defaults.items()}, default=str)


def _describe(last: FrameReport, statuses: Counter[str]) -> str:
    """Lists a job's files, with its frames as one folder."""
    places = dict.fromkeys(f"{file.parent}/" if file.parent == last.job.stem else str(file) for file in last.files)
    remarks = [f"frames: {_counts(statuses)}"] if statuses.total() > 1 and statuses.keys() != {"skipped"} else []
    remarks += ["up to date"] * (statuses.keys() == {"skipped"}) + ["verified"] * last.verified
    return ", ".join(places) + (f" ({'; '.join(remarks)})" if remarks else "")


def _counts(statuses: Counter[str]) -> str:
    names = {"rendered": "rendered", "skipped": "up to date", "failed": "failed"}
    return ", ".join(f"{statuses[status]} {name}" for status, name in names.items() if statuses[status])
