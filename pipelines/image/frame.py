"""A rendered picture: its linear light, and the forms derived from it on first use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import bands, luminance, raw_light
from pipelines.colour.srgb import to_srgb
from pipelines.dither import Dither
from pipelines.dither.diffusion import FLOYD_STEINBERG
from pipelines.image.png import encode_png
from vecfix import Fix, Vec3


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays are indexed [y, x] from the top left, and are read-only because every export shares them."""

    linear: Fix  # of shape (height, width), or (height, width, 3) in colour
    dither: Dither = field(default=FLOYD_STEINBERG, repr=False)
    _forms: dict[str, NDArray[Any]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.linear, Fix | Vec3):
            raise TypeError(f"a Frame is made from a Fix, such as Fix(array), not {type(self.linear).__name__}")
        raw_light(self.linear.raw)

    @property
    def gray(self) -> NDArray[np.uint8]:
        """8-bit sRGB of the luminance, before dithering."""
        return self._once("gray", _gray)

    @property
    def rgb(self) -> NDArray[np.uint8]:
        """8-bit sRGB of shape (height, width, 3). A grey frame has three equal channels."""
        return self._once("rgb", _rgb)

    @property
    def bits(self) -> NDArray[np.bool_]:
        """The dithered picture; True is white."""
        return self._once("bits", self.dither)

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it: before dithering, which a browser's scaling would spoil."""
        return encode_png(self.rgb if self.linear.raw.ndim == 3 else self.gray)

    def _once(self, name: str, derive: Callable[[NDArray[np.int32]], NDArray[Any]]) -> NDArray[Any]:
        """Python 3.11's `cached_property` has one lock for all frames. Threads that race here get the same array."""
        if name not in self._forms:
            form = derive(self.linear.raw)
            form.flags.writeable = False
            self._forms.setdefault(name, form)
        return self._forms[name]


def _gray(linear: NDArray[np.int32]) -> NDArray[np.uint8]:
    gray = np.empty(linear.shape[:2], np.uint8)
    for band in bands(linear):
        gray[band] = to_srgb(luminance(linear[band]))
    return gray


def _rgb(linear: NDArray[np.int32]) -> NDArray[np.uint8]:
    rgb = np.empty((*linear.shape[:2], 3), np.uint8)
    for band in bands(linear):
        rgb[band] = np.atleast_3d(to_srgb(linear[band]))
    return rgb
