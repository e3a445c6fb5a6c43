"""Running a batch: a pipeline over all its jobs and frames.

The calling thread opens inputs, starts frames and writes the finished ones in order. Each pending frame has a thread
that only submits its tasks to the scheduler and waits, so tracing, encoding and writing overlap.
"""

import hashlib
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from hack_target.errors import HackError
from pipelines.batch.jobs import FrameReport, Job, Listener, Settings, Source
from pipelines.batch.ledger import Ledger
from pipelines.batch.movies import MovieWriters
from pipelines.batch.plans import Output, Plan
from pipelines.errors import PipelineError, SchedulerError
from pipelines.export import gallery

if TYPE_CHECKING:
    from pipelines.runtime.scheduling import Scheduler

_MAX_PENDING_FRAMES = 512
_MAX_PENDING_PIXELS = 1 << 25  # a larger frame is the only one pending
_TICK_SECONDS = 0.1


def run_batch(jobs: Sequence[Job], settings: Settings, listener: Listener) -> None:
    """Brings every job's files up to date. A job's failure goes to the listener; the scheduler's is raised."""
    inputs = [path for job in jobs for path in (job.path, *job.assets)]
    with Ledger(settings.output, settings.overwrite, inputs) as ledger:
        runner = _Runner(settings, ledger, listener)
        try:
            for job in jobs:
                runner.add(job)
            runner.drain()
        except BaseException as error:
            runner.close(hurry=isinstance(error, KeyboardInterrupt))
            raise
        runner.close(hurry=False)
        if runner.has_outputs:
            _write_gallery(settings, ledger, listener)


@dataclass
class _PendingFrame:
    """A frame that has been started, and not yet written."""

    plan: Plan
    frame: int
    outputs: list[Output]  # those that are stale
    contents: "Future[list[Any]] | None" = None
    error: str | None = None
    traced: int = 0  # pixels so far

    @property
    def pixels(self) -> int:
        return math.prod(self.plan.source.size)

    def advance(self, pixels: int) -> None:
        self.traced += pixels


@dataclass
class _WriteState:
    movies: MovieWriters
    error: str | None = None  # the first failure, after which no movie can be finished
    cannot_write: bool = False


class _Runner:
    def __init__(self, settings: Settings, ledger: Ledger, listener: Listener) -> None:
        self._settings, self._ledger, self._listener = settings, ledger, listener
        self._scheduler: Scheduler | None = None
        self._warm_up: Scheduler | None = None
        self._frame_threads = ThreadPoolExecutor(_MAX_PENDING_FRAMES, "vecfix-frame")
        self._pending: deque[_PendingFrame] = deque()
        self._write_state = _WriteState(MovieWriters(ledger, listener))
        self.has_outputs = False

    def add(self, job: Job) -> None:
        try:
            source = job.open()
            with _errors_named_for(job):
                plan = Plan(job, source, self._settings, self._ledger, self._listener)
        except PipelineError as error:
            self.drain()
            self._listener.frame_ended(FrameReport(job, None, "failed", error=str(error)))
            self._listener.job_ended(job)
            return
        self._listener.job_opened(plan.count)
        for warning in (*source.warnings, *plan.notes):
            self._listener.warn(job.path, warning)
        for frame in plan.drawing_order():
            while self._pending and not self._has_room(source):
                self._retire_oldest()
            self._pending.append(self._start(plan, frame))

    def drain(self) -> None:
        while self._pending:
            self._retire_oldest()

    def close(self, *, hurry: bool) -> None:
        self._write_state.movies.abandon()
        self._frame_threads.shutdown(wait=False, cancel_futures=True)
        if self._warm_up:
            self._warm_up.close(hurry=True)
        if self._scheduler:
            self._scheduler.close(hurry=hurry)

    def _has_room(self, source: Source) -> bool:
        most = min(2 * self._scheduler.workers + 2, _MAX_PENDING_FRAMES) if self._scheduler else 1
        sources = source, *(pending.plan.source for pending in self._pending)
        pixels = sum(math.prod(each.size) + each.state_cells for each in sources)
        return len(self._pending) < most and pixels <= _MAX_PENDING_PIXELS

    def _start(self, plan: Plan, frame: int) -> _PendingFrame:
        pending = _PendingFrame(plan, frame, plan.stale_stills(frame))
        is_being_written = not self._pending or self._pending[0].plan is plan
        if not (is_being_written and self._write_state.error):
            pending.outputs += plan.stale_movies
        if not pending.outputs or (is_being_written and self._write_state.cannot_write):
            return pending
        from pipelines.batch.frames import FrameTask
        from pipelines.batch.warm_up import start_warm_up

        is_first = not self._scheduler
        self._scheduler = self._scheduler or _scheduler_for(self._settings)
        formats = [output.format for output in pending.outputs]
        try:
            with _errors_named_for(plan.job):
                dither = plan.source.dither(frame)
                has_spare_core = self._settings.scheduler == "threads" and self._scheduler.workers > 1
                if is_first and has_spare_core and any(entry.is_verified for entry in formats):
                    self._warm_up = start_warm_up(dither, self._frame_threads)
                wanted = {name for entry in formats for name in (*entry.planes, *entry.extra_planes)}
                picture = plan.source.picture(frame, wanted.intersection(plan.source.planes))
        except PipelineError as error:
            pending.error = str(error)
        else:
            settings = self._settings
            task = FrameTask(picture, dither, formats, settings.engine, settings.tile, settings.rotate, settings.invert)
            pending.contents = self._frame_threads.submit(task.run, plan, self._scheduler, pending.advance)
        return pending

    def _retire_oldest(self) -> None:
        """Waits for the oldest frame, writes it and reports it."""
        pending = self._pending[0]
        plan, state = pending.plan, self._write_state
        while pending.contents and self._scheduler and not wait([pending.contents], _TICK_SECONDS).done:
            progress = sum(other.traced / other.pixels for other in self._pending)
            self._listener.waiting(plan.job, progress, self._scheduler.workers)
        self._pending.popleft()
        try:
            report = self._finish(pending)
            self.has_outputs = True
        except SchedulerError:
            raise
        except PipelineError as error:
            state.movies.abandon()
            state.error = state.error or str(error)
            report = FrameReport(plan.job, pending.frame, "failed", error=str(error))
        pending.contents = None
        self._listener.frame_ended(report)
        if pending.frame == plan.last:
            self._listener.job_ended(plan.job)
            self._write_state = _WriteState(MovieWriters(self._ledger, self._listener))

    def _finish(self, pending: _PendingFrame) -> FrameReport:
        plan, state = pending.plan, self._write_state
        outputs = plan.stills(pending.frame)
        if pending.error or (state.error and (state.cannot_write or not outputs)):
            raise PipelineError(pending.error or state.error)
        with _errors_named_for(plan.job, pending.frame if plan.source.frames > 1 else None):
            contents = pending.contents.result() if pending.contents else []
        try:
            with _errors_named_for(plan.job):
                movie_error = self._write(pending, contents)
        except PipelineError:
            state.cannot_write = True  # a full disk would fail every later frame too
            raise
        if movie_error:
            if state.movies.failed.issuperset(plan.stale_movies):
                state.error = movie_error
            return FrameReport(plan.job, pending.frame, "failed", error=movie_error)
        if pending.frame == plan.last and not state.error:
            outputs += [movie for movie in plan.movies if movie not in state.movies.failed]
        files, verified = [output.path for output in outputs], any(output.format.is_verified for output in outputs)
        return FrameReport(plan.job, pending.frame, "rendered" if pending.outputs else "skipped", files, verified)

    def _write(self, pending: _PendingFrame, contents: list[Any]) -> str:
        """Writes a frame's files, and returns the errors of any movies that failed, such as a full ROM."""
        plan, state, causes = pending.plan, self._write_state, []
        for output, content in zip(pending.outputs, contents, strict=True):
            if not output.format.is_movie:
                self._ledger.write(output.path, content, output.key, plan.owner_of(output))
            elif not state.error:
                try:
                    with _errors_named_for(plan.job):
                        state.movies.append(plan, output, pending.frame, content)
                except PipelineError as error:
                    causes.append(str(error))
        self._ledger.register(plan.owner)  # the input may have moved, even if nothing was stale
        if pending.frame == plan.last and not (plan.is_partial or state.error):
            plan.sequences.remove_surplus(partial(self._listener.note, plan.job.path))
        return "\n".join(dict.fromkeys(causes))


@contextmanager
def _errors_named_for(job: Job, frame: int | None = None) -> Iterator[None]:
    """Turns the errors that an input can cause into a `PipelineError` that names it."""
    place = job.path if frame is None else f"{job.path}: frame {frame}"
    try:
        yield
    except SchedulerError:
        raise
    except (ArithmeticError, HackError, PipelineError) as error:
        is_placed = frame is None and str(error).startswith(f"{job.path}:")
        raise PipelineError(str(error) if is_placed else f"{place}: {error}") from error
    except OSError as error:
        raise PipelineError(f"{place}: cannot write {error.filename or job.stem}: {error.strerror}") from error
    except MemoryError as error:
        raise PipelineError(f"{place}: out of memory; try a smaller --size or --tile") from error


def _scheduler_for(settings: Settings) -> "Scheduler":
    if settings.scheduler == "threads":
        from pipelines.runtime.scheduling import Threads

        return Threads(settings.workers)
    if settings.scheduler == "processes":
        from pipelines.batch.processes import Processes

        return Processes(settings.workers)
    try:
        from pipelines.batch.dask_cluster import DaskCluster
    except ImportError as error:
        raise SchedulerError(f"--scheduler {settings.scheduler} needs: pip install distributed ({error})") from error
    return DaskCluster(settings.scheduler)


def _write_gallery(settings: Settings, ledger: Ledger, listener: Listener) -> None:
    path, page = settings.output / gallery.NAME, gallery.page(settings.output, ledger.provenances())
    key = hashlib.sha256(page).hexdigest()
    try:
        if not ledger.is_current(path, key, owner=None):
            ledger.write(path, page, key, owner=None)
    except PipelineError as error:
        if error.__cause__:  # an error of the disk, and not a file in the way
            raise
        listener.warn(settings.output, f"the gallery is not updated: {error}")
