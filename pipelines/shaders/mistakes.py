"""Errors that point at the user's own line, however deep in a library they arose, and stopping code that never ends."""

import ctypes
import os
import site
import sysconfig
import threading
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pipelines.errors import PipelineError
from pipelines.limits import MAX_SHADER_PASSES, MAX_SHADER_SECONDS
from pipelines.shaders.advice import advice_for
from vecfix import FixError
from vecfix.errors import LimitError, Line, Source

_ROOT = Path(__file__).parents[2]
_MOST_CALLERS = 3

_POLL_SECONDS = 0.1


class ShaderError(PipelineError):
    """A shader cannot be loaded or traced."""

    @classmethod
    def at(cls, lines: Iterable[Line], cause: str) -> "ShaderError":
        return cls(_report(list(lines), cause))


class CappedLoop(Source):
    """Marks a loop that runs under the cap on all shaders' loops, so that raising its own limit is no cure."""


class ShaderFault(FixError):
    """A `FixError` that reads as a `ShaderError` does."""

    @classmethod
    def of(cls, error: FixError) -> "ShaderFault":
        reason = error.reason
        if isinstance(error.source, CappedLoop):
            reason = (
                f"still running after {MAX_SHADER_PASSES} passes, the limit for any loop in a shader; "
                "make its condition turn false, or write a smaller limit=n with on_limit='stop'"
            )
        return cls(reason, error.source, error.element, error.place)

    def __str__(self) -> str:
        lines = self.source.lines
        inside = f" in {Path(lines[0].file).name}" if lines and is_library(lines[0].file) else ""
        return _report(lines, f"{self.operation}{inside}{self.place and ', '}{self.place}: {self.reason}")


@cache
def is_library(file: str) -> bool:
    """True if the file is Python's, an installed package's or ours. The examples that we ship are not."""
    path = Path(os.path.realpath(file))
    if "example-scenes" in path.parts:
        return False
    return file.startswith("<frozen") or any(map(path.is_relative_to, _library_folders()))


def own_lines(lines: Iterable[Line]) -> list[Line]:
    """Returns the user's lines among these, each once."""
    return list(dict.fromkeys(line for line in lines if not is_library(line.file)))


@cache
def _library_folders() -> list[Path]:
    python = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")] + [site.getusersitepackages()]
    ours = (_ROOT / package for package in ("vecfix", "hack_target", "pipelines"))
    return [folder.resolve() for folder in [*map(Path, python), *ours]]


@contextmanager
def explained(fallback: Sequence[Line]) -> Iterator[None]:
    """Turns whatever the user's code raises into a `ShaderError`. `fallback` is blamed if no line of theirs ran."""
    try:
        yield
    except ShaderError:
        raise
    except (Exception, SystemExit, Overdue) as error:
        lines = [Line(frame.f_code.co_filename, number) for frame, number in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            lines.append(Line(error.filename, error.lineno))
        if not own_lines(lines):
            lines = list(fallback)
        raise ShaderError.at(reversed(lines), _cause(error)) from error


def _cause(error: BaseException) -> str:
    if isinstance(error, FixError):
        return f"{error.operation}: {error.reason}"
    if isinstance(error, PipelineError | LimitError | Overdue):
        return str(error)
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}{text and ': '}{text}"


def _report(lines: Sequence[Line], cause: str) -> str:
    """Returns the message, with the user's line, its callers and hints. `lines` are innermost first."""
    own = own_lines(lines) or list(lines[-1:])
    if not own:
        return cause
    first, *callers = [line for line in own if line.text] or own  # generated code has no text
    report = [f"{_short(first)}: {cause}"]
    report += [f"    {first.text}"] if first.text else []
    report += [f"  called from {_short(line)}: {line.text}" for line in callers[:_MOST_CALLERS]]
    report += [f"  hint: {advice}" for advice in advice_for(cause, first.text)]
    return "\n".join(report)


def _short(line: Line) -> str:
    return str(line).removeprefix(f"{Path.cwd()}{os.sep}")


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
