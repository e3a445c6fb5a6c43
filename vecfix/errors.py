"""Defines the errors of arithmetic and of tracing, and the source lines that they point to."""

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


def current_source(outermost: FrameType | None = None) -> Source:
    """Returns the running operation's source: its caller, and that line's callers inside the frame `outermost`."""
    function, lines = "", list[Line]()
    frame: FrameType | None = sys._getframe()
    while frame:
        file = frame.f_code.co_filename
        if frame is outermost:
            outermost = None
            if lines:
                break
        elif not file.startswith(_PACKAGE):
            lines.append(_line(file, frame.f_lineno))
            if not outermost or len(lines) == _MOST_LINES:
                break
        elif not lines and not file.endswith(_PLUMBING):
            function = frame.f_code.co_name
        frame = frame.f_back
    if function.startswith("__"):
        function = function.strip("_")
        function = function if function == "rshift" else function.removeprefix("r")
    return Source(_OPERATORS.get(function, function), tuple(lines))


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
