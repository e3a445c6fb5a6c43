"""The record of what vecfix wrote to an output folder: a SQLite database, and the locks of the runs that share it."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from pipelines.errors import PipelineError

HOME = ".vecfix"
DATABASE = f"{HOME}/record.sqlite"
VERSION = 1

# Names are bytes, since a file's need not be Unicode. `drafts` holds the folders in which each run has written.
_SCHEMA = f"""
PRAGMA page_size = 1024;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE IF NOT EXISTS files (name PRIMARY KEY, owner, key, size, digest, replaced) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_owner ON files (owner, name);
CREATE TABLE IF NOT EXISTS drafts (run, folder, PRIMARY KEY (run, folder)) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_FEW_FLUSHES = "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000"
_ENTRY = "SELECT key, size, digest, replaced FROM files WHERE name = ?"


class Entry(NamedTuple):
    key: str
    size: int
    digest: bytes
    replaced: bytes | None  # the digest of our file before this one, which is still there if the run was killed

    def vouches_for(self, digest: bytes) -> bool:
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
        self._turn = _Lock(self._home / "turn.lock", patience=0.1)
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
        row = self._database.execute(_ENTRY, [os.fsencode(name)]).fetchone()
        return row and Entry(*row)

    def put(self, name: str, owner: str, entry: Entry) -> None:
        row = os.fsencode(name), os.fsencode(owner), *entry
        self._database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)

    def forget(self, name: str) -> None:
        self._database.execute("DELETE FROM files WHERE name = ?", [os.fsencode(name)])

    def names(self, owner: str) -> Iterator[str]:
        """Read a page at a time, so that the caller may forget them as it goes."""
        query, last = "SELECT name FROM files WHERE owner = ? AND name > ? ORDER BY name LIMIT 500", b""
        while page := self._database.execute(query, (os.fsencode(owner), last)).fetchall():
            yield from filter(_stays_inside, (os.fsdecode(name) for (name,) in page))
            (last,) = page[-1]

    def owners(self) -> set[str]:
        return {os.fsdecode(owner) for (owner,) in self._database.execute("SELECT DISTINCT owner FROM files")}

    def draft_beside(self, name: str) -> Path:
        """An unused path, which the next run clears if this one is killed."""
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
            if version == VERSION and database.execute("PRAGMA quick_check").fetchone() == ("ok",):
                return database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
        # Without a record every file counts as the user's, so starting afresh loses nothing.
        database.close()
        for ending in "-wal", "-shm", "-journal", "":
            Path(f"{path}{ending}").unlink(missing_ok=True)
        database = _connect(path)
        database.executescript(_SCHEMA)
        return database

    def _clean_up_after_dead_runs(self, tidy: str | None = None) -> None:
        """The run `tidy` has left no drafts, which saves searching its folders."""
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


def entries_around(path: Path, skip: Path | None = None) -> Iterator[Entry]:
    """What the records of other output folders say of a file, since one such folder may lie inside another."""
    path = path.parent.resolve() / path.name
    for folder in path.parents:
        with suppress(OSError, sqlite3.Error):
            if not (skip and folder == skip.resolve()) and (folder / DATABASE).is_file():
                with closing(_connect(folder / DATABASE)) as database:
                    if database.execute("PRAGMA user_version").fetchone() == (VERSION,):
                        rows = database.execute(_ENTRY, [os.fsencode(path.relative_to(folder).as_posix())])
                        yield from map(Entry._make, rows.fetchall())


class _Lock:
    """An empty database: SQLite's locks work on every system, and die with their process."""

    def __init__(self, path: Path, patience: float = 0) -> None:
        if path.exists() and path.stat().st_size:
            os.truncate(path, 0)
        self._database = _connect(path, patience)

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
