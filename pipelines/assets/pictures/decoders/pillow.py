"""Every format that has no module of its own, as Pillow decodes it."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from pipelines.assets.pictures.decoders import (
    SEVERAL_PAGES,
    TRUNCATED,
    Header,
    limited,
    read_exactly,
    valid_orientation,
)
from pipelines.assets.pictures.raster import Box, Raster, Samples

_GREY_MODES = "1", "L", "LA", "La"
_DEEP_MODES = "I", "F"  # as prefixes; all are grey


def read_header(file: BinaryIO) -> Header:
    try:
        image = Image.open(file)
    except OSError as error:
        if "could not create decoder" in str(error):  # all that Pillow says of a bad WebP
            raise ValueError(f"{TRUNCATED} or damaged") from error
        raise
    if image.format == "EPS":
        raise ValueError("PostScript is a program, which vecfix does not run; save it as PNG")
    delays = limited(_delays(image, file))
    is_grey = image.mode in _GREY_MODES or image.mode.startswith(_DEEP_MODES)
    header = Header(image.size, _rasters(image, file, len(delays)), is_grey, delays=delays)
    if image.format != "TIFF":  # Pillow turns a TIFF itself
        header.orientation = valid_orientation(Image.Image.getexif(image).get(ExifTags.Base.Orientation))
    elif getattr(image, "is_animated", False):
        header.warnings.append(SEVERAL_PAGES)
    if image.mode not in ("1", "LAB"):
        header.set_profile(image.info.get("icc_profile"), 1 if is_grey else 4 if image.mode == "CMYK" else 3)
    return header


def _delays(image: Image.Image, file: BinaryIO) -> Iterator[Fraction]:
    """Yields each frame's seconds. A still yields none, even one with several pages or sizes."""
    if image.format == "WEBP":  # Pillow would decode the pixels to find out
        file.seek(4)
        end, start = 8 + int.from_bytes(read_exactly(file, 4), "little"), 12
        while file.seek(start) + 8 <= end:
            kind, length = struct.unpack("<4sI", read_exactly(file, 8))
            if kind == b"ANMF":
                yield Fraction(int.from_bytes(read_exactly(file, 15)[12:], "little"), 1000)
            start += 8 + length + length % 2
    elif image.format in ("AVIF", "FLI") and getattr(image, "is_animated", False):
        for frame in ImageSequence.Iterator(image):
            frame.load()
            yield Fraction(frame.info.get("duration", 0)) / 1000


def _rasters(image: Image.Image, file: BinaryIO, frames: int) -> Iterator[Raster]:
    for frame in range(max(1, frames)):
        if frames:  # a still stays at the page or size that Pillow chose
            image.seek(frame)
        image.load()
        if image.format == "TGA" and image.mode == "RGBA" and _has_unused_alpha(image, file):
            image.putalpha(255)
        yield Raster(image.size, partial(_samples, image))


def _has_unused_alpha(image: Image.Image, file: BinaryIO) -> bool:
    """True if a TGA declares no alpha, or its alpha is all 0. Pillow takes the spare bits for alpha even then."""
    file.seek(16)
    depth, descriptor = read_exactly(file, 2)
    return (depth == 16 and not descriptor & 0x0F) or image.getchannel("A").getbbox() is None


def _samples(image: Image.Image, box: Box) -> Samples:
    part = image.crop(box)
    if image.format == "XBM":  # a set bit is black, and Pillow takes it for white
        return Samples.of((~np.asarray(part)).astype(np.uint8), 1)
    if part.mode == "CMYK":
        return Samples(np.asarray(part), None, 255)
    if part.mode.startswith(_DEEP_MODES):  # Pillow's `convert` would clip these to 8 bits
        levels = np.asarray(part)
        if part.mode == "I" and (levels.min() < 0 or levels.max() > 65_535):
            raise ValueError("has more than 16 bits a sample; save it with 8 or 16")
        return Samples.of(levels, 1 if part.mode == "F" else 65_535)
    mode = ("L" if part.mode in _GREY_MODES else "RGB") + "A" * part.has_transparency_data
    return Samples.of(np.asarray(part if part.mode == mode else part.convert(mode)), 255)
