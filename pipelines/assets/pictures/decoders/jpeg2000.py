"""JPEG 2000 of other than 8 bits. Pillow shifts such samples, so that white comes out grey or wraps round to black."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
from PIL import Image

from pipelines.assets.pictures.decoders import Header, pillow
from pipelines.assets.pictures.raster import Raster

_CODESTREAM = b"\xff\x4f\xff\x51"  # the SOC marker and then SIZ, which lists the components
_LONGEST_HEADER = 1 << 22


def read_header(file: BinaryIO) -> Header | None:
    sizes = file.read(_LONGEST_HEADER).partition(_CODESTREAM)[2]
    components = int.from_bytes(sizes[36:38], "big")
    kinds = {tuple(sizes[38 + 3 * index : 41 + 3 * index]) for index in range(min(components, 4))}
    if len(kinds) != 1:
        return None
    precision, *subsampling = kinds.pop()  # the depth less one, plus 128 if signed
    with Image.open(file, formats=["JPEG2000"]) as image:
        is_plain = image.mode in ("L", "I;16", "LA", "RGB", "RGBA") and len(image.getbands()) == components
    if precision == 7 or precision > 15 or subsampling != [1, 1] or not is_plain:
        return None
    header = pillow.read_header(file)
    right, bottom, left, top = struct.unpack_from(">4I", sizes, 4)
    if header.size != (right - left, bottom - top):
        raise ValueError("the file is damaged: it gives two different sizes")
    return replace(header, rasters=_rasters(file, (2 << precision) - 1))


def _rasters(file: BinaryIO, top: int) -> Iterator[Raster]:
    file.seek(0)
    yield Raster.plain(imagecodecs.jpeg2k_decode(file.read(), planar=False), top)
