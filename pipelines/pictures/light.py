"""Decoded pixels of any mode as raw Q16.16 linear light, laid over white."""

from bisect import bisect_right
from functools import cache, lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

_ONE = 1 << 16


def linear_light(image: Image.Image) -> NDArray[np.int32]:
    """Of shape (h, w) or (h, w, 3). Integer samples are sRGB unless a profile says otherwise; floats are linear."""
    return _deep_grey(image) if image.mode.startswith(("I", "F")) else _eight_bit(image)


def is_grey(image: Image.Image) -> bool:
    """By its mode alone."""
    return image.mode in ("1", "L", "LA") or image.mode.startswith(("I", "F"))


def ignores_profile(image: Image.Image) -> bool:
    """It has a colour profile, which is damaged or cannot be applied to its kind of pixel."""
    if not image.info.get("icc_profile") or image.mode in ("1", "LAB"):
        return False
    return image.mode.startswith(("I", "F")) or not _profile_transform(image)


def _eight_bit(image: Image.Image) -> NDArray[np.int32]:
    rgba = image.convert("RGBA") if image.has_transparency_data else None
    colours = rgba or image
    if transform := _profile_transform(image):
        colours = transform.apply(colours.convert(transform.input_mode))
    levels = np.asarray(colours.convert("L" if is_grey(image) else "RGB"))
    if rgba is None:
        return _from_srgb(255)[levels]
    alpha = np.asarray(rgba.getchannel("A"))
    darkness = _ONE - _from_srgb(255)
    return _ONE - (darkness[levels] * (alpha if levels.ndim == 2 else alpha[..., None]) + 127) // 255


def _profile_transform(image: Image.Image) -> ImageCms.ImageCmsTransform | None:
    profile = image.info.get("icc_profile")
    if not isinstance(profile, bytes) or image.mode in ("1", "LAB"):
        return None
    return _to_srgb(profile, "L" if is_grey(image) else "CMYK" if image.mode == "CMYK" else "RGB")


@lru_cache(maxsize=4)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Black stays black and white stays white. The optimised table for a single channel is too coarse."""
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION | (ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE)
    srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC
    try:
        return ImageCms.buildTransform(BytesIO(profile), srgb, mode, "RGB", intent, flags)
    except ImageCms.PyCMSError:
        return None


def _deep_grey(image: Image.Image) -> NDArray[np.int32]:
    """Pillow's `convert` would clip these modes to 8 bits."""
    samples = np.asarray(image)
    if image.mode == "F":
        if not (samples.min() >= 0 and samples.max() <= 1):
            raise ValueError("floating-point samples should lie from 0 to 1")
        return np.rint(samples * _ONE).astype(np.int32)
    if samples.min() < 0 or samples.max() > 65535:
        raise ValueError("has more than 16 bits a sample; save it with 8 or 16")
    linear = _from_srgb(65535)[samples]
    if "transparency" in image.info:
        linear[samples == image.info["transparency"]] = _ONE
    return linear


@cache
def _from_srgb(white: int) -> NDArray[np.int32]:
    """The nearest raw value to each level from 0 to `white`, found with integers so that every machine agrees."""
    table = [0]
    scale = (1055 * white) ** 12
    longest_step = 3 * _ONE // white + 1  # the curve's slope stays under 3
    for level in range(1, white + 1):
        if 100_000 * level <= 4045 * white:
            table.append((100 * _ONE * level + 646 * white) // (1292 * white))
        else:
            # The exponent 2.4 is 12/5, so compare fifth powers, of half steps, and take no root.
            fifth_power = (1000 * level + 55 * white) ** 12 * (2 * _ONE) ** 5 // scale
            candidates = range(table[-1], table[-1] + longest_step)
            table.append(candidates[bisect_right(candidates, fifth_power, key=lambda raw: (2 * raw + 1) ** 5)])
    return np.array(table, np.int32)
