"""Writes PNG files and their chunks."""

import struct
import zlib
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encode_png(pixels: NDArray[np.bool_ | np.uint8]) -> bytes:
    """Booleans give a 1-bit PNG. Bytes give 8-bit grey or RGB, with or without alpha, as their shape says."""
    from PIL import Image

    file = BytesIO()
    # Dither has runs but few other repeats, so searching for those only costs time.
    Image.fromarray(pixels).save(file, "PNG", compress_type=zlib.Z_RLE if pixels.dtype == bool else zlib.Z_FILTERED)
    return file.getvalue()
