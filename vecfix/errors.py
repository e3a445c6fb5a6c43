"""Defines the errors of arithmetic and of tracing, and the source lines that they point to."""

import inspect
import linecache
import os
import sys
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import NamedTuple

MAX_DEPTH = 256  # of nested branches and loops, or of nested containers

_MOST_LINES = 32  # of one operation's callers
_SHALLOW, _FRAMES_A_LEVEL = 16, 40
_PACKAGE = f"{Path(__file__).parent}{os.sep}"
_PLUMBING = f"{_PACKAGE}kernels.py", f"{_PACKAGE}tracing.py"
_OPERATORS = {"truediv": "div", "init": "convert"}


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()


_line = lru_cache(maxsize=4096)(Line)  # operations share most of their callers


class Source(NamedTuple):
    """Holds the vecfix function that user code called, and the lines that led there, innermost first."""

    operation: str
    lines: tuple[Line, ...]

    def called_from(self, callers: tuple[Line, ...]) -> "Source":
        return self._replace(lines=(self.lines + callers)[:_MOST_LINES])


Callers = dict[FrameType, tuple[Line, ...]]


def current_source(outermost: FrameType | None = None, known: Callers | None = None) -> Source:
    """Returns the running operation's source: its caller, and that line's callers inside the frame `outermost`.

    `known` keeps the lines that led to each frame, which the next operations mostly share.
    """
    function, frame = "", sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        if frame is outermost:
            outermost = None
        elif not frame.f_code.co_filename.endswith(_PLUMBING):
            function = frame.f_code.co_name
        frame = frame.f_back
    callers = _callers(frame, outermost, {} if known is None else known) if outermost else ()
    lines = _line(frame.f_code.co_filename, frame.f_lineno), *callers[: _MOST_LINES - 1]
    if function.startswith("__"):
        function = function.strip("_")
        function = function if function == "rshift" else function.removeprefix("r")
    return Source(_OPERATORS.get(function, function), lines)


def _callers(frame: FrameType, outermost: FrameType, known: Callers) -> tuple[Line, ...]:
    unknown = []
    while frame not in known and frame is not outermost and frame.f_back:
        unknown.append(frame)
        frame = frame.f_back
    lines, is_lasting = known.get(frame, ()), True
    for callee in reversed(unknown):
        if not frame.f_code.co_filename.startswith(_PACKAGE):
            lines = _line(frame.f_code.co_filename, frame.f_lineno), *lines[: _MOST_LINES - 1]
        # A generator may be resumed from another line.
        if is_lasting := is_lasting and not callee.f_code.co_flags & inspect.CO_GENERATOR:
            known[callee] = lines
        frame = callee
    return lines


class LimitError(ValueError):
    """A function is too long, or too deeply nested, to trace."""


def check_depth(depth: int, things: str) -> None:
    """Refuse nesting past `MAX_DEPTH`. Tracing and the passes recurse, so deep nesting raises the recursion limit."""
    if depth > MAX_DEPTH:
        raise LimitError(f"{things} are nested more than {MAX_DEPTH} deep")
    if depth > _SHALLOW:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_A_LEVEL * MAX_DEPTH))


class FixError(ArithmeticError):
    """An operation has no result: `reason` says why, `source` where, and `element` for which index."""

    def __init__(self, reason: str, source: Source, element: tuple[int, ...] = (), place: str = "") -> None:
        super().__init__(reason, source, element, place)
        self.reason, self.source, self.element = reason, source, element
        self.place = place or (f"element {list(element)}" if element else "")

    @property
    def operation(self) -> str:
        return self.source.operation

    def __str__(self) -> str:
        where = f" at {self.source.lines[0]}" if self.source.lines else ""
        return f"{self.operation}{where}{self.place and ', '}{self.place}: {self.reason}"
