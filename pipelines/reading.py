"""Reading existing screens and pictures, with errors that name the file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from hack_target import screen
from hack_target.errors import HackError
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS, MAX_SIDE
from pipelines.pictures.light import linear_light
from pipelines.pictures.opening import opened

_SCREEN_BYTES = screen.WIDTH * screen.HEIGHT // 8
_HACK_SCREEN = f"the {screen.WIDTH}x{screen.HEIGHT} Hack screen"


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
    with opened(path, f"far too large for {_HACK_SCREEN}") as image:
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
    """Any picture, upright and laid over white, as raw Q16.16 linear light: (h, w) if it is grey, else (h, w, 3)."""
    limits = f"the limits are {MAX_SIDE:,} pixels a side and {MAX_PICTURE_PIXELS:,} in all"
    if max_pixels < MAX_PICTURE_PIXELS:
        limits += f", of which other pictures leave {max_pixels:,}"
    with opened(path, f"far too large; {limits}") as image:
        if max(image.size) > MAX_SIDE or image.width * image.height > max_pixels:
            raise PipelineError(f"{path}: {image.width}x{image.height} is too large; {limits}")
        ImageOps.exif_transpose(image, in_place=True)
        linear = linear_light(image)
    if linear.ndim == 3 and (linear == linear[..., :1]).all():
        return linear[..., 0].copy()
    return linear
