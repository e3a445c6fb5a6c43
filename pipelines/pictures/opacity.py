"""How much each pixel of a picture covers what is behind it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from pipelines.pictures.opening import opened


def read_alpha(path: Path) -> NDArray[np.uint8] | None:
    """From 0 for clear to 255, upright, of a picture whose size has been accepted."""
    with opened(path, "far too large") as image:
        if not image.has_transparency_data:
            return None
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # converting would clip the samples before it compares them
            return np.where(np.asarray(image) == image.info["transparency"], 0, 255).astype(np.uint8)
        return np.asarray(image.convert("RGBA").getchannel("A"))
