"""Planning a batch: which scene files there are, and where the outputs of each go."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import PipelineError
from pipelines.export.formats import Format


@dataclass(frozen=True)
class Job:
    source: Path
    stem: Path  # each format adds its suffix to this


def find_scenes(path: Path) -> list[Path]:
    """A file itself, or each `*.toml` under a folder."""
    try:
        if not path.is_dir():
            return [path]
        sources = sorted(
            file for file in path.rglob("*") if _is_scene_file(file.relative_to(path)) and not file.is_dir()
        )
    except OSError as error:
        raise PipelineError(f"{error.filename}: {error.strerror}") from error
    if not sources:
        raise PipelineError(f"{path}: no *.toml scenes in this folder")
    return sources


def find_jobs(path: Path, output: Path) -> list[Job]:
    """One job for each scene, with the sub-folders of a folder mirrored in `output`."""
    return [
        Job(source, output / (path.stem if source == path else source.relative_to(path).with_suffix("")))
        for source in find_scenes(path)
    ]


def distinct_jobs(jobs: Iterable[Job], formats: Sequence[Format]) -> list[Job]:
    """Drop repeats of a job, and refuse two scenes that would write the same file."""
    distinct = list({(job.source.absolute(), job.stem): job for job in jobs}.values())
    writers: dict[str, Job] = {}
    for job in distinct:
        for path in (entry.path(job.stem) for entry in formats):
            # On macOS and Windows, names that differ only in case are one file.
            other = writers.setdefault(str(path).casefold(), job)
            if other is not job:
                raise PipelineError(f"{other.source} and {job.source} would both write {path}; rename one")
    return distinct


def _is_scene_file(relative: Path) -> bool:
    """Hidden files and folders hold editors' backups and tools' settings."""
    return relative.suffix.lower() == ".toml" and not any(part.startswith(".") for part in relative.parts)
