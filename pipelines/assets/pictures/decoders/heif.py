"""The primary picture of a HEIF or HEIC file, through libheif, which also crops it and turns it upright."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from pipelines.assets.pictures.decoders import SEVERAL_PAGES, TRUNCATED, Header
from pipelines.assets.pictures.raster import Raster, Samples
from pipelines.assets.pictures.spaces import from_code_points

try:
    import pillow_heif
except ImportError as error:
    raise ValueError("HEIC and HEIF files need the extra `heic`: pip install 'vecfix[heic]'") from error

# Video encoders label photos with the codes of BT.709 and BT.601, and viewers show those as sRGB.
_VIDEO_PRIMARIES, _VIDEO_TRANSFERS, _UNSPECIFIED = (5, 6), (1, 6), 2


def read_header(file: BinaryIO) -> Header:
    pictures = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    picture = pictures[pictures.primary_index]
    is_grey = picture.mode.startswith(("L", "I"))
    header = Header(picture.size, _rasters(picture), is_grey, warnings=[SEVERAL_PAGES] * (len(pictures) > 1))
    if codes := picture.info.get("nclx_profile"):  # its range is that of the YCbCr, which libheif has undone
        primaries, transfer = codes["color_primaries"], codes["transfer_characteristics"]
        primaries = _UNSPECIFIED if primaries in _VIDEO_PRIMARIES else primaries
        header.set_space(from_code_points(primaries, _UNSPECIFIED if transfer in _VIDEO_TRANSFERS else transfer))
    header.set_profile(picture.info.get("icc_profile"), 1 if is_grey else 3)
    return header


def _rasters(picture: pillow_heif.HeifImage) -> Iterator[Raster]:
    try:
        picture.load()
    except EOFError as error:
        raise ValueError(f"{TRUNCATED} or damaged") from error
    pixels = np.asarray(picture)
    maxval = 255 if pixels.dtype == np.uint8 else (1 << picture.info["bit_depth"]) - 1
    if picture.premultiplied_alpha:
        yield Raster.of(pixels, lambda part: Samples.of(part, maxval).unpremultiplied())
    else:
        yield Raster.plain(pixels, maxval)
