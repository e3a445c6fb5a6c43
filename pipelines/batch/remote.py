"""Packing a task for another process, and running it there.

A packed task refers to its graph and its large arrays by hash. A worker that lacks one says so, and is sent it once.
So a worker needs no files, and may join late or restart.
"""

import hashlib
import io
import pickle
import platform
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pipelines.batch.installation import code_digest
from pipelines.errors import SchedulerError
from vecfix.graph import Graph

ATTEMPTS = 4  # for a task whose workers die, as in dask.distributed
ALL_DIED = "every worker that tried this frame died, perhaps for lack of memory"

_LARGE_BYTES = 1 << 15
# A worker evicts only what is both over the budget and idle, so a large working set is never sent twice.
_STORE_BYTES = 256 << 20
_IDLE_SECONDS = 30


class PackedTask(NamedTuple):
    task: bytes
    shared: Mapping[str, object]  # by hash


class _Stored(NamedTuple):
    value: object
    size: int
    used: float


_hashes: dict[int, str] = {}  # on the client, by the id of a live object
_store: dict[str, _Stored] = {}  # on a worker, least recently used first
_store_lock = threading.Lock()


@cache
def identity() -> str:
    python = ".".join(platform.python_version_tuple()[:2])
    return f"vecfix (code {code_digest()[:12]}) on Python {python}"


def pack(task: Callable[[], object]) -> PackedTask:
    file, shared = io.BytesIO(), {}

    class Packer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            if not (isinstance(value, Graph) or (isinstance(value, np.ndarray) and value.nbytes >= _LARGE_BYTES)):
                return None
            shared[_hash_of(value)] = value
            return _hash_of(value)

    Packer(file).dump(task)
    return PackedTask(file.getvalue(), shared)


def keep(name: str, pickled: bytes) -> None:
    """Stores a graph or an array on a worker, under its hash."""
    value, now = pickle.loads(pickled), time.monotonic()
    with _store_lock:
        _store[name] = _Stored(value, len(pickled), now)
        excess = sum(entry.size for entry in _store.values()) - _STORE_BYTES
        for other, entry in list(_store.items()):
            if excess > 0 and now - entry.used > _IDLE_SECONDS:
                excess -= _store.pop(other).size


def run(task: bytes, names: list[str]) -> tuple[str, Any]:
    """Runs a task. Returns "done" or "failed" with the pickled result or error, or "lacks" with the names to send."""
    with _store_lock:
        if lacking := [name for name in names if name not in _store]:
            return "lacks", lacking
        for name in names:
            _store[name] = _store.pop(name)._replace(used=time.monotonic())
        shared = {name: _store[name].value for name in names}

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, name: str) -> object:
            return shared[name]

    class ResultPickler(pickle.Pickler):
        def reducer_override(self, value: object) -> Any:
            return (bytes, (value.tobytes(),)) if isinstance(value, memoryview) else NotImplemented

    file = io.BytesIO()
    try:
        ResultPickler(file).dump(Unpacker(io.BytesIO(task)).load()())
    except Exception as error:  # the client reports it, in place of the worker's log
        error.add_note("On the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return "failed", pickle.dumps(error)
    return "done", file.getvalue()


def result_of(worker: str, outcome: str, pickled: bytes) -> Any:
    """Returns the result that `run` gave on a worker, or raises its error again."""
    value = pickle.loads(pickled)
    if outcome == "done":
        return value
    if isinstance(value, ImportError):
        raise SchedulerError(f"{worker} lacks a package: {value}") from value
    raise value


def _hash_of(value: object) -> str:
    if id(value) not in _hashes:
        _hashes[id(value)] = hashlib.sha256(pickle.dumps(value)).hexdigest()
        weakref.finalize(value, _hashes.pop, id(value), None)
    return _hashes[id(value)]
