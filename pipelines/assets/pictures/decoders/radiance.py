"""Radiance HDR, whose light has no upper bound. Its header is read here, as imagecodecs takes only one layout.

Like other renderers, this takes the pixels as they are stored, and does not undo an `EXPOSURE`.
"""

import re
from typing import BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from pipelines.limits import MAX_SIDE

SIGNATURE = b"#?"

_LONGEST_HEADER = 1 << 16
_RESOLUTION = rb"\n\r?\n([-+])([XY]) +(\d{1,9}) +([-+])(?!\2)[XY] +(\d{1,9}) *\r?\n"


def read_pixels(file: BinaryIO, max_pixels: int, limits: str) -> NDArray[np.float32]:
    """Returns linear light of shape (h, w, 3), upright. Raises `ValueError`, with `limits` for one too large."""
    start = file.read(_LONGEST_HEADER)
    if not (found := re.search(_RESOLUTION, start)):
        raise ValueError("its Radiance header is damaged: no size follows it")
    if re.search(rb"^FORMAT=(?!\s*32-bit_rle_rgbe)", start[: found.start()], re.MULTILINE):
        raise ValueError("its FORMAT is not 32-bit_rle_rgbe; save it as RGB")
    lines, length, is_by_columns = int(found[3]), int(found[5]), found[2] == b"X"
    if max(lines, length) > MAX_SIDE or lines * length > max_pixels:
        width, height = (lines, length) if is_by_columns else (length, lines)
        raise ValueError(f"{width}x{height} is too large; {limits}")
    if not lines * length:
        raise ValueError("has no pixels")
    file.seek(found.end())
    pixels = np.zeros((lines, length, 3), np.float32)
    try:  # No line is longer than this, even with a count before each byte.
        imagecodecs.rgbe_decode(file.read(lines * (8 * length + 4)), header=False, rle=True, out=pixels)
    except imagecodecs.RgbeError as error:
        raise ValueError("its pixels are cut short or damaged") from error
    except ValueError as error:
        if "not all input decoded" not in str(error):  # Bytes after the last pixel do no harm.
            raise
    pixels, x, y = (pixels.swapaxes(0, 1), found[1], found[4]) if is_by_columns else (pixels, found[4], found[1])
    return pixels[:: 1 if y == b"-" else -1, :: 1 if x == b"+" else -1]
