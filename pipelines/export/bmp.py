"""BMP, in the forms that e-paper drivers read. Pillow's writer has no 4-bit one."""

import struct

import numpy as np

from pipelines.colour.palettes import BLACK_AND_WHITE, FULL, PRESETS, nominal
from pipelines.export.layouts import LAYOUTS
from pipelines.export.packing import pack_rows
from pipelines.image.frame import Frame

_HEADERS = struct.Struct("<2sI4xI IiiHH4xIiiI4x")  # the file's, and a BITMAPINFOHEADER
_INFO_BYTES = 40
_PIXELS_A_METRE = 3780  # 96 an inch
_GREYS = PRESETS["gray16"]


def bmp(frame: Frame, layout: str | None = None) -> bytes:
    """Encodes a frame. With a layout, each colour is written as the ink that it is a measurement of."""
    palette = frame.dither.palette
    indices = frame.indices if palette else frame.pixels  # with no palette, the colours themselves
    if layout:
        indices = np.array(LAYOUTS[layout].inks_for(palette), np.uint8)[indices]
        palette = PRESETS[LAYOUTS[layout].preset]
    table = palette
    if palette == FULL or nominal(palette) != palette:
        pixels = np.array(nominal(palette), np.uint8)[indices] if palette else indices
        table, depth, values = (), 24, pixels[..., ::-1].reshape(len(pixels), -1)
    elif palette != BLACK_AND_WHITE and set(palette) <= set(_GREYS):  # drivers take an index for its level
        table, depth, values = _GREYS, 4, np.array([*map(_GREYS.index, palette)], np.uint8)[indices]
    else:
        depth, values = 1 if len(palette) == 2 else 4 if len(palette) <= 16 else 8, indices
    rows = pack_rows(values[::-1], min(depth, 8), alignment=4)
    (height, width), start = frame.linear.raw.shape[:2], _HEADERS.size + 4 * len(table)
    info = _INFO_BYTES, width, height, 1, depth, rows.size, _PIXELS_A_METRE, _PIXELS_A_METRE, len(table)
    entries = b"".join(bytes((blue, green, red, 0)) for red, green, blue in table)
    return _HEADERS.pack(b"BM", start + rows.size, start, *info) + entries + rows.tobytes()
