"""The orthographic views of a sprite, and the cell that holds them. Importing this loads no numpy."""

from dataclasses import dataclass
from typing import NamedTuple

from pipelines import exact

# Degrees above the horizon. From 30, a square that is turned by 45 is twice as wide as it is high.
ELEVATIONS = {"iso": 30.0, "side": 0.0, "top": 90.0}


@dataclass(frozen=True)
class Views:
    """These choose which pictures each model gives, at any scale."""

    view: str | float = "iso"  # a name, or degrees above the horizon
    directions: int = 1
    clips: tuple[str, ...] = ()  # patterns
    shadow: bool = False
    join: bool | None = None  # whether what fills a square is a tile; by default, only if it is flat

    @property
    def elevation(self) -> float:
        return ELEVATIONS[self.view] if isinstance(self.view, str) else self.view

    def turn(self, direction: int) -> float:
        """Returns the degrees about y that the camera and lights move, so that the model seems to go anticlockwise."""
        return -360 * direction / self.directions

    def turned(self, vector: exact.Triple, direction: int) -> exact.Triple:
        return exact.turned(vector, exact.Y, self.turn(direction))

    def axes(self, direction: int) -> exact.Axes:
        """Returns the camera's right, up and forward."""
        tipped = (exact.turned(axis, exact.X, -self.elevation) for axis in (exact.X, exact.Y, (0.0, 0.0, -1.0)))
        around = 45 * (self.view == "iso")
        right, up, forward = (self.turned(exact.turned(axis, exact.Y, around), direction) for axis in tipped)
        return right, up, forward


class Cell(NamedTuple):
    """This is the frame of all of one model's sprites."""

    size: tuple[int, int]
    pivot: tuple[int, int]  # The origin is at this pixel's top left corner.
    scale: float  # pixels for each unit of the file
    front: float  # how far the film is from the origin, in those units
