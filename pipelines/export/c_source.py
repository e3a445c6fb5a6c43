"""Pictures as C source: XBM, and a header for a display. Of the user's text, only an identifier gets in."""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, BinaryIO

import numpy as np

from pipelines.export import Append, MovieInfo, avr
from pipelines.export.layouts import LAYOUTS, MOST_BYTES_IN_MEMORY, Layout, Piece
from pipelines.export.names import c_prefix
from pipelines.image.frame import Frame

_BYTES_A_LINE = 16
_XBM = """\
#define {prefix}_width {width}
#define {prefix}_height {height}
static unsigned char {prefix}_bits[] = {{
{values}}};
"""
# With "BITMAP" in each name, `int.png` and `screen.png` do not redefine INT_WIDTH and SCREEN_WIDTH.
_HEADER = """\
/* Made by vecfix with --layout {layout}: {order}; {legend}. */
#ifndef {guard}
#define {guard}

#include <stdint.h>

#define {macro}_WIDTH {width}
#define {macro}_HEIGHT {height}
#define {macro}_STRIDE {stride} /* bytes in a {line} */
#define {macro}_BYTES {length} /* in a frame */
#define {macro}_FRAMES {frames}
"""
_MASK = """
/* A bit for each pixel; 1 is opaque. */
#define {macro}_MASK_STRIDE {stride}
#define {macro}_MASK_BYTES {length}
"""
_IN_FLASH = """\
#ifdef __AVR__
__attribute__((__progmem__)) /* display libraries read a constant bitmap from flash */
#endif"""


def xbm(frame: Frame, name: str) -> bytes:
    height, width = frame.bits.shape
    values = _literals(np.packbits(~frame.bits, axis=1, bitorder="little").tobytes())
    return _XBM.format(prefix=c_prefix(name), width=width, height=height, values=values).encode("ascii")


@contextmanager
def header(file: BinaryIO, info: MovieInfo, layout: str) -> Iterator[Append]:
    """Writes an array of bytes for a still, or of frames for an animation, and one of masks if it is transparent."""
    array, display = f"{c_prefix(info.name)}_bitmap", LAYOUTS[layout]
    macro, resampling = array.upper(), display.resampling(info)
    frames, counts = sum(resampling.counts), iter(resampling.counts)

    def append(piece: Piece) -> None:
        count = next(counts)
        for spool, data in zip((pictures, masks), display.pack(piece, info.palette), strict=True):
            spool.writelines([data] * count)

    def write(texts: Iterable[str]) -> None:
        file.writelines(text.encode("ascii") for text in texts)

    with SpooledTemporaryFile(MOST_BYTES_IN_MEMORY) as pictures, SpooledTemporaryFile(MOST_BYTES_IN_MEMORY) as masks:
        yield append
        write(
            [
                _constants(info, display, macro, frames),
                f"#define {macro}_FRAME_MS {resampling.frame_ms}\n" * (frames > 1),
            ]
        )
        write(_array(array, macro, pictures, frames, display.frame_bytes(info.size)))
        if info.is_transparent:
            length = display.mask.frame_bytes(info.size)
            write([_MASK.format(macro=macro, stride=display.mask.shape(info.size)[1], length=length)])
            write(_array(f"{array}_mask", macro, masks, frames, length))
    file.write(b"\n#endif\n")


def _array(name: str, macro: str, data: IO[bytes], frames: int, frame_bytes: int) -> Iterator[str]:
    """Yields an array's definition. A large one is defined again for AVR."""
    is_large = frames * frame_bytes > avr.LARGEST_OBJECT
    dimensions = f"[{macro}_FRAMES]" * (frames > 1) + f"[{name.upper()}_BYTES]"
    yield f"\n{'#ifndef __AVR__' if is_large else _IN_FLASH}\nstatic const uint8_t {name}{dimensions} = {{\n"
    data.seek(0)
    for values in map(_literals, iter(partial(data.read, frame_bytes), b"")):
        yield f"  {{\n{values}  }},\n" if frames > 1 else values
    yield "};\n"
    if is_large:
        yield "#else\n"
        yield from avr.definition(name, data, frames, frame_bytes)
        yield "#endif\n"


def _constants(info: MovieInfo, layout: Layout, macro: str, frames: int) -> str:
    (width, height), (lines, stride) = layout.stored_size(info.size), layout.shape(info.size)
    text = _HEADER.format(
        layout=layout.name,
        order=_order(layout),
        legend=layout.legend,
        # Two files whose names give one identifier must fail to compile together, and not hide each other.
        guard=f"{macro}_H_{zlib.crc32(os.fsencode(info.name)):08X}",
        macro=macro,
        width=width,
        height=height,
        stride=stride,
        line="page" if layout.has_pages else "row",
        length=layout.frame_bytes(info.size),
        frames=frames,
    )
    return text + f"#define {macro}_PLANE_BYTES {lines * stride}\n" * (layout.planes > 1)


def _order(layout: Layout) -> str:
    if layout.has_pages:
        return "pages of 8 rows, top pixel in bit 0"
    if layout.depth == 1:
        return "rows, left pixel in bit 7"
    return f"rows, left pixel in the {'low' if layout.low_first else 'high'} {layout.depth} bits"


def _literals(data: bytes) -> str:
    lines = (data[start : start + _BYTES_A_LINE] for start in range(0, len(data), _BYTES_A_LINE))
    return ",\n".join("    0x" + line.hex(" ").replace(" ", ", 0x") for line in lines) + "\n"
