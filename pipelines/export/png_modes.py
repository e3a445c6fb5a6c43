"""How a PNG holds dithered frames: as bits, as palette indices, or as RGB. `png`, `apng` and `sheet` share it."""

import struct
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.palettes import BLACK_AND_WHITE, MAX_COLOURS, Palette
from pipelines.export.packing import depth_for, pack_rows
from pipelines.image.frame import Frame
from pipelines.image.png import SIGNATURE, chunk

_GREY, _RGB, _INDEXED, _RGBA = 0, 2, 3, 6  # colour types
_NO_FILTER, _SUB = 0, 1


class PngMode(NamedTuple):
    palette: Palette
    is_transparent: bool

    @classmethod
    def of(cls, frame: Frame) -> "PngMode":
        return cls(frame.dither.palette, frame.alpha is not None)

    @property
    def is_one_bit(self) -> bool:
        return self.palette == BLACK_AND_WHITE and not self.is_transparent

    @property
    def is_indexed(self) -> bool:
        return bool(self.palette) and len(self.palette) + self.is_transparent <= MAX_COLOURS

    def header(self, size: tuple[int, int]) -> bytes:
        """Returns the file up to its picture data."""
        if self.is_one_bit or not self.is_indexed:
            depth, kind = (1, _GREY) if self.is_one_bit else (8, _RGBA if self.is_transparent else _RGB)
            return SIGNATURE + chunk(b"IHDR", struct.pack(">IIBB3x", *size, depth, kind))
        chunks = [(b"IHDR", struct.pack(">IIBB3x", *size, self._depth, _INDEXED))]
        chunks.append((b"PLTE", colour_table(self.palette, self.is_transparent)))
        if self.is_transparent:
            chunks.append((b"tRNS", b"\xff" * len(self.palette) + b"\0"))
        return SIGNATURE + b"".join(chunk(*each) for each in chunks)

    def samples(self, frame: Frame) -> NDArray[np.uint8]:
        """Returns the pixels, of shape (height, width) if they are indexed, and otherwise with 3 or 4 channels."""
        if self.is_indexed:
            return indices_with_clear(frame)
        return np.dstack([frame.pixels, frame.mask * np.uint8(255)]) if self.is_transparent else frame.pixels

    @property
    def blank(self) -> int | tuple[int, ...]:
        """The sample for a pixel of no frame: clear, or else the lightest."""
        if not self.is_indexed:
            return (255, 255, 255, 0)[: 3 + self.is_transparent]
        return len(self.palette) if self.is_transparent else self.palette.index(max(self.palette, key=sum))

    def scanlines(self, samples: NDArray[np.uint8]) -> bytes:
        """Returns each row's filter type and bytes, not yet compressed."""
        if self.is_indexed:
            rows, kind = pack_rows(samples, self._depth), _NO_FILTER
        else:
            rows, kind = np.diff(samples, axis=1, prepend=np.uint8(0)).reshape(len(samples), -1), _SUB
        return np.pad(rows, ((0, 0), (1, 0)), constant_values=kind).tobytes()

    @property
    def _depth(self) -> int:
        return depth_for(len(self.palette) + self.is_transparent)


def colour_table(palette: Palette, is_transparent: bool) -> bytes:
    """Returns the RGB entries. A white one for clear pixels comes last, so that the palette keeps its indices."""
    return bytes(chain(*palette)) + b"\xff\xff\xff" * is_transparent


def indices_with_clear(frame: Frame) -> NDArray[np.uint8]:
    """Returns each pixel's index into the `colour_table`."""
    return frame.indices if frame.alpha is None else np.where(frame.mask, frame.indices, len(frame.dither.palette))
