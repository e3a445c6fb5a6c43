"""Following a scene file, and the files that it names, as they are edited. It polls, which works on any disk."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipelines.errors import SceneError
from pipelines.scene import Scene, load_scene

POLL_SECONDS = 0.1
_RETRY_SECONDS = 1


def watch_scene(source: Path, overrides: Mapping[str, Any]) -> Iterator[Scene | SceneError]:
    """What the files hold, several times a second for ever. It is the same object until one of them is saved."""
    paths: tuple[Path, ...] = (source,)
    while True:
        stamps = stamps_of(paths)  # before reading, so that a save during the read is not missed
        started = time.monotonic()
        current: Scene | SceneError
        try:
            current = load_scene(source, overrides)
        except SceneError as error:
            current = error
        else:
            if paths != (paths := (source, *current.assets)):
                continue
        # A broken scene cannot say which files it needs, so it is tried again: seldom, if it is slow to read.
        retry = time.monotonic() + max(_RETRY_SECONDS, 5 * (time.monotonic() - started))
        while stamps_of(paths) == stamps and not (isinstance(current, SceneError) and time.monotonic() > retry):
            yield current
            time.sleep(POLL_SECONDS)
        time.sleep(POLL_SECONDS)  # lets the editor finish


def stamps_of(paths: tuple[Path, ...]) -> list[tuple[int, ...] | None]:
    return [_stamp(path) for path in paths]


def _stamp(path: Path) -> tuple[int, ...] | None:
    """The inode shows a save by rename, even one that keeps the size and the time."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
