"""A frame holds a rendered picture's linear light and other planes, and derives its other forms on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands, luminance, raw_light
from pipelines.colour.palettes import FULL
from pipelines.colour.srgb import to_rgb, to_srgb
from pipelines.dither import WHITE_LIGHT, Dither
from pipelines.dither.diffusion import FLOYD_STEINBERG
from pipelines.dither.mounting import Inverted, Rotated
from pipelines.image.denoising import GUIDES
from pipelines.image.filters import split
from pipelines.image.finishing import Drawing, Lines, finished
from pipelines.image.overlay import Overlay
from pipelines.image.png import encode_png
from pipelines.runtime.finish import NO_FINISH
from pipelines.runtime.program import Program
from vecfix import Fix, Vec3
from vecfix.value import Value


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays are indexed [y, x] from the top left, and are read-only because every export shares them."""

    linear: Fix  # The shape is (height, width), or (height, width, 3) in colour.
    dither: Dither = field(default=FLOYD_STEINBERG, repr=False)
    planes: Mapping[str, Value] = field(default_factory=dict, repr=False)  # Each is shaped as `linear` is.
    alpha: Fix | None = field(default=None, repr=False)  # Alpha is straight, and an opaque frame has None.
    lines: Lines | None = field(default=None, repr=False)  # These pixels of `linear` are not dithered.
    captions: Overlay | None = field(default=None, repr=False)  # They are in no plane, nor `linear` or `alpha`.
    drawing: Drawing | None = field(default=None, repr=False)  # A look's, which is dithered in place of `linear`.
    _forms: dict[str, NDArray[Any]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.linear, Fix | Vec3):
            raise TypeError(f"a Frame is made from a Fix, such as Fix(array), not {type(self.linear).__name__}")
        size = raw_light(self.linear.raw).shape[:2]
        for name, plane in self.planes.items():
            if plane.raw.shape[:2] != size:
                raise ValueError(f"plane {name!r} has the shape {plane.raw.shape}, but the light has {size}")
        if self.alpha is not None and not (isinstance(self.alpha, Fix) and self.alpha.raw.shape == size):
            raise ValueError(f"alpha must be a Fix of the light's shape, {size}")

    @classmethod
    def of(
        cls, program: Program, traced: NDArray[np.int32], dither: Dither, engine: str = "fused", workers: int = 1
    ) -> "Frame":
        """Makes a frame from a program's whole output. The planes are views of that, and `engine` runs its filters."""
        planes = {name: plane for name, plane in split(traced, program.planes).items() if name not in GUIDES}
        light, alpha, lines, drawing = planes.pop("light").raw, None, None, None
        if program.finish != NO_FINISH:
            light, alpha, lines, drawing = finished(program, traced, engine, workers)
        captions = Overlay.of(program.finish.captions, (light.shape[1], light.shape[0]))
        cover = None if alpha is None else Fix.adopt(alpha)
        return cls(Fix.adopt(light), dither, planes, cover, lines, captions, drawing)

    def rotated(self, degrees: int) -> "Frame":
        """Returns the frame turned clockwise by a multiple of 90 degrees, with the same dots."""
        if degrees % 90:
            raise ValueError(f"a frame turns by a multiple of 90 degrees, not {degrees}")
        if not (turns := int(-degrees // 90 % 4)):
            return self

        def turned(value: Any) -> Any:
            kind = Fix if isinstance(value, Vec3) else type(value)
            return None if value is None else kind.adopt(np.rot90(value.raw, turns))

        planes = {name: turned(plane) for name, plane in self.planes.items()}
        lines = self.lines and self.lines._replace(mask=np.rot90(self.lines.mask, turns))
        drawing = self.drawing and Drawing._make(a if a is None else np.rot90(a, turns) for a in self.drawing)
        captions = self.captions and self.captions.rotated(turns)
        dither = Rotated(self.dither, turns)
        return Frame(turned(self.linear), dither, planes, turned(self.alpha), lines, captions, drawing)

    def inverted(self) -> "Frame":
        """Returns a frame with the negative of its dithered picture. Raises `ValueError` unless the palette is grey."""
        return replace(self, dither=Inverted(self.dither))

    @property
    def is_grey(self) -> bool:
        """True if `gray` shows all that `rgb` does."""
        return self.linear.raw.ndim == 2 and (not self.captions or self.captions.is_grey)

    @property
    def gray(self) -> NDArray[np.uint8]:
        """Returns the 8-bit sRGB of the luminance, before dithering."""
        return self._once("gray", lambda linear: self._captioned(_gray(linear), _solid(_gray)))

    @property
    def rgb(self) -> NDArray[np.uint8]:
        """Returns 8-bit sRGB of shape (height, width, 3). A grey frame has three equal channels."""
        return self._once("rgb", lambda linear: self._captioned(to_rgb(linear), _solid(to_rgb)))

    @property
    def indices(self) -> NDArray[np.uint8]:
        """Returns the dithered picture as indices into `dither.palette`. A clear pixel has the nearest to white."""
        if self.dither.palette == FULL:
            raise ValueError("palette full has no indices; use `pixels`")
        return self._once("dithered", self._dithered_with_captions)

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """Returns the dithered picture as 8-bit sRGB of shape (height, width, 3)."""
        if self.dither.palette == FULL:
            return self._once("dithered", self._dithered_with_captions)
        return self._once("pixels", lambda _: np.array(self.dither.palette, np.uint8).take(self.indices, axis=0))

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Returns True where the dithered picture is opaque: in captions, and where its alpha is a half or more."""
        if (alpha := self.alpha) is None:
            return np.broadcast_to(True, self.linear.raw.shape[:2])
        return self._once("mask", lambda _: self._captioned(self._is_opaque(alpha), lambda _: True))

    @property
    def bits(self) -> NDArray[np.bool_]:
        """Returns the picture of a black-and-white dither, in which True is white."""
        return self._once("bits", lambda _: self.dither.bits(self.indices))

    def with_alpha(self, levels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Returns `gray` or `rgb`, with 8-bit alpha as one more channel if the frame has alpha."""
        if self.alpha is None:
            return levels
        alpha = (self.alpha.raw.clip(0, WHITE) * 255 + WHITE // 2 >> 16).astype(np.uint8)
        return np.dstack([levels, self._captioned(alpha, lambda _: 255)])

    def _repr_png_(self) -> bytes:
        """Jupyter shows the picture before dithering, which a browser's scaling would spoil."""
        return encode_png(self.with_alpha(self.gray if self.is_grey else self.rgb))

    def _is_opaque(self, alpha: Fix) -> NDArray[np.bool_]:
        """A look may give its own alpha."""
        return (alpha.raw if self.drawing is None or self.drawing.alpha is None else self.drawing.alpha) >= WHITE // 2

    def _dithered(self, linear: NDArray[np.int32]) -> NDArray[np.uint8]:
        linear = self.drawing.light if self.drawing else linear
        solids = [self.lines] if self.lines else []
        if self.alpha is not None:
            solids.append(Lines(~self._is_opaque(self.alpha), WHITE_LIGHT))
        if not (solids := [solid for solid in solids if solid.mask.any()]):
            return self.dither.indices(linear)
        indices = self.dither.indices(linear, np.logical_or.reduce([solid.mask for solid in solids]))
        for mask, light in solids:
            indices[mask] = self.dither.solid(light)
        return indices

    def _dithered_with_captions(self, linear: NDArray[np.int32]) -> NDArray[np.uint8]:
        """Captions come after the dither, so one that moves disturbs no dot around it."""
        return self._captioned(self._dithered(linear), self.dither.solid)

    def _captioned(self, picture: NDArray[Any], value_of: Callable[[tuple[int, ...]], Any]) -> NDArray[Any]:
        return self.captions.over(picture, value_of) if self.captions else picture

    def _once(self, name: str, derive: Callable[[NDArray[np.int32]], NDArray[Any]]) -> NDArray[Any]:
        """Returns a read-only array, derived on first use. Threads that race here get the same one."""
        if name not in self._forms:
            form = derive(self.linear.raw)
            form.flags.writeable = False
            self._forms.setdefault(name, form)
        return self._forms[name]


def _solid(encode: Callable[[NDArray[np.int32]], NDArray[np.uint8]]) -> Callable[[tuple[int, ...]], Any]:
    """Makes an encoder of pictures into one of a single red, green and blue."""
    return lambda light: encode(np.array([[light]], np.int32))[0, 0]


def _gray(linear: NDArray[np.int32]) -> NDArray[np.uint8]:
    gray = np.empty(linear.shape[:2], np.uint8)
    for band in bands(linear):
        gray[band] = to_srgb(luminance(linear[band]))
    return gray
