"""Existing pictures, animations and Hack screens as the inputs of a batch."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from pipelines.assets.pictures.fitting import Placement, Size, place
from pipelines.assets.pictures.kinds import SCREEN_SUFFIX, is_readable, is_screen, why_passed_over
from pipelines.assets.pictures.reader import PictureReader
from pipelines.batch.jobs import Job, Settings, Skipped, Source, output_stem
from pipelines.batch.ledger import HOME, is_untouched_output
from pipelines.dither import DEFAULT, Dither, named_dither
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS
from pipelines.files.folders import visible_files
from pipelines.limits import MAX_CONVERTED_PIXELS

_COLOUR_FORMATS = "rgb", "npy"


@dataclass(frozen=True)
class Conversion:
    size: Size | None = None
    fit: str = "contain"
    dither: str | None = None
    exposure: float = 0
    contrast: float = 1


class PictureSource(Source):
    def __init__(self, path: Path, conversion: Conversion, settings: Settings) -> None:
        self._reader, self._conversion = PictureReader(path, MAX_CONVERTED_PIXELS), conversion
        max_size = None
        if any(entry.for_hack for entry in settings.formats):
            max_size = max(1, screen.WIDTH - settings.at[0]), max(1, screen.HEIGHT - settings.at[1])
        self._placement = place(self._reader.size, conversion.fit, conversion.size, max_size)
        # Luminance takes a third of the memory. It gives the same dots, but exposure works on each channel.
        needs_colour = conversion.exposure != 0 or any(entry.name in _COLOUR_FORMATS for entry in settings.formats)
        self._in_colour = needs_colour and not self._reader.is_grey
        self.size, self.frames, self.fps = self._placement.frame, self._reader.frames, self._reader.fps
        self.durations, self.warnings = self._reader.durations, self._reader.warnings
        tone = conversion.dither or DEFAULT, conversion.exposure, conversion.contrast
        self.fingerprint = repr((self._reader.digest(), self._placement, tone))

    def picture(self, frame: int, planes: Collection[str]) -> NDArray[np.int32]:
        from pipelines.assets.pictures.scaling import framed_light

        reader = self._reader
        with reader.decoded(frame) as raster:
            return framed_light(raster, reader.space, reader.orientation, self._placement, self._in_colour)

    def dither(self, frame: int) -> Dither:
        dither = named_dither(self._conversion.dither, self._conversion.exposure, self._conversion.contrast)
        return dither if self._placement.visible == self.size else _WithWhiteMargins(dither, self._placement)


class _WithWhiteMargins(Dither):
    """Dithers only the picture, since exposure and contrast would fill its margins with dots."""

    def __init__(self, dither: Dither, placement: Placement) -> None:
        self._dither, self._window, self.palette = dither, placement.window, dither.palette

    def indices(self, linear: NDArray[np.int32]) -> NDArray[np.uint8]:
        indices = np.full(linear.shape[:2], self.palette.index((255, 255, 255)), np.uint8)
        indices[self._window] = self._dither.indices(linear[self._window])
        return indices


def picture_jobs(path: Path, settings: Settings, conversion: Conversion) -> list[Job | Skipped]:
    """One job for each picture, with the sub-folders of a folder mirrored in the output folder."""
    jobs: list[Job | Skipped] = []
    for file in find_pictures(path, settings.output):
        if isinstance(file, Skipped):
            jobs.append(file)
            continue
        stem = output_stem(file, path, settings.output, SCREEN_SUFFIX if is_screen(file) else None)
        source = partial(PictureSource, file, conversion, settings)
        # The default formats include `screen`, which would only copy a screen, or be refused as the input.
        jobs.append(Job(file, stem, source, default_formats=(FORMATS["png"],) * is_screen(file)))
    return jobs


def find_pictures(path: Path, output: Path) -> list[Path | Skipped]:
    """A file itself, or each picture under a folder, except the outputs of earlier conversions."""
    try:
        found: list[Path | Skipped] = list(_pictures_under(path, output)) if path.is_dir() else [path]
    except OSError as error:
        raise PipelineError(f"{error.filename}: {error.strerror}") from error
    skipped = [f"{entry.path}: passed over: {entry.reason}" for entry in found if isinstance(entry, Skipped)]
    if len(skipped) == len(found):
        heading = f"{path}: no pictures in this folder{' can be read' * bool(skipped)}"
        raise PipelineError("\n".join([heading, *skipped]))
    return found


def _pictures_under(top: Path, output: Path) -> Iterator[Path | Skipped]:
    is_in_place = os.path.realpath(top) == os.path.realpath(output)
    for file in sorted(visible_files(top, skip=output, strict=True)):
        reason = None if is_readable(file) else why_passed_over(file)
        if reason or is_readable(file):
            may_be_output = is_in_place or _in_output_folder_under(top, file)
            if not (may_be_output and is_untouched_output(file)):
                yield Skipped(file, reason) if reason else file


def _in_output_folder_under(top: Path, file: Path) -> bool:
    return any((top / folder / HOME).is_dir() for folder in file.relative_to(top).parents[:-1])
