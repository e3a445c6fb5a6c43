"""The record of what vecfix wrote to an output folder: a SQLite database, and the locks of the runs that share it."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from pipelines.batch.ledger.origins import Origin
from pipelines.errors import PipelineError
from pipelines.export.gallery import Provenance
from pipelines.files.spelling import folded, is_one_file

HOME = ".vecfix"
DATABASE = f"{HOME}/record.sqlite"
VERSION = 3

# Each script leads from one version to the next, so a new record is made by migrating an empty one.
# Names are bytes, since a file's need not be Unicode. `drafts` holds the folders in which each run has written.
# A file's `owner` is its input's stem, or empty if it is shared. Its `input` is null if it is shared or from version 1.
# A `folded` name finds a file on a disk that ignores case. An input's `stem` is folded too, and its `command` is empty
# for a batch or a heat map.
_MIGRATIONS = [
    """
    PRAGMA page_size = 1024;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE files (name PRIMARY KEY, owner, key, size, digest, replaced) WITHOUT ROWID;
    CREATE INDEX by_owner ON files (owner, name);
    CREATE TABLE drafts (run, folder, PRIMARY KEY (run, folder)) WITHOUT ROWID;
    PRAGMA user_version = 1;
    COMMIT;
    """,
    """
    BEGIN;
    CREATE TABLE inputs (
        id INTEGER PRIMARY KEY, stem, revision, absolute, relative, unresolved, content, input_inode, output_inode
    );
    CREATE INDEX by_stem ON inputs (stem);
    ALTER TABLE files ADD COLUMN input;
    ALTER TABLE files ADD COLUMN revision;
    PRAGMA user_version = 2;
    COMMIT;
    """,
    """
    BEGIN;
    ALTER TABLE files ADD COLUMN folded;
    UPDATE files SET folded = fold(name);
    CREATE INDEX by_folded ON files (folded);
    DROP INDEX by_owner;
    ALTER TABLE inputs ADD COLUMN command DEFAULT '';
    UPDATE inputs SET stem = fold(stem);
    PRAGMA user_version = 3;
    COMMIT;
    """,
]
_FEW_FLUSHES = "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000"
_ORIGIN = ", ".join(Origin._fields)
_FILES = "files LEFT JOIN inputs ON input = id"
_COLUMNS = "name, key, size, digest, replaced, owner"
_ENTRIES = {  # by version, as the record of another output folder is read but not migrated
    1: f"SELECT {_COLUMNS}, NULL, NULL FROM files WHERE name = :name",
    2: f"SELECT {_COLUMNS}, NULL, {_ORIGIN} FROM {_FILES} WHERE name = :name",
    3: f"SELECT {_COLUMNS}, command, {_ORIGIN} FROM {_FILES} WHERE folded = :folded",
}


class Entry(NamedTuple):
    key: str
    size: int
    digest: bytes
    replaced: bytes | None  # the digest of our file before this one, which is still there if the run was killed
    stem: str  # of its input; empty if all inputs share it
    origin: Origin | None = None  # None if it is shared, or was written by version 1
    command: str = ""  # empty for a batch

    def has_digest(self, digest: bytes) -> bool:
        return digest in (self.digest, self.replaced)


class Record:
    """Holds a folder's database, for one thread at a time. Names are relative to it, with forward slashes."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._home = folder, folder / HOME
        self._run = secrets.token_hex(8)
        self._draft_folders: set[str] = set()
        self._home.mkdir(parents=True, exist_ok=True)
        if any(path.is_symlink() for path in (self._home, *self._home.iterdir())):
            raise PipelineError(f"{self._home}: vecfix's record cannot be or hold a link; delete it")
        self._turn = _Lock(self._home / "turn.lock", timeout=0.1)
        with self.locked():
            self._database = self._open()
            self._database.executescript(_FEW_FLUSHES)
            self._alive = _Lock(self._home / f"{self._run}.run")
            self._alive.try_acquire()
            self._clean_up_after_dead_runs()

    def close(self) -> None:
        with closing(self._turn), self.locked(), closing(self._database):
            self._alive.close()
            self._clean_up_after_dead_runs(clean_run=self._run)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs from changing the folder or the record."""
        while not self._turn.try_acquire():  # short waits let Ctrl-C through
            pass
        try:
            yield
        finally:
            self._turn.release()

    def entry(self, name: str) -> Entry | None:
        return _read_entry(self._database, VERSION, self._folder, name)

    def put(self, name: str, entry: Entry, input_id: int | None, revision: str | None) -> None:
        row = os.fsencode(name), os.fsencode(entry.stem), *entry[:4], input_id, revision, _fold(name)
        self._database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def copy(self, name: str, new_name: str) -> None:
        columns = "owner, key, size, digest, replaced, input, revision"
        query = f"REPLACE INTO files SELECT ?, {columns}, ? FROM files WHERE name = ?"
        self._database.execute(query, (os.fsencode(new_name), _fold(new_name), os.fsencode(name)))

    def inputs(self, stem: str, command: str) -> dict[int, Origin]:
        query = f"SELECT id, {_ORIGIN} FROM inputs WHERE stem = ? AND command = ?"
        return {row[0]: Origin(*row[1:]) for row in self._database.execute(query, (_fold(stem), command))}

    def put_input(self, input_id: int | None, stem: str, command: str, revision: str, origin: Origin) -> int:
        """Stores an input and returns its id, which is new if none was given."""
        row = input_id, _fold(stem), revision, *origin, command
        if input_id and self._database.execute("SELECT * FROM inputs WHERE id = ?", [input_id]).fetchall() == [row]:
            return input_id
        return self._database.execute("REPLACE INTO inputs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def forget(self, name: str) -> None:
        self._database.execute("DELETE FROM files WHERE name = ?", [os.fsencode(name)])

    def forget_other_spellings(self, name: str) -> None:
        for other in _read_entries(self._database, VERSION, self._folder, name).keys() - {name}:
            self.forget(other)

    def names_in(self, stem: str) -> list[str]:
        """Returns the names that inputs of this stem wrote in the folder of that name, however each was spelled."""
        query, start = "SELECT name, owner FROM files WHERE folded > ? AND folded < ?", _fold(stem)
        rows = self._database.execute(query, (start + b"/", start + b"0"))  # "0" follows "/"
        names = [os.fsdecode(name) for name, owner in rows if _fold(owner) == start == _fold(name.rpartition(b"/")[0])]
        return [name for name in names if is_one_file((self._folder / name).parent, self._folder / stem)]

    def provenances(self) -> dict[str, Provenance]:
        rows = self._database.execute(f"SELECT name, owner, input, files.revision = inputs.revision FROM {_FILES}")
        return {
            os.fsdecode(name): Provenance(os.fsdecode(stem), input_id, bool(is_latest))
            for name, stem, input_id, is_latest in rows
        }

    def draft_beside(self, name: str) -> Path:
        """Returns an unused path for a temporary file, which the next run removes if this one is killed."""
        folder = name.rpartition("/")[0]
        if folder not in self._draft_folders:
            with self.locked():
                self._database.execute("REPLACE INTO drafts VALUES (?, ?)", (self._run, os.fsencode(folder)))
            self._draft_folders.add(folder)
        return self._folder.joinpath(folder, f".vecfix-{self._run}-{secrets.token_hex(8)}.part")

    def _open(self) -> sqlite3.Connection:
        path = self._folder / DATABASE
        database = _connect(path)
        try:
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                database.close()
                raise PipelineError(f"{path}: is in a newer format ({version}); upgrade vecfix, or use another -o")
            if version > 0 and database.execute("PRAGMA quick_check").fetchone() == ("ok",):
                return _migrated(database, version)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
        # Without a record every file counts as the user's, so starting afresh loses nothing.
        database.close()
        for ending in "-wal", "-shm", "-journal", "":
            Path(f"{path}{ending}").unlink(missing_ok=True)
        return _migrated(_connect(path), 0)

    def _clean_up_after_dead_runs(self, clean_run: str | None = None) -> None:
        """Removes ended runs' drafts. `clean_run` is known to have left none, so its folders are not searched."""
        for marker in list(self._home.glob("[0-9a-f]" * 16 + ".run")):
            with closing(_Lock(marker)) as lock:
                if not lock.try_acquire():
                    continue
            run = marker.stem
            folders = self._database.execute("SELECT folder FROM drafts WHERE run = ?", [run]).fetchall()
            for folder in (os.fsdecode(folder) for (folder,) in folders):
                if run != clean_run and _stays_inside(folder):
                    for draft in (self._folder / folder).glob(f".vecfix-{run}-*.part"):
                        draft.unlink(missing_ok=True)
            self._database.execute("DELETE FROM drafts WHERE run = ?", [run])
            marker.unlink()


def entries_around(path: Path, skip: Path | None = None) -> Iterator[tuple[Path, Entry]]:
    """Yields the output folders around a file, each with its entry for it. One may lie inside another."""
    path = path.parent.resolve() / path.name
    for folder in path.parents:
        with suppress(OSError, sqlite3.Error):
            if not (skip and folder == skip.resolve()) and (folder / DATABASE).is_file():
                with closing(_connect(folder / DATABASE)) as database:
                    (version,) = database.execute("PRAGMA user_version").fetchone()
                    name = path.relative_to(folder).as_posix()
                    if version in _ENTRIES and (entry := _read_entry(database, version, folder, name)):
                        yield folder, entry


def _read_entry(database: sqlite3.Connection, version: int, folder: Path, name: str) -> Entry | None:
    entries = _read_entries(database, version, folder, name)
    return entries.get(name) or next(iter(entries.values()), None)


def _read_entries(database: sqlite3.Connection, version: int, folder: Path, name: str) -> dict[str, Entry]:
    """Returns a file's entries by name. The disk decides which other spellings are the same file."""
    rows = database.execute(_ENTRIES[version], {"name": os.fsencode(name), "folded": _fold(name)})
    entries = {}
    for spelling, key, size, digest, replaced, stem, command, *origin in rows:
        if (spelling := os.fsdecode(spelling)) == name or is_one_file(folder / spelling, folder / name):
            source = Origin(*origin) if origin[0] else None
            entries[spelling] = Entry(key, size, digest, replaced, os.fsdecode(stem), source, command or "")
    return entries


def _fold(name: str | bytes) -> bytes:
    return os.fsencode(folded(os.fsdecode(name)))


def _migrated(database: sqlite3.Connection, version: int) -> sqlite3.Connection:
    database.create_function("fold", 1, _fold)
    for script in _MIGRATIONS[version:]:
        database.executescript(script)
    return database


class _Lock:
    """Locks an empty database. SQLite's locks work on every system, and die with their process."""

    def __init__(self, path: Path, timeout: float = 0) -> None:
        if path.exists() and path.stat().st_size:
            os.truncate(path, 0)
        self._database = _connect(path, timeout)

    def try_acquire(self) -> bool:
        try:
            self._database.execute("PRAGMA journal_mode = MEMORY")
            self._database.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True

    def release(self) -> None:
        self._database.rollback()

    def close(self) -> None:
        self._database.close()


def _connect(path: Path, seconds: float = 30) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=seconds, isolation_level=None, check_same_thread=False)


def _stays_inside(name: str) -> bool:
    path = PurePath(name)
    return not path.anchor and ".." not in path.parts
