"""A picture from an array that a program has made."""

import numpy as np

from pipelines.assets.pictures.light import LinearImage, linear_light
from pipelines.assets.pictures.raster import Samples
from pipelines.assets.pictures.spaces import SRGB
from pipelines.limits import MAX_PICTURE_PIXELS, MAX_SIDE


def light_of(array: np.ndarray) -> LinearImage:
    """Floats and booleans are linear light, and unsigned integers are sRGB. Raises `ValueError`."""
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] not in (1, 3, 4):
        raise ValueError(f"a picture's array should have shape (h, w), (h, w, 3) or (h, w, 4), not {array.shape}")
    height, width = array.shape[:2]
    if max(width, height) > MAX_SIDE or width * height > MAX_PICTURE_PIXELS:
        raise ValueError(f"{width}x{height} is past the limit of {MAX_SIDE:,} a side and {MAX_PICTURE_PIXELS:,} pixels")
    is_srgb = array.dtype.kind == "u" and array.itemsize <= 2
    if not (is_srgb or array.dtype.kind in "fb"):
        raise ValueError(f"a picture's array should hold floats of linear light, or uint8 in sRGB, not {array.dtype}")
    samples = np.atleast_3d(np.asarray(array, np.float32 if array.dtype == bool else None))
    alpha = samples[..., 3] if samples.shape[2] == 4 else None
    return linear_light(Samples(samples[..., :3], alpha, 256**array.itemsize - 1 if is_srgb else 1), SRGB)
