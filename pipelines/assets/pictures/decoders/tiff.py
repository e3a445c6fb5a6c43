"""TIFF of any depth, through tifffile. Fax, YCbCr and Lab are left to Pillow."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from pipelines.assets.pictures.decoders import SEVERAL_PAGES, TRUNCATED, Header, valid_orientation
from pipelines.assets.pictures.raster import Raster, Samples, rescaled

_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_FOR_PILLOW = (
    *(COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4, COMPRESSION.CCIRLEW),
    *(COMPRESSION.OJPEG, COMPRESSION.THUNDERSCAN),
)
_MAX_SAMPLES = 8  # of a pixel
_DEEPEST = 65_535


def read_header(file: BinaryIO) -> Header | None:
    pages = TiffFile(file).pages
    if not pages:
        raise ValueError(f"{TRUNCATED} or damaged")
    page = pages.first
    ends = (start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends, default=0) > file.seek(0, os.SEEK_END):
        raise ValueError(TRUNCATED)
    is_plain_jpeg = page.compression == COMPRESSION.JPEG and page.bitspersample == 8
    if page.photometric not in _CHANNELS or page.compression in _FOR_PILLOW or is_plain_jpeg:
        return None
    if not _CHANNELS[page.photometric] <= page.samplesperpixel <= _MAX_SAMPLES or page.imagedepth > 1:
        raise ValueError("holds a volume or spectral bands, not a picture")
    if page.dtype is None or page.dtype.kind not in "buif" or not isinstance(page.bitspersample, int):
        raise ValueError("its kind of sample is not supported; save it with 8 or 16 bits a sample")
    channels = 3 if page.photometric == PHOTOMETRIC.PALETTE else _CHANNELS[page.photometric]
    header = Header(
        (page.imagewidth, page.imagelength),
        _rasters(page),
        is_grey=channels == 1,
        orientation=valid_orientation(page.tags.valueof("Orientation")),
        largest_part=(page.tilewidth, page.tilelength),
        warnings=[SEVERAL_PAGES] * pages.is_multipage,
    )
    header.set_profile(page.tags.valueof("InterColorProfile"), channels)
    return header


def _rasters(page: TiffPage) -> Iterator[Raster]:
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, h, w, samples), of which one is 1
    yield Raster.of(planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2), partial(_samples, page))


def _samples(page: TiffPage, stored: NDArray[Any]) -> Samples:
    channels = _CHANNELS[page.photometric]
    extras = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,) * (page.samplesperpixel > channels)
    alpha = next((index for index, kind in enumerate(extras) if kind != EXTRASAMPLE.UNSPECIFIED), None)
    levels, maxval = _levels(stored[..., : channels + (0 if alpha is None else alpha + 1)], page.bitspersample)
    samples = Samples(levels[..., :channels], None if alpha is None else levels[..., -1], maxval)
    if page.photometric == PHOTOMETRIC.PALETTE:
        opacity = None if samples.alpha is None else rescaled(samples.alpha, maxval, 255)
        return Samples(_palette(page)[levels[..., 0]], opacity, 255)
    if alpha is not None and extras[alpha] == EXTRASAMPLE.ASSOCALPHA:
        samples = samples.unpremultiplied()
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return samples._replace(colour=maxval - samples.colour)
    if channels == 4 and levels.dtype.kind == "f":
        raise ValueError("has floating-point CMYK samples; save it as RGB")
    return samples


def _levels(stored: NDArray[Any], bits: int) -> tuple[NDArray[Any], int]:
    if stored.dtype.kind == "f":
        return stored, 1
    maxval = (1 << bits) - 1
    if stored.dtype.kind == "i":
        maxval = min(maxval // 2, _DEEPEST)  # Pillow stores 16-bit grey as signed 32-bit samples
        if stored.min() < 0 or stored.max() > maxval:
            raise ValueError(f"its signed samples should lie from 0 to {maxval:,}")
    if bits > 32 and maxval > _DEEPEST:
        stored, maxval = stored >> bits - 32, (1 << 32) - 1
    return rescaled(stored, maxval, min(maxval, _DEEPEST)), min(maxval, _DEEPEST)


def _palette(page: TiffPage) -> NDArray[np.uint8]:
    """Returns the palette as 8-bit colours. Writers widen those by 257, by 256 or not at all."""
    if page.colormap is None:
        raise ValueError("the file is damaged: its palette is missing")
    return (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
