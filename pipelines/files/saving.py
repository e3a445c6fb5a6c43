"""Writing one file atomically, and never over the input."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pipelines.errors import PipelineError


@contextmanager
def saving(path: Path, source: Path | None = None) -> Iterator[BinaryIO]:
    """A temporary file that replaces `path` if the block succeeds. An unwritable path fails on entry."""
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.parent / f".vecfix-{secrets.token_hex(8)}.tmp"
    try:
        if not target.parent.exists() and not path.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        if (path.exists() and not path.is_file()) or target.is_dir():
            raise PipelineError(f"cannot write {path}: it is not a file")
        if target.exists():
            if source and target.samefile(source):
                raise PipelineError(f"cannot write {path}: it is the input")
            if not os.access(target, os.W_OK):
                raise PipelineError(f"cannot write {path}: it is read-only")
        with draft.open("xb") as file:
            yield file
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise PipelineError(f"cannot write {path}: {cause_of(error, path)}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def cause_of(error: OSError, path: Path) -> str:
    """Why a path could not be used. Unlike the system's message, it names the part that is not a folder."""
    if isinstance(error, FileExistsError | NotADirectoryError):
        blocker = next((part for part in (*reversed(path.parents), path) if not part.is_dir()), path)
        return f"{blocker} is not a folder"
    return error.strerror or str(error)
