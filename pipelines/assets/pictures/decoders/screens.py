"""The `.screen.bin` dump of a Hack screen."""

from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from hack_target.errors import HackError
from pipelines.assets.pictures.decoders import Header
from pipelines.assets.pictures.raster import Raster

_SCREEN_BYTES = screen.WIDTH * screen.HEIGHT // 8


def read_words(file: BinaryIO) -> NDArray[np.uint16]:
    content = file.read(_SCREEN_BYTES + 1)
    if len(content) > _SCREEN_BYTES:
        raise ValueError(f"longer than the {_SCREEN_BYTES} bytes of a Hack screen")
    try:
        return screen.from_bytes(content)
    except HackError as error:
        raise ValueError(str(error)) from error


def read_header(file: BinaryIO) -> Header:
    raster = Raster.plain(screen.unpack(read_words(file)).astype(np.uint8), 1)
    return Header(raster.size, iter([raster]), is_grey=True)
