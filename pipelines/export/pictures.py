"""Encoders for ordinary picture and array files."""

import zlib
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.export import Content
from pipelines.export.layouts import Piece
from pipelines.export.png_modes import PngMode
from pipelines.image.frame import Frame
from pipelines.image.planes import PLANES, SURFACE_PLANES
from pipelines.image.png import chunk, encode_png


def dithered_png(frame: Frame) -> bytes:
    mode = PngMode.of(frame)
    if mode.is_one_bit:
        return encode_png(frame.bits)
    samples = mode.samples(frame)
    data = zlib.compress(mode.scanlines(samples))
    return mode.header((samples.shape[1], samples.shape[0])) + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def bits(frame: Frame) -> NDArray[np.bool_]:
    """Returns a frame's bits, for a movie whose writer packs them itself."""
    return frame.bits


def indices_and_mask(frame: Frame) -> Piece:
    """Returns a frame's indices and any mask, for a writer that packs them in a display's layout."""
    return frame.indices, None if frame.alpha is None else frame.mask


def pbm(frame: Frame) -> bytes:
    height, width = frame.bits.shape
    return b"P4\n%d %d\n" % (width, height) + np.packbits(~frame.bits, axis=1).tobytes()


def gray_png(frame: Frame) -> bytes:
    return encode_png(frame.with_alpha(frame.gray))


def rgb_png(frame: Frame) -> bytes:
    return encode_png(frame.with_alpha(frame.rgb))


def linear_npy(frame: Frame) -> Content:
    raw = np.ascontiguousarray(frame.linear.raw, "<i4")
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(raw))
    return header.getvalue(), raw.data.cast("B")


def passes_npz(frame: Frame) -> bytes:
    file = BytesIO()
    names = *PLANES, *(name for name in SURFACE_PLANES if name in frame.planes)
    arrays: dict[str, Any] = {name: np.ascontiguousarray(frame.planes[name].raw, "<i4") for name in names}
    np.savez_compressed(file, **arrays)
    return file.getvalue()
