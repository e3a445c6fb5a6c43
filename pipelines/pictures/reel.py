"""A picture, animation or Hack screen whose header has been read, and whose frames are decoded one at a time."""

import hashlib
import weakref
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from hack_target import screen
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS
from pipelines.limits import MAX_CONVERTED_PIXELS, MAX_SIDE
from pipelines.pictures.headers import read_delays, read_orientation
from pipelines.pictures.light import ignores_profile, is_grey
from pipelines.pictures.opening import explained, open_picture
from pipelines.pictures.pacing import pace
from pipelines.reading import read_screen

SCREEN_SUFFIX = FORMATS["screen"].suffix

_LIMITS = f"the limits are {MAX_SIDE:,} pixels a side and {MAX_CONVERTED_PIXELS:,} in all"
_TOO_LARGE = f"far too large; {_LIMITS}"
_STILL_FPS = 25.0


def is_screen(path: Path) -> bool:
    return path.name.lower().endswith(SCREEN_SUFFIX)


class Reel:
    """`size` is upright. `frames` and `fps` are at a steady rate, so several frames may show one stored picture."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._image: Image.Image | None = None
        self._failure: PipelineError | None = None
        self.warnings: list[str] = []
        with explained(_TOO_LARGE, f"{path}: "), self._open() as image, path.open("rb") as file:
            width, height = image.size
            if max(width, height) > MAX_SIDE or width * height > MAX_CONVERTED_PIXELS:
                raise ValueError(f"{width}x{height} is too large; {_LIMITS}")
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
            self.orientation = read_orientation(image, file)
            self.size = (height, width) if self.orientation > 4 else (width, height)
            delays = read_delays(image, file)
            self.fps, self._ends = pace(delays) if delays else (_STILL_FPS, [1])
            self.frames = self._ends[-1]
            self.is_grey = is_grey(image) and not delays  # a later frame may bring colour
            # An APNG may start with a picture that is only for viewers that cannot animate.
            self._first = int(bool(delays and image.info.get("default_image")))
            if len(delays) not in (0, self.frames):
                self.warnings.append(
                    f"its {len(delays)} pictures have uneven delays, kept as {self.frames} frames at {self.fps:.4g} fps"
                )
            if image.format == "TIFF" and getattr(image, "is_animated", False):
                self.warnings.append("has several pages, and only the first is converted")
            if ignores_profile(image):
                self.warnings.append("its colour profile cannot be applied, and is ignored")

    def stored_index(self, frame: int) -> int:
        return bisect_right(self._ends, frame)

    @contextmanager
    def decoded(self, index: int) -> Iterator[Image.Image]:
        """A stored picture, not yet upright. Ask in rising order. Errors do not name the file."""
        if self._failure:  # each picture builds on the one before
            raise self._failure
        try:
            with explained(_TOO_LARGE):
                if self._image is None:
                    self._image = self._open()
                    self._close = weakref.finalize(self, self._image.close)
                if len(self._ends) > 1:  # a still stays at the page or size that Pillow chose
                    self._image.seek(self._first + index)
                self._image.load()
                yield self._image
        except PipelineError as error:
            self._failure = PipelineError(str(error))
            raise
        finally:
            if self._image and (self._failure or index == len(self._ends) - 1):
                self._close()
                self._image = None

    def _open(self) -> Image.Image:
        if is_screen(self._path) and self._path.is_file():
            return Image.fromarray(screen.unpack(read_screen(self._path)))
        return open_picture(self._path)
