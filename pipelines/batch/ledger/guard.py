"""Atomic writes to an output folder, which never replace the files of the user or of other inputs."""

import os
import shutil
import sqlite3
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self

from pipelines.batch.ledger.origins import Origin
from pipelines.batch.ledger.record import DATABASE, HOME, Entry, Record, entries_around
from pipelines.errors import PipelineError
from pipelines.export import Content
from pipelines.export.gallery import Provenance
from pipelines.files.reading import digest_at, digest_of
from pipelines.files.saving import cause_of

_BLOCK = 1 << 20


@dataclass
class Owner:
    """An input, as the owner of the files that it writes to one output folder."""

    source: Path
    stem: str  # of its files, relative to the folder
    revision: str = ""  # changes whenever its pictures do
    command: str = ""  # empty for a batch, whose command follows from the kind of input
    id: int | None = field(default=None, init=False)  # in the record, once it is registered
    _origins: dict[Path, Origin] = field(default_factory=dict, init=False)
    _matches: dict[tuple[Path, Origin], bool] = field(default_factory=dict, init=False)

    def origin(self, folder: Path) -> Origin:
        if folder not in self._origins:
            self._origins[folder] = Origin.of(self.source, folder)
        return self._origins[folder]

    def matches(self, recorded: Origin, folder: Path) -> bool:
        if (folder, recorded) not in self._matches:
            self._matches[folder, recorded] = recorded.is_same_input(self.origin(folder), folder)
        return self._matches[folder, recorded]


class Ledger:
    """Guards the files of one output folder. Threads may share a ledger, and processes a folder.

    A `key` is a hash of all that a file's bytes depend on. A file whose `owner` is None is shared by all inputs.
    Paths start with the folder as given. Nothing is created before the first write. Any failure is a `PipelineError`.
    """

    def __init__(self, output_folder: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
        self.folder, self.overwrite = output_folder, overwrite
        self._inputs: dict[tuple[int, int], Path] = {}
        self._record: Record | None = None
        self._mutex = threading.RLock()
        self.add_inputs(inputs)

    def __enter__(self) -> Self:
        with _as_pipeline_error("use", self.folder):
            self._existing_record()
        return self

    def __exit__(self, *_: object) -> None:
        with self._mutex, suppress(OSError, sqlite3.Error):  # the next run finishes the tidying
            record, self._record = self._record, None
            if record:
                record.close()

    def add_inputs(self, paths: Iterable[Path]) -> None:
        """Protects these files from being replaced or removed, under any of their names."""
        for path in paths:
            with suppress(OSError):
                status = path.stat()
                self._inputs[status.st_dev, status.st_ino] = path

    def is_current(self, path: Path, key: str, owner: Owner | None) -> bool:
        """True if vecfix wrote the file with this key, and it is unchanged. With `overwrite`, another's is stale."""
        with _as_pipeline_error("read", path):
            entry = self._entry(path)
        if entry is None or entry.key != key or (self.overwrite and _other_owner(entry, self.folder, owner)):
            return False
        with suppress(OSError):
            return digest_at(path) == entry.digest
        return False

    def is_recorded(self, path: Path) -> bool:
        with _as_pipeline_error("read", path):
            return bool(self._entry(path) or any(entries_around(path, skip=self.folder)))

    def provenances(self) -> dict[str, Provenance]:
        """Returns the provenance of each recorded file, by its name in the folder."""
        with self._mutex, _as_pipeline_error("read", self.folder):
            record = self._existing_record()
            return record.provenances() if record else {}

    def register(self, owner: Owner) -> None:
        """Records where the input is now, and that this is its latest revision. A write does so too."""
        with self._mutex, _as_pipeline_error("use", self.folder):
            if owner.id is None and (record := self._existing_record()):
                with record.locked():
                    self._register(owner, record)

    def check_not_input(self, path: Path) -> None:
        if source := self._input_at(path):
            raise PipelineError(f"cannot write {path}: it is the input {source}; choose another folder with -o")

    def check(self, path: Path, key: str, owner: Owner | None, digest: bytes | None = None) -> None:
        """Raises early for a file that may not be replaced. Where that depends on the new bytes, `write` decides.

        With their `digest`, a file that vecfix never wrote is settled here.
        """
        self.check_not_input(path)
        with _as_pipeline_error("write", path):
            if os.path.lexists(path):
                present = digest_at(path)
                self._check_replaceable(path, present, key, owner, draft=None, may_match=digest in (None, present))

    def write(self, path: Path, content: Content, key: str, owner: Owner | None) -> None:
        with self.writing(path, key, owner) as file:
            file.writelines([content] if isinstance(content, bytes) else content)

    @contextmanager
    def writing(self, path: Path, key: str, owner: Owner | None) -> Iterator[BinaryIO]:
        """Gives a seekable temporary file, which replaces the path if the block succeeds."""
        self.check_not_input(path)
        name = self._name(path)
        with _as_pipeline_error("write", path):
            with self._mutex:
                record = self._record = self._record or Record(self.folder)
                draft = record.draft_beside(name)
            try:
                draft.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("x+b") as file:
                    yield file
                    size = file.seek(0, os.SEEK_END)
                    file.seek(0)
                    digest = digest_of(file)
                with self._mutex, record.locked():
                    self.check_not_input(path)
                    self._install(
                        path, draft, Entry(key, size, digest, None, owner.stem if owner else ""), owner, record
                    )
            except BaseException:
                with suppress(OSError):
                    draft.unlink()
                raise

    def recorded_in(self, stem: str) -> list[Path]:
        """Returns the files that inputs of this stem wrote in the folder of that name. They may since have gone."""
        with self._mutex, _as_pipeline_error("read", self.folder):
            record = self._existing_record()
            return [self.folder / name for name in record.names_in(stem)] if record else []

    def remove(self, path: Path, owner: Owner) -> bool:
        """Removes a recorded file, if it is the owner's, unchanged and inside the folder. Version 1 names no owner."""
        with self._changing("remove", path, owner) as (record, entry):
            if not (entry and entry.origin and path.resolve().is_relative_to(self.folder.resolve())):
                return False
            path.unlink()
            record.forget(self._name(path))
            return True

    def rename(self, path: Path, target: Path, owner: Owner) -> bool:
        """Renames a recorded file, if the owner could replace it and the new name is free."""
        with self._changing("rename", path, owner) as (record, entry):
            if not entry or os.path.lexists(target):
                return False
            record.copy(self._name(path), self._name(target))  # first, so that it is known under either name
            path.rename(target)
            record.forget(self._name(path))
            return True

    @contextmanager
    def _changing(self, action: str, path: Path, owner: Owner) -> Iterator[tuple[Record, Entry | None]]:
        """Locks the record. The entry is None unless the file is unchanged, no one else's, and not an input."""
        with self._mutex, _as_pipeline_error(action, path):
            record = self._record = self._record or Record(self.folder)
            with record.locked():
                if not os.path.lexists(path):
                    record.forget(self._name(path))
                entry, digest = record.entry(self._name(path)), digest_at(path)
                is_ours = entry and entry.has_digest(digest) and not self._has_other_owner(path, digest, owner)
                yield record, entry if is_ours and not (path.is_symlink() or self._input_at(path)) else None

    def _register(self, owner: Owner, record: Record) -> None:
        present, known = Origin.of(owner.source, self.folder), record.inputs(owner.stem, owner.command)
        matches = [input_id for input_id, origin in known.items() if owner.matches(origin, self.folder)]
        best = max(matches, key=lambda input_id: known[input_id].absolute == present.absolute, default=None)
        owner.id = record.put_input(best, owner.stem, owner.command, owner.revision, present)

    def _install(self, path: Path, draft: Path, entry: Entry, owner: Owner | None, record: Record) -> None:
        """Renames a finished draft to the path. Raises if the file there may not be replaced."""
        name = self._name(path)
        present = digest_at(path) if os.path.lexists(path) else None
        before = record.entry(name) if present else None
        if present == entry.digest:
            if not self.overwrite and self._has_other_owner(path, present, owner):
                draft.unlink()  # the file serves both inputs, and stays the first one's
                return
        elif present is not None:
            self._check_replaceable(path, present, entry.key, owner, draft, may_match=False)
        if owner and owner.id is None:
            self._register(owner, record)
        replaced = present if present and before and before.has_digest(present) else None
        # Recorded first: however the run ends, the record knows the digest of the file that is there.
        record.put(name, entry._replace(replaced=replaced), *((owner.id, owner.revision) if owner else (None, None)))
        if present == entry.digest:
            draft.unlink()
        else:
            if present and not path.is_symlink() and os.access(path, os.W_OK):
                with suppress(OSError):  # some disks have no permissions
                    shutil.copymode(path, draft)
            draft.replace(path)
        record.forget_other_spellings(name)

    def _check_replaceable(
        self, path: Path, digest: bytes, key: str, owner: Owner | None, draft: Path | None, may_match: bool
    ) -> None:
        """Raises if an existing file is the user's or another input's."""
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            raise PipelineError(f"cannot write {path}: a folder has that name")
        if self.overwrite:
            return
        is_file = stat.S_ISREG(status.st_mode)
        found = self._best_entry(path, digest) if is_file else None
        if found is None:
            if may_match and is_file:
                return  # it may hold the very bytes that are to come
            raise PipelineError(f"{path} was not written by vecfix; move it, or replace it with --overwrite")
        folder, entry = found
        if (entry.key, entry.digest) == (key, digest):
            return
        if other := _other_owner(entry, folder, owner):
            raise PipelineError(f"{path} belongs to {other}; write somewhere else, or use --overwrite")
        if entry.has_digest(digest):
            return
        # Only the new bytes can show whether a shorter file was cut short or edited.
        if not (_is_prefix_of(path, draft) if draft else status.st_size < max(entry.size, 1)):
            raise PipelineError(f"{path} was changed after vecfix wrote it; move it, or replace it with --overwrite")

    def _best_entry(self, path: Path, digest: bytes) -> tuple[Path, Entry] | None:
        """Returns a file's entry and its record's folder. Where output folders nest, one with this digest wins."""
        entries = [(self.folder, entry)] if (entry := self._entry(path)) else []
        if not (entry and entry.has_digest(digest)):
            entries += entries_around(path, skip=self.folder)
        return max(entries, key=lambda pair: pair[1].has_digest(digest), default=None)

    def _has_other_owner(self, path: Path, digest: bytes, owner: Owner | None) -> bool:
        """True if any record says that another input wrote these bytes there."""
        entries = [(self.folder, self._entry(path)), *entries_around(path, skip=self.folder)]
        return any(
            entry and entry.has_digest(digest) and _other_owner(entry, folder, owner) for folder, entry in entries
        )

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
    """True if a batch wrote the file, to any output folder, and nobody has changed it."""
    entries = [entry for _, entry in entries_around(file) if not entry.command]
    digest = digest_at(file) if entries else b""
    return any(entry.has_digest(digest) for entry in entries)


def _other_owner(entry: Entry, folder: Path, owner: Owner | None) -> str | None:
    """Describes the file's owner, if it is another. Version 1 recorded no inputs, so any batch may take its files."""
    is_same_command = entry.command == (owner.command if owner else "")
    if entry.origin is None:
        if owner and not entry.stem:
            return "all the inputs in its folder"
        return None if is_same_command else "a batch"
    if not is_same_command:
        writer = f"vecfix {entry.command}" if entry.command else "a batch"
        return f"another command, {writer} of {entry.origin.describe(folder)}"
    if owner and owner.matches(entry.origin, folder):
        return None
    return f"another input, {entry.origin.describe(folder)}"


def _is_prefix_of(path: Path, whole: Path) -> bool:
    """True if `whole` starts with the file's bytes, so that replacing the file loses nothing."""
    with path.open("rb") as start, whole.open("rb") as rest:
        return all(block == rest.read(len(block)) for block in iter(lambda: start.read(_BLOCK), b""))


@contextmanager
def _as_pipeline_error(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PipelineError(f"cannot {action} {path}: {cause_of(error, path)}") from error
    except sqlite3.Error as error:
        raise PipelineError(
            f"cannot {action} {path}: the record in {HOME} failed ({error}); is the disk full, or the folder read-only?"
        ) from error
