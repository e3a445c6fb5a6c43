"""Turning frames into bytes: the table of formats, and their encoders."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

# A file's bytes, or its pieces in order where joining them would copy a whole frame.
Content: TypeAlias = bytes | tuple[bytes | memoryview, ...]

# Adds the next frame to a movie, as its format's `encode` returned it.
Append: TypeAlias = Callable[[Any], None]


class MovieInfo(NamedTuple):
    """What a movie's writer knows before the first frame."""

    name: str  # of the output, without folder or suffix
    size: tuple[int, int]
    fps: float
    frames: int
