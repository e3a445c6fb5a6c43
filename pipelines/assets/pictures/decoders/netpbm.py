"""Binary PGM, PPM and PAM, at any maxval. Pillow reads no PAM, and rounds other maxvals a sample at a time."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from pipelines.assets.pictures.decoders import Header, read_exactly
from pipelines.assets.pictures.raster import Raster

_LONGEST_HEADER = 1 << 16


def read_header(file: BinaryIO) -> Header:
    start = file.read(_LONGEST_HEADER)
    if start.startswith(b"P7"):
        end = re.search(rb"^ENDHDR\r?\n", start, re.MULTILINE)
        fields = dict(re.findall(rb"^\s*([A-Z]+)[ \t]+(\d+)", start[: end.start()] if end else b"", re.MULTILINE))
        width, height, depth, maxval = (int(fields.get(key, 0)) for key in (b"WIDTH", b"HEIGHT", b"DEPTH", b"MAXVAL"))
        if not (end and 1 <= depth <= 4 and 1 <= maxval <= 65_535) or b"TUPLTYPE CMYK" in start[: end.start()]:
            raise ValueError("its header is damaged, or describes neither grey nor RGB")
        offset = end.end()
    else:
        with Image.open(file, formats=["PPM"]) as image:
            (width, height), depth, offset = image.size, len(image.getbands()), image.tile[0].offset
        maxval = int(re.sub(rb"#[^\r\n]*[\r\n]", b"", start[:offset]).split()[3])
    return Header((width, height), _rasters(file, offset, (height, width, depth), maxval), is_grey=depth < 3)


def _rasters(file: BinaryIO, offset: int, shape: tuple[int, int, int], maxval: int) -> Iterator[Raster]:
    dtype = np.dtype("u1" if maxval < 256 else ">u2")
    file.seek(offset)
    pixels = np.frombuffer(read_exactly(file, shape[0] * shape[1] * shape[2] * dtype.itemsize), dtype).reshape(shape)
    if pixels.max() > maxval:
        raise ValueError(f"has samples above its maxval of {maxval}")
    yield Raster.plain(pixels, maxval)
