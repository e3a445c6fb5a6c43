"""Existing pictures, animations and Hack screens as the inputs of a batch."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from pipelines.assets.pictures.fitting import Placement, Size, place
from pipelines.assets.pictures.kinds import SCREEN_SUFFIX, is_readable, is_screen, why_passed_over
from pipelines.assets.pictures.reader import PictureReader
from pipelines.batch.jobs import Job, Settings, Skipped, Source, output_stem
from pipelines.batch.ledger import HOME, is_untouched_output
from pipelines.colour.palettes import as_palette, is_grey
from pipelines.dither import DEFAULT, WHITE_LIGHT, Dither, Wrapper, named_dither
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS
from pipelines.files.reading import visible_files
from pipelines.limits import MAX_CONVERTED_PIXELS

if TYPE_CHECKING:
    from pipelines.image.frame import Frame
    from pipelines.image.overlay import Overlay
    from pipelines.scene import Scene

_COLOUR_FORMATS = "rgb", "npy"


@dataclass(frozen=True)
class Conversion:
    size: Size | None = None
    fit: str = "contain"
    dither: str | None = None
    exposure: float = 0
    contrast: float = 1
    gamma: float = 1
    palette: Any = "bw"  # a preset's name, or a list of colours
    transparent: bool = False
    anchor: str = "center"
    cell: Size | None = None
    fps: float | None = None
    captions: tuple[str, ...] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict)  # of the captions' keys


class PictureSource(Source):
    def __init__(self, path: Path, conversion: Conversion, settings: Settings, captions: "Scene | None" = None) -> None:
        self._reader = reader = _reader_for(path, conversion.cell)
        self.palette, self.is_transparent = as_palette(conversion.palette), conversion.transparent
        max_size = None
        if any(entry.for_hack for entry in settings.formats):
            max_size = settings.turned((max(1, screen.WIDTH - settings.at[0]), max(1, screen.HEIGHT - settings.at[1])))
        self._placement = place(reader.size, conversion.fit, conversion.size, max_size, conversion.anchor)
        # Luminance takes a third of the memory. It gives the same greys, but exposure works on each channel.
        needs_colour = conversion.exposure != 0 or any(entry.name in _COLOUR_FORMATS for entry in settings.formats)
        self._in_colour = (needs_colour or not is_grey(self.palette)) and not reader.is_grey
        self.size, self.frames = self._placement.frame, reader.frames
        self.fps, self.durations = (conversion.fps, None) if conversion.fps else (reader.fps, reader.durations)
        self.warnings = [*reader.warnings]
        if not conversion.size and self.size != reader.size:
            self.warnings.append(
                "shrunk from {}x{} to {}x{} for the Hack screen, in every format of this run; "
                "--size chooses the size".format(*reader.size, *self.size)
            )
        tone = conversion.exposure, conversion.contrast, conversion.gamma
        self._look = conversion.dither or DEFAULT, *tone, self.palette
        reading = self._placement, conversion.cell, conversion.fps, conversion.transparent
        self._captions = captions
        if captions:
            from pipelines.scene.warnings import cut_captions

            self.warnings += cut_captions(captions, self.size)
        self.fingerprint = repr((reader.digest(), reading, self._look, captions and captions.fingerprint))

    def picture(self, frame: int, planes: Collection[str]) -> "Frame":
        from pipelines.assets.pictures.scaling import framed_light, framed_light_and_alpha
        from pipelines.image.frame import Frame
        from vecfix import Fix

        with self._reader.decoded(frame) as raster:
            framing = raster, self._reader.space, self._reader.orientation, self._placement, self._in_colour
            if not self.is_transparent:
                return Frame(Fix.adopt(framed_light(*framing)), captions=self._overlay(frame))
            light, alpha = map(Fix.adopt, framed_light_and_alpha(*framing))
            return Frame(light, alpha=alpha, captions=self._overlay(frame))

    def _overlay(self, frame: int) -> "Overlay | None":
        from pipelines.image.overlay import Overlay

        scene = self._captions  # It ends at its last keyframe.
        captions = scene.at(min(frame, scene.frames - 1)).captions if scene else ()
        return Overlay.of([caption.lettering(self.size) for caption in captions], self.size)

    def dither(self, frame: int) -> Dither:
        dither = named_dither(*self._look)
        return dither if self._placement.visible == self.size else _WithWhiteMargins(dither, self._placement)


def _reader_for(path: Path, cell: Size | None) -> PictureReader:
    if cell is None:
        return PictureReader(path, MAX_CONVERTED_PIXELS)
    from pipelines.assets.pictures.sheets import SheetReader

    return SheetReader(path, MAX_CONVERTED_PIXELS, cell)


@dataclass(frozen=True)
class _WithWhiteMargins(Wrapper):
    """Dithers only the picture, since exposure and contrast would fill its margins with dots."""

    placement: Placement

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        window = self.placement.window
        picture = self.dither.indices(linear[window], None if skip is None else skip[window])
        indices = np.full(linear.shape[:2] + picture.shape[2:], self.solid(WHITE_LIGHT), np.uint8)
        indices[window] = picture
        return indices


def picture_jobs(path: Path, settings: Settings, conversion: Conversion) -> list[Job | Skipped]:
    """Returns one job for each picture, with the sub-folders of a folder mirrored in the output folder."""
    jobs: list[Job | Skipped] = []
    captions = None
    if conversion.captions or conversion.overrides:
        from pipelines.batch.captions import caption_scene  # Only captions wait for the scene's tables.

        captions = caption_scene(conversion.captions, conversion.overrides)
    fonts = captions.assets if captions else ()
    for file in find_pictures(path, settings.output):
        if isinstance(file, Skipped):
            jobs.append(file)
            continue
        stem = output_stem(file, path, settings.output, SCREEN_SUFFIX if is_screen(file) else None)
        source = partial(PictureSource, file, conversion, settings, captions)
        # The default formats include `screen`, which would only copy a screen, or be refused as the input.
        jobs.append(Job(file, stem, source, fonts, default_formats=(FORMATS["png"],) * is_screen(file)))
    return jobs


def find_pictures(path: Path, output: Path) -> list[Path | Skipped]:
    """Returns a file itself, or each picture under a folder that is not the output of an earlier conversion."""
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
