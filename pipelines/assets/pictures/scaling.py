"""Scaling by area: each new pixel is the mean of the light that it covers, summed in integers and rounded once.

No weight is negative, so nothing rings. The work goes in bands, so a large photo is never held as light all at once.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.pictures.fitting import Placement, Size, as_stored
from pipelines.assets.pictures.light import OPAQUE, linear_light
from pipelines.assets.pictures.raster import Box, Raster, rescaled
from pipelines.assets.pictures.spaces import ColourSpace
from pipelines.colour.luminance import WHITE, luminance
from vecfix.native import native

_BAND_PIXELS = 1 << 18
_COVER_BITS = 14  # of alpha, so that its product with light fits 32 bits

_Crop = Callable[[Box], NDArray[np.int32]]


def framed_light(
    raster: Raster, space: ColourSpace, orientation: int, placement: Placement, in_colour: bool
) -> NDArray[np.int32]:
    """The frame's raw light, of shape (h, w, 3) or else its luminance, laid over white."""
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
    """The same with straight alpha, and clear margins. Light is weighted by alpha, so no hidden colour bleeds out."""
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


def _placed_bands(
    frame: NDArray[np.int32], size: Size, crop: _Crop, orientation: int, placement: Placement
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int32]]]:
    """Each band of the scaled picture, after the view of the frame that it belongs in."""
    # The result is turned by writing it through a view, which saves turning the larger original.
    target, stored, top = as_stored(frame[placement.window], orientation), placement.as_stored(orientation), 0
    for band in _scaled_bands(size, crop, stored):
        yield target[top : top + len(band)], band
        top += len(band)


def _scaled_bands(size: Size, crop: _Crop, placement: Placement) -> Iterator[NDArray[np.int32]]:
    """The visible part of the scaled picture, in bands of rows from the top."""
    (width, height), scaled, visible = size, placement.scaled, placement.visible
    left, top = ((scaled[axis] - visible[axis]) * placement.anchor[axis] // 2 for axis in (0, 1))
    for rows in _runs(top, top + visible[1], visible[0]):
        if scaled == size:
            yield crop((left, rows.start, left + visible[0], rows.stop))
            continue
        sums = None
        for source in _runs(rows.start * height // scaled[1], -(-rows.stop * height // scaled[1]), width):
            light = np.atleast_3d(crop((0, source.start, width, source.stop)))
            if sums is None:
                sums = np.zeros((len(rows), visible[0], light.shape[2]), np.int64)
            _add_areas(light, source.start, height, sums, np.empty_like(sums[0]), left, rows.start, *scaled)
        assert sums is not None
        mean = ((sums + width * height // 2) // (width * height)).astype(np.int32)
        yield mean if mean.shape[2] > 1 else mean[..., 0]


def _runs(top: int, bottom: int, width: int) -> Iterator[range]:
    step = max(1, _BAND_PIXELS // width)
    return (range(row, min(row + step, bottom)) for row in range(top, bottom, step))


@native
def _add_areas(
    light: NDArray[np.int32],
    first_row: int,
    height: int,
    sums: NDArray[np.int64],
    across: NDArray[np.int64],
    left: int,
    top: int,
    new_width: int,
    new_height: int,
) -> None:
    """Adds light × overlap to `sums`. In units of 1 / (old side × new side), all overlaps are whole numbers.

    `across` is scratch space for one row of `sums`.
    """
    width = light.shape[1]
    rows, columns, channels = sums.shape
    for y in range(len(light)):
        for column in range(columns):
            start = (left + column) * width
            first, last = start // new_width, (start + width - 1) // new_width
            before, after = start - first * new_width, (last + 1) * new_width - start - width
            for channel in range(channels):
                line = light[y, :, channel]
                whole = 0
                for x in range(first, last + 1):
                    whole += line[x]
                across[column, channel] = whole * new_width - line[first] * before - line[last] * after
        start = (first_row + y) * new_height
        for row in range(max(top, start // height), min(top + rows, (start + new_height - 1) // height + 1)):
            overlap = min(start + new_height, (row + 1) * height) - max(start, row * height)
            for column in range(columns):
                for channel in range(channels):
                    sums[row - top, column, channel] += across[column, channel] * overlap
