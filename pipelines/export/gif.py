"""A looping GIF of the dithered frames. Pillow compresses each; its own writer would hold them all in memory."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from pipelines.export import Append, MovieInfo
from pipelines.export.png_modes import colour_table, indices_with_clear
from pipelines.export.timing import delays, split
from pipelines.image.frame import Frame

_HAS_COLOUR_TABLE = 0xF0  # of 8-bit colours; the low bits give its size
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_GRAPHIC_CONTROL = b"!\xf9\x04"
_LEAVE_IN_PLACE = 1 << 2
_CLEAR_AFTER_WITH_TRANSPARENCY = 2 << 2 | 1
_TRAILER = b";"


def compress(frame: Frame) -> tuple[bytes, bytes]:
    """Returns the whole frame as a GIF image, and if it is opaque its rows, which are packed for two colours."""
    indices = indices_with_clear(frame)
    if frame.alpha is not None:
        return _image(indices), b""
    return _image(indices), (np.packbits(indices, axis=1) if len(frame.dither.palette) == 2 else indices).tobytes()


@contextmanager
def movie(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    """Writes a GIF. An opaque frame is stored as what has changed, and a transparent one whole."""
    schedule = map(split, delays(info, ticks_a_second=100, shortest=2))  # browsers play anything shorter as 100 ms
    flags, clear = (_CLEAR_AFTER_WITH_TRANSPARENCY, len(info.palette)) if info.is_transparent else (_LEAVE_IN_PLACE, 0)
    shown: NDArray[np.uint8] | None = None

    def append(piece: tuple[bytes, bytes]) -> None:
        nonlocal shown
        whole, rows = piece[0], np.frombuffer(piece[1], np.uint8).reshape(info.size[1], -1) if piece[1] else None
        for delay in next(schedule, ()):
            patch = None if shown is None or rows is None else _patch(shown, rows, info)
            file.writelines((_GRAPHIC_CONTROL, struct.pack("<BHBx", flags, delay, clear), patch or whole))
            shown = rows

    table = colour_table(info.palette, info.is_transparent)
    depth = (len(table) // 3 - 1).bit_length()
    screen = struct.pack("<HHBBx", *info.size, _HAS_COLOUR_TABLE | depth - 1, clear)
    file.writelines((b"GIF89a", screen, table.ljust(3 << depth, b"\0"), _LOOP_FOR_EVER))
    yield append
    file.write(_TRAILER)


def _patch(shown: NDArray[np.uint8], rows: NDArray[np.uint8], info: MovieInfo) -> bytes | None:
    """Encodes the rectangle that changed, or returns None if it is too large to be worth compressing again."""
    changed = shown != rows
    (top, bottom), (left, right) = _span(changed.any(axis=1)), _span(changed.any(axis=0))
    if 2 * (bottom - top) * (right - left) > rows.size:
        return None
    part = rows[top:bottom, left:right]
    if len(info.palette) > 2:
        return _image(part, (left, top))
    return _image(np.unpackbits(part, axis=1)[:, : info.size[0] - 8 * left], (8 * left, top))


def _span(flags: NDArray[Any]) -> tuple[int, int]:
    """Returns the start and stop of the set flags, or (0, 1) for none, since a GIF image cannot be empty."""
    places = np.flatnonzero(flags)
    return (int(places[0]), int(places[-1]) + 1) if places.size else (0, 1)


def _image(indices: NDArray[np.uint8], corner: tuple[int, int] = (0, 0)) -> bytes:
    """Returns an image descriptor and its LZW data."""
    return b"".join(GifImagePlugin.getdata(Image.fromarray(indices), corner, interlace=False))
