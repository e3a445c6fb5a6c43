"""Reading the picture of a sky, which alone may be brighter than white."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.pictures.decoders import radiance
from pipelines.assets.pictures.reader import PictureReader, size_limits
from pipelines.assets.pictures.reading import first_frame
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS
from pipelines.world.lights import Panorama

_MOST_TEXELS = 4096 * 2048
_HALF = np.float32(0.5)


def read_panorama(path: Path) -> Panorama:
    try:
        pixels = _radiance_pixels(path)
    except (OSError, ValueError) as error:
        raise PipelineError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if pixels is None:
        light = first_frame(PictureReader(path, MAX_PICTURE_PIXELS), path).over_white()
        pixels = np.atleast_3d(light).astype(np.float32) / np.float32(65536)
    while pixels[..., 0].size > _MOST_TEXELS and not any(side % 2 for side in pixels.shape[:2]):
        pixels = pixels[::2] * _HALF + pixels[1::2] * _HALF
        pixels = pixels[:, ::2] * _HALF + pixels[:, 1::2] * _HALF
    return Panorama.of(pixels)


def _radiance_pixels(path: Path) -> NDArray[np.float32] | None:
    """Returns None for anything but a Radiance file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if file.read(len(radiance.SIGNATURE)) == radiance.SIGNATURE:
            file.seek(0)
            return radiance.read_pixels(file, MAX_PICTURE_PIXELS, size_limits(MAX_PICTURE_PIXELS))
    if path.suffix.lower() == ".exr":
        raise ValueError("vecfix does not read OpenEXR files; export it as Radiance HDR")
    if path.suffix.lower() == ".hdr":
        raise ValueError("not a Radiance HDR picture, which starts with #?RADIANCE")
    return None
