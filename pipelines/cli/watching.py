"""Following a scene or a shader, and the files that it reads, as they are edited. It polls, which works on any disk."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pipelines.errors import PipelineError, SceneError
from pipelines.looks.loading import load_look
from pipelines.scene import Scene, load_scene
from pipelines.shaders import Shader, ShaderError, load_shader
from pipelines.shaders.inputs import files_opened

_Loaded = TypeVar("_Loaded")
_Stamp = tuple[int, ...] | None

_POLL_SECONDS = 0.02
_RETRY_SECONDS = 1


def watch_scene(source: Path, overrides: Mapping[str, Any]) -> Iterator[Scene | PipelineError]:
    """Yields the scene or its error many times a second, for ever: the same object until a file is saved.

    Each frame is validated only when it is asked for.
    """
    of_look: tuple[Path, ...] = getattr(overrides.get("look"), "files", ())
    paths = source, *of_look
    while True:
        stamps = _stamps(paths)  # before reading, so that a save during the read is not missed
        started = time.monotonic()
        current: Scene | PipelineError
        try:
            look = load_look(of_look[0]) if of_look else None
            current = load_scene(source, {**overrides, "look": look} if look else overrides, frames=())
        except (SceneError, ShaderError) as error:
            current = error
        else:
            if paths != (paths := (source, *current.assets, *(look.files if look else ()))):
                continue
        # A broken scene cannot say which files it needs, so it is retried, less often if it is slow to read.
        retry = time.monotonic() + max(_RETRY_SECONDS, 5 * (time.monotonic() - started))
        yield from _until_saved(current, paths, stamps, retry if isinstance(current, PipelineError) else math.inf)


def watch_shader(source: Path, overrides: Mapping[str, Any]) -> Iterator[Shader | ShaderError]:
    """Yields the shader or its error for ever. While it is broken its folder is watched too, for a missing file."""
    while True:
        stamp = _stamp(source)
        current: Shader | ShaderError
        with files_opened() as files:
            try:
                current = load_shader(source, overrides)
            except ShaderError as error:
                current = error
        others = (*files, source.parent) if isinstance(current, ShaderError) else tuple(files)
        yield from _until_saved(current, (source, *others), [stamp, *_stamps(others)])


def watch_file(source: Path, read: Callable[[Path], _Loaded]) -> Iterator[_Loaded | PipelineError]:
    """Yields what `read` gives, or its error, for ever: the same object until the file is saved."""
    while True:
        stamp = _stamp(source)
        current: _Loaded | PipelineError
        try:
            current = read(source)
        except PipelineError as error:
            current = error
        yield from _until_saved(current, (source,), [stamp])


def _until_saved(
    current: _Loaded, paths: tuple[Path, ...], stamps: list[_Stamp], deadline: float = math.inf
) -> Iterator[_Loaded]:
    while _stamps(paths) == stamps and time.monotonic() <= deadline:
        yield current
        time.sleep(_POLL_SECONDS)
    time.sleep(_POLL_SECONDS)  # lets the editor finish


def _stamps(paths: tuple[Path, ...]) -> list[_Stamp]:
    return [_stamp(path) for path in paths]


def _stamp(path: Path) -> _Stamp:
    """Returns what a save changes. The inode shows a save by rename, even one that keeps the size and the time."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
