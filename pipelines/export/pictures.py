"""Encoders for ordinary picture and array files."""

import zlib
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipelines.export import Content
from pipelines.frame import Frame


def dithered_png(frame: Frame) -> bytes:
    return _png(frame.bits, zlib.Z_RLE)  # dither has few repeats but runs, so searching for others only costs time


def bits(frame: Frame) -> NDArray[np.bool_]:
    """The piece of a movie whose writer does the packing."""
    return frame.bits


def pbm(frame: Frame) -> bytes:
    height, width = frame.bits.shape
    return b"P4\n%d %d\n" % (width, height) + np.packbits(~frame.bits, axis=1).tobytes()


def gray_png(frame: Frame) -> bytes:
    return _png(frame.gray)


def rgb_png(frame: Frame) -> bytes:
    return _png(frame.rgb)


def linear_npy(frame: Frame) -> Content:
    raw = np.ascontiguousarray(frame.linear.raw, "<i4")
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(raw))
    return header.getvalue(), raw.data.cast("B")


def _png(pixels: NDArray[np.bool_ | np.uint8], strategy: int = zlib.Z_FILTERED) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_type=strategy)
    return file.getvalue()
