"""The progress reports of a running batch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from pipelines.batch.jobs import Job

Status = Literal["rendered", "skipped", "failed"]


class FrameReport(NamedTuple):
    job: Job
    frame: int | None  # None if the job failed before it had frames
    status: Status
    files: Sequence[Path] = ()  # a movie is listed with its last frame
    verified: bool = False  # one of the files is for the Hack computer, and passed on the emulator when it was made
    error: str | None = None  # each line names the input


class Listener(Protocol):
    """Receives progress on the batch's own thread. Jobs end in order, and so do their frames."""

    def warn(self, path: Path, warning: str) -> None: ...

    def note(self, path: Path, remark: str) -> None: ...

    def job_opened(self, frames: int) -> None: ...

    def frame_ended(self, report: FrameReport) -> None: ...

    def job_ended(self, job: Job) -> None: ...

    def waiting(self, job: Job, share: float, workers: int) -> None:
        """Reports, several times a second, the `share` of the pending work that is traced, in frames."""
