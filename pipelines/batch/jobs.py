"""A batch's inputs, the paths of their outputs, the settings that they share, and the reports of their progress."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from hack_target.clock import DEFAULT_CLOCK
from pipelines.colour.palettes import BLACK_AND_WHITE, Palette
from pipelines.errors import PipelineError
from pipelines.export import SpriteSet
from pipelines.export.formats import DEFAULT_FORMATS, Format
from pipelines.export.names import frame_name, split_frame_name
from pipelines.files.spelling import file_id, folded

if TYPE_CHECKING:
    from pipelines.dither import Dither
    from pipelines.image.frame import Frame
    from pipelines.runtime.program import Program


Status = Literal["rendered", "skipped", "failed"]


class Source(Protocol):
    """An opened input: a scene, a shader or a picture. One thread asks it for frames, in its `drawing_order`.

    Only `picture` and `dither` should do heavy work or imports: a batch that is up to date calls neither.
    """

    size: tuple[int, int]
    frames: int
    fps: float
    fingerprint: str  # a hash of all that decides its frames, other than vecfix's own code
    durations: Sequence[Fraction] | None = None  # the seconds that each frame shows, if not 1 / fps
    warnings: Iterable[str] = ()
    planes: Sequence[str] = ()  # the names of those that it can give
    palette: Palette = BLACK_AND_WHITE  # of every frame's dither
    is_transparent: bool = False
    state_cells: int = 0  # the numbers that each frame holds besides its pixels
    sprites: Sequence[SpriteSet] = ()  # what its frames are, if they are sprites

    def drawing_order(self) -> Iterable[int]:
        """Gives each frame once, with the first and last in their places. A movie holds back those that come early."""
        return range(self.frames)

    def picture(self, frame: int, planes: Collection[str]) -> "Program | Frame":
        """Returns a program that yields the light and these planes, or a frame that needs only its dither."""

    def dither(self, frame: int) -> "Dither": ...


@dataclass(frozen=True)
class Job:
    """An input, which is opened only when the batch reaches it."""

    path: Path
    stem: Path  # each format adds its suffix to this
    open: Callable[[], Source] = field(compare=False)  # its `PipelineError` names the file
    assets: tuple[Path, ...] = ()  # other files that it may read, which no job may overwrite
    default_formats: tuple[Format, ...] = ()  # if not the usual ones


@dataclass(frozen=True)
class Skipped:
    """A file that a search passed over, though the user may expect it to be an input. It is shown as a warning."""

    path: Path
    reason: str  # follows "passed over: "


@dataclass(frozen=True)
class Settings:
    output: Path = Path("out")
    formats: Sequence[Format] = ()  # empty for the defaults
    at: tuple[int, int] = (0, 0)  # of the picture's top left corner, on the Hack screen
    clock: int = DEFAULT_CLOCK  # instructions a second that a player ROM is paced for
    layout: str | None = None  # of a display's bytes
    columns: int | None = None  # of a sheet
    rotate: int = 0  # degrees clockwise, of the finished frame
    invert: bool = False
    frames: Sequence[range] = ()  # ascending and disjoint; empty for all
    engine: str = "fused"
    scheduler: str = "threads"  # or "processes", or the address of a dask scheduler
    workers: int | None = None
    tile: int | None = None
    force: bool = False
    overwrite: bool = False

    def turned(self, size: tuple[int, int]) -> tuple[int, int]:
        """Converts a frame's size to what it is after `rotate`, or back."""
        return (size[1], size[0]) if self.rotate % 180 else size


def output_stem(file: Path, top: Path, output: Path, suffix: str | None = None) -> Path:
    """Returns the path of a file's outputs, less suffixes. Sub-folders of `top` are mirrored in the output folder."""
    stem = file.name[: -len(suffix)] if suffix else file.stem
    folder = output if file == top else output / file.parent.relative_to(top)
    return folder / (stem if stem.strip(".") else file.name)  # nothing but dots would name a folder


def distinct_jobs(jobs: Iterable[Job], formats: Sequence[Format]) -> list[Job]:
    """Drops repeats of a job, and refuses two inputs that would write the same file."""
    # On macOS and Windows, names that fold alike are one file.
    distinct = list({(*_identity(job.path), folded(job.stem)): job for job in jobs}.values())
    frame_folders = {folded(job.stem): job for job in distinct}
    writers: dict[str, Job] = {}
    companions = {folded(entry.companion.path(Path("any")).name): entry for entry in formats if entry.companion}
    for job in distinct:
        for path in (entry.path(job.stem) for entry in formats or job.default_formats or DEFAULT_FORMATS):
            if owner := companions.get(folded(path.name)):
                raise PipelineError(f"{job.path} and format {owner.name} would both write {path}; rename the input")
            other = writers.setdefault(folded(path), job)
            if other is job and _is_likely_frame(path):
                other = frame_folders.get(folded(path.parent), job)
            if other is not job:
                raise PipelineError(f"{other.path} and {job.path} would both write {path}; rename one")
    return distinct


def _identity(file: Path) -> tuple[object, ...]:
    """Returns a key for a file. It tells apart hard links in two folders, which may name different assets."""
    real = Path(os.path.realpath(file))
    return folded(real), file_id(real)


def _is_likely_frame(path: Path) -> bool:
    """True for a name like `0001.png`. Few animations reach `00001.png`, so the ledger is left to catch that."""
    parts = split_frame_name(path.name)
    return parts is not None and path.name == frame_name(parts[0], frames=1) + parts[1]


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
