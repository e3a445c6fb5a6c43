"""A module for each file format that needs its own. Each has `read_header(file)`, and raises what its library does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import BinaryIO, TypeVar

from pipelines.assets.pictures.fitting import Size
from pipelines.assets.pictures.raster import Raster
from pipelines.assets.pictures.spaces import SRGB, ColourSpace, from_profile
from pipelines.limits import MAX_FRAMES

_Frame = TypeVar("_Frame")

TRUNCATED = "the file is truncated"
SEVERAL_PAGES = "has several pages, and only the first is converted"
IGNORED_PROFILE = "its colour profile cannot be applied, and is ignored"


@dataclass
class Header:
    size: Size  # as stored
    rasters: Iterator[Raster]  # decodes from the open file as it advances; each raster may overwrite the last
    is_grey: bool
    orientation: int = 1  # as in EXIF, and still to be applied
    delays: Sequence[Fraction] = ()  # the seconds of each frame, of an animation
    space: ColourSpace = SRGB
    largest_part: Size = (0, 0)  # of the tiles or frames that are decoded whole, which may overhang the picture
    warnings: list[str] = field(default_factory=list)

    def set_space(self, space: ColourSpace | None) -> None:
        """Sets the colour space. None, for one that the file declares but that cannot be used, adds a warning."""
        if space:
            self.space = space
        elif IGNORED_PROFILE not in self.warnings:
            self.warnings.append(IGNORED_PROFILE)

    def set_profile(self, profile: object, channels: int) -> None:
        if profile:
            self.set_space(from_profile(profile, channels) if isinstance(profile, bytes) else None)


def limited(frames: Iterable[_Frame]) -> list[_Frame]:
    found = list(islice(frames, MAX_FRAMES + 1))
    if len(found) > MAX_FRAMES:
        raise ValueError(f"has more than the limit of {MAX_FRAMES:,} frames")
    return found


def read_exactly(file: BinaryIO, count: int) -> bytes:
    content = file.read(count)
    if len(content) < count:
        raise ValueError(TRUNCATED)
    return content


def valid_orientation(tag: object) -> int:
    return tag if isinstance(tag, int) and 1 <= tag <= 8 else 1
