"""A looping GIF of the dithered frames. Pillow compresses each; its own writer would hold them all in memory."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from pipelines.export import Append, MovieInfo
from pipelines.export.timing import delays, split
from pipelines.image.frame import Frame

_HAS_TWO_COLOURS = 0xF0
_BLACK_AND_WHITE = b"\x00\x00\x00\xff\xff\xff"
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_GRAPHIC_CONTROL = b"!\xf9\x04"
_LEAVE_IN_PLACE = 1 << 2
_TRAILER = b";"


def compress(frame: Frame) -> tuple[bytes, bytes]:
    """The whole frame as a GIF image, which workers compress in parallel, and its packed rows."""
    return _image(frame.bits), np.packbits(frame.bits, axis=1).tobytes()


@contextmanager
def movie(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    schedule = map(split, delays(info, ticks_a_second=100, shortest=2))  # browsers play anything shorter as 100 ms
    shown: NDArray[np.uint8] | None = None

    def append(piece: tuple[bytes, bytes]) -> None:
        nonlocal shown
        whole, rows = piece[0], np.frombuffer(piece[1], np.uint8).reshape(info.size[1], -1)
        for delay in next(schedule, ()):
            patch = None if shown is None else _patch(shown, rows, info.size[0])
            file.writelines((_GRAPHIC_CONTROL, struct.pack("<BHxx", _LEAVE_IN_PLACE, delay), patch or whole))
            shown = rows

    file.writelines((b"GIF89a", struct.pack("<HHBxx", *info.size, _HAS_TWO_COLOURS), _BLACK_AND_WHITE, _LOOP_FOR_EVER))
    yield append
    file.write(_TRAILER)


def _patch(shown: NDArray[np.uint8], rows: NDArray[np.uint8], width: int) -> bytes | None:
    """The rectangle of packed bytes that changed, unless it is too large to be worth compressing again."""
    changed = shown != rows
    (top, bottom), (left, right) = _span(changed.any(axis=1)), _span(changed.any(axis=0))
    if 2 * (bottom - top) * (right - left) > rows.size:
        return None
    return _image(np.unpackbits(rows[top:bottom, left:right], axis=1)[:, : width - 8 * left], (8 * left, top))


def _span(flags: NDArray[Any]) -> tuple[int, int]:
    """The start and stop of the set flags. With none it is (0, 1), since a GIF image cannot be empty."""
    places = np.flatnonzero(flags)
    return (int(places[0]), int(places[-1]) + 1) if places.size else (0, 1)


def _image(bits: NDArray[np.bool_ | np.uint8], corner: tuple[int, int] = (0, 0)) -> bytes:
    """An image descriptor and its LZW data."""
    return b"".join(GifImagePlugin.getdata(Image.fromarray(bits.astype(np.uint8)), corner, interlace=False))
