"""Encoders for ordinary picture and array files."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray

from pipelines.export import Content
from pipelines.image.frame import Frame
from pipelines.image.png import encode_png


def dithered_png(frame: Frame) -> bytes:
    return encode_png(frame.bits)


def bits(frame: Frame) -> NDArray[np.bool_]:
    """The encoder of a movie format whose writer packs the bits itself."""
    return frame.bits


def pbm(frame: Frame) -> bytes:
    height, width = frame.bits.shape
    return b"P4\n%d %d\n" % (width, height) + np.packbits(~frame.bits, axis=1).tobytes()


def gray_png(frame: Frame) -> bytes:
    return encode_png(frame.gray)


def rgb_png(frame: Frame) -> bytes:
    return encode_png(frame.rgb)


def linear_npy(frame: Frame) -> Content:
    raw = np.ascontiguousarray(frame.linear.raw, "<i4")
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(raw))
    return header.getvalue(), raw.data.cast("B")
