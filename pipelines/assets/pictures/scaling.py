"""Scales pictures by area: each new pixel is the mean of the light that it covers, summed in integers and rounded once.

No weight is negative, so nothing rings. The work goes in bands, so a large photo is never held as light all at once.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.pictures.fitting import Placement, Size, as_stored
from pipelines.assets.pictures.light import OPAQUE, LinearImage, linear_light
from pipelines.assets.pictures.raster import Box, Raster, rescaled
from pipelines.assets.pictures.spaces import ColourSpace
from pipelines.colour.luminance import WHITE, luminance

_BAND_PIXELS = 1 << 18
_COVER_BITS = 14  # Alpha has this many, so that its product with light fits 32 bits.

_Crop = Callable[[Box], NDArray[np.int32]]


def framed_light(
    raster: Raster, space: ColourSpace, orientation: int, placement: Placement, in_colour: bool
) -> NDArray[np.int32]:
    """Returns the frame's raw light, of shape (h, w, 3) or else its luminance, laid over white."""
    width, height = placement.frame
    frame = np.full((height, width, 3 if in_colour else 1), WHITE, np.int32)

    def crop(box: Box) -> NDArray[np.int32]:
        return linear_light(raster.crop(box), space).over_white()

    for target, band in _placed_bands(frame, raster.size, crop, orientation, placement):
        target[...] = np.atleast_3d(band if in_colour else luminance(band))
    return frame if in_colour else frame[..., 0]


def framed_light_and_alpha(
    raster: Raster, space: ColourSpace, orientation: int, placement: Placement, in_colour: bool
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Returns raw light and straight alpha, with clear margins. Alpha weighs the light, so no hidden colour bleeds."""
    width, height = placement.frame
    frame = np.zeros((height, width, 4 if in_colour else 2), np.int32)

    def crop(box: Box) -> NDArray[np.int32]:
        colour, alpha = linear_light(raster.crop(box), space)
        alpha = np.full(colour.shape[:2], OPAQUE, np.uint16) if alpha is None else alpha
        cover = rescaled(alpha, OPAQUE, 1 << _COVER_BITS).astype(np.int32)[..., None]
        return np.dstack([np.atleast_3d(colour) * cover, WHITE * cover])

    for target, band in _placed_bands(frame, raster.size, crop, orientation, placement):
        cover = band[..., -1:]
        light = ((band[..., :-1].astype(np.int64) * WHITE + cover // 2) // np.maximum(cover, 1)).astype(np.int32)
        target[..., :-1] = light if in_colour or light.shape[2] == 1 else luminance(light)[..., None]
        target[..., -1:] = cover + (1 << _COVER_BITS - 1) >> _COVER_BITS
    return frame[..., :3] if in_colour else frame[..., 0], frame[..., -1]


def light_bands(raster: Raster, space: ColourSpace, size: Size) -> Iterator[LinearImage]:
    """Yields a picture at this size, in bands of rows. A clear pixel's colour counts only among other clear ones."""
    if size == raster.size:
        for rows in _runs(0, size[1], size[0]):
            yield linear_light(raster.crop((0, rows.start, size[0], rows.stop)), space)
        return
    most, has_alpha = (1 << _COVER_BITS) - 1, raster.crop((0, 0, 1, 1)).alpha is not None

    def crop(box: Box) -> NDArray[np.int32]:
        colour, alpha = linear_light(raster.crop(box), space)
        if alpha is None:
            return colour
        weight = rescaled(alpha, OPAQUE, most).astype(np.int32)[..., None] + 1
        return np.dstack([np.atleast_3d(colour) * weight, WHITE * weight])

    for band in _scaled_bands(raster.size, crop, Placement(size, size)):
        if not has_alpha:
            yield LinearImage(band, None)
            continue
        weight = band[..., -1:].astype(np.int64)
        light = (band[..., :-1].astype(np.int64) * WHITE + weight // 2) // weight
        alpha = ((weight[..., 0] - WHITE) * OPAQUE + most * WHITE // 2) // (most * WHITE)
        yield LinearImage(light.astype(np.int32), alpha.astype(np.uint16))


def _placed_bands(
    frame: NDArray[np.int32], size: Size, crop: _Crop, orientation: int, placement: Placement
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int32]]]:
    """Yields a view of the frame, and the band of the scaled picture that belongs in it, for each band."""
    # The result is turned by writing it through a view, which saves turning the larger original.
    target, stored, top = as_stored(frame[placement.window], orientation), placement.as_stored(orientation), 0
    for band in _scaled_bands(size, crop, stored):
        yield target[top : top + len(band)], band
        top += len(band)


def _scaled_bands(size: Size, crop: _Crop, placement: Placement) -> Iterator[NDArray[np.int32]]:
    """Yields the visible part of the scaled picture, in bands of rows from the top."""
    (width, height), scaled, visible = size, placement.scaled, placement.visible
    left, top = ((scaled[axis] - visible[axis]) * placement.anchor[axis] // 2 for axis in (0, 1))
    for rows in _runs(top, top + visible[1], max(width, visible[0])):
        if scaled == size:
            yield crop((left, rows.start, left + visible[0], rows.stop))
            continue
        columns = None
        for source in _runs(rows.start * height // scaled[1], -(-rows.stop * height // scaled[1]), width):
            light = np.atleast_3d(crop((0, source.start, width, source.stop)))
            if columns is None:
                columns = np.zeros((len(rows), *light.shape[1:]), np.int64)
            _add_rows(columns, light, rows.start * height - source.start * scaled[1], height, scaled[1])
        assert columns is not None
        sums = _summed_across(columns, np.arange(left, left + visible[0] + 1) * width, scaled[0])
        mean = ((sums + width * height // 2) // (width * height)).astype(np.int32)
        yield mean if mean.shape[2] > 1 else mean[..., 0]


def _runs(top: int, bottom: int, width: int) -> Iterator[range]:
    step = max(1, _BAND_PIXELS // width)
    return (range(row, min(row + step, bottom)) for row in range(top, bottom, step))


def _add_rows(sums: NDArray[np.int64], light: NDArray[np.int32], top: int, height: int, unit: int) -> None:
    """Adds light × overlap to each row of `sums`. Those are `height` tall from `top`, and the light's are `unit` tall.

    With the old picture's side as the one length and the new picture's as the other, all overlaps are whole numbers.
    """
    bottom = len(light) * unit
    for row in range(max(-top // height, 0), min(-((top - bottom) // height), len(sums))):
        start, stop = max(top + row * height, 0), min(top + (row + 1) * height, bottom)
        first, last = start // unit, (stop - 1) // unit
        sums[row] += light[first] * np.int64(min(stop, (first + 1) * unit) - start)
        if last > first:
            sums[row] += light[first + 1 : last].sum(0, np.int64) * unit + light[last] * np.int64(stop - last * unit)


def _summed_across(light: NDArray[np.int64], borders: NDArray[np.int64], unit: int) -> NDArray[np.int64]:
    """Returns the sum of light × overlap between each two neighbouring borders, where a column is `unit` wide."""
    columns = np.minimum(borders // unit, light.shape[1] - 1)
    beyond = ((columns + 1) * unit - borders)[:, None]
    totals = light.cumsum(1).take(columns, 1) * unit - light.take(columns, 1) * beyond  # No total passes 2^58.
    return np.diff(totals, axis=1)
