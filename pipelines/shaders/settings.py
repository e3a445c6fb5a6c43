"""The size, length and look of a shader's animation."""

from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from pipelines import dither
from pipelines.assets.palettes import load_palette
from pipelines.colour.palettes import BLACK_AND_WHITE
from pipelines.limits import MAX_CONTRAST, MAX_FPS, MAX_GAMMA, MAX_SAMPLES, MAX_SIDE, MAX_STOPS, MIN_FPS, MIN_GAMMA
from vecfix import Fix
from vecfix.primitives import MAX, ONE

_FIX_END = MAX // ONE + 1  # the first whole number that `pixel.frame`, a Fix, cannot hold
_RANGES = {
    "fps": (MIN_FPS, MAX_FPS),
    "exposure": (-MAX_STOPS, MAX_STOPS),
    "contrast": (0, MAX_CONTRAST),
    "gamma": (MIN_GAMMA, MAX_GAMMA),
}
_COUNTS = {"samples": MAX_SAMPLES, "pixel_size": MAX_SIDE}


class SettingError(ValueError):
    def __init__(self, name: str, wanted: str, found: object, cause: Exception | None = None) -> None:
        super().__init__(f"{name}: {cause}" if cause else f"{name} must be {wanted}, not {found!r:.60}")
        self.name = name


@dataclass(frozen=True)
class Settings:
    size: tuple[int, int] = (512, 256)
    frames: int | None = None  # without it, a batch draws one frame, and a shader that moves plays without end
    fps: float = 25
    dither: str | None = None
    exposure: float = 0
    contrast: float = 1
    gamma: float = 1
    palette: Any = BLACK_AND_WHITE  # anything that `load_palette` takes; then its result
    transparent: bool = False
    samples: int = 1
    pixel_size: int = 1
    overflow: str = "raise"

    def __post_init__(self) -> None:
        is_pair = isinstance(self.size, tuple | list) and len(self.size) == 2
        if not is_pair or not all(_is_number(side, Integral, 1, MAX_SIDE) for side in self.size):
            raise SettingError("size", f"(width, height), whole numbers from 1 to {MAX_SIDE}", self.size)
        object.__setattr__(self, "size", tuple(map(int, self.size)))
        for name, (low, high) in _RANGES.items():
            if not _is_number(getattr(self, name), Real, low, high):
                raise SettingError(name, f"a number from {low} to {high}", getattr(self, name))
            object.__setattr__(self, name, float(getattr(self, name)))
        if self.frames is not None:
            if not _is_number(self.frames, Integral, 1, self.most_frames):
                raise SettingError("frames", f"a whole number from 1 to {self.most_frames} {self._reason}", self.frames)
            object.__setattr__(self, "frames", int(self.frames))
        for name, most in _COUNTS.items():
            if not _is_number(getattr(self, name), Integral, 1, most):
                raise SettingError(name, f"a whole number from 1 to {most}", getattr(self, name))
            object.__setattr__(self, name, int(getattr(self, name)))
        if self.overflow not in ("raise", "saturate"):
            raise SettingError("overflow", '"raise" or "saturate"', self.overflow)
        if self.dither not in (None, *dither.NAMES):
            raise SettingError("dither", f"one of {', '.join(dither.NAMES)}", self.dither)
        if not isinstance(self.transparent, bool):
            raise SettingError("transparent", "true or false", self.transparent)
        try:
            object.__setattr__(self, "palette", load_palette(self.palette))
        except ValueError as error:
            raise SettingError("palette", "a palette", self.palette, error) from error

    def clock(self, frame: int) -> tuple[Fix, Fix]:
        """Returns `pixel.frame` and `pixel.time`."""
        if not _is_number(frame, Integral, 0, self.most_frames - 1):
            raise SettingError("frame", f"a whole number from 0 to {self.most_frames - 1} {self._reason}", frame)
        return Fix(frame), Fix.from_raw(round(int(frame) * ONE / self._rate))

    @property
    def _rate(self) -> Fraction:
        """The frame rate as it was written, so that 0.1 is exactly a tenth."""
        return Fraction(str(self.fps))

    @property
    def most_frames(self) -> int:
        return min(_FIX_END, MAX * self._rate // ONE + 1)

    @property
    def _reason(self) -> str:
        return f"at {self.fps:g} fps (pixel.frame and pixel.time must stay under {_FIX_END})"


def _is_number(value: Any, kind: type, low: float, high: float) -> bool:
    return not isinstance(value, bool) and isinstance(value, kind) and low <= value <= high  # type: ignore[operator]
