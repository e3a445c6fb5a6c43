"""The sources of a world's light, other than surfaces that glow. Colours are linear."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pipelines.exact import Triple


@dataclass(frozen=True)
class AmbientLight:
    """It reaches every matte surface, even in shadow."""

    intensity: Triple


@dataclass(frozen=True)
class DistantLight:
    intensity: Triple  # at π, a white surface that faces it is white
    direction: Triple  # to the light, of any length


class Beam(NamedTuple):
    """A spot light fades between two angles from its axis, which are in degrees."""

    axis: Triple  # of unit length, to the light
    inner: float
    outer: float


@dataclass(frozen=True)
class PointLight:
    intensity: Triple  # at a distance of 1
    position: Triple
    beam: Beam | None = None
    range: float | None = None  # it fades to nothing at this distance


@dataclass(frozen=True)
class Sky:
    """A ray that hits nothing sees this. Between the horizon and a pole, it is linear in the direction's y."""

    horizon: Triple
    poles: tuple[Triple, Triple] | None = None  # the zenith and the nadir; None if it is even

    @property
    def intensity(self) -> Triple:
        """This is the most that it has in each channel."""
        r, g, b = map(max, zip(self.horizon, *self.poles or (), strict=True))
        return r, g, b


Light: TypeAlias = AmbientLight | DistantLight | PointLight | Sky


class Fog(NamedTuple):
    color: Triple
    distance: float  # through this much, 1/e of a thing still shows
    top: float | None  # the y at which it ends
