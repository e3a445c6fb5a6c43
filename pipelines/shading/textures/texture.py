"""The interface of a kind of texture, and what the kinds share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.primitives import Primitives
from pipelines.geometry.rays import Hit, Ray
from pipelines.geometry.triangles import Weights
from pipelines.memo import Memo
from pipelines.shading.faces import Painted
from pipelines.shading.spectrum import Spectrum
from pipelines.shading.textures.footprint import Footprint
from pipelines.world.materials import Material
from vecfix import Fix, Int32, add, mul, product


class Slots(NamedTuple):
    """A kind's tables are built from this. Each material has the same number of slots, one after another."""

    textures: Sequence[tuple[Material, Any] | None]  # in each slot; None unless it holds one of this kind
    channels: slice  # of red, green, blue and alpha
    is_filtered: bool
    painted: Sequence[Painted]
    is_on_solids: bool  # some image lies on a shape that is no mesh
    zoom: int
    memo: Memo
    is_general: bool  # the tables must serve any texture of the kind, and there may be none


class Context(NamedTuple):
    """A texture is evaluated at this place, as at pbrt's `TextureEvalContext`."""

    primitives: Primitives
    place: SurfaceInteraction | tuple[Ray, Hit]  # an alpha test works the first out only if a texture asks
    face: Int32  # among those that are painted, or -1
    weights: Weights
    footprint: Footprint | None

    def interaction(self) -> SurfaceInteraction:
        place = self.place
        return SurfaceInteraction.of(self.primitives, *place) if isinstance(place, tuple) else place


class Kind(ABC):
    """One of these holds all of a scene's textures of one kind."""

    @classmethod
    @abstractmethod
    def of(cls, slots: Slots) -> Self: ...

    @abstractmethod
    def evaluate(self, slot: Int32, context: Context) -> Spectrum:
        """Returns a `Fix` or a `Vec3`, for one channel or three, from 0 to 1."""

    @property
    def needs_footprint(self) -> bool:
        return False

    def for_only(self, names: tuple[str, ...]) -> Self:
        """May return a copy that has less code, but serves only the textures of these names."""
        return self


class Frequency(NamedTuple):
    """This is one over a period, with 32 fraction bits. Dividing by a `Fix` 0.1 would drift a period in 1,600 units."""

    high: Fix
    low: Fix  # the next 16 bits

    @classmethod
    def of(cls, periods: Any) -> "Frequency":
        steps = np.rint(2**32 / np.clip(periods, 2**-14, None)).astype(np.int64)
        return cls(Fix.from_raw(steps >> 16), Fix.from_raw(steps & 0xFFFF))

    def phase(self, distance: Fix, unit: Int32) -> Int32:
        """Returns the low 32 bits of `distance × unit / period` in Q16.16. Bit 16 is set in every second period."""
        coarse = product(distance, self.high).narrow(rounding="floor", overflow="wrap")
        rest = product(distance, self.low).narrow(31, rounding="floor", overflow="wrap") >> 1
        return mul(add(coarse, rest, overflow="wrap").steps, unit, overflow="wrap")


def interpolated(corners: Sequence[Fix], weights: Weights) -> Fix:
    a, b, c = map(product, corners, weights)
    return (a + b + c).narrow(q30.BITS, rounding="nearest", overflow="saturate")
