"""`save`: a frame or a movie to a file, in the format that its suffix names."""

import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from hack_target.clock import DEFAULT_CLOCK
from pipelines.errors import PipelineError
from pipelines.export import MovieInfo
from pipelines.export.formats import FORMATS, Format, choose_formats
from pipelines.export.layouts import LAYOUTS
from pipelines.files.saving import saving
from pipelines.image.frame import Frame
from pipelines.limits import MAX_FPS, MAX_FRAMES, MIN_FPS


def save(
    frame: Frame | Iterable[Frame], path: str | os.PathLike[str], *, fps: float = 25, layout: str | None = None
) -> None:
    """Writes a frame as `vecfix render` would: `.png` is dithered, and `.rgb.png` and `.gray.png` are not.

    An iterable of frames makes a movie, or for `.png` a sheet, and only one of them is held at a time. `layout` is that
    of `.h` and `.bin`. A file that is already there is replaced only by a complete one. Raises `PipelineError`.
    """
    if not MIN_FPS <= fps <= MAX_FPS:
        raise ValueError(f"fps must be from {MIN_FPS} to {MAX_FPS}, not {fps}")
    if layout is not None and layout not in LAYOUTS:
        raise ValueError(f"layout must be one of {', '.join(LAYOUTS)}, not {layout!r}")
    path, is_movie = Path(path), not isinstance(frame, Frame)
    frames = map(_checked, frame if isinstance(frame, Iterable) else [frame])
    with _naming(path):
        entry = _format_of(path, is_movie, layout)
    if (first := next(frames, None)) is None:
        raise PipelineError(f"cannot write {path}: there are no frames")
    info = _info_of(first, path.name[: -len(entry.suffix)], float(fps))
    with _naming(path):
        [entry] = choose_formats([entry], info.size, False, (0, 0), layout, info.palette, info.is_transparent)
        if missing := [plane for plane in entry.planes if plane not in first.planes]:
            raise PipelineError(f"the frame lacks planes that this format holds; render it with planes={missing}")
    options = {"at": (0, 0), "clock": DEFAULT_CLOCK, "columns": None, "layout": layout, "size": info.size}
    entry = (entry if is_movie else entry.still or entry).given(name=info.name, **options)
    with saving(path) as file:
        if entry.is_movie:
            _write_movie(entry, chain([first], frames), info, file, path)
        else:
            content = entry.encode(first)
            file.writelines(content if isinstance(content, tuple) else [content])


def _write_movie(entry: Format, frames: Iterable[Frame], info: MovieInfo, file: BinaryIO, path: Path) -> None:
    """A writer must first know the count, so the pieces wait in a file. The system's folder for those may be in RAM."""
    with TemporaryFile(dir=Path(file.name).parent) as pieces:
        for number, frame in enumerate(frames):
            with _naming(path):
                if number >= MAX_FRAMES:
                    raise PipelineError(f"there are more than the limit of {MAX_FRAMES:,} frames")
                own = _info_of(frame, info.name, info.fps)
                for field, word in ("size", "size"), ("palette", "palette"), ("is_transparent", "transparency"):
                    if getattr(own, field) != getattr(info, field):
                        raise PipelineError(f"frame {number} differs from frame 0 in its {word}")
            pickle.dump(entry.encode(frame), pieces)
        pieces.seek(0)
        with _naming(path), entry.movie(file, info._replace(frames=number + 1)) as append:
            for _ in range(number + 1):
                append(pickle.load(pieces))


def _checked(frame: object) -> Frame:
    if not isinstance(frame, Frame):
        raise TypeError(f"save takes a frame, such as render(scene) gives, or many, not {type(frame).__name__}")
    return frame


def _info_of(frame: Frame, name: str, fps: float) -> MovieInfo:
    height, width = frame.linear.raw.shape[:2]
    return MovieInfo(
        name, (width, height), fps, 1, palette=frame.dither.palette, is_transparent=frame.alpha is not None
    )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except PipelineError as error:
        raise PipelineError(f"cannot write {path}: {error}") from error


def _format_of(path: Path, is_movie: bool, layout: str | None) -> Format:
    """Returns the format with the longest suffix that fits. Raises if it cannot be written so."""
    usable = [each for each in FORMATS.values() if not each.companion and (each.is_movie or not is_movie)]
    fitting = [each for each in FORMATS.values() if path.name.lower().endswith(each.suffix)]
    entry = max(fitting, key=lambda each: (len(each.suffix), each in usable), default=None)
    if entry and "layout" in entry.takes and not layout:
        raise PipelineError(f"{entry.suffix} needs a layout, such as layout={next(iter(LAYOUTS))!r}")
    if entry and entry in usable:
        return entry
    if not entry:
        cause = "its suffix names no format"
    else:
        cause = f"only `vecfix render` writes {entry.suffix}" if entry.companion else f"{entry.suffix} holds one frame"
    raise PipelineError(f"{cause}; use {', '.join(dict.fromkeys(each.suffix for each in usable))}")
