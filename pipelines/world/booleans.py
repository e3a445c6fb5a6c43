"""Constructive solid geometry. A solid that is stretched unevenly is a boolean of one operand."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from pipelines import exact
from pipelines.limits import MAX_COORDINATE, MIN_LENGTH
from pipelines.world.bounds import Bounds, Hull
from pipelines.world.shapes import Layout, Plane, Shape, Solid
from pipelines.world.transform import IDENTITY, Transform, axes_of
from vecfix.lazy import cached_property

ENDLESS_RADIUS = 8191  # an endless boolean's sphere holds every camera, light and other solid


@dataclass(frozen=True)
class Operand(Shape):
    """This is a solid or a half-space inside a boolean. A hit can name it, but no search visits it."""

    rank = 3

    shape: Solid | Plane
    transform: Transform
    pattern_space: Transform | None = None  # from the axes of its pattern to the world, unless they are its own

    def transformed(self, by: Transform) -> Self:
        space = self.pattern_space and by.after(self.pattern_space)
        return replace(self, transform=by.after(self.transform), pattern_space=space)

    @property
    def is_stretched(self) -> bool:
        return not (self.transform.is_similarity or isinstance(self.shape, Plane))

    @cached_property
    def unstretched(self) -> Solid | Plane:
        """A kernel tests this shape. That of a stretched operand has only its least scale, and is not in place."""
        by = Transform.scaling(self.transform.least_stretch) if self.is_stretched else self.transform
        return self.shape.transformed(by)

    @cached_property
    def own_space(self) -> Transform:
        """This takes its own axes to the world. A plane's y points inward, so its cubes match a plane's squares."""
        origin, (x, y, z), *_ = self.shape.layout()
        y = exact.scaled(y, -1) if isinstance(self.shape, Plane) else y
        return self.transform.after(Transform((x, y, z), origin))

    @property
    def operands(self) -> list["Operand"]:
        return [self]

    def feature_size(self) -> float:
        return self.unstretched.feature_size()

    def extent(self) -> float:
        return max(0 if isinstance(self.shape, Plane) else self._bounds.radius, *map(abs, self.own_space.origin))

    def pattern_unit(self) -> float:
        """Returns the length along the axes of `layout` that a pattern or a texture calls 1."""
        space = self.pattern_space or self.own_space
        return exact.length(self.layout().axes[0]) / exact.length(space.inverse_rows[0])

    def layout(self) -> Layout:
        """The origin and axes are those of its pattern or texture. Its geometry is in the tables of booleans."""
        own, space = self.unstretched.layout(), self.pattern_space or self.own_space
        if self.pattern_space:
            return own._replace(origin=space.origin, axes=space.turned(IDENTITY.axes))
        if isinstance(self.shape, Plane):
            return own._replace(axes=axes_of(map(exact.scaled, own.axes, (1, -1, 1))))
        return own._replace(origin=space.origin, axes=self.transform.turned(self.shape.layout().axes))

    def bounds(self) -> Bounds:
        return self._bounds

    @cached_property
    def _bounds(self) -> Bounds:
        if isinstance(self.shape, Plane):
            return self.unstretched.bounds()
        (_, _, radius, half, _), space = self.shape.layout(), self.own_space
        signs = itertools.product((1,), (1, -1), (1, -1))
        corner = max(exact.length(space.vector([a * b for a, b in zip(half, each, strict=True)])) for each in signs)
        rows = zip(*space.axes, strict=True)
        reach = [min(radius * exact.length(row), exact.dot(half, [abs(each) for each in row])) for row in rows]
        low, high = exact.moved(space.origin, reach, -1), exact.moved(space.origin, reach)
        return Bounds(low, high, space.origin, min(corner, radius * self.transform.most_stretch), hulls=self._hulls)

    def _hulls(self) -> list[Hull]:
        return [Hull(support, self.transform.after(own)) for support, own in self.shape.bounds().hulls()]


@dataclass(frozen=True)
class Boolean(Shape):
    rank = 2

    operation: str  # "union", "intersection" or "difference"
    children: tuple["Tree", ...]

    def transformed(self, by: Transform) -> Self:
        return type(self)(self.operation, tuple(child.transformed(by) for child in self.children))

    @cached_property
    def operands(self) -> list[Operand]:
        return [each for child in self.children for each in child.operands]

    def feature_size(self) -> float:
        """Its operands give their own sizes. What is left of them can be smaller than any."""
        return self._bounds.radius or math.inf

    def extent(self) -> float:
        return 0

    def layout(self) -> Layout:
        bounds = self._bounds
        x, y, z = (round(max(-MAX_COORDINATE, min(each, MAX_COORDINATE)) * 65536) / 65536 for each in bounds.center)
        return Layout((x, y, z), IDENTITY.axes, min(max(bounds.reach_from((x, y, z)), MIN_LENGTH), ENDLESS_RADIUS))

    def bounds(self) -> Bounds:
        return self._bounds

    @cached_property
    def _bounds(self) -> Bounds:
        first, *rest = self.children
        if not rest:
            return first.bounds()
        if self.operation == "difference":
            planes = [child.bounds() for child in rest if isinstance(child, Operand)]
            cuts = tuple(each.complement for plane in planes for each in plane.half_spaces)
            return Bounds.intersection([first.bounds(), Bounds(half_spaces=cuts)])
        parts = [child.bounds() for child in self.children]
        return Bounds.union(parts) if self.operation == "union" else Bounds.intersection(parts)


Tree: TypeAlias = Boolean | Operand
