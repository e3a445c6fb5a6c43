"""Reading existing screens and pictures, with errors that name the file."""

import stat
import struct
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from hack_target import screen
from hack_target.errors import HackError
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS, MAX_SIDE

_SCREEN_BYTES = screen.WIDTH * screen.HEIGHT // 8
_HACK_SCREEN = f"the {screen.WIDTH}x{screen.HEIGHT} Hack screen"
_ONE = 1 << 16
# Pillow's decoders raise all of these for a damaged file.
_DECODING_ERRORS = OSError, EOFError, IndexError, RuntimeError, SyntaxError, TypeError, ValueError, struct.error


def read_screen(path: Path) -> NDArray[np.uint16]:
    """The words of a `.screen.bin`."""
    try:
        with path.open("rb") as file:
            content = file.read(_SCREEN_BYTES + 1)
        if len(content) > _SCREEN_BYTES:
            raise PipelineError(f"{path}: longer than the {_SCREEN_BYTES} bytes of a Hack screen")
        return screen.from_bytes(content)
    except OSError as error:
        raise PipelineError(f"{path}: {error.strerror}") from error
    except HackError as error:
        raise PipelineError(f"{path}: {error}") from error


def read_hack_picture(path: Path) -> NDArray[np.bool_]:
    """The bits, True for white, of a picture that fits the Hack screen and is already black and white."""
    with _opened(path, f"far too large for {_HACK_SCREEN}") as image:
        if image.width > screen.WIDTH or image.height > screen.HEIGHT:
            raise PipelineError(f"{path}: {image.width}x{image.height} does not fit {_HACK_SCREEN}")
        if image.mode.startswith(("I", "F")):  # converting these would clip grey to white
            raise PipelineError(f"{path}: has more than 8 bits a pixel; save it as a 1-bit picture")
        rgba = np.asarray(image.convert("RGBA"))
    white = (rgba == 255).all(axis=2)
    black = (rgba == (0, 0, 0, 255)).all(axis=2)
    if not (white | black).all():
        y, x = np.argwhere(~(white | black))[0]
        raise PipelineError(f"{path}: not a 1-bit picture: pixel ({x}, {y}) is neither solid black nor solid white")
    return white


def read_linear(path: Path, max_pixels: int = MAX_PICTURE_PIXELS) -> NDArray[np.int32]:
    """Any picture, upright and laid over white, as raw Q16.16 linear light: (h, w) if it is grey, else (h, w, 3).

    Whole-number samples are taken as sRGB, and floating-point ones as linear.
    """
    limits = f"the limits are {MAX_SIDE:,} pixels a side and {MAX_PICTURE_PIXELS:,} in all"
    if max_pixels < MAX_PICTURE_PIXELS:
        limits += f", of which other pictures leave {max_pixels:,}"
    with _opened(path, f"far too large; {limits}") as image:
        if max(image.size) > MAX_SIDE or image.width * image.height > max_pixels:
            raise PipelineError(f"{path}: {image.width}x{image.height} is too large; {limits}")
        ImageOps.exif_transpose(image, in_place=True)
        linear = _deep_grey(image) if image.mode.startswith(("I", "F")) else _eight_bit(image)
    if linear.ndim == 3 and (linear == linear[..., :1]).all():
        return linear[..., 0].copy()
    return linear


@contextmanager
def _opened(path: Path, too_large: str) -> Iterator[Image.Image]:
    """A picture that is not yet decoded. Whatever goes wrong while it is open becomes a `PipelineError`."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # a pipe would be waited on for ever
            raise PipelineError(f"{path}: not a file")
        # Pillow warns of huge pictures, which callers refuse before decoding, and of damaged metadata.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.format == "EPS":
                raise PipelineError(f"{path}: PostScript is a program, which vecfix does not run; save it as PNG")
            yield image
    except Image.DecompressionBombError as error:
        raise PipelineError(f"{path}: {too_large}") from error
    except UnidentifiedImageError as error:
        raise PipelineError(f"{path}: not a picture in any known format") from error
    except _DECODING_ERRORS as error:
        raise PipelineError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _eight_bit(image: Image.Image) -> NDArray[np.int32]:
    if not image.has_transparency_data:
        return _from_srgb(255)[np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))]
    rgba = np.asarray(image.convert("RGBA"))
    darkness = _ONE - _from_srgb(255)
    return _ONE - (darkness[rgba[..., :3]] * rgba[..., 3:] + 127) // 255


def _deep_grey(image: Image.Image) -> NDArray[np.int32]:
    """Pillow's `convert` would clip these modes to 8 bits."""
    samples = np.asarray(image)
    if image.mode == "F":
        if not (samples.min() >= 0 and samples.max() <= 1):
            raise ValueError("floating-point samples should lie from 0 to 1")
        return np.rint(samples * _ONE).astype(np.int32)
    if samples.min() < 0 or samples.max() > 65535:
        raise ValueError("has more than 16 bits a sample; save it with 8 or 16")
    linear = _from_srgb(65535)[samples]
    if "transparency" in image.info:
        linear[samples == image.info["transparency"]] = _ONE
    return linear


@cache
def _from_srgb(white: int) -> NDArray[np.int32]:
    """The nearest raw value to each level from 0 to `white`, found with integers so that every machine agrees."""
    table = [0]
    scale = (1055 * white) ** 12
    longest_step = 3 * _ONE // white + 1  # the curve's slope stays under 3
    for level in range(1, white + 1):
        if 100_000 * level <= 4045 * white:
            table.append((100 * _ONE * level + 646 * white) // (1292 * white))
        else:
            # The exponent 2.4 is 12/5, so compare fifth powers, of half steps, and take no root.
            fifth_power = (1000 * level + 55 * white) ** 12 * (2 * _ONE) ** 5 // scale
            candidates = range(table[-1], table[-1] + longest_step)
            table.append(candidates[bisect_right(candidates, fifth_power, key=lambda raw: (2 * raw + 1) ** 5)])
    return np.array(table, np.int32)
