"""Existing pictures, animations and Hack screens as the inputs of a batch."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hack_target import screen
from pipelines.batch.jobs import Job, Settings, output_stem
from pipelines.batch.ledger import HOME, is_untouched_output
from pipelines.dither import DEFAULT, Dither, named_dither
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS
from pipelines.folders import visible_files
from pipelines.pictures.fitting import Placement, Size, place
from pipelines.pictures.reel import SCREEN_SUFFIX, Reel, is_screen

_COLOUR_FORMATS = "rgb", "npy"
_NOT_PICTURES = "BUFR", "EPS", "GRIB", "HDF5", "MPEG", "PALM", "PDF", "WMF"  # Pillow knows them, but cannot decode them


@dataclass(frozen=True)
class Conversion:
    size: Size | None = None
    fit: str = "contain"
    dither: str | None = None
    exposure: float = 0
    contrast: float = 1


class PictureSource:
    durations = None

    def __init__(self, path: Path, conversion: Conversion, settings: Settings) -> None:
        self._reel, self._conversion = Reel(path), conversion
        room = None
        if any(entry.for_hack for entry in settings.formats):
            room = max(1, screen.WIDTH - settings.at[0]), max(1, screen.HEIGHT - settings.at[1])
        self._placement = place(self._reel.size, conversion.fit, conversion.size, room)
        # Luminance takes a third of the memory. It gives the same dots, but exposure works on each channel.
        needs_colour = conversion.exposure != 0 or any(entry.name in _COLOUR_FORMATS for entry in settings.formats)
        self._in_colour = needs_colour and not self._reel.is_grey
        self._latest: tuple[int, NDArray[np.int32]] | None = None
        self.size, self.frames, self.fps = self._placement.frame, self._reel.frames, self._reel.fps
        self.warnings = self._reel.warnings
        tone = conversion.dither or DEFAULT, conversion.exposure, conversion.contrast
        self.fingerprint = repr((self._reel.digest, self._placement, tone))

    def picture(self, frame: int) -> NDArray[np.int32]:
        from pipelines.pictures.scaling import framed_light

        reel = self._reel
        index = reel.stored_index(frame)
        if self._latest and self._latest[0] == index:
            return self._latest[1]
        with reel.decoded(index) as image:
            light = framed_light(image, reel.size, reel.orientation, self._placement, self._in_colour)
        self._latest = (index, light) if reel.frames > 1 else None
        return light

    def dither(self, frame: int) -> Dither:
        dither = named_dither(self._conversion.dither, self._conversion.exposure, self._conversion.contrast)
        return dither if self._placement.visible == self.size else partial(_with_white_margins, dither, self._placement)


def _with_white_margins(dither: Dither, placement: Placement, linear: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Exposure and contrast are for the picture, and would fill its margins with dots."""
    bits = np.ones(linear.shape[:2], np.bool_)
    bits[placement.window] = dither(linear[placement.window])
    return bits


def picture_jobs(path: Path, settings: Settings, conversion: Conversion) -> list[Job]:
    """One job for each picture, with the sub-folders of a folder mirrored in the output folder."""
    jobs = []
    for file in find_pictures(path, settings.output):
        stem = output_stem(file, path, settings.output, SCREEN_SUFFIX if is_screen(file) else None)
        source = partial(PictureSource, file, conversion, settings)
        # The usual defaults would copy a screen, and in its own folder would be refused.
        jobs.append(Job(file, stem, source, default_formats=(FORMATS["png"],) * is_screen(file)))
    return jobs


def find_pictures(path: Path, output: Path) -> list[Path]:
    """A file itself, or each picture under a folder, but for what conversions of that folder have written."""
    try:
        files = sorted(_pictures_under(path, output)) if path.is_dir() else [path]
    except OSError as error:
        raise PipelineError(f"{error.filename}: {error.strerror}") from error
    if not files:
        raise PipelineError(f"{path}: no pictures in this folder")
    return files


def _pictures_under(top: Path, output: Path) -> Iterator[Path]:
    is_in_place = os.path.realpath(top) == os.path.realpath(output)
    for file in visible_files(top, skip=output, strict=True):
        if is_screen(file) or file.suffix.lower() in _picture_suffixes():
            may_be_output = is_in_place or _in_output_folder_under(top, file)
            if not (may_be_output and is_untouched_output(file)):
                yield file


def _in_output_folder_under(top: Path, file: Path) -> bool:
    return any((top / folder / HOME).is_dir() for folder in file.relative_to(top).parents[:-1])


@cache
def _picture_suffixes() -> set[str]:
    return {suffix for suffix, kind in Image.registered_extensions().items() if kind not in _NOT_PICTURES}
