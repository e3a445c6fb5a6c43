"""Dithers for a display that is mounted on its side, or that shows a negative."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.palettes import describe, is_grey
from pipelines.dither import Wrapper


@dataclass(frozen=True)
class Rotated(Wrapper):
    """Dithers turned light upright, so that turning moves the dots and changes none."""

    turns: int  # quarters, anticlockwise

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        upright = np.rot90(linear, -self.turns), None if skip is None else np.rot90(skip, -self.turns)
        return np.ascontiguousarray(np.rot90(self.dither.indices(*upright), self.turns))


@dataclass(frozen=True)
class Inverted(Wrapper):
    """Swaps the darkest grey with the lightest, and so on inward."""

    def __post_init__(self) -> None:
        if not is_grey(self.palette):
            raise ValueError(f"only black, white and greys can be inverted, not {describe(self.palette)}")

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        return self._opposites[self.dither.indices(linear, skip)]

    def solid(self, light: tuple[int, ...]) -> Any:
        return self._opposites[self.dither.solid(light)]

    @property
    def _opposites(self) -> NDArray[np.uint8]:
        greys = sorted(set(self.palette))
        return np.array([self.palette.index(greys[-1 - greys.index(grey)]) for grey in self.palette], np.uint8)
