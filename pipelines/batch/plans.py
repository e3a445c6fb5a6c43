"""Which files a job has, and which of them are stale."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from pipelines.batch.installation import code_digest
from pipelines.batch.jobs import Job, Listener, Settings, Source
from pipelines.batch.ledger import Ledger, Owner
from pipelines.batch.sequences import Sequences
from pipelines.colour.palettes import describe, is_grey
from pipelines.errors import PipelineError
from pipelines.export import MovieInfo
from pipelines.export.formats import Format, choose_formats
from pipelines.export.names import frame_name

_LONGEST_RANGE_NAME = 40


class Output(NamedTuple):
    format: Format
    path: Path
    name: str  # the file's stem, before the format's `namer` changes it
    key: str  # a hash of all that decides the file's bytes


class Plan:
    """Lists a job's outputs. Raises `PipelineError` if one cannot be made, or would replace someone else's file."""

    def __init__(self, job: Job, source: Source, settings: Settings, ledger: Ledger, listener: Listener) -> None:
        self.job, self.source, self._settings = job, source, settings
        self.owner = Owner(job.path, job.stem.relative_to(settings.output).as_posix(), _digest(source.fingerprint)[:16])
        self.is_partial = bool(settings.frames)
        self.untimed_frames = 0  # how many more may be traced whole without first timing them
        self.notes: list[str] = []
        self._spans = self._chosen_spans(settings.frames)
        self.count, self.last = sum(map(len, self._spans)), self._spans[-1][-1]

        asked = settings.formats or job.default_formats
        self._size, colours = settings.turned(source.size), (source.palette, source.is_transparent)
        if settings.invert and not is_grey(source.palette):
            raise PipelineError(f"--invert is for black, white and greys, not {describe(source.palette)}")
        formats = choose_formats(asked, self._size, source.frames > 1, settings.at, settings.layout, *colours)
        formats = [entry.still if entry.still and self.count == 1 else entry for entry in formats]
        for entry in formats:
            if missing := [name for name in entry.planes if name not in source.planes]:
                raise PipelineError(f"format {entry.name} needs a plane that this input does not have: {missing[0]}")
        self._stills = [entry for entry in formats if not entry.is_movie]
        self._companions = [entry.companion for entry in formats if entry.companion]
        self.movies = self._movies([entry for entry in formats if entry.is_movie])

        for movie in self.movies:
            movie.format.check(self.movie_info(movie))

        self.sequences = Sequences(ledger, self.owner, source.frames, {entry.suffix for entry in self._stills})
        self.sequences.renumber(partial(listener.note, job.path), partial(listener.warn, job.path))

        def is_stale(output: Output) -> bool:
            if not settings.force and ledger.is_current(output.path, output.key, self.owner_of(output)):
                return False
            ledger.check(output.path, output.key, self.owner_of(output))
            return True

        self.stale_movies = list(filter(is_stale, self.movies))
        self._staleness = {frame: bytes(map(is_stale, self.stills(frame))) for frame in self.frames()}

    def owner_of(self, output: Output) -> Owner | None:
        return None if output.format.is_shared else self.owner

    def movie_info(self, movie: Output) -> MovieInfo:
        source = self.source
        durations = source.durations and [source.durations[frame] for frame in self.frames()]
        info = MovieInfo(movie.name, self._size, source.fps, self.count, durations=durations)
        return info._replace(palette=source.palette, is_transparent=source.is_transparent, sprites=source.sprites)

    def frames(self) -> Iterator[int]:
        return (frame for span in self._spans for frame in span)

    def drawing_order(self) -> Iterable[int]:
        return self.frames() if self.is_partial else self.source.drawing_order()

    def stills(self, frame: int) -> list[Output]:
        """Returns the files that hold only this frame. The first frame also gets their formats' companion files."""
        stem = self.job.stem / frame_name(frame, self.source.frames) if self.source.frames > 1 else self.job.stem
        companions = self._companions if frame == self._spans[0][0] else []
        return [self._output(entry, stem, frame) for entry in self._stills + companions]

    def stale_stills(self, frame: int) -> list[Output]:
        return list(compress(self.stills(frame), self._staleness[frame]))

    def _chosen_spans(self, asked: Sequence[range]) -> list[range]:
        count = self.source.frames
        spans = [range(span.start, min(span.stop, count)) for span in asked or [range(count)] if span.start < count]
        if not spans:
            raise PipelineError(f"--frames picks nothing: the last frame is {count - 1}")
        if asked and asked[-1].stop > count:
            self.notes.append(f"--frames goes past the last frame, which is {count - 1}")
        return spans

    def _movies(self, formats: Sequence[Format]) -> list[Output]:
        full = [self._output(entry, self.job.stem, "all") for entry in formats]
        if not self.is_partial or self.source.frames == 1:
            return full
        if self._stills:
            self.notes += [f"--frames leaves the full movie {movie.path} alone" for movie in full]
            return []
        name = "_".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in self._spans)
        if len(name) > _LONGEST_RANGE_NAME:
            name = _digest(name)[:12]
        stem = self.job.stem.with_name(f"{self.job.stem.name}.frames-{name}")
        return [self._output(entry, stem, name) for entry in formats]

    def _output(self, entry: Format, stem: Path, frames: int | str) -> Output:
        settings = self._settings
        entry = entry.given(name=stem.name, size=self._size, **vars(settings))
        picture = None if entry.is_shared else (self.source.fingerprint, frames, settings.rotate, settings.invert)
        return Output(entry, entry.path(stem), stem.name, _digest(code_digest(), entry, picture))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
