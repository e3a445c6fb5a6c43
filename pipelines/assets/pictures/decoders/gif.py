"""GIF. Pillow decodes each frame as a file of its own, since its way of composing them loses transparency."""

import os
import struct
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from io import BytesIO
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipelines.assets.pictures.decoders import TRUNCATED, Header, limited, read_exactly
from pipelines.assets.pictures.decoders.canvas import Disposal, Subframe, composed

_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}  # some writers give 4 for 3
_HAS_PALETTE, _INTERLACED, _PALETTE_SIZE = 0x80, 0x40, 0x07


def read_header(file: BinaryIO) -> Header:
    with Image.open(file, formats=["GIF"]) as image:
        size, has_grey_ramp = image.size, image.mode == "L"  # the size has grown to hold the first frame
    subframes = limited(_subframes(file))
    if not subframes:
        raise ValueError(TRUNCATED)
    is_grey = has_grey_ramp and len(subframes) == 1  # a later frame may bring colour
    return Header(
        size,
        composed(size, subframes, is_grey, np.uint8),
        is_grey,
        delays=[subframe.delay for subframe in subframes],
        largest_part=max((subframe.size for subframe in subframes), key=lambda size: size[0] * size[1]),
    )


def _subframes(file: BinaryIO) -> Iterator[Subframe]:
    file.seek(10)
    screen_flags = read_exactly(file, 3)[0]
    shared = screen_flags, _skip_palette(file, screen_flags)
    control = bytes(4)
    while (introducer := file.read(1)) not in (b";", b""):  # many writers leave the trailer out
        if introducer == b"!":
            if read_exactly(file, 1) == b"\xf9":
                control = read_exactly(file, read_exactly(file, 1)[0])[:4].ljust(4, b"\0")
            _skip_blocks(file)
        elif introducer == b",":
            left, top, width, height, flags = struct.unpack("<4HB", read_exactly(file, 9))
            own = flags, _skip_palette(file, flags)
            palette_flags, palette = own if flags & _HAS_PALETTE else shared
            start = file.tell()
            read_exactly(file, 1)
            _skip_blocks(file)
            parts = (
                b"GIF89a" + struct.pack("<2HB2x", width, height, palette_flags & (_HAS_PALETTE | _PALETTE_SIZE)),
                palette,
                b"!\xf9\x04" + control + b"\0," + struct.pack("<4x2HB", width, height, flags & _INTERLACED),
                range(start, file.tell()),
            )
            delay = Fraction(int.from_bytes(control[1:3], "little"), 100)
            disposal = _DISPOSALS.get(control[0] >> 2 & 7, Disposal.KEEP)
            yield Subframe(left, top, (width, height), delay, disposal, True, partial(_decode, file, parts))
            control = bytes(4)


def _decode(file: BinaryIO, parts: tuple[bytes | range, ...]) -> NDArray[np.uint8]:
    """Decodes the GIF made of `parts`, where a range stands for those bytes of `file`."""
    content = BytesIO()
    for part in parts:
        if isinstance(part, range):
            file.seek(part.start)
        content.write(part if isinstance(part, bytes) else file.read(len(part)))
    with Image.open(content, formats=["GIF"]) as image:
        return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _skip_palette(file: BinaryIO, flags: int) -> range:
    start = file.tell()
    return range(start, file.seek(6 << (flags & _PALETTE_SIZE) if flags & _HAS_PALETTE else 0, os.SEEK_CUR))


def _skip_blocks(file: BinaryIO) -> None:
    while length := read_exactly(file, 1)[0]:
        file.seek(length, os.SEEK_CUR)
