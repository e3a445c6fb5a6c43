"""The reader of pictures, animations and Hack screens, from a file or from bytes."""

import hashlib
import logging
import re
import stat
import struct
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

from pipelines.assets.pictures.decoders import TRUNCATED, Header, pillow, screens
from pipelines.assets.pictures.kinds import is_camera_raw, is_screen, why_unreadable
from pipelines.assets.pictures.raster import Raster
from pipelines.errors import PipelineError
from pipelines.limits import MAX_SIDE

_STILL_FPS = 25.0
_TOO_SHORT, _DEFAULT_DELAY = Fraction(1, 100), Fraction(1, 10)  # seconds; browsers play the first as the second
# The libraries raise all of these for a damaged file.
_DECODING_ERRORS = (
    *(ArithmeticError, EOFError, LookupError, OSError, RuntimeError, SyntaxError, TypeError, ValueError),
    *(struct.error, zlib.error),
)

# The first bytes that choose each decoder. Its library is imported only for a file that needs it.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "gif": rb"GIF8[79]a",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "heif": rb"....ftyp(?:he[iv][cxms]|(?:mif1|msf1)(?!.*avi[fs]))",
    "jpeg2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "netpbm": rb"P[567]\s",
    "bmp": rb"BM",
}

for _library in "imagecodecs", "tifffile":  # or else their remarks on metadata reach the terminal
    logging.getLogger(_library).addHandler(logging.NullHandler())


class TooLargeError(PipelineError):
    """A picture is past the limits, and was not decoded."""


class PictureReader:
    """Reads a picture's header and checks its size at once. Frames are decoded later, one at a time.

    `path` names the picture in errors, and is opened unless `content` is given. `limits` is the text for one too large.
    """

    def __init__(self, path: Path, max_pixels: int, limits: str | None = None, content: bytes | None = None) -> None:
        self._path, self._content, self._max_pixels = path, content, max_pixels
        self._limits = limits or size_limits(max_pixels)
        self._rasters: Generator[Raster] | None = None
        self._next = 0
        self._failure: PipelineError | None = None
        with self._as_pipeline_error(f"{path}: "), self._open() as file:
            header = self._header(file)
        self.orientation, self.space, self.warnings = header.orientation, header.space, header.warnings
        self.size = header.size[::-1] if header.orientation > 4 else header.size  # when upright
        self.is_grey = header.is_grey
        delays = [delay if delay > _TOO_SHORT else _DEFAULT_DELAY for delay in header.delays]
        self.frames = max(1, len(delays))
        self.fps = float(len(delays) / sum(delays)) if len(delays) > 1 else _STILL_FPS
        self.durations = delays if len(set(delays)) > 1 else None

    def digest(self) -> str:
        with self._as_pipeline_error(f"{self._path}: "), self._open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    @contextmanager
    def decoded(self, frame: int) -> Iterator[Raster]:
        """Gives one frame, not yet turned upright. Ascending order is fastest. Errors do not name the file."""
        if self._failure:  # each picture builds on the one before
            raise self._failure
        try:
            with self._as_pipeline_error():
                if self._rasters is None or frame < self._next:
                    self._rasters, self._next = self._decode(), 0
                while self._next <= frame:
                    raster = next(self._rasters)
                    self._next += 1
                yield raster
        except PipelineError as error:
            self._failure = PipelineError(str(error))
            raise
        finally:
            if self._failure or frame == self.frames - 1:
                self.close()

    def close(self) -> None:
        if self._rasters:
            self._rasters.close()
        self._rasters = None

    def _decode(self) -> Generator[Raster]:
        with self._open() as file:
            yield from self._header(file).rasters
        raise ValueError(TRUNCATED)

    def _open(self) -> BinaryIO:
        if self._content is not None:
            return BytesIO(self._content)
        if not stat.S_ISREG(mode := self._path.stat().st_mode):  # a pipe would be waited on for ever
            raise ValueError("is a folder, not a file" if stat.S_ISDIR(mode) else "not a file")
        return self._path.open("rb")

    def _header(self, file: BinaryIO) -> Header:
        header = screens.read_header(file) if is_screen(self._path) else _read_header(file, self._path)
        for width, height in header.size, header.largest_part:
            if max(width, height) > MAX_SIDE or width * height > self._max_pixels:
                raise TooLargeError(f"{width}x{height} is too large; {self._limits}")
        if min(header.size) < 1:
            raise ValueError("has no pixels")
        return header

    @contextmanager
    def _as_pipeline_error(self, prefix: str = "") -> Iterator[None]:
        try:
            # Pillow warns of huge pictures, which are refused before decoding, and of damaged metadata.
            with warnings.catch_warnings(action="ignore"):
                yield
        except TooLargeError as error:
            raise TooLargeError(f"{prefix}{error}") from None
        except PipelineError:
            raise
        except Image.DecompressionBombError as error:
            raise TooLargeError(f"{prefix}far too large; {self._limits}") from error
        except UnidentifiedImageError as error:
            cause = why_unreadable(self._path) or "not a picture in any known format, or one that is cut short"
            raise PipelineError(prefix + cause) from error
        except _DECODING_ERRORS as error:
            raise PipelineError(prefix + str(getattr(error, "strerror", None) or error).strip()) from error


def size_limits(max_pixels: int) -> str:
    return f"the limits are {MAX_SIDE:,} pixels a side and {max_pixels:,} in all"


def _read_header(file: BinaryIO, path: Path) -> Header:
    """Reads a header with its format's own module, or with Pillow if there is none or that returns None."""
    start = file.read(64)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            if name == "tiff" and is_camera_raw(path):  # its first page is only a thumbnail
                raise ValueError(why_unreadable(path))
            file.seek(0)
            header: Header | None = import_module(f"{__package__}.decoders.{name}").read_header(file)
            if header:
                return header
    file.seek(0)
    return pillow.read_header(file)
