"""Puts a model into the world, and finds a scale at which Q16.16 can hold it."""

import json
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.extent import Extent
from pipelines.assets.meshes.posing import Figure
from pipelines.limits import MAX_COORDINATE, MIN_LENGTH, MIN_TRIANGLE
from pipelines.world.transform import Transform, map_points
from pipelines.world.vectors import box_corners, lengths

_HANDY_SIZE = 2


class Placement(NamedTuple):
    figure: Figure
    time: float  # seconds into its clip
    fit: float | None
    scale: exact.Triple
    rotate: exact.Triple
    position: exact.Triple
    extent: Extent

    @property
    def box(self) -> np.ndarray:
        """`fit` sizes and centres this box. It holds what is drawn, unless that would put the rest out of range."""
        if self.fit is None or ((drawn := self.extent.box) == self.figure.box).all():
            return self.figure.box
        reach = lengths((box_corners(self.figure.envelope) - (drawn[0] + drawn[1]) / 2) * self.scale).max()
        room = MAX_COORDINATE - max(map(abs, self.position))
        return drawn if reach * self.fit < room * (drawn[1] - drawn[0]).max() else self.figure.box

    def vertices(self) -> np.ndarray:
        """Returns the posed vertices in the world, whether or not they are drawn."""
        return self._in_world(self.figure.points(self.time))

    @property
    def transform(self) -> Transform:
        low, high = self.box.tolist()
        factor = 1 if self.fit is None else self.fit / max(exact.moved(high, low, -1))
        x, y, z = (
            exact.scaled(axis, factor * scale)
            for axis, scale in zip(exact.rotated_axes(self.rotate), self.scale, strict=True)
        )
        origin = self.position
        for axis, a, b in zip((x, y, z), low, high, strict=True) if self.fit is not None else ():
            origin = exact.moved(origin, axis, -(a + b) / 2)
        return Transform((x, y, z), origin)

    def complaint(self) -> str | None:
        """Says why Q16.16 cannot hold it, and what to write instead."""
        if not (fault := self._fault()):
            return None
        if scale := self._working_scale():
            return f"{fault}; scale = {scale} would work"
        if self.fit is None and (scale := self._replace(fit=_HANDY_SIZE)._working_scale()):
            return f"{fault}; it is far from its own origin, so centre it: fit = {_HANDY_SIZE} with scale = {scale}"
        return f"{fault}; no scale works at this position, so move it nearer to [0, 0, 0]"

    def _sized(self, points: np.ndarray) -> np.ndarray:
        if self.fit is not None:
            low, high = self.box
            points = (points - (low + high) / 2) / (high - low).max() * self.fit
        return points * self.scale

    def _in_world(self, points: np.ndarray) -> np.ndarray:
        return map_points(self._sized(points), Transform(exact.rotated_axes(self.rotate), self.position).matrix)

    @property
    def size(self) -> float:
        """This is the longest side of the whole figure, before it is turned."""
        low, high = self._sized(self.figure.box)
        return float(np.abs(high - low).max())

    @property
    def reach(self) -> float:
        """No vertex is further from its position, however it is turned or posed."""
        return float(lengths(self._sized(box_corners(self.figure.envelope))).max())

    def _fault(self) -> str | None:
        if self.figure.is_empty:
            return None
        envelope = self._in_world(box_corners(self.figure.envelope))
        if not np.abs(envelope).max() <= MAX_COORDINATE:  # which spares most frames the vertices
            furthest = np.abs(self.vertices()).max()
            if not furthest <= MAX_COORDINATE:
                return f"the mesh reaches {furthest:.6g} along an axis, past the limit of {MAX_COORDINATE}"
        # Detail under a millionth of the whole is let go, so that some scale always works.
        if self.size < MIN_LENGTH or self.size * max(self.figure.grain, 2**-20) < MIN_TRIANGLE:
            return (
                f"the mesh is {self.size:.3g} across and its triangles about {self.size * self.figure.grain:.2g}, "
                "too small for Q16.16 to resolve"
            )
        return None

    def _working_scale(self) -> str | None:
        """Finds a round number that keeps the proportions and gives a handy size, at any angle if it can."""
        largest = max(map(abs, self.scale))
        shape = self._replace(scale=(self.scale[0] / largest, self.scale[1] / largest, self.scale[2] / largest))
        size, reach, room = shape.size, shape.reach, MAX_COORDINATE - max(map(abs, self.position))

        def rank(number: tuple[int, float]) -> tuple[bool, bool, float]:
            digit, factor = number
            ratio = max(size * factor, 1e-100) / _HANDY_SIZE
            return reach * factor > room, digit != 1, max(ratio, 1 / ratio)

        numbers = [(digit, float(f"{digit}e{power}")) for digit in (1, 2, 5) for power in range(-30, 30)]
        for _, factor in sorted(numbers, key=rank):
            x, y, z = (float(f"{each * factor:.4g}") for each in shape.scale)
            is_plausible = MIN_LENGTH <= size * factor <= 4 * MAX_COORDINATE and x and y and z
            if is_plausible and not self._replace(scale=(x, y, z))._fault():
                return f"{x:g}" if x == y == z else json.dumps([x, y, z])
        return None
