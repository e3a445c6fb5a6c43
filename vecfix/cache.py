"""Keeps machine code between runs, in a private per-user folder.

An entry is named by a hash of all that shaped it, so a stale one is never found, and begins with a checksum, so a
damaged one is rebuilt. The cache only saves time: where it cannot be used, everything is compiled afresh.
When it is full, the entries that were used longest ago go. Any process may delete any entry at any time.
"""

import contextlib
import hashlib
import inspect
import os
import pickle
import re
import stat
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

T = TypeVar("T")

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_MOST_BYTES = 512 << 20
_LEAST_ENTRY_BYTES = 64 << 10  # A smaller entry counts as this much, so that the folder stays quick to list.
_OURS = re.compile(r"[0-9a-f]{64}(\.\w+)?")  # an entry, or its draft

_room = 0  # the bytes that this process may add before it looks at the folder again


def load(recipe: object) -> Any | None:
    """Returns what `save` stored for this recipe, if it is intact."""
    try:
        path = _entry(recipe)
        with path.open("rb") as file:
            # Whoever can write to a folder above ours could have replaced it since it was checked.
            _require_private(path, os.fstat(file.fileno()))
            stored = file.read()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return pickle.loads(payload) if checksum == _checksum(path, payload) else None


def save(recipe: object, payload: bytes) -> None:
    """Stores a pickle atomically, under a recipe whose `repr` names all that went into it."""
    with contextlib.suppress(OSError):
        path = _entry(recipe)
        _make_room(path.parent, max(_CHECKSUM_BYTES + len(payload), _LEAST_ENTRY_BYTES))
        descriptor, draft = tempfile.mkstemp("", f"{path.name}.", path.parent)  # It is private, whatever the umask.
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(_checksum(path, payload) + payload)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)


def kept(recipe: object, make: Callable[[], T]) -> T:
    """Returns what is stored for this recipe, or else makes and stores it."""
    if (found := load(recipe)) is None:
        save(recipe, pickle.dumps(found := make()))
    return found


def source_digest(*files: Path) -> str:
    """Returns a hash of source files, for a recipe."""
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


@cache
def package_digest(name: str) -> str:
    """Returns a hash of all the Python source in the top-level package, or lone module, of an imported module."""
    file = Path(inspect.getfile(sys.modules[name.partition(".")[0]]))
    return source_digest(*sorted(file.parent.rglob("*.py"), key=str) if file.stem == "__init__" else [file])


def digest(*recipe: object) -> str:
    """Returns a name for what this version of vecfix makes from a recipe."""
    return hashlib.sha256(repr((recipe, package_digest(__name__))).encode()).hexdigest()


def _make_room(folder: Path, wanted: int) -> None:
    """Deletes old entries until this one fits, with a sixteenth of the bound to spare for the next ones."""
    global _room
    if (_room := _room - wanted) >= 0:
        return
    _room, entries = _MOST_BYTES // 16, []
    with os.scandir(folder) as listing:
        for entry in listing:
            with contextlib.suppress(OSError):
                if _OURS.fullmatch(entry.name):
                    entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.name))
    total = _room + wanted
    for _, size, name in sorted(entries, reverse=True):
        if (total := total + max(size, _LEAST_ENTRY_BYTES)) > _MOST_BYTES:
            with contextlib.suppress(OSError):
                (folder / name).unlink()


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _entry(recipe: object) -> Path:
    return _private_folder() / hashlib.sha256(repr((recipe, _toolchain())).encode()).hexdigest()


def _private_folder() -> Path:
    folder = Path(os.environ.get("VECFIX_CACHE_DIR") or _users_folder()) / "kernels"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _require_private(folder, folder.stat())
    return folder


def _require_private(path: Path, status: os.stat_result) -> None:
    """Entries are run as code, so nobody else may be able to plant one."""
    if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
        raise PermissionError(f"others can write to {path}")


def _users_folder() -> Path:
    """A container's user often has no home. platformdirs then raises, or in older versions leaves the `~` in."""
    try:
        return platformdirs.user_cache_path("vecfix").expanduser()
    except RuntimeError as error:
        raise FileNotFoundError("no home folder") from error


@cache
def _toolchain() -> tuple[object, ...]:
    import llvmlite
    from llvmlite import binding

    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return binding.get_process_triple(), processor, sys.version, llvmlite.__version__
