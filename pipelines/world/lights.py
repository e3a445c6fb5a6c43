"""The sources of a world's light, other than surfaces that glow. Colours are linear."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipelines.exact import Triple


@dataclass(frozen=True)
class AmbientLight:
    """It reaches every matte surface, even in shadow."""

    intensity: Triple


@dataclass(frozen=True)
class DistantLight:
    intensity: Triple  # at π, a white surface that faces it is white
    direction: Triple  # to the light, of any length
    angle: float = 0  # from the middle of its disc to the edge, in degrees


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
    radius: float = 0  # of the ball that it shines from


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


@dataclass(frozen=True)
class Panorama:
    """This longitude-latitude picture is compared and hashed by its digest alone."""

    digest: str
    peak: Triple  # the most that it has in each channel
    pixels: NDArray[np.float32] = field(compare=False, repr=False)  # (h, w, 3), or (h, w, 1) if it is grey

    @classmethod
    def of(cls, pixels: NDArray[np.float32]) -> "Panorama":
        pixels = np.ascontiguousarray(pixels[..., :1] if (pixels == pixels[..., :1]).all() else pixels, "<f4")
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.data)
        r, g, b = (float(pixels[..., channel % pixels.shape[2]].max()) for channel in range(3))
        return cls(digest.hexdigest(), (r, g, b), pixels)


@dataclass(frozen=True)
class PictureSky:
    """In each direction, it has what a sphere with that texture has on that side."""

    panorama: Panorama
    tint: Triple  # multiplies it
    rotate: float  # degrees about y

    @property
    def intensity(self) -> Triple:
        """This is the most that it has in each channel."""
        r, g, b = (peak * tint for peak, tint in zip(self.panorama.peak, self.tint, strict=True))
        return r, g, b


Light: TypeAlias = AmbientLight | DistantLight | PointLight | Sky | PictureSky


class Fog(NamedTuple):
    color: Triple
    distance: float  # through this much, 1/e of a thing still shows
    top: float | None  # the y at which it ends
