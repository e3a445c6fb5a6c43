"""A looping, animated PNG of the dithered frames. Pillow's writer would hold them all in memory."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from typing import BinaryIO

from pipelines.export import Append, MovieInfo
from pipelines.export.png_modes import PngMode
from pipelines.export.timing import LONGEST_DELAY, delays, split
from pipelines.image.frame import Frame
from pipelines.image.png import chunk

_TICKS_A_SECOND = 1000  # browsers round any finer fraction to this, frame by frame
_SHORTEST = 11  # and play anything shorter as 100 ms


def compress(frame: Frame) -> bytes:
    """Returns a frame's zlib stream. It replaces the last frame whole, clear pixels too."""
    mode = PngMode.of(frame)
    return zlib.compress(mode.scanlines(mode.samples(frame)))


@contextmanager
def movie(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    stored = list(map(_fractions, delays(info, _TICKS_A_SECOND, _SHORTEST)))
    schedule, sequence = iter(stored), count()

    def append(piece: bytes) -> None:
        for delay in next(schedule, ()):
            number = next(sequence)
            file.write(chunk(b"fcTL", struct.pack(">III8xHH2x", number, *info.size, *delay)))
            if number == 0:
                file.write(chunk(b"IDAT", piece))
            else:
                file.write(chunk(b"fdAT", struct.pack(">I", next(sequence)) + piece))

    file.write(PngMode(info.palette, info.is_transparent).header(info.size))
    file.write(chunk(b"acTL", struct.pack(">I4x", sum(map(len, stored)))))
    yield append
    file.write(chunk(b"IEND", b""))


def _fractions(ticks: int) -> list[tuple[int, int]]:
    """Returns the seconds for each time that a frame is stored. A long delay may fit 16 bits in lowest terms."""
    seconds = Fraction(ticks, _TICKS_A_SECOND)
    if seconds.numerator <= LONGEST_DELAY < ticks:
        return [seconds.as_integer_ratio()]
    return [(part, _TICKS_A_SECOND) for part in split(ticks)]
