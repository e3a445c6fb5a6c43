"""Chooses the line that answers for an operation, and names it briefly."""

from pathlib import Path

from pipelines.shaders.mistakes import is_library
from vecfix.errors import Line, Source

_PIPELINES = Path(__file__).parents[1]
_NOWHERE = Line("<kernel>", 0)


def own_line(source: Source) -> Line:
    """Returns the innermost line that the user wrote, or for a built-in renderer the innermost of all."""
    own = (line for line in source.lines if not is_library(line.file))
    return next(own, source.lines[0] if source.lines else _NOWHERE)


def place(line: Line) -> str:
    path, root = Path(line.file), _PIPELINES if is_library(line.file) else Path.cwd()
    return f"{(path.relative_to(root) if path.is_relative_to(root) else path).as_posix()}:{line.number}"
