"""Writing one file atomically, and never over the input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pipelines.errors import PipelineError


@contextmanager
def saving(path: Path, *inputs: Path) -> Iterator[BinaryIO]:
    """Gives a temporary file that replaces `path` if the block succeeds. An unwritable path fails on entry."""
    check_writable(path, inputs)
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.parent / f".vecfix-{secrets.token_hex(8)}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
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


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Raises `PipelineError` unless the path can be a file and is none of the inputs. It creates nothing."""
    target = Path(os.path.realpath(path))
    try:
        if (path.exists() and not path.is_file()) or target.is_dir() or target.is_symlink():  # the last is a loop
            raise PipelineError(f"cannot write {path}: it is not a file")
        if target.exists():
            if source := next((each for each in inputs if each.exists() and target.samefile(each)), None):
                raise PipelineError(f"cannot write {path}: it is the input {source}")
            if not os.access(target, os.W_OK):
                raise PipelineError(f"cannot write {path}: it is read-only")
        folder = next(filter(Path.exists, target.parents), None)
        if folder is None or not folder.is_dir():
            raise NotADirectoryError
        if not os.access(folder, os.W_OK):
            raise PipelineError(f"cannot write {path}: {folder} is read-only")
    except OSError as error:
        raise PipelineError(f"cannot write {path}: {cause_of(error, path)}") from error


def cause_of(error: OSError, path: Path) -> str:
    """Says why a path could not be used, where the system's message would leave the user guessing."""
    if isinstance(error, FileExistsError | NotADirectoryError):
        blocker = next((part for part in (*reversed(path.parents), path) if not part.is_dir()), path)
        return f"{blocker} is not a folder"
    if isinstance(error, PermissionError) and os.access(path.parent, os.W_OK) and os.path.isfile(path):  # noqa: PTH113
        if not os.access(path, os.W_OK):
            return "it is read-only"
        # Windows, and its disks on other systems, will not replace, rename or remove a file that is open.
        return f"{error.strerror}; if it is open in another program, such as a viewer, close it there and run again"
    return error.strerror or str(error)
