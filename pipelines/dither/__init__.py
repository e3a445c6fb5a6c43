"""Dithering: from linear light to one bit a pixel. Importing this package loads no numpy; choosing a dither does."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Takes raw Q16.16 light of shape (height, width) or (height, width, 3), and returns True for white.
Dither: TypeAlias = Callable[["NDArray[np.int32]"], "NDArray[np.bool_]"]

_HOMES = {
    "floyd-steinberg": "diffusion:FLOYD_STEINBERG",
    "atkinson": "diffusion:ATKINSON",
    "stucki": "diffusion:STUCKI",
    "bayer": "ordered:BAYER",
    "blue-noise": "ordered:BLUE_NOISE",
    "threshold": "ordered:THRESHOLD",
}
NAMES = tuple(_HOMES)
DEFAULT = "floyd-steinberg"


class DitherSettings(Protocol):
    """The keys of a scene that choose its dither."""

    @property
    def renderer(self) -> str: ...
    @property
    def dither(self) -> str | None: ...
    @property
    def exposure(self) -> float: ...
    @property
    def contrast(self) -> float: ...


def dither_for(scene: DitherSettings) -> Dither:
    """The dither that a still scene asks for. It can be pickled."""
    if scene.renderer == "classic" and scene.dither is None:
        return _toned("classic:classic_dither", scene.exposure, scene.contrast)
    return named_dither(scene.dither, scene.exposure, scene.contrast)


def named_dither(name: str | None = None, exposure: float = 0, contrast: float = 1) -> Dither:
    """One of `NAMES`, or the default for None, after `exposure` in stops and `contrast` about mid grey."""
    if name is not None and name not in NAMES:
        raise ValueError(f"dither must be one of {', '.join(NAMES)}, not {name!r}")
    return _toned(_HOMES[name or DEFAULT], exposure, contrast)


def _toned(home: str, exposure: float, contrast: float) -> Dither:
    dither = resolve_name(f"{__name__}.{home}")
    if exposure == 0 and contrast == 1:
        return dither
    from pipelines.dither.tone import Toned

    return Toned(dither, exposure, contrast)
