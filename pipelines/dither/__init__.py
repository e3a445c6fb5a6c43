"""Dithering: from linear light to palette indices. Importing this package loads no numpy."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Palette = tuple[tuple[int, int, int], ...]  # 8-bit sRGB
BLACK_AND_WHITE: Palette = (0, 0, 0), (255, 255, 255)


class Dither(ABC):
    """Picklable. It takes raw Q16.16 light of shape (height, width) or (height, width, 3)."""

    palette = BLACK_AND_WHITE

    @abstractmethod
    def indices(self, linear: "NDArray[np.int32]") -> "NDArray[np.uint8]":
        """Each pixel's place in `palette`."""

    def __call__(self, linear: "NDArray[np.int32]") -> "NDArray[np.bool_]":
        return self.bits(self.indices(linear))

    def bits(self, indices: "NDArray[np.uint8]") -> "NDArray[np.bool_]":
        """A view of black-and-white indices in which True is white."""
        if self.palette != BLACK_AND_WHITE:
            raise ValueError("only a black-and-white dither gives bits")
        return indices.view(bool)


_LOCATIONS = {
    "floyd-steinberg": "diffusion:FLOYD_STEINBERG",
    "atkinson": "diffusion:ATKINSON",
    "stucki": "diffusion:STUCKI",
    "bayer": "ordered:BAYER",
    "blue-noise": "ordered:BLUE_NOISE",
    "threshold": "ordered:THRESHOLD",
}
NAMES = tuple(_LOCATIONS)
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
    """The dither that a still scene asks for."""
    if scene.renderer == "classic" and scene.dither is None:
        return _toned("classic:classic_dither", scene.exposure, scene.contrast)
    return named_dither(scene.dither, scene.exposure, scene.contrast)


def named_dither(name: str | None = None, exposure: float = 0, contrast: float = 1) -> Dither:
    """One of `NAMES`, or the default for None, after `exposure` in stops and `contrast` about mid grey."""
    if name is not None and name not in NAMES:
        raise ValueError(f"dither must be one of {', '.join(NAMES)}, not {name!r}")
    return _toned(_LOCATIONS[name or DEFAULT], exposure, contrast)


def _toned(location: str, exposure: float, contrast: float) -> Dither:
    dither = resolve_name(f"{__name__}.{location}")
    if exposure == 0 and contrast == 1:
        return dither
    return resolve_name(f"{__name__}.tone:Toned")(dither, exposure, contrast)
