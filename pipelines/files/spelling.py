"""Names on disks that ignore letter case, as on Windows and macOS, or how accents are encoded, as on macOS."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path


def folded(name: str | os.PathLike[str]) -> str:
    """Returns Unicode's canonical caseless form, which all names that some disk takes for one file share."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", os.fspath(name)).casefold())


def file_id(path: Path) -> tuple[int, int] | None:
    """Returns the device and inode, which every spelling of a name shares, or None if nothing is there."""
    with suppress(OSError):
        status = path.lstat()
        return status.st_dev, status.st_ino
    return None


def is_one_file(first: Path, second: Path) -> bool:
    """True if the paths are equal, or this disk takes them for one file."""
    return first == second or file_id(first) == file_id(second) is not None
