"""Telling damage from a user's work, in a file that has changed since vecfix wrote it."""

import codecs
import re
import warnings
from pathlib import Path

TEXT_SUFFIXES = {".asm", ".h", ".hack", ".html", ".jack", ".mem", ".tst", ".xbm"}
_PICTURE_SUFFIXES = {".apng", ".gif", ".pbm", ".png"}
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x19]")
_BLOCK = 1 << 20


def is_start_of(path: Path, whole: Path) -> bool:
    """If so, replacing one with the other loses nothing."""
    with path.open("rb") as start, whole.open("rb") as rest:
        return all(block == rest.read(len(block)) for block in iter(lambda: start.read(_BLOCK), b""))


def looks_deliberate(path: Path, written_size: int) -> bool:
    """Editors save well-formed files, and accidents seldom leave one."""
    size = path.stat().st_size
    if size == 0:
        return False
    if path.suffix in TEXT_SUFFIXES:
        return _is_text(path, size == written_size)
    if path.suffix in _PICTURE_SUFFIXES:
        # A GIF has no checksum, so it may well decode after a few bytes have changed in place.
        return not (path.suffix == ".gif" and size == written_size) and _is_whole_picture(path)
    if path.suffix == ".mp4":
        return size != written_size and _is_whole_mp4(path, size)
    return path.suffix == ".npy" and size != written_size and _is_whole_array(path)


def _is_text(path: Path, same_size: bool) -> bool:
    with path.open("rb") as file:
        start = file.read(_BLOCK)
    if same_size and "\ufffd" in start.decode(errors="replace"):
        return False
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or not _CONTROL_CHARACTER.search(start)


def _is_whole_picture(path: Path) -> bool:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["PNG", "GIF", "PPM", "JPEG"]) as image:
            kind = image.format
            if kind == "PNG":
                image.verify()
            else:
                image.load()
    except Image.DecompressionBombError:
        return True
    except Exception:  # Pillow has no one error for a damaged file
        return False
    ending = {"PNG": b"IEND\xaeB`\x82", "GIF": b"\x00;"}.get(kind or "", b"")
    with path.open("rb") as file:
        file.seek(-len(ending), 2)
        return file.read() == ending


def _is_whole_mp4(path: Path, size: int) -> bool:
    """Its boxes, each headed by a length and a kind, fill it exactly and include the index."""
    position, has_index = 0, False
    with path.open("rb") as file:
        while position < size:
            file.seek(position)
            header = file.read(16)
            length = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4])
            if length < 8:
                return False
            has_index |= header[4:8] == b"moov"
            position += length
    return has_index and position == size


def _is_whole_array(path: Path) -> bool:
    import numpy as np

    try:
        array = np.lib.format.open_memmap(path, "r")
    except Exception:  # nor has numpy, whose header is Python source
        return False
    return array.offset + array.nbytes == path.stat().st_size
