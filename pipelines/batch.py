"""Carrying out a job: load its scene, render it, and write its files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hack_target.errors import HackError
from pipelines.errors import PipelineError
from pipelines.export.files import write_atomically
from pipelines.export.formats import Format, choose_formats
from pipelines.jobs import Job
from pipelines.rendering import render
from pipelines.scene import load_scene, warnings_for
from vecfix import FixError


@dataclass(frozen=True)
class Settings:
    """What a batch asks of all its jobs."""

    formats: Sequence[Format] = ()  # empty for the defaults
    size: tuple[int, int] | None = None  # None for each scene's own
    overrides: Mapping[str, Any] = field(default_factory=dict)  # values by key path
    engine: str = "fused"
    workers: int | None = None
    tile: int | None = None


@dataclass(frozen=True)
class Outcome:
    files: list[Path]
    verified: bool  # a Hack screen was checked on the emulator


def run_job(job: Job, settings: Settings, warn: Callable[[Path, str], None]) -> Outcome:
    """Raises `PipelineError` naming the scene file. Nothing is written unless every format could be encoded."""
    scene = load_scene(job.source, {**settings.overrides, **({"size": settings.size} if settings.size else {})})
    for warning in warnings_for(scene):
        warn(job.source, warning)
    try:
        formats = choose_formats(settings.formats, scene.size)
        frame = render(scene, settings.engine, settings.workers, settings.tile)
        contents = {entry.path(job.stem): entry.encode(frame) for entry in formats}
        for path, content in contents.items():
            write_atomically(path, content)
    except (FixError, HackError, PipelineError) as error:
        raise PipelineError(f"{job.source}: {error}") from error
    except MemoryError as error:
        raise PipelineError(f"{job.source}: out of memory; try a smaller --size or --tile") from error
    return Outcome(list(contents), verified=any(entry.for_hack for entry in formats))
