"""`save`: a frame to a file, in the format that its suffix names."""

import os
from pathlib import Path

from pipelines.errors import PipelineError
from pipelines.export import MovieInfo
from pipelines.export.formats import FORMATS, Format, choose_formats
from pipelines.files.saving import saving
from pipelines.image.frame import Frame

_OPTIONS = "name", "at"  # the options that `save` can fill in itself
_FPS = 25.0  # of a movie of one frame


def save(frame: Frame, path: str | os.PathLike[str]) -> None:
    """Writes a frame as `vecfix render` would: `.png` is dithered, and `.rgb.png` and `.gray.png` are not.

    A file that is already there is replaced only by a complete one. Raises `PipelineError`.
    """
    if not isinstance(frame, Frame):
        raise TypeError(f"save takes a frame, such as render(scene) gives, not {type(frame).__name__}")
    path, (height, width) = Path(path), frame.linear.raw.shape[:2]
    entry = _format_of(path)
    name, size = path.name[: -len(entry.suffix)], (width, height)
    info = MovieInfo(name, size, _FPS, 1, palette=frame.dither.palette, is_transparent=frame.alpha is not None)
    try:
        choose_formats([entry], size, palette=info.palette, is_transparent=info.is_transparent)
        if missing := [plane for plane in entry.planes if plane not in frame.planes]:
            raise PipelineError(f"the frame lacks planes that this format holds; render it with planes={missing}")
    except PipelineError as error:
        raise PipelineError(f"cannot write {path}: {error}") from error
    entry = (entry.still or entry).given(name=name, at=(0, 0))
    content = entry.encode(frame)
    with saving(path) as file:
        if entry.is_movie:
            with entry.movie(file, info) as append:
                append(content)
        else:
            file.writelines(content if isinstance(content, tuple) else [content])


def _format_of(path: Path) -> Format:
    """Returns the format with the longest suffix that fits. Raises if it needs an option or a second file."""
    usable = [each for each in FORMATS.values() if not each.companion and {*(each.still or each).takes} <= {*_OPTIONS}]
    fitting = [each for each in FORMATS.values() if path.name.lower().endswith(each.suffix)]
    entry = max(fitting, key=lambda each: len(each.suffix), default=None)
    if entry and entry in usable:
        return entry
    cause = f"only `vecfix render` writes {entry.suffix}" if entry else "its suffix names no format"
    raise PipelineError(f"cannot write {path}: {cause}; use {', '.join(dict.fromkeys(each.suffix for each in usable))}")
