"""The shapes of a world, in floats. `pipelines.geometry.shapes` has what a kernel does with each."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, NamedTuple, Self

import numpy as np

from pipelines import exact
from pipelines.exact import Axes, Triple
from pipelines.world.bounds import Bounds, HalfSpace, Hull, Support
from pipelines.world.surface import Surface
from pipelines.world.transform import IDENTITY, Transform, axes_of, map_points
from pipelines.world.vectors import box_corners, box_of, dot, lengths


class Layout(NamedTuple):
    """A shape puts these in its row of a kernel's table."""

    origin: Triple
    axes: Axes
    radius: float = 0  # of a bounding sphere about the origin
    half: Triple = (0, 0, 0)  # half the sides of a bounding box along the axes
    parameters: tuple[float, float, float, float] = (0, 0, 0, 0)  # for the shape's own use, from -1 to 1


class Shape(ABC):
    """Subclasses are frozen dataclasses, so that equal geometry is built once."""

    rank: ClassVar[int]  # a world lists its shapes in the order of this

    def keeps_form(self, under: Transform) -> bool:
        """True if the transform leaves it a shape of its own class."""
        return True

    @abstractmethod
    def transformed(self, by: Transform) -> Self:
        """The shape must keep its form under the transform."""

    @abstractmethod
    def feature_size(self) -> float:
        """Returns the smallest length that Q16.16 must resolve."""

    @abstractmethod
    def extent(self) -> float:
        """Returns the largest of its coordinates and lengths."""

    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def bounds(self) -> Bounds: ...

    def areas(self) -> np.ndarray:
        """Returns the area of each part that a kernel can sample. With none, only paths that hit it find its glow."""
        return np.empty(0)


@dataclass(frozen=True)
class Plane(Shape):
    """Its own y axis is its normal. In a boolean, or as glass, it stands for the half-space behind it."""

    rank = 0

    point: Triple
    axes: Axes  # x and z are the gradients of its pattern's coordinates, which a stretch can shorten and skew

    def transformed(self, by: Transform) -> Self:
        x, y, z = by.turned(self.axes)
        if not by.is_similarity:
            factor = 1 / max(exact.length(x), exact.length(z))
            x, y, z = exact.scaled(x, factor), exact.unit(y), exact.scaled(z, factor)
        return type(self)(by.point(self.point), (x, y, z))

    def feature_size(self) -> float:
        return math.inf

    def extent(self) -> float:
        return max(map(abs, self.point))

    def layout(self) -> Layout:
        return Layout(self.point, self.axes)

    def bounds(self) -> Bounds:
        return Bounds(half_spaces=(HalfSpace.behind(self.point, self.axes[1]),))


class Solid(Shape):
    """A solid is closed and bounded."""

    rank = 1

    @property
    @abstractmethod
    def lengths(self) -> tuple[float, ...]:
        """These are the lengths that give its size."""

    @abstractmethod
    def hulls(self) -> list[Hull]: ...

    @abstractmethod
    def distance(self, points: np.ndarray) -> np.ndarray:
        """Takes points in the axes of `layout`. The result is negative inside, and may fall short of the distance."""

    def keeps_form(self, under: Transform) -> bool:
        return under.is_similarity

    def feature_size(self) -> float:
        return min(self.lengths)

    def bounds(self) -> Bounds:
        origin, axes, radius, (a, b, c), _ = self.layout()
        half = [min(radius, a * abs(x) + b * abs(y) + c * abs(z)) for x, y, z in zip(*axes, strict=True)]
        return Bounds(exact.moved(origin, half, -1), exact.moved(origin, half), origin, radius, hulls=self.hulls)


@dataclass(frozen=True)
class Sphere(Solid):
    center: Triple
    radius: float
    axes: Axes = IDENTITY.axes

    @property
    def lengths(self) -> tuple[float, ...]:
        return (self.radius,)

    def transformed(self, by: Transform) -> Self:
        return type(self)(by.point(self.center), self.radius * by.least_stretch, by.turned(self.axes))

    def extent(self) -> float:
        return max(self.radius, *map(abs, self.center))

    def layout(self) -> Layout:
        """The parameters are a power of two and a mantissa, whose raw product is 2^59 over the raw radius."""
        mantissa, exponent = math.frexp(self.radius * 65536)
        inverse = math.ldexp(1, -exponent), 0.5 / mantissa, 0, 0
        return Layout(self.center, self.axes, self.radius, (self.radius,) * 3, inverse)

    def distance(self, points: np.ndarray) -> np.ndarray:
        return lengths(points) - self.radius

    def hulls(self) -> list[Hull]:
        return [_hull(lengths, IDENTITY.axes, (self.radius,) * 3, self.center)]

    def areas(self) -> np.ndarray:
        radius = round(self.radius * 65536) / 65536
        return np.array([2 * math.pi * radius * radius])


@dataclass(frozen=True)
class Box(Solid):
    center: Triple
    size: Triple
    axes: Axes = IDENTITY.axes

    @property
    def lengths(self) -> tuple[float, ...]:
        return self.size

    def keeps_form(self, under: Transform) -> bool:
        return under.keeps_square(self.axes)

    def transformed(self, by: Transform) -> Self:
        ((a, b, c), axes), (x, y, z) = by.resized(self.axes), self.size
        return type(self)(by.point(self.center), (a * x, b * y, c * z), axes)

    def extent(self) -> float:
        return max(*self.size, *map(abs, self.center))

    def layout(self) -> Layout:
        half = exact.scaled(self.size, 0.5)
        return Layout(self.center, self.axes, exact.length(half), half)

    def distance(self, points: np.ndarray) -> np.ndarray:
        x, y, z = (np.abs(points[..., axis]) - side / 2 for axis, side in enumerate(self.size))
        return np.maximum(np.maximum(x, y), z)

    def hulls(self) -> list[Hull]:
        return [_hull(_unit_cube, self.axes, self.size, self.center)]

    def areas(self) -> np.ndarray:
        """A part is the pair of faces across one axis."""
        x, y, z = (round(side * 32768) / 32768 for side in self.size)
        return np.array([y * z, z * x, x * y])


@dataclass(frozen=True)
class Cone(Solid):
    """A cone, or a frustum of one, has flat caps. Its own y axis runs from base to top."""

    base: Triple
    top: Triple
    radii: tuple[float, float]  # at the base and the top
    axes: Axes

    @property
    def height(self) -> float:
        return exact.length(exact.moved(self.top, self.base, -1))

    @property
    def lengths(self) -> tuple[float, ...]:
        return max(self.radii), self.height

    def keeps_form(self, under: Transform) -> bool:
        return under.keeps_round(self.axes)

    def transformed(self, by: Transform) -> Self:
        (across, *_), axes = by.resized(self.axes)
        radii = self.radii[0] * across, self.radii[1] * across
        return type(self)(by.point(self.base), by.point(self.top), radii, axes)

    def extent(self) -> float:
        return max(*self.radii, *map(abs, self.base + self.top))

    def layout(self) -> Layout:
        """The parameters are the wall's normal, and the two radii as shares of the larger."""
        axis, (lower, upper), (radius, height) = exact.moved(self.top, self.base, -1), self.radii, self.lengths
        across, up, _ = exact.unit((height, lower - upper, 0))
        half, parameters = (radius, height / 2, radius), (across, up, lower / radius, upper / radius)
        return Layout(exact.moved(self.base, axis, 0.5), self.axes, exact.length((*half[:2], 0)), half, parameters)

    def distance(self, points: np.ndarray) -> np.ndarray:
        (across, up, *_), y = self.layout().parameters, points[..., 1]
        wall = (_unit_disc(points) - (self.radii[0] + self.radii[1]) / 2) * across + y * up
        return np.maximum(wall, np.abs(y) - self.height / 2)

    def hulls(self) -> list[Hull]:
        ends = zip((self.base, self.top), self.radii, strict=True)
        return [_hull(_unit_disc, self.axes, (radius,) * 3, end) for end, radius in ends]

    def areas(self) -> np.ndarray:
        """The parts are the wall, the base and the top."""
        lower, upper = self.radii
        slant = exact.length((self.height, lower - upper, 0))
        return math.pi * np.array([(lower + upper) * slant, lower * lower, upper * upper])


class Cylinder(Cone):
    """Its two radii are equal, which makes it quicker to trace."""

    def feature_size(self) -> float:
        return self.radii[0]

    def areas(self) -> np.ndarray:
        """The parts are the wall, and both caps."""
        radius = round(self.radii[0] * 65536) / 65536
        return np.array([math.pi * radius * self.height, math.pi * radius * radius])


@dataclass(frozen=True)
class Torus(Solid):
    """It holds the points within `tube` of a circle around its own y axis."""

    center: Triple
    radius: float
    tube: float
    axes: Axes = IDENTITY.axes

    @property
    def lengths(self) -> tuple[float, ...]:
        return self.tube, self.radius + self.tube

    def transformed(self, by: Transform) -> Self:
        scale = by.least_stretch
        return type(self)(by.point(self.center), self.radius * scale, self.tube * scale, by.turned(self.axes))

    def extent(self) -> float:
        return max(self.radius + self.tube, *map(abs, self.center))

    def layout(self) -> Layout:
        outer = self.radius + self.tube
        return Layout(self.center, self.axes, outer, (outer, self.tube, outer))

    def distance(self, points: np.ndarray) -> np.ndarray:
        out, y = _unit_disc(points) - self.radius, points[..., 1]
        return np.sqrt(out * out + y * y) - self.tube

    def hulls(self) -> list[Hull]:
        return [_hull(_unit_ring(self.tube / self.radius), self.axes, (self.radius,) * 3, self.center)]

    def areas(self) -> np.ndarray:
        """Every circle around the axis counts as the outermost. The density of a sample makes up for that."""
        return np.array([4 * math.pi * math.pi * (self.radius + self.tube) * round(self.tube * 65536) / 65536])


@dataclass(frozen=True)
class Instance(Shape):
    """This is a mesh's surface under a transform. The last three fields are about the whole object that it is in."""

    rank = 4

    surface: Surface
    transform: Transform = IDENTITY
    is_smooth: bool = False
    is_still: bool = True  # it is the same in every frame
    pattern_space: Transform = IDENTITY  # orthonormal
    size: float = 1
    reach: float = 1  # from the origin of `pattern_space`

    @property
    def surface_at_rest(self) -> Surface:
        return self.surface.rest or self.surface

    def transformed(self, by: Transform) -> Self:
        space, stretch = self.pattern_space, by.most_stretch
        return replace(
            self,
            transform=by.after(self.transform),
            pattern_space=Transform(by.turned(space.axes), by.point(space.origin)),
            size=self.size * stretch,
            reach=self.reach * stretch,
        )

    def feature_size(self) -> float:
        return self.size

    def extent(self) -> float:
        return max(self.reach, *map(abs, self.pattern_space.origin))

    def layout(self) -> Layout:
        return Layout(self.pattern_space.origin, self.pattern_space.axes)

    def bounds(self) -> Bounds:
        return Bounds.of_box(*box_of(map_points(box_corners(self.surface.box), self.transform.matrix)).tolist())


def _hull(support: Support, axes: Axes, scale: Triple, origin: Triple) -> Hull:
    return Hull(support, Transform(axes_of(map(exact.scaled, axes, scale)), origin))


def _unit_cube(directions: np.ndarray) -> np.ndarray:
    return dot(np.abs(directions), np.full(3, 0.5))


def _unit_disc(directions: np.ndarray) -> np.ndarray:
    return lengths(directions * (1, 0, 1))


@lru_cache(maxsize=256)
def _unit_ring(tube: float) -> Support:
    """Equal tori get the same function, by which framing groups them."""
    return lambda directions: _unit_disc(directions) + tube * lengths(directions)
