"""Materials as model files give them, in glTF's terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from pipelines.assets.pictures.picture import Picture
from pipelines.assets.pictures.transfer import ONE, light_table, srgb
from pipelines.exact import Triple

Wrap = Literal["repeat", "mirror", "clamp"]

FAINTEST = 1 / 32  # a blended surface is cut away where it is less opaque than this

_SRGB_LEVELS = 255 * 16
_Result = TypeVar("_Result")


class TextureMap(NamedTuple):
    """A picture, and how it lies on faces. (0, 0) is its top left corner and (1, 1) its bottom right."""

    picture: Picture
    uv_set: int = 0
    transform: tuple[tuple[float, float], ...] = ((1, 0), (0, 1), (0, 0))  # where u and v go, and the origin
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    is_nearest: bool = False  # when magnified


@dataclass(frozen=True)
class FileMaterial:
    """Each map multiplies its factors. Vertex colours multiply `color` and `opacity`."""

    name: str = ""  # empty for one that only carries vertex colours or a texture
    color: Triple = (1, 1, 1)
    color_map: TextureMap | None = None
    opacity: float = 1
    opacity_map: TextureMap | None = None  # by its picture's alpha
    cutoff: float = 0  # less opacity than this is a hole
    is_blended: bool = False  # what is not a hole is as clear as its opacity says
    emit: Triple = (0, 0, 0)
    emit_map: TextureMap | None = None
    metal: float = 0
    roughness: float = 0
    finish_map: TextureMap | None = None  # roughness in green and metal in blue
    glass: float = 0
    ior: float = 1.5
    is_unlit: bool = False

    @property
    def uv_sets(self) -> set[int]:
        return {each.uv_set for each in (self.color_map, self.opacity_map, self.emit_map, self.finish_map) if each}

    def blended(self, has_vertex_alpha: bool = False) -> "FileMaterial":
        """With alpha blending, or with just a cut-out if no part of it is partly clear."""
        mask = self.opacity_map.picture if self.opacity_map else None
        if self.opacity < 1 or has_vertex_alpha or (mask and _is_partly_clear(mask)):
            return replace(self, cutoff=FAINTEST, is_blended=True)
        return replace(self, cutoff=0.5) if mask and mask.alpha is not None else self


def once_for_each_picture(function: Callable[[Picture], _Result]) -> Callable[[Picture], _Result]:
    """Thousands of materials may share one large picture."""
    results: WeakKeyDictionary[Picture, _Result] = WeakKeyDictionary()
    return lambda picture: results[picture] if picture in results else results.setdefault(picture, function(picture))


@once_for_each_picture
def _is_partly_clear(picture: Picture) -> bool:
    return picture.alpha is not None and bool(((picture.alpha > 0) & (picture.alpha < 65_535)).any())


def from_srgb(levels: np.ndarray) -> np.ndarray:
    """Linear RGBA from rows of encoded RGB, both from 0 to 1."""
    steps = np.rint(np.nan_to_num(levels).clip(0, 1) * _SRGB_LEVELS).astype(np.intp)
    light = light_table(srgb, 0, _SRGB_LEVELS, _SRGB_LEVELS)[steps] / ONE
    return np.column_stack([light, np.ones(len(light))]).astype(np.float32)


def share(value: float) -> float:
    """Clamped to 0..1, and 0 if it is not a number."""
    return min(value, 1.0) if value > 0 else 0.0
