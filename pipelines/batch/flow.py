"""One flow of work across jobs and frames.

This thread opens inputs, starts frames and writes the finished ones in order. Each frame in flight has a thread that
only hands its tasks to the scheduler and waits, so tracing, encoding and writing overlap.
"""

import hashlib
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hack_target.errors import HackError
from pipelines.batch.jobs import Job, Settings
from pipelines.batch.ledger import Ledger
from pipelines.batch.movies import Movies
from pipelines.batch.plans import Output, Plan
from pipelines.batch.reports import FrameReport, Watcher
from pipelines.errors import PipelineError, SchedulerError
from pipelines.export import gallery

if TYPE_CHECKING:
    from pipelines.runtime.scheduling import Scheduler

_MAX_FRAMES_IN_FLIGHT = 512
_MAX_PIXELS_IN_FLIGHT = 1 << 25  # a larger frame flies alone
_TICK_SECONDS = 0.1


def run_batch(jobs: Sequence[Job], settings: Settings, watcher: Watcher) -> None:
    """Bring every job's files up to date. A job's failure goes to the watcher; the scheduler's is raised."""
    inputs = [path for job in jobs for path in (job.path, *job.assets)]
    with Ledger(settings.output, settings.overwrite, inputs) as ledger:
        flow = _Flow(settings, ledger, watcher)
        try:
            for job in jobs:
                flow.add(job)
            flow.drain()
        except BaseException as error:
            flow.close(hurry=isinstance(error, KeyboardInterrupt))
            raise
        flow.close(hurry=False)
        if flow.has_outputs:
            _write_gallery(settings, ledger, watcher)


@dataclass
class _Flight:
    """A frame between its start and its report."""

    plan: Plan
    frame: int
    outputs: list[Output]  # those being made
    contents: "Future[list[Any]] | None" = None
    error: str | None = None
    traced: int = 0

    @property
    def pixels(self) -> int:
        return math.prod(self.plan.source.size)

    def advance(self, pixels: int) -> None:
        self.traced += pixels


@dataclass
class _Landing:
    """The state of the one job whose files are being written."""

    movies: Movies
    error: str | None = None  # the first; after it there can be no movie
    cannot_write: bool = False


class _Flow:
    def __init__(self, settings: Settings, ledger: Ledger, watcher: Watcher) -> None:
        self._settings, self._ledger, self._watcher = settings, ledger, watcher
        self._scheduler: Scheduler | None = None
        self._pilots = ThreadPoolExecutor(_MAX_FRAMES_IN_FLIGHT, "vecfix-frame")
        self._flights: deque[_Flight] = deque()
        self._landing = _Landing(Movies(ledger, watcher))
        self.has_outputs = False

    def add(self, job: Job) -> None:
        try:
            source = job.open()
            with _blamed_on(job):
                plan = Plan(job, source, self._settings, self._ledger)
        except PipelineError as error:
            self.drain()
            self._watcher.frame_ended(FrameReport(job, None, "failed", error=str(error)))
            self._watcher.job_ended(job)
            return
        self._watcher.job_opened(plan.count)
        for warning in (*source.warnings, *plan.notes):
            self._watcher.warn(job.path, warning)
        for frame in plan.frames():
            while self._flights and not self._has_room(math.prod(source.size)):
                self._land()
            self._flights.append(self._start(plan, frame))

    def drain(self) -> None:
        while self._flights:
            self._land()

    def close(self, *, hurry: bool) -> None:
        self._landing.movies.abandon()
        self._pilots.shutdown(wait=False, cancel_futures=True)
        if self._scheduler:
            self._scheduler.close(hurry=hurry)

    def _has_room(self, pixels: int) -> bool:
        most = min(2 * self._scheduler.workers + 2, _MAX_FRAMES_IN_FLIGHT) if self._scheduler else 1
        pixels += sum(flight.pixels for flight in self._flights)
        return len(self._flights) < most and pixels <= _MAX_PIXELS_IN_FLIGHT

    def _start(self, plan: Plan, frame: int) -> _Flight:
        flight = _Flight(plan, frame, plan.stale_stills(frame))
        is_landing = not self._flights or self._flights[0].plan is plan
        if not (is_landing and self._landing.error):
            flight.outputs += plan.stale_movies
        if not flight.outputs or (is_landing and self._landing.cannot_write):
            return flight
        from pipelines.batch.frames import FrameTask

        self._scheduler = self._scheduler or _scheduler_for(self._settings)
        formats = [output.format for output in flight.outputs]
        try:
            with _blamed_on(plan.job):
                picture = plan.source.picture(frame, {name for entry in formats for name in entry.planes})
                dither = plan.source.dither(frame)
        except PipelineError as error:
            flight.error = str(error)
        else:
            task = FrameTask(picture, dither, formats, self._settings.engine, self._settings.tile)
            flight.contents = self._pilots.submit(task.run, plan, self._scheduler, flight.advance)
        return flight

    def _land(self) -> None:
        """Wait for the oldest frame, write it and report it."""
        flight = self._flights[0]
        plan, landing = flight.plan, self._landing
        while flight.contents and self._scheduler and not wait([flight.contents], _TICK_SECONDS).done:
            share = sum(other.traced / other.pixels for other in self._flights)
            self._watcher.waiting(plan.job, share, self._scheduler.workers)
        self._flights.popleft()
        try:
            report = self._finish(flight)
            self.has_outputs = True
        except SchedulerError:
            raise
        except PipelineError as error:
            landing.movies.abandon()
            landing.error = landing.error or str(error)
            report = FrameReport(plan.job, flight.frame, "failed", error=str(error))
        flight.contents = None
        self._watcher.frame_ended(report)
        if flight.frame == plan.last:
            self._watcher.job_ended(plan.job)
            self._landing = _Landing(Movies(self._ledger, self._watcher))

    def _finish(self, flight: _Flight) -> FrameReport:
        plan, landing = flight.plan, self._landing
        outputs = plan.stills(flight.frame)
        if flight.error or (landing.error and (landing.cannot_write or not outputs)):
            raise PipelineError(flight.error or landing.error)
        with _blamed_on(plan.job, flight.frame if plan.source.frames > 1 else None):
            contents = flight.contents.result() if flight.contents else []
        try:
            with _blamed_on(plan.job):
                lost_movie = self._write(flight, contents)
        except PipelineError:
            landing.cannot_write = True  # a full disk would fail every later frame too
            raise
        if lost_movie:
            if landing.movies.lost.issuperset(plan.stale_movies):
                landing.error = lost_movie
            return FrameReport(plan.job, flight.frame, "failed", error=lost_movie)
        if flight.frame == plan.last and not landing.error:
            outputs += [movie for movie in plan.movies if movie not in landing.movies.lost]
        files, verified = [output.path for output in outputs], any(output.format.is_verified for output in outputs)
        return FrameReport(plan.job, flight.frame, "rendered" if flight.outputs else "skipped", files, verified)

    def _write(self, flight: _Flight, contents: list[Any]) -> str:
        """Returns why any movies were lost. One that fails, as a full ROM does, costs no other file."""
        plan, landing, causes = flight.plan, self._landing, []
        for output, content in zip(flight.outputs, contents, strict=True):
            if not output.format.is_movie:
                self._ledger.write(output.path, content, output.key, plan.owner_of(output))
            elif not landing.error:
                try:
                    with _blamed_on(plan.job):
                        landing.movies.append(plan, output, content, is_last=flight.frame == plan.last)
                except PipelineError as error:
                    causes.append(str(error))
        self._ledger.register(plan.owner)  # it may have moved, though nothing was stale
        if flight.frame == plan.last and not plan.is_partial:
            self._ledger.remove_surplus(plan.owner, plan.keeps)
        return "\n".join(dict.fromkeys(causes))


@contextmanager
def _blamed_on(job: Job, frame: int | None = None) -> Iterator[None]:
    """Turns what an input can cause into a `PipelineError` that names it."""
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


def _write_gallery(settings: Settings, ledger: Ledger, watcher: Watcher) -> None:
    path, page = settings.output / gallery.NAME, gallery.page(settings.output, ledger.provenances())
    key = hashlib.sha256(page).hexdigest()
    try:
        if not ledger.is_current(path, key, owner=None):
            ledger.write(path, page, key, owner=None)
    except PipelineError as error:
        if error.__cause__:  # the disk refused, not the ledger
            raise
        watcher.warn(settings.output, f"the gallery is not updated: {error}")
