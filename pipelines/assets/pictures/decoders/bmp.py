"""The BMPs that Pillow misreads or refuses: uncompressed with a palette, or with bit masks, which may hold alpha."""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.pictures.decoders import Header, read_exactly
from pipelines.assets.pictures.raster import Raster, Samples, rescaled

_UNCOMPRESSED, _BITFIELDS, _ALPHA_BITFIELDS = 0, 3, 6
_WINDOWS_HEADERS = 40, 52, 56, 108, 124  # their lengths
_FILE_HEADER = 14


def read_header(file: BinaryIO) -> Header | None:
    start = file.read(70).ljust(70, b"\0")
    offset, length, width, height, bits, compression, colours, *masks = struct.unpack("<10x2I2i2xHI12xI4x4I", start)
    if length not in _WINDOWS_HEADERS:
        return None
    rows = partial(_rows, file, width, height, bits)
    if compression == _UNCOMPRESSED and bits in (1, 2, 4, 8):
        file.seek(_FILE_HEADER + length)
        entries = read_exactly(file, 4 * min(colours or 256, 1 << bits))
        palette = np.frombuffer(entries.ljust(1024, b"\0"), np.uint8).reshape(256, 4)[:, 2::-1]
        is_grey = bool((palette == palette[:, :1]).all())
        rasters = _indexed(partial(rows, max(offset, file.tell())), width, bits, palette[:, :1] if is_grey else palette)
        return Header((width, abs(height)), rasters, is_grey)
    if compression in (_BITFIELDS, _ALPHA_BITFIELDS) and bits in (16, 32) and all(masks[:3]):
        has_alpha = masks[3] and (length >= 56 or compression == _ALPHA_BITFIELDS)
        rasters = _masked(partial(rows, offset), width, bits, masks if has_alpha else masks[:3])
        return Header((width, abs(height)), rasters, is_grey=False)
    return None


def _rows(file: BinaryIO, width: int, height: int, bits: int, offset: int) -> NDArray[np.uint8]:
    """Returns the bytes of each row, top row first, with their padding."""
    stride = (width * bits + 31) // 32 * 4
    file.seek(offset)
    content = read_exactly(file, stride * (abs(height) - 1) + (width * bits + 7) // 8) + bytes(-width * bits % 32 // 8)
    rows = np.frombuffer(content, np.uint8).reshape(-1, stride)
    return rows if height < 0 else rows[::-1]


def _indexed(read: Callable[[], NDArray[np.uint8]], width: int, bits: int, palette: NDArray[Any]) -> Iterator[Raster]:
    indices = read()[..., None] >> np.arange(8 - bits, -1, -bits, dtype=np.uint8) & (1 << bits) - 1
    yield Raster.of(indices.reshape(len(indices), -1)[:, :width], lambda part: Samples.of(palette[part], 255))


def _masked(read: Callable[[], NDArray[np.uint8]], width: int, bits: int, masks: list[int]) -> Iterator[Raster]:
    words = read().view(f"<u{bits // 8}")[:, :width].astype(np.uint32, copy=False)
    if len(masks) == 4 and not (words & masks[3]).any():  # a writer that declares alpha may leave it at 0
        masks = masks[:3]

    def samples(part: NDArray[np.uint32]) -> Samples:
        lowest_bits = (mask & -mask for mask in masks)
        channels = [rescaled((part & m) // low, m // low, 65_535) for m, low in zip(masks, lowest_bits, strict=True)]
        return Samples.of(np.dstack(channels), 65_535)

    yield Raster.of(words, samples)
