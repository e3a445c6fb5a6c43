"""Reading existing screens and pictures, with errors that name the file."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from hack_target import screen
from hack_target.errors import HackError
from pipelines.errors import PipelineError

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
    try:
        # Pillow's warning of a huge picture is needless: that is refused before it is decoded.
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as image,
        ):
            if image.width > screen.WIDTH or image.height > screen.HEIGHT:
                raise PipelineError(f"{path}: {image.width}x{image.height} does not fit {_HACK_SCREEN}")
            if image.mode.startswith(("I", "F")):  # converting these would clip grey to white
                raise PipelineError(f"{path}: has more than 8 bits a pixel; save it as a 1-bit picture")
            rgba = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError as error:
        raise PipelineError(f"{path}: far too large for {_HACK_SCREEN}") from error
    except UnidentifiedImageError as error:
        raise PipelineError(f"{path}: not a picture in any known format") from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three for a damaged file
        raise PipelineError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    white = (rgba == 255).all(axis=2)
    black = (rgba == (0, 0, 0, 255)).all(axis=2)
    if not (white | black).all():
        y, x = np.argwhere(~(white | black))[0]
        raise PipelineError(f"{path}: not a 1-bit picture: pixel ({x}, {y}) is neither solid black nor solid white")
    return white
