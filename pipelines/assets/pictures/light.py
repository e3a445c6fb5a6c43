"""Samples in any colour space as raw Q16.16 linear light, with sRGB's primaries and straight alpha."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ImageCms import ImageCmsTransform

from pipelines.assets.pictures.raster import Samples, rescaled
from pipelines.assets.pictures.spaces import ColourSpace
from pipelines.assets.pictures.transfer import ONE, light_table, srgb

OPAQUE = 65_535


class LinearImage(NamedTuple):
    colour: NDArray[np.int32]  # (h, w) if grey, or else (h, w, 3); from 0 to 1, and not multiplied by alpha
    alpha: NDArray[np.uint16] | None  # (h, w), from 0 for clear to OPAQUE

    def over_white(self) -> NDArray[np.int32]:
        if self.alpha is None:
            return self.colour
        darkness = (ONE - self.colour).view(np.uint32)
        darkness *= self.alpha if darkness.ndim == 2 else self.alpha[..., None]
        darkness += OPAQUE // 2
        darkness //= OPAQUE
        return ONE - darkness.view(np.int32)


def linear_light(samples: Samples, space: ColourSpace) -> LinearImage:
    colour, alpha, maxval = samples
    if colour.dtype.kind == "f":
        light = _quantised(colour, ONE).astype(np.int32)
        alpha = None if alpha is None else _quantised(alpha, OPAQUE).astype(np.uint16)
    else:
        light = _decoded(colour, maxval, space)
        alpha = None if alpha is None else rescaled(alpha, maxval, OPAQUE)
    return LinearImage(light[..., 0] if light.shape[2] == 1 else light, alpha)


def _quantised(values: NDArray[Any], scale: int) -> NDArray[np.float64]:
    if not (values.min() >= 0 and values.max() <= 1):
        raise ValueError("floating-point samples should lie from 0 to 1")
    return np.rint(values.astype(np.float64) * scale)


def _decoded(colour: NDArray[Any], maxval: int, space: ColourSpace) -> NDArray[np.int32]:
    channels = colour.shape[2]
    if space.profile and channels == 1:
        return _grey_table(space.profile, maxval)[colour]
    if space.profile or channels == 4:
        colour, maxval = _to_srgb(rescaled(colour, maxval, 255), space.profile), 255
    black, white = (
        (16 * (maxval + 1) >> 8, 235 * (maxval + 1) >> 8) if space.is_narrow_range and maxval >= 255 else (0, maxval)
    )
    table = light_table(space.transfer, black, white, maxval)
    if space.to_srgb_primaries is None or channels == 1:
        return np.minimum(table, ONE)[colour]
    return ((table[colour] @ space.to_srgb_primaries.T + ONE // 2) >> 16).clip(0, ONE).astype(np.int32)


def _to_srgb(levels: NDArray[np.uint8], profile: ImageCmsTransform | None) -> NDArray[np.uint8]:
    height, width, channels = levels.shape
    image = Image.frombytes({1: "L", 3: "RGB", 4: "CMYK"}[channels], (width, height), levels.tobytes())
    return np.asarray(profile.apply(image) if profile else image.convert("RGB"))


def _grey_table(profile: ImageCmsTransform, maxval: int) -> NDArray[np.int32]:
    """Returns each grey level's light. Pillow applies a profile at 8 bits, so deeper levels are interpolated."""
    ramp = _to_srgb(np.arange(256, dtype=np.uint8).reshape(1, 256, 1), profile)[0, :, 1]
    light = light_table(srgb, 0, 255, 255)[np.append(ramp, ramp[-1])].astype(np.int64)
    below, share = np.divmod(np.arange(maxval + 1) * 255, maxval)
    return ((light[below] * (maxval - share) + light[below + 1] * share + maxval // 2) // maxval).astype(np.int32)
