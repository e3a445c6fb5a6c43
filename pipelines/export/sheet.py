"""A sprite sheet: every frame in one PNG, row by row. Only one row of frames is held at a time."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from pipelines.export import Append, MovieInfo
from pipelines.export.png_modes import PngMode
from pipelines.export.sheet_grid import grid
from pipelines.image.frame import Frame
from pipelines.image.png import chunk


def cell(frame: Frame) -> NDArray[np.uint8]:
    return PngMode.of(frame).samples(frame)


@contextmanager
def writer(file: BinaryIO, info: MovieInfo, columns: int | None = None, size: object = None) -> Iterator[Append]:
    """Writes a sheet. `size` repeats that of `info`, and only names the file."""
    mode, (across, down) = PngMode(info.palette, info.is_transparent), grid(info, columns)
    compressor, row = zlib.compressobj(), list[NDArray[np.uint8]]()

    def write(data: bytes) -> None:
        file.write(chunk(b"IDAT", data) if data else b"")

    def append(piece: NDArray[np.uint8]) -> None:
        row.append(piece)
        if len(row) == across:
            write(compressor.compress(mode.scanlines(np.hstack(row))))
            row.clear()

    file.write(mode.header((across * info.size[0], down * info.size[1])))
    yield append
    while row:
        append(np.full_like(row[0], mode.blank))
    write(compressor.flush())
    file.write(chunk(b"IEND", b""))
