"""Choosing a decoder by a file's first bytes. Each library is imported only for a file that needs it."""

import logging
import re
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from pipelines.assets.pictures.decoders import Header, pillow
from pipelines.assets.pictures.kinds import is_camera_raw, why_unreadable

_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "gif": rb"GIF8[79]a",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "heif": rb"....ftyp(?:he[iv][cxms]|(?:mif1|msf1)(?!.*avi[fs]))",
    "jpeg2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "netpbm": rb"P[567]\s",
    "bmp": rb"BM",
}

for _library in "imagecodecs", "tifffile":  # or else their remarks on metadata reach the terminal
    logging.getLogger(_library).addHandler(logging.NullHandler())


def read_header(file: BinaryIO, path: Path) -> Header:
    """Reads a header with its format's own module, or with Pillow if there is none or that returns None."""
    start = file.read(64)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            if name == "tiff" and is_camera_raw(path):  # its first page is only a thumbnail
                raise ValueError(why_unreadable(path))
            file.seek(0)
            header: Header | None = import_module(f"{__package__}.{name}").read_header(file)
            if header:
                return header
    file.seek(0)
    return pillow.read_header(file)
