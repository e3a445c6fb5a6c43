"""Turning frames into bytes: the table of formats, and their encoders."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

# A file's bytes, or its pieces in order where joining them would copy a whole frame.
Content: TypeAlias = bytes | tuple[bytes | memoryview, ...]

# Adds the next frame to a movie, as its format's `encode` returned it.
Append: TypeAlias = Callable[[Any], None]


def _unheard(_message: str) -> None:
    """For a caller with no user to tell."""


class MovieInfo(NamedTuple):
    """What a movie's writer knows before the first frame, and its ways of speaking to the user."""

    name: str  # of the output, without folder or suffix
    size: tuple[int, int]
    fps: float
    frames: int
    note: Callable[[str], None] = _unheard
    warn: Callable[[str], None] = _unheard
    durations: Sequence[Fraction] | None = None  # the seconds that each frame shows, if not 1 / fps
