"""Stopping Python code that never ends."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pipelines.limits import MAX_SHADER_SECONDS

_POLL_SECONDS = 0.1


class Overdue(BaseException):
    """Stops code that has run too long. It is not an `Exception`, which the endless loop might catch."""

    def __str__(self) -> str:
        return (
            f"Python is still running here after {MAX_SHADER_SECONDS:g} s, so this loop may never end; to repeat "
            "something for each pixel write loop(condition, body, state, limit=n), and load a slow table from a file"
        )


@contextmanager
def watchdog() -> Iterator[None]:
    """Raises `Overdue` in a block that runs too long. Unlike an alarm, it works on any thread and on Windows."""
    watched, deadline = ctypes.c_ulong(threading.get_ident()), time.process_time() + MAX_SHADER_SECONDS
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(_POLL_SECONDS):
            if time.process_time() > deadline:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(watched, ctypes.py_object(Overdue))
                return

    watcher = threading.Thread(target=watch, name="vecfix-watchdog", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
