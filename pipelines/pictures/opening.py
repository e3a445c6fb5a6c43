"""Opening a picture with Pillow, and turning whatever goes wrong with it into a `PipelineError`."""

import stat
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from pipelines.errors import PipelineError

# Pillow's decoders raise all of these for a damaged file.
_DECODING_ERRORS = OSError, EOFError, IndexError, RuntimeError, SyntaxError, TypeError, ValueError, struct.error


@contextmanager
def opened(path: Path, too_large: str) -> Iterator[Image.Image]:
    """A picture that is not yet decoded. Errors name the file."""
    with explained(too_large, f"{path}: "), open_picture(path) as image:
        yield image


def open_picture(path: Path) -> Image.Image:
    """Call it under `explained`."""
    if not stat.S_ISREG(path.stat().st_mode):  # a pipe would be waited on for ever
        raise ValueError("not a file")
    try:
        image = Image.open(path)
    except OSError as error:
        if "could not create decoder" in str(error):  # all that Pillow says of a bad WebP
            raise ValueError("the file is truncated or damaged") from error
        raise
    if image.format == "EPS":
        image.close()
        raise ValueError("PostScript is a program, which vecfix does not run; save it as PNG")
    return image


@contextmanager
def explained(too_large: str, prefix: str = "") -> Iterator[None]:
    try:
        # Pillow warns of huge pictures, which callers refuse before decoding, and of damaged metadata.
        with warnings.catch_warnings(action="ignore"):
            yield
    except PipelineError:
        raise
    except Image.DecompressionBombError as error:
        raise PipelineError(f"{prefix}{too_large}") from error
    except UnidentifiedImageError as error:
        raise PipelineError(f"{prefix}not a picture in any known format, or one that is cut short") from error
    except _DECODING_ERRORS as error:
        raise PipelineError(f"{prefix}{getattr(error, 'strerror', None) or error}") from error
