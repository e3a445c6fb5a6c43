"""Pictures as C source: XBM, and a header for a display. Of the user's text, only an identifier gets in."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from pipelines.export import Append, MovieInfo, avr
from pipelines.export.layouts import LAYOUTS
from pipelines.export.names import c_prefix
from pipelines.image.frame import Frame

_BYTES_A_LINE = 16
_MOST_BYTES_IN_MEMORY = 16 << 20
_XBM = """\
#define {prefix}_width {width}
#define {prefix}_height {height}
static unsigned char {prefix}_bits[] = {{
{values}}};
"""
# With "BITMAP" in each name, `int.png` and `screen.png` do not redefine INT_WIDTH and SCREEN_WIDTH.
_HEADER = """\
/* Made by vecfix with --layout {layout}: {order}; 1 is {one}. */
#ifndef {guard}
#define {guard}

#include <stdint.h>

#define {macro}_WIDTH {width}
#define {macro}_HEIGHT {height}
#define {macro}_STRIDE {stride} /* bytes in a {line} */
#define {macro}_BYTES {length} /* in a frame */
#define {macro}_FRAMES {frames}
{rate}
{condition}
static const uint8_t {array}{dimensions} = {{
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
    """One array: of bytes for a still, and of frames for an animation. A large one is defined again for AVR."""
    array, resampling = f"{c_prefix(info.name)}_bitmap", LAYOUTS[layout].resampling(info)
    frames, frame_bytes, counts = (
        sum(resampling.counts),
        LAYOUTS[layout].frame_bytes(info.size),
        iter(resampling.counts),
    )
    is_large = frames * frame_bytes > avr.LARGEST_OBJECT

    def append(bits: NDArray[np.bool_]) -> None:
        data, count = LAYOUTS[layout].pack(bits), next(counts)
        values = _literals(data)
        file.writelines([(f"  {{\n{values}  }},\n" if frames > 1 else values).encode("ascii")] * count)
        spool.writelines([data] * count)

    condition = "#ifndef __AVR__" if is_large else _IN_FLASH
    file.write(_declaration(info, layout, array, frames, resampling.frame_ms, condition).encode("ascii"))
    with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as spool:
        yield append
        file.write(b"};\n")
        if is_large:
            file.write(b"#else\n")
            file.writelines(text.encode("ascii") for text in avr.definition(array, spool, frames, frame_bytes))
            file.write(b"#endif\n")
    file.write(b"\n#endif\n")


def _declaration(info: MovieInfo, layout_name: str, array: str, frames: int, frame_ms: int, condition: str) -> str:
    layout, macro, is_animation = LAYOUTS[layout_name], array.upper(), frames > 1
    (width, height), (lines, stride) = layout.screen or info.size, layout.shape(info.size)
    return _HEADER.format(
        layout=layout.name,
        order="pages of 8 rows, top pixel in bit 0" if layout.has_pages else "rows, left pixel in bit 7",
        one="white" if layout.one_is_white else "black",
        # Two files whose names give one identifier must fail to compile together, and not hide each other.
        guard=f"{macro}_H_{zlib.crc32(os.fsencode(info.name)):08X}",
        macro=macro,
        width=width,
        height=height,
        stride=stride,
        line="page" if layout.has_pages else "row",
        length=lines * stride,
        frames=frames,
        rate=f"#define {macro}_FRAME_MS {frame_ms}\n" if is_animation else "",
        condition=condition,
        array=array,
        dimensions=f"[{macro}_FRAMES]" * is_animation + f"[{macro}_BYTES]",
    )


def _literals(data: bytes) -> str:
    lines = (data[start : start + _BYTES_A_LINE] for start in range(0, len(data), _BYTES_A_LINE))
    return ",\n".join("    0x" + line.hex(" ").replace(" ", ", 0x") for line in lines) + "\n"
