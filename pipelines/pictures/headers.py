"""What a file says of its frames' delays and its orientation. Pillow would decode the pixels to find out."""

import os
import struct
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import BinaryIO

from PIL import ExifTags, Image, ImageSequence

from pipelines.limits import MAX_FRAMES

_BLINK, _USUAL = Fraction(10), Fraction(100)  # browsers play a delay up to the first as the second


def read_delays(image: Image.Image, file: BinaryIO) -> list[Fraction]:
    """Milliseconds for each frame of an animation. Empty for a still, even one with several pages or sizes."""
    if image.format in ("AVIF", "FLI") and getattr(image, "is_animated", False):
        found = _decoded_delays(image)
    elif walk := {"GIF": _gif_delays, "PNG": _png_delays, "WEBP": _webp_delays}.get(image.format or ""):
        found = walk(file)
    else:
        return []
    delays = [delay if delay > _BLINK else _USUAL for delay in islice(found, MAX_FRAMES + 1)]
    if len(delays) > MAX_FRAMES:
        raise ValueError(f"has more than the limit of {MAX_FRAMES:,} frames")
    return delays if len(delays) > 1 else []


def read_orientation(image: Image.Image, file: BinaryIO) -> int:
    """The EXIF orientation that is still to be applied to the decoded pixels."""
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    if image.format == "PNG":  # the chunk may come after the pixels
        for kind, length in _png_chunks(file):
            if kind == b"eXIf":
                image.info.setdefault("exif", _read(file, length))
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _gif_delays(file: BinaryIO) -> Iterator[Fraction]:
    def skip_palette(flags: int) -> None:
        _read(file, 3 << (flags & 7) + 1 if flags & 0x80 else 0)

    def skip_blocks() -> None:
        while length := _read(file, 1)[0]:
            file.seek(length, os.SEEK_CUR)

    file.seek(10)
    skip_palette(_read(file, 3)[0])
    delay = 0
    while (introducer := file.read(1)) not in (b";", b""):  # many writers leave the trailer out
        if introducer == b"!":
            if _read(file, 1) == b"\xf9":
                delay = int.from_bytes(_read(file, _read(file, 1)[0])[1:3], "little")
            skip_blocks()
        elif introducer == b",":
            skip_palette(_read(file, 9)[8])
            _read(file, 1)
            skip_blocks()
            yield Fraction(10 * delay)
            delay = 0


def _png_delays(file: BinaryIO) -> Iterator[Fraction]:
    missing = 0
    for kind, _ in _png_chunks(file):
        if kind == b"acTL":
            missing = int.from_bytes(_read(file, 4), "big")
        elif kind == b"fcTL" and missing:
            numerator, denominator = struct.unpack(">20xHH", _read(file, 24))
            missing -= 1
            yield Fraction(1000 * numerator, denominator or 100)
    if missing:
        raise ValueError(f"the file is truncated: its last {missing} frames are missing")


def _png_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """The kind and length of each, with the file at its content."""
    end, start = file.seek(0, os.SEEK_END), 8
    while file.seek(start) + 8 <= end:
        length, kind = struct.unpack(">I4s", file.read(8))
        if kind == b"IEND":
            return
        if start + 8 + length > end:
            raise ValueError("the file is truncated")
        yield kind, length
        start += 12 + length


def _webp_delays(file: BinaryIO) -> Iterator[Fraction]:
    file.seek(4)
    end, start = 8 + int.from_bytes(_read(file, 4), "little"), 12
    while file.seek(start) + 8 <= end:
        kind, length = struct.unpack("<4sI", _read(file, 8))
        if kind == b"ANMF":
            yield Fraction(int.from_bytes(_read(file, 15)[12:], "little"))
        start += 8 + length + length % 2


def _decoded_delays(image: Image.Image) -> Iterator[Fraction]:
    for frame in ImageSequence.Iterator(image):
        frame.load()
        yield Fraction(frame.info.get("duration", 0))


def _read(file: BinaryIO, count: int) -> bytes:
    content = file.read(count)
    if len(content) < count:
        raise ValueError("the file is truncated")
    return content
