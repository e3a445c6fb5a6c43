"""Listing the files under a folder, without hidden ones, which hold backups, thumbnails and tools' settings."""

import os
from collections.abc import Iterator
from pathlib import Path


def visible_files(top: Path, *, skip: Path | None = None, strict: bool = False) -> Iterator[Path]:
    """Yields files in no order, but none under `skip`. With `strict`, an unreadable sub-folder raises `OSError`."""

    def on_error(error: OSError) -> None:
        if strict or error.filename == os.fspath(top):
            raise error

    skipped = skip and os.path.realpath(skip)
    for root, folders, names in os.walk(top, onerror=on_error):
        folders[:] = [name for name in folders if name[0] != "." and os.path.realpath(Path(root, name)) != skipped]
        yield from (Path(root, name) for name in names if name[0] != ".")
