"""PNG and APNG. libpng decodes each frame as a file of its own, at full depth and with `tRNS` made into alpha."""

import os
import struct
import zlib
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from pipelines.assets.pictures.decoders import TRUNCATED, Header, limited, read_exactly, valid_orientation
from pipelines.assets.pictures.decoders.canvas import Disposal, Patch, composed
from pipelines.assets.pictures.fitting import Size
from pipelines.assets.pictures.raster import Raster
from pipelines.assets.pictures.spaces import SRGB, from_code_points, from_gamma

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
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
        patches = limited(_patches(file, metadata, size))[:count]
        if len(patches) < count:
            raise ValueError(f"{TRUNCATED}: its last {count - len(patches)} frames are missing")
        header.rasters = composed(size, patches, is_grey, np.uint16 if depth == 16 else np.uint8)
        header.delays = [patch.delay for patch in patches]
    _adopt_colour_space(header, metadata, profile)
    return header


def _adopt_colour_space(header: Header, metadata: _Metadata, profile: bytes | None) -> None:
    """In the specification's order of precedence, from the lowest."""
    chromaticities = struct.unpack(">8I", metadata[b"cHRM"]) if len(metadata.get(b"cHRM", b"")) == 32 else ()
    header.adopt(from_gamma(int.from_bytes(metadata.get(b"gAMA", b"")[:4], "big"), chromaticities))
    if b"sRGB" in metadata:
        header.adopt(SRGB)
    if b"iCCP" in metadata:
        header.adopt_profile(profile or metadata[b"iCCP"], 1 if header.is_grey else 3)
    if len(metadata.get(b"cICP", b"")) == 4:
        primaries, transfer, _, is_full_range = metadata[b"cICP"]
        header.adopt(from_code_points(primaries, transfer, not is_full_range))


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, range]]:
    """The kind of each and the place of its content, with the file there."""
    end, start = file.seek(0, os.SEEK_END), len(_SIGNATURE)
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


def _patches(file: BinaryIO, metadata: _Metadata, canvas: Size) -> Iterator[Patch]:
    """A picture before the first `fcTL` is only for viewers that cannot animate."""
    places: list[range] = []
    for kind, place in _chunks(file):
        if kind == b"fcTL":
            width, height, left, top, ticks, rate, disposal, blends = struct.unpack(">4x4I2HB?", read_exactly(file, 26))
            if not (0 < width <= canvas[0] - left and 0 < height <= canvas[1] - top):
                raise ValueError("the file is damaged: a frame lies outside the picture")
            places = []  # filled by the chunks that follow
            decode = partial(_decode, file, metadata, (width, height), places)
            delay = Fraction(ticks, rate or 100)
            yield Patch(left, top, (width, height), delay, _DISPOSALS.get(disposal, Disposal.KEEP), blends, decode)
        elif kind in (b"IDAT", b"fdAT"):
            places.append(place if kind == b"IDAT" else place[4:])


def _decode(file: BinaryIO, metadata: _Metadata, size: Size, places: list[range]) -> NDArray[Any]:
    content = bytearray(_SIGNATURE)

    def add(kind: bytes, body: bytes) -> None:
        content.extend(struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body)))

    add(b"IHDR", struct.pack(">2I", *size) + metadata[b"IHDR"][8:13])
    transparency = metadata.get(b"tRNS", b"")
    if metadata[b"IHDR"][9] == _INDEXED:
        add(b"PLTE", palette := metadata.get(b"PLTE", b""))
        transparency = transparency[: len(palette) // 3]  # libpng would drop all of one that is too long
    if transparency:
        add(b"tRNS", transparency)
    for place in places:
        file.seek(place.start)
        add(b"IDAT", file.read(len(place)))
    add(b"IEND", b"")
    try:
        return imagecodecs.png_decode(content)
    except (imagecodecs.PngError, UnicodeDecodeError) as error:  # its message may not be valid text
        raise ValueError(f"{TRUNCATED} or damaged") from error
