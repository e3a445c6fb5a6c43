"""Encoders for ordinary picture and array files."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipelines.frame import Frame


def dithered_png(frame: Frame) -> bytes:
    return _png(frame.bits)


def gray_png(frame: Frame) -> bytes:
    return _png(frame.gray)


def linear_npy(frame: Frame) -> bytes:
    file = BytesIO()
    np.save(file, frame.linear.raw.astype("<i4", copy=False))
    return file.getvalue()


def _png(pixels: NDArray[np.bool_ | np.uint8]) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()
