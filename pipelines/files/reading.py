"""Listing the files under a folder, and reading or hashing one."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pipelines.errors import PipelineError


def visible_files(top: Path, *, skip: Path | None = None, strict: bool = False) -> Iterator[Path]:
    """Yields files in no order, but none under `skip`. With `strict`, an unreadable sub-folder raises `OSError`.

    Hidden files and folders are left out, since they hold backups, thumbnails and tools' settings.
    """

    def on_error(error: OSError) -> None:
        if strict or error.filename == os.fspath(top):
            raise error

    skipped = skip and os.path.realpath(skip)
    for root, folders, names in os.walk(top, onerror=on_error):
        folders[:] = [name for name in folders if name[0] != "." and os.path.realpath(Path(root, name)) != skipped]
        yield from (Path(root, name) for name in names if name[0] != ".")


def read_limited(path: Path, limit: int, too_large: str) -> bytes:
    """Reads a file of at most `limit` bytes. Raises a `PipelineError` that names it, and says `too_large` for more."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise PipelineError(f"{path}: {error.strerror}") from error
    if len(content) > limit:
        raise PipelineError(f"{path}: {too_large}")
    return content


def digest_at(path: Path) -> bytes:
    """Returns a file's SHA-256, or no bytes for anything but a file: reading a pipe would never end."""
    if not path.is_file():
        return b""
    with path.open("rb", buffering=0) as file:
        return digest_of(file)


def digest_of(file: BinaryIO) -> bytes:
    """Returns the SHA-256. `hashlib.file_digest` spends longer clearing its buffer than hashing a small file."""
    digest = hashlib.sha256()
    while block := file.read(1 << 16):
        digest.update(block)
    return digest.digest()
