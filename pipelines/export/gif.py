"""A looping GIF of the dithered frames. Pillow compresses each; its own writer would hold them all in memory."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from pipelines.export import Append, MovieInfo
from pipelines.export.timing import delays
from pipelines.frame import Frame

_HAS_TWO_COLOURS = 0xF0
_BLACK_AND_WHITE = b"\x00\x00\x00\xff\xff\xff"
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_GRAPHIC_CONTROL = b"!\xf9\x04"
_LEAVE_IN_PLACE = 1 << 2
_TRAILER = b";"


def compress(frame: Frame) -> bytes:
    """An image descriptor and its LZW data."""
    return b"".join(GifImagePlugin.getdata(Image.fromarray(frame.bits.astype(np.uint8)), interlace=False))


@contextmanager
def movie(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    schedule = delays(info, ticks_a_second=100, shortest=2)  # browsers play anything shorter as 100 ms

    def append(piece: bytes) -> None:
        for delay in next(schedule, ()):
            file.writelines((_GRAPHIC_CONTROL, struct.pack("<BHxx", _LEAVE_IN_PLACE, delay), piece))

    file.writelines((b"GIF89a", struct.pack("<HHBxx", *info.size, _HAS_TWO_COLOURS), _BLACK_AND_WHITE, _LOOP_FOR_EVER))
    yield append
    file.write(_TRAILER)
