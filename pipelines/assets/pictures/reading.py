"""Reading existing screens and pictures whole, with errors that name the file."""

from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from pipelines.assets.pictures.decoders.screens import read_words
from pipelines.assets.pictures.fitting import as_stored
from pipelines.assets.pictures.light import OPAQUE, LinearImage, linear_light
from pipelines.assets.pictures.reader import PictureReader, size_limits
from pipelines.assets.pictures.spaces import SRGB, ColourSpace
from pipelines.assets.pictures.transfer import ONE, Power
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS

_BAND_PIXELS = 1 << 18


def read_screen(path: Path) -> NDArray[np.uint16]:
    """Returns the words of a `.screen.bin`."""
    try:
        with path.open("rb") as file:
            return read_words(file)
    except OSError as error:
        raise PipelineError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise PipelineError(f"{path}: {error}") from error


def read_hack_picture(path: Path) -> NDArray[np.bool_]:
    """Returns the bits, True for white, of a black-and-white picture that fits the Hack screen."""
    hack_screen = f"the {screen.WIDTH}x{screen.HEIGHT} Hack screen"
    reader = PictureReader(path, MAX_PICTURE_PIXELS, f"it does not fit {hack_screen}")
    width, height = reader.size
    if width > screen.WIDTH or height > screen.HEIGHT:
        raise PipelineError(f"{path}: {width}x{height} does not fit {hack_screen}")
    colour, alpha = first_frame(reader, path)
    white, black = ((np.atleast_3d(colour) == level).all(axis=2) for level in (ONE, 0))
    is_solid = (white | black) & (alpha is None or alpha == OPAQUE)
    if not is_solid.all():
        y, x = np.argwhere(~is_solid)[0]
        raise PipelineError(f"{path}: not a 1-bit picture: pixel ({x}, {y}) is neither solid black nor solid white")
    return np.asarray(white)


def read_light(path: Path, max_pixels: int = MAX_PICTURE_PIXELS, content: bytes | None = None) -> LinearImage:
    """Reads a picture, or an animation's first frame, upright. If `content` is given, `path` only names it."""
    return first_frame(_limited_reader(path, max_pixels, content), path)


def read_texels(path: Path, content: bytes, max_pixels: int, *, is_data: bool) -> LinearImage:
    """Reads a model's texture, as sRGB unless it is data. glTF ignores a picture's colour space and orientation."""
    reader = _limited_reader(path, max_pixels, content)
    reader.size = reader.size[::-1] if reader.orientation > 4 else reader.size
    reader.space, reader.orientation = ColourSpace(Power(Fraction(1))) if is_data else SRGB, 1
    return first_frame(reader, path)


def _limited_reader(path: Path, max_pixels: int, content: bytes | None) -> PictureReader:
    limits = size_limits(MAX_PICTURE_PIXELS)
    if max_pixels < MAX_PICTURE_PIXELS:
        limits += f", of which other pictures leave {max_pixels:,}"
    return PictureReader(path, max_pixels, limits, content)


def read_linear(path: Path, max_pixels: int = MAX_PICTURE_PIXELS) -> NDArray[np.int32]:
    """Lays a picture over white, and returns raw Q16.16 linear light: (h, w) if it is grey, else (h, w, 3)."""
    return grey_if_colourless(read_light(path, max_pixels).over_white())


def grey_if_colourless(linear: NDArray[np.int32]) -> NDArray[np.int32]:
    return linear[..., 0].copy() if linear.ndim == 3 and (linear == linear[..., :1]).all() else linear


def first_frame(reader: PictureReader, path: Path) -> LinearImage:
    shape = reader.size[::-1]
    colour, alpha = np.empty(shape if reader.is_grey else (*shape, 3), np.int32), None
    try:
        with reader.decoded(0) as raster:
            width, height = raster.size
            rows = max(1, _BAND_PIXELS // width)
            for top in range(0, height, rows):
                band = linear_light(raster.crop((0, top, width, min(top + rows, height))), reader.space)
                np.atleast_3d(as_stored(colour, reader.orientation))[top : top + rows] = np.atleast_3d(band.colour)
                if band.alpha is not None:
                    alpha = np.empty(shape, np.uint16) if alpha is None else alpha
                    as_stored(alpha, reader.orientation)[top : top + rows] = band.alpha
    except PipelineError as error:
        raise PipelineError(f"{path}: {error}") from error
    finally:
        reader.close()
    return LinearImage(colour, alpha)
