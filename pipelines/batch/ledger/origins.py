"""Recognising the input that an output was made from, though it has since been edited or moved."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from pipelines.files.reading import digest_at


class Origin(NamedTuple):
    """An input as it was last seen from an output folder. Paths are bytes, since a file's need not be Unicode."""

    absolute: bytes  # with links resolved; still holds if the output folder alone moves
    relative: bytes  # from the output folder, with links resolved; still holds if the two move together
    unresolved: bytes  # the same through any links; still holds if a project whose output folder is a link moves
    content: bytes  # its digest; still holds if the input alone moves
    input_inode: str  # of the folder that holds it. Text, as it may not fit SQLite's signed integers
    output_inode: str

    @classmethod
    def of(cls, source: Path, output: Path) -> Self:
        real, content = _real(source), b""
        with suppress(OSError):
            content = digest_at(source)
        routes = _route(_real(output), real), _route(output, source)
        return cls(os.fsencode(real), *routes, content, _inode(real.parent), _inode(output))

    def places(self, output: Path) -> list[Path]:
        """Returns the files that may now be this input. There are none if it is gone."""
        nearby = Path(os.path.normpath(_real(output) / os.fsdecode(self.relative)))
        found = list(filter(os.path.isfile, dict.fromkeys([nearby, Path(os.fsdecode(self.absolute))])))
        # Two files: the project was copied, and both count; or after a move, another file has one of the paths.
        # Inodes only break this tie, as a deleted folder's is reused.
        if len(found) > 1 and _inode(output) == self.output_inode:
            return [path for path in found if _inode(path.parent) == self.input_inode] or found
        return found

    def is_same_input(self, present: Self, output: Path) -> bool:
        """True if `present` is this input, perhaps edited or moved. `output` is the folder that recorded it."""
        if places := self.places(output):
            return any(_is_same_file(place, present.absolute) for place in places)
        return self.unresolved == present.unresolved or self.content == present.content != b""

    def describe(self, output: Path) -> str:
        places = self.places(output)
        path = places[0] if places else Path(os.fsdecode(self.absolute))
        with suppress(ValueError):
            path = path.relative_to(Path.cwd())
        return str(path) if places else f"{path} (no longer there)"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links


def _route(start: Path, end: Path) -> bytes:
    with suppress(ValueError):  # on Windows, there is none between drives
        return os.fsencode(Path(os.path.relpath(end, start)).as_posix())
    return os.fsencode(end.absolute())


def _inode(folder: Path) -> str:
    with suppress(OSError):
        return str(folder.stat().st_ino)
    return ""


def _is_same_file(path: Path, other: bytes) -> bool:
    with suppress(OSError):
        return path.samefile(os.fsdecode(other))
    return False
