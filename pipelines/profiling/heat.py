"""The heat map: each pixel's operations as a colour, from black for none to pale yellow for the most."""

import hashlib
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from pipelines.batch.ledger import Ledger, Owner
from pipelines.colour.luminance import bands

_RAMP = np.array([(0, 0, 0), (70, 20, 120), (190, 50, 90), (250, 140, 20), (255, 255, 190)])
_SIGNATURE = "vecfix heat map"


def heat_png(heat: NDArray[np.int32]) -> bytes:
    levels, most = np.empty(heat.shape, np.uint8), max(1, int(heat.max()))
    for band in bands(heat):
        levels[band] = heat[band].astype(np.int64) * 255 // most
    image = Image.fromarray(levels)
    ramp = [np.interp(np.arange(256), np.linspace(0, 255, len(_RAMP)), channel) for channel in _RAMP.T]
    image.putpalette(np.stack(ramp, axis=1).astype(np.uint8).tobytes())
    notes, file = PngImagePlugin.PngInfo(), BytesIO()
    notes.add_text(_SIGNATURE, _digest(image))
    image.save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def save_heat_map(source: Path, path: Path, heat: NDArray[np.int32], overwrite: bool = False) -> None:
    """Writes a heat map that belongs to `source`. An old one that no record knows is recognised by its signature."""
    content = heat_png(heat)
    with Ledger(path.parent, overwrite, [source]) as ledger:
        ledger.overwrite |= not ledger.is_recorded(path) and _is_untouched_heat_map(path)
        ledger.write(path, content, hashlib.sha256(content).hexdigest(), Owner(source, path.stem))


def _is_untouched_heat_map(path: Path) -> bool:
    try:
        if path.is_symlink() or not path.is_file():
            return False
        with PngImagePlugin.PngImageFile(path) as image:
            return _SIGNATURE in image.info and image.info[_SIGNATURE] == _digest(image)
    except (OSError, SyntaxError, ValueError):  # Pillow raises SyntaxError for a file that is no PNG
        return False


def _digest(image: Image.Image) -> str:
    return hashlib.sha256(bytes(image.getpalette() or []) + image.tobytes()).hexdigest()
