"""Reading existing screens and pictures whole, with errors that name the file."""

from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from pipelines.assets.pictures.decoders.screens import read_words
from pipelines.assets.pictures.fitting import Size, as_stored
from pipelines.assets.pictures.light import OPAQUE, LinearImage
from pipelines.assets.pictures.reader import PictureReader
from pipelines.assets.pictures.scaling import light_bands
from pipelines.assets.pictures.spaces import SRGB, ColourSpace
from pipelines.assets.pictures.transfer import ONE, Power
from pipelines.errors import PipelineError
from pipelines.limits import MAX_CONVERTED_PIXELS, MAX_PICTURE_PIXELS
from pipelines.world.picture import grey_if_colourless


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
    return first_frame(PictureReader(path, max_pixels, content=content), path)


def texture_reader(path: Path, content: bytes, *, is_data: bool) -> PictureReader:
    """Opens a model's texture, as sRGB unless it is data. glTF ignores a picture's colour space and orientation."""
    reader = PictureReader(path, MAX_CONVERTED_PIXELS, content=content)
    reader.size = reader.size[::-1] if reader.orientation > 4 else reader.size
    reader.space, reader.orientation = ColourSpace(Power(Fraction(1))) if is_data else SRGB, 1
    return reader


def read_linear(path: Path, max_pixels: int = MAX_PICTURE_PIXELS) -> NDArray[np.int32]:
    """Lays a picture over white, and returns raw Q16.16 linear light: (h, w) if it is grey, else (h, w, 3)."""
    return grey_if_colourless(read_light(path, max_pixels).over_white())


def first_frame(reader: PictureReader, path: Path, size: Size | None = None) -> LinearImage:
    """Reads it upright, and shrunk to `size` if that is given."""
    shape = (size or reader.size)[::-1]
    colour, alpha, top = np.empty(shape if reader.is_grey else (*shape, 3), np.int32), None, 0
    height, width = as_stored(colour, reader.orientation).shape[:2]
    try:
        with reader.decoded(0) as raster:
            for band in light_bands(raster, reader.space, (width, height)):
                rows = slice(top, top := top + len(band.colour))
                np.atleast_3d(as_stored(colour, reader.orientation))[rows] = np.atleast_3d(band.colour)
                if band.alpha is not None:
                    alpha = np.empty(shape, np.uint16) if alpha is None else alpha
                    as_stored(alpha, reader.orientation)[rows] = band.alpha
    except PipelineError as error:
        raise PipelineError(f"{path}: {error}") from error
    finally:
        reader.close()
    return LinearImage(colour, alpha)
