"""PNG and APNG. libpng decodes each frame as a file of its own, at full depth and with `tRNS` made into alpha."""

import os
import struct
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from pipelines.assets.pictures.decoders import TRUNCATED, Header, limited, read_exactly, valid_orientation
from pipelines.assets.pictures.decoders.canvas import Disposal, Subframe, composed
from pipelines.assets.pictures.fitting import Size
from pipelines.assets.pictures.raster import Raster
from pipelines.assets.pictures.spaces import SRGB, from_code_points, from_gamma
from pipelines.image.png import SIGNATURE, chunk

_METADATA = b"IHDR", b"PLTE", b"tRNS", b"cICP", b"sRGB", b"iCCP", b"gAMA", b"cHRM", b"eXIf", b"acTL"
_DISPOSALS = {1: Disposal.CLEAR, 2: Disposal.RESTORE}
_INDEXED = 3

_Metadata = dict[bytes, bytes]


def read_header(file: BinaryIO) -> Header:
    with Image.open(file, formats=["PNG"]) as image:  # which checks the chunks that come before the pixels
        size, profile = image.size, image.info.get("icc_profile")
        metadata: _Metadata = {}
        for kind, place in _chunks(file):
            if kind in _METADATA:
                metadata.setdefault(kind, file.read(len(place)))
        if b"eXIf" in metadata:  # it may come after the pixels, where Pillow would decode them to find it
            image.info.setdefault("exif", metadata[b"eXIf"])
        orientation = valid_orientation(Image.Image.getexif(image).get(ExifTags.Base.Orientation))
    depth, colour_type = metadata[b"IHDR"][8:10]
    is_grey = not colour_type & 2
    header = Header(size, _still(file, metadata, size), is_grey, orientation)
    if count := int.from_bytes(metadata.get(b"acTL", b"")[:4], "big"):
        subframes = limited(_subframes(file, metadata, size))[:count]
        if len(subframes) < count:
            raise ValueError(f"{TRUNCATED}: its last {count - len(subframes)} frames are missing")
        header.rasters = composed(size, subframes, is_grey, np.uint16 if depth == 16 else np.uint8)
        header.delays = [subframe.delay for subframe in subframes]
    _set_colour_space(header, metadata, profile)
    return header


def _set_colour_space(header: Header, metadata: _Metadata, profile: bytes | None) -> None:
    """Applies the colour chunks in the specification's order of precedence, lowest first."""
    chromaticities = struct.unpack(">8I", metadata[b"cHRM"]) if len(metadata.get(b"cHRM", b"")) == 32 else ()
    header.set_space(from_gamma(int.from_bytes(metadata.get(b"gAMA", b"")[:4], "big"), chromaticities))
    if b"sRGB" in metadata:
        header.set_space(SRGB)
    if b"iCCP" in metadata:
        header.set_profile(profile or metadata[b"iCCP"], 1 if header.is_grey else 3)
    if len(metadata.get(b"cICP", b"")) == 4:
        primaries, transfer, _, is_full_range = metadata[b"cICP"]
        header.set_space(from_code_points(primaries, transfer, not is_full_range))


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, range]]:
    """Yields each chunk's type and the byte range of its content. The file is left at the start of that range."""
    end, start = file.seek(0, os.SEEK_END), len(SIGNATURE)
    while file.seek(start) + 8 <= end:
        length, kind = struct.unpack(">I4s", file.read(8))
        if kind == b"IEND":
            return
        if start + 8 + length > end:
            raise ValueError(TRUNCATED)
        yield kind, range(start + 8, start + 8 + length)
        start += 12 + length


def _still(file: BinaryIO, metadata: _Metadata, size: Size) -> Iterator[Raster]:
    pixels = _decode(file, metadata, size, [place for kind, place in _chunks(file) if kind == b"IDAT"])
    yield Raster.plain(pixels, np.iinfo(pixels.dtype).max)


def _subframes(file: BinaryIO, metadata: _Metadata, canvas: Size) -> Iterator[Subframe]:
    """Yields an APNG's frames. A picture before the first `fcTL` is only for viewers that cannot animate."""
    places: list[range] = []
    for kind, place in _chunks(file):
        if kind == b"fcTL":
            width, height, left, top, ticks, rate, disposal, blends = struct.unpack(">4x4I2HB?", read_exactly(file, 26))
            if not (0 < width <= canvas[0] - left and 0 < height <= canvas[1] - top):
                raise ValueError("the file is damaged: a frame lies outside the picture")
            places = []  # filled by the chunks that follow
            decode = partial(_decode, file, metadata, (width, height), places)
            delay = Fraction(ticks, rate or 100)
            yield Subframe(left, top, (width, height), delay, _DISPOSALS.get(disposal, Disposal.KEEP), blends, decode)
        elif kind in (b"IDAT", b"fdAT"):
            places.append(place if kind == b"IDAT" else place[4:])


def _decode(file: BinaryIO, metadata: _Metadata, size: Size, places: list[range]) -> NDArray[Any]:
    content = bytearray(SIGNATURE)
    content += chunk(b"IHDR", struct.pack(">2I", *size) + metadata[b"IHDR"][8:13])
    transparency = metadata.get(b"tRNS", b"")
    if metadata[b"IHDR"][9] == _INDEXED:
        content += chunk(b"PLTE", palette := metadata.get(b"PLTE", b""))
        transparency = transparency[: len(palette) // 3]  # libpng would drop all of one that is too long
    if transparency:
        content += chunk(b"tRNS", transparency)
    for place in places:
        file.seek(place.start)
        content += chunk(b"IDAT", file.read(len(place)))
    content += chunk(b"IEND", b"")
    try:
        return imagecodecs.png_decode(content)
    except (imagecodecs.PngError, UnicodeDecodeError) as error:  # its message may not be valid text
        raise ValueError(f"{TRUNCATED} or damaged") from error
