"""The `Ledger`: atomic writes that spare the user's files, and knowing what is up to date."""

import hashlib
import os
import shutil
import sqlite3
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from pipelines.batch.ledger.damage import TEXT_SUFFIXES, is_start_of, looks_deliberate
from pipelines.batch.ledger.record import DATABASE, HOME, Entry, Record, entries_around
from pipelines.errors import PipelineError
from pipelines.export import Content
from pipelines.saving import cause_of


class Ledger:
    """Paths start with the output folder, as it was given. Threads may share a ledger, and runs a folder.

    A `key` stands for all that a file's bytes depend on, and an `owner` names a group of files, such as a scene's.
    Nothing is created before the first write. Every failure is a `PipelineError`.
    """

    def __init__(self, output_folder: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
        self.folder, self.overwrite = output_folder, overwrite
        self.rescued: list[tuple[Path, Path]] = []  # each damaged file that was redone, and a copy of what it held
        self._inputs: dict[tuple[int, int], Path] = {}
        self._record: Record | None = None
        self._mutex = threading.RLock()
        self.add_inputs(inputs)

    def __enter__(self) -> Self:
        with _explained("use", self.folder):
            self._existing_record()
        return self

    def __exit__(self, *_: object) -> None:
        with self._mutex, suppress(OSError, sqlite3.Error):  # the next run finishes the tidying
            record, self._record = self._record, None
            if record:
                record.close()

    def add_inputs(self, paths: Iterable[Path]) -> None:
        """These are never replaced or removed, under any of their names."""
        for path in paths:
            with suppress(OSError):
                status = path.stat()
                self._inputs[status.st_dev, status.st_ino] = path

    def is_current(self, path: Path, key: str) -> bool:
        """We wrote it with this key, and it still has those bytes."""
        with _explained("read", path):
            entry = self._entry(path)
        with suppress(OSError):
            return entry is not None and entry.key == key and _digest(path) == entry.digest
        return False

    def owners(self) -> set[str]:
        with self._mutex, _explained("read", self.folder):
            record = self._existing_record()
            return record.owners() if record else set()

    def check_not_input(self, path: Path) -> None:
        if source := self._input_at(path):
            raise PipelineError(f"cannot write {path}: it is the input {source}; choose another folder with -o")

    def check(self, path: Path) -> None:
        """Refuse before the work is done, unless the verdict depends on the new bytes: that is left to `write`."""
        self.check_not_input(path)
        with _explained("write", path):
            if os.path.lexists(path):
                self._judge(path, _digest(path), draft=None)

    def write(self, path: Path, content: Content, key: str, owner: str) -> None:
        with self.writing(path, key, owner) as file:
            file.writelines([content] if isinstance(content, bytes) else content)

    @contextmanager
    def writing(self, path: Path, key: str, owner: str) -> Iterator[BinaryIO]:
        """A seekable draft, which takes the path's place if the block succeeds."""
        self.check_not_input(path)
        name = self._name(path)
        with _explained("write", path):
            with self._mutex:
                record = self._record = self._record or Record(self.folder)
                draft = record.draft_beside(name)
            try:
                with self._create(draft, record) as file:
                    yield file
                    size = file.seek(0, os.SEEK_END)
                    file.seek(0)
                    digest = _hash(file)
                with self._mutex, record.locked():
                    self.check_not_input(path)
                    present = self._make_way(path, draft, digest) if os.path.lexists(path) else None
                    before = record.entry(name) if present else None
                    replaced = present if present and before and before.vouches_for(present) else None
                    # Recorded first: however the run ends, the record vouches for the file that is there.
                    record.put(name, owner, Entry(key, size, digest, replaced))
                    if present == digest:
                        draft.unlink()
                    else:
                        draft.replace(path)
            except BaseException:
                with suppress(OSError):
                    draft.unlink()
                raise

    def remove_surplus(self, owner: str, keep: Callable[[Path], bool]) -> None:
        """Remove the owner's files that `keep` rejects, if they are as we wrote them, and folders left empty."""
        with self._mutex, _explained("tidy", self.folder):
            if record := self._existing_record():
                for name in record.names(owner):
                    if not keep(self.folder / name):
                        with record.locked():
                            self._remove(name, record)

    def _remove(self, name: str, record: Record) -> None:
        path, entry = self.folder / name, record.entry(name)
        if os.path.lexists(path):
            if path.is_symlink() or self._input_at(path) or not path.resolve().is_relative_to(self.folder.resolve()):
                return
            if not (entry and entry.vouches_for(_digest(path))):
                return
            path.unlink()
        with suppress(OSError):
            for folder in (self.folder / parent for parent in Path(name).parents[:-1]):
                if folder.resolve().is_relative_to(self.folder.resolve()):
                    folder.rmdir()
        record.forget(name)

    def _create(self, draft: Path, record: Record) -> BinaryIO:
        with suppress(FileNotFoundError):
            return draft.open("x+b")
        with self._mutex, record.locked():  # or another run might remove the folder while it is empty
            draft.parent.mkdir(parents=True, exist_ok=True)
            return draft.open("x+b")

    def _make_way(self, path: Path, draft: Path, new_digest: bytes) -> bytes:
        """Raises unless what is at the path may go. Returns its digest."""
        digest = _digest(path)
        if digest != new_digest and self._judge(path, digest, draft):
            copy = self.folder / HOME / "damaged" / f"{digest.hex()[:12]}{path.suffix}"
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
            self.rescued.append((path, copy))
        return digest

    def _judge(self, path: Path, digest: bytes, draft: Path | None) -> bool:
        """Raises if an existing file is the user's. True if it seems damaged, yet has bytes that the draft lacks."""
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            raise PipelineError(f"cannot write {path}: a folder has that name")
        if self.overwrite:
            return False
        entry = self._entry(path) if stat.S_ISREG(mode) else None
        if entry and entry.vouches_for(digest):
            return False
        others = list(entries_around(path, skip=self.folder)) if stat.S_ISREG(mode) else []
        if any(other.vouches_for(digest) for other in others):
            return False
        entry = entry or next(iter(others), None)
        if entry is None:
            if draft is None and stat.S_ISREG(mode):
                return False  # it may hold the very bytes that are to come
            raise PipelineError(f"{path} was not written by vecfix; move it, or replace it with --overwrite")
        if draft is None and path.suffix in TEXT_SUFFIXES and path.stat().st_size < entry.size:
            return False  # only the new text can show whether it was cut short or edited
        if draft and is_start_of(path, draft):
            return False
        if looks_deliberate(path, entry.size):
            raise PipelineError(f"{path} was changed after vecfix wrote it; move it, or replace it with --overwrite")
        return True

    def _input_at(self, path: Path) -> Path | None:
        with suppress(OSError):
            status = path.stat()
            source = self._inputs.get((status.st_dev, status.st_ino))
            if source and source.samefile(path):  # a deleted file's number is given out again
                return source
        return None

    def _entry(self, path: Path) -> Entry | None:
        with self._mutex:
            record = self._existing_record()
            return record.entry(self._name(path)) if record else None

    def _existing_record(self) -> Record | None:
        if self._record is None and (self.folder / DATABASE).exists():
            self._record = Record(self.folder)
        return self._record

    def _name(self, path: Path) -> str:
        depth = len(self.folder.parts)
        parts = path.parts[depth:]
        if path.parts[:depth] != self.folder.parts or not parts or ".." in parts or parts[0] in (HOME, path.anchor):
            raise PipelineError(f"cannot write {path}: not a place for output in {self.folder}")
        return "/".join(parts)


def is_untouched_output(file: Path) -> bool:
    """vecfix wrote it, to whichever output folder, and nobody has changed it."""
    entries = list(entries_around(file))
    digest = _digest(file) if entries else b""
    return any(entry.vouches_for(digest) for entry in entries)


def _digest(path: Path) -> bytes:
    """Empty for anything but a file: reading a pipe would never end."""
    if not path.is_file():
        return b""
    with path.open("rb", buffering=0) as file:
        return _hash(file)


def _hash(file: BinaryIO) -> bytes:
    """`hashlib.file_digest` spends longer clearing its buffer than hashing a small file."""
    digest = hashlib.sha256()
    while block := file.read(1 << 16):
        digest.update(block)
    return digest.digest()


@contextmanager
def _explained(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PipelineError(f"cannot {action} {path}: {cause_of(error, path)}") from error
    except sqlite3.Error as error:
        raise PipelineError(
            f"cannot {action} {path}: the record in {HOME} failed ({error}); is the disk full, or the folder read-only?"
        ) from error
