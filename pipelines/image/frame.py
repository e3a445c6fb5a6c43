"""A rendered picture: its linear light, its other planes, and the forms derived from it on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import bands, luminance, raw_light
from pipelines.colour.srgb import to_srgb
from pipelines.dither import Dither
from pipelines.dither.diffusion import FLOYD_STEINBERG
from pipelines.image.png import encode_png
from pipelines.runtime.program import Program
from vecfix import Fix, Vec3
from vecfix.value import Value


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays are indexed [y, x] from the top left, and are read-only because every export shares them."""

    linear: Fix  # of shape (height, width), or (height, width, 3) in colour
    dither: Dither = field(default=FLOYD_STEINBERG, repr=False)
    planes: Mapping[str, Value] = field(default_factory=dict, repr=False)  # by name, shaped as `linear` is
    _forms: dict[str, NDArray[Any]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.linear, Fix | Vec3):
            raise TypeError(f"a Frame is made from a Fix, such as Fix(array), not {type(self.linear).__name__}")
        size = raw_light(self.linear.raw).shape[:2]
        for name, plane in self.planes.items():
            if plane.raw.shape[:2] != size:
                raise ValueError(f"plane {name!r} has the shape {plane.raw.shape}, but the light has {size}")

    @classmethod
    def of(cls, program: Program, traced: NDArray[np.int32], dither: Dither) -> "Frame":
        """From a program's output for the whole frame. The planes are views of it."""
        widths = [plane.channels for plane in program.planes]
        starts = list(accumulate(widths, initial=program.channels - sum(widths)))[:-1]  # the light comes first
        parts = np.split(np.atleast_3d(traced), starts, axis=2)
        light, *raws = (part[..., 0] if part.shape[2] == 1 else part for part in parts)
        planes = {plane.name: plane.type.adopt(raw) for plane, raw in zip(program.planes, raws, strict=True)}
        return cls(Fix.adopt(light), dither, planes)

    @property
    def gray(self) -> NDArray[np.uint8]:
        """8-bit sRGB of the luminance, before dithering."""
        return self._once("gray", _gray)

    @property
    def rgb(self) -> NDArray[np.uint8]:
        """8-bit sRGB of shape (height, width, 3). A grey frame has three equal channels."""
        return self._once("rgb", _rgb)

    @property
    def indices(self) -> NDArray[np.uint8]:
        """The dithered picture, as indices into `dither.palette`."""
        return self._once("indices", self.dither.indices)

    @property
    def bits(self) -> NDArray[np.bool_]:
        """The dithered picture, of a black-and-white dither; True is white."""
        return self._once("bits", lambda _: self.dither.bits(self.indices))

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
