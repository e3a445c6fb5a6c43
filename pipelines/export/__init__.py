"""Turning frames into bytes: the table of formats, and their encoders."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from pipelines.colour.palettes import BLACK_AND_WHITE, Palette

# A file's bytes, or its pieces in order where joining them would copy a whole frame.
Content: TypeAlias = bytes | tuple[bytes | memoryview, ...]

# Adds the next frame to a movie, as its format's `encode` returned it.
Append: TypeAlias = Callable[[Any], None]


class SpriteSet(NamedTuple):
    """Describes one model's frames, which run by clip, direction and then pose."""

    name: str  # starts its tags in an atlas, and is otherwise empty
    size: tuple[int, int]
    pivot: tuple[int, int]
    clips: tuple[tuple[str, int], ...]  # each name and number of poses
    directions: int
    fps: float
    scale: float  # pixels for each unit of its file

    @property
    def frames(self) -> int:
        return sum(poses for _, poses in self.clips) * self.directions

    def tags(self) -> Iterator[tuple[str, int]]:
        """Yields the name and the number of frames of each direction of each clip."""
        prefix = self.name and f"{self.name}/"
        return ((f"{prefix}{clip}_{each}", poses) for clip, poses in self.clips for each in range(self.directions))


class MovieInfo(NamedTuple):
    """Describes a movie to its writer, before the first frame. `note` and `warn` show the user a message."""

    name: str  # of the output, without folder or suffix
    size: tuple[int, int]
    fps: float
    frames: int
    note: Callable[[str], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    durations: Sequence[Fraction] | None = None  # the seconds that each frame shows, if not 1 / fps
    palette: Palette = BLACK_AND_WHITE
    is_transparent: bool = False
    sprites: Sequence[SpriteSet] = ()
