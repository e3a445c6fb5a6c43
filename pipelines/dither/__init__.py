"""Dithering: from linear light to palette indices. Importing this package loads no numpy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

from pipelines.colour.palettes import BLACK_AND_WHITE, FULL, Palette, as_palette

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

WHITE_LIGHT = (1 << 16,) * 3


class Dither(ABC):
    """Maps raw Q16.16 light, of shape (height, width) or (height, width, 3), to a palette. It can be pickled."""

    palette = BLACK_AND_WHITE

    @abstractmethod
    def indices(self, linear: "NDArray[np.int32]", skip: "NDArray[np.bool_] | None" = None) -> "NDArray[np.uint8]":
        """Returns each pixel's palette index. Those in `skip` neither take nor pass on error, and get any index."""

    def solid(self, light: tuple[int, ...]) -> Any:
        """Returns the index of the colour nearest to this raw red, green and blue, with no dithering."""
        if self.palette == BLACK_AND_WHITE and len(set(light)) == 1:
            return int(2 * light[0] >= WHITE_LIGHT[0])
        return _load("mixing:nearest_index")(self.palette, light)

    def __call__(self, linear: "NDArray[np.int32]") -> "NDArray[np.bool_]":
        return self.bits(self.indices(linear))

    def bits(self, indices: "NDArray[np.uint8]") -> "NDArray[np.bool_]":
        """Views black-and-white indices as booleans, in which True is white."""
        if self.palette != BLACK_AND_WHITE:
            raise ValueError("only a black-and-white dither gives bits")
        return indices.view(bool)


@dataclass(frozen=True)
class Wrapper(Dither):
    """A step before or after another dither."""

    dither: Dither

    @property
    def palette(self) -> Palette:  # type: ignore[override]
        return self.dither.palette

    def solid(self, light: tuple[int, ...]) -> Any:
        return self.dither.solid(light)


_LOCATIONS = {
    "floyd-steinberg": "diffusion:FLOYD_STEINBERG",
    "atkinson": "diffusion:ATKINSON",
    "stucki": "diffusion:STUCKI",
    "bayer": "ordered:BAYER",
    "bayer2": "ordered:BAYER_2",
    "bayer4": "ordered:BAYER_4",
    "bayer8": "ordered:BAYER_8",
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
    @property
    def gamma(self) -> float: ...
    @property
    def palette(self) -> Palette: ...
    @property
    def is_dithered(self) -> bool: ...


def dither_for(scene: DitherSettings) -> Dither:
    """Returns the dither that a still scene asks for."""
    if not scene.is_dithered:
        return named_dither("threshold", palette=scene.palette)
    tone = scene.exposure, scene.contrast, scene.gamma
    if scene.renderer == "classic" and scene.dither is None and scene.palette == BLACK_AND_WHITE:
        return _toned(_load("classic:classic_dither"), *tone)
    return named_dither(scene.dither, *tone, scene.palette)


def named_dither(
    name: str | None = None,
    exposure: float = 0,
    contrast: float = 1,
    gamma: float = 1,
    palette: str | Sequence[Any] = BLACK_AND_WHITE,
) -> Dither:
    """Returns a dither from `NAMES`, applied after `exposure` in stops, `contrast` about mid grey, and `gamma`.

    None names the default. `palette` is a preset's name, a list of colours, or what `load_palette` gives.
    """
    if name is not None and name not in NAMES:
        raise ValueError(f"dither must be one of {', '.join(NAMES)}, not {name!r}")
    return _toned(_with_palette(name or DEFAULT, as_palette(palette)), exposure, contrast, gamma)


def _with_palette(name: str, palette: Palette) -> Dither:
    if palette == FULL:
        return _load("full_colour:FULL_COLOUR")
    table = _load(_LOCATIONS[name])
    if palette == BLACK_AND_WHITE:
        return table
    if name == "threshold":
        return _load("palette_ordered:Nearest")(palette)
    if _LOCATIONS[name].startswith("ordered"):
        return _load("palette_ordered:PaletteOrdered")(table, palette)
    return _load("palette_diffusion:PaletteDiffusion")(table, palette)


def _toned(dither: Dither, exposure: float, contrast: float, gamma: float) -> Dither:
    if (exposure, contrast, gamma) == (0, 1, 1):
        return dither
    return _load("tone:Toned")(dither, exposure, contrast, gamma)


def _load(location: str) -> Any:
    return resolve_name(f"{__name__}.{location}")
