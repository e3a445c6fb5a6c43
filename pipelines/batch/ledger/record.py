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

HOME = ".vecfix"
DATABASE = f"{HOME}/record.sqlite"
VERSION = 2

# Each script leads from one version to the next, so a new record is made by migrating an empty one.
# Names are bytes, since a file's need not be Unicode. `drafts` holds the folders in which each run has written.
# A file's `owner` is its input's stem, or empty if it is shared. Its `input` is null if it is shared or from version 1.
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
]
_FEW_FLUSHES = "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000"
_ORIGIN = ", ".join(Origin._fields)
_FILES = "files LEFT JOIN inputs ON input = id"
_ENTRY = {  # by version, as the record of another output folder is read but not migrated
    1: "SELECT key, size, digest, replaced, owner, NULL FROM files WHERE name = ?",
    2: f"SELECT key, size, digest, replaced, owner, {_ORIGIN} FROM {_FILES} WHERE name = ?",
}


class Entry(NamedTuple):
    key: str
    size: int
    digest: bytes
    replaced: bytes | None  # the digest of our file before this one, which is still there if the run was killed
    stem: str  # of its input; empty if all inputs share it
    origin: Origin | None = None  # None if it is shared, or was written by version 1

    def has_digest(self, digest: bytes) -> bool:
        return digest in (self.digest, self.replaced)


class Record:
    """Names are relative to the folder, with forward slashes. For one thread at a time."""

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
            self._clean_up_after_dead_runs(tidy=self._run)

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
        return _read_entry(self._database, VERSION, name)

    def put(self, name: str, entry: Entry, input_id: int | None, revision: str | None) -> None:
        row = os.fsencode(name), os.fsencode(entry.stem), *entry[:4], input_id, revision
        self._database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def inputs(self, stem: str) -> dict[int, Origin]:
        rows = self._database.execute(f"SELECT id, {_ORIGIN} FROM inputs WHERE stem = ?", [os.fsencode(stem)])
        return {input_id: Origin(*origin) for input_id, *origin in rows}

    def put_input(self, input_id: int | None, stem: str, revision: str, origin: Origin) -> int:
        """Returns its id, which is new if none was given."""
        row = input_id, os.fsencode(stem), revision, *origin
        if input_id and self._database.execute("SELECT * FROM inputs WHERE id = ?", [input_id]).fetchall() == [row]:
            return input_id
        return self._database.execute("REPLACE INTO inputs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def forget(self, name: str) -> None:
        self._database.execute("DELETE FROM files WHERE name = ?", [os.fsencode(name)])

    def names(self, stem: str, input_id: int) -> Iterator[str]:
        """The names of an input's files. They are read in pages, so the caller may `forget` them as it goes."""
        query, last = "SELECT name FROM files WHERE owner = ? AND input = ? AND name > ? ORDER BY name LIMIT 500", b""
        while page := self._database.execute(query, (os.fsencode(stem), input_id, last)).fetchall():
            yield from filter(_stays_inside, (os.fsdecode(name) for (name,) in page))
            (last,) = page[-1]

    def provenances(self) -> dict[str, Provenance]:
        rows = self._database.execute(f"SELECT name, owner, input, files.revision = inputs.revision FROM {_FILES}")
        return {
            os.fsdecode(name): Provenance(os.fsdecode(stem), input_id, bool(is_latest))
            for name, stem, input_id, is_latest in rows
        }

    def draft_beside(self, name: str) -> Path:
        """An unused path for a temporary file, which the next run removes if this one is killed."""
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

    def _clean_up_after_dead_runs(self, tidy: str | None = None) -> None:
        """Removes their drafts. The run `tidy` is known to have left none, so its folders are not searched."""
        for marker in list(self._home.glob("[0-9a-f]" * 16 + ".run")):
            with closing(_Lock(marker)) as lock:
                if not lock.try_acquire():
                    continue
            run = marker.stem
            folders = self._database.execute("SELECT folder FROM drafts WHERE run = ?", [run]).fetchall()
            for folder in (os.fsdecode(folder) for (folder,) in folders):
                if run != tidy and _stays_inside(folder):
                    for draft in (self._folder / folder).glob(f".vecfix-{run}-*.part"):
                        draft.unlink(missing_ok=True)
            self._database.execute("DELETE FROM drafts WHERE run = ?", [run])
            marker.unlink()


def entries_around(path: Path, skip: Path | None = None) -> Iterator[tuple[Path, Entry]]:
    """Other output folders and what their records say of a file, since one such folder may lie inside another."""
    path = path.parent.resolve() / path.name
    for folder in path.parents:
        with suppress(OSError, sqlite3.Error):
            if not (skip and folder == skip.resolve()) and (folder / DATABASE).is_file():
                with closing(_connect(folder / DATABASE)) as database:
                    (version,) = database.execute("PRAGMA user_version").fetchone()
                    name = path.relative_to(folder).as_posix()
                    if version in _ENTRY and (entry := _read_entry(database, version, name)):
                        yield folder, entry


def _read_entry(database: sqlite3.Connection, version: int, name: str) -> Entry | None:
    if row := database.execute(_ENTRY[version], [os.fsencode(name)]).fetchone():
        key, size, digest, replaced, stem, *origin = row
        return Entry(key, size, digest, replaced, os.fsdecode(stem), Origin(*origin) if origin[0] else None)
    return None


def _migrated(database: sqlite3.Connection, version: int) -> sqlite3.Connection:
    for script in _MIGRATIONS[version:]:
        database.executescript(script)
    return database


class _Lock:
    """An empty database: SQLite's locks work on every system, and die with their process."""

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
