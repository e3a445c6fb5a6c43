"""A solid or a half-space inside a boolean. It is a primitive, so that a hit can name it, but no search visits it."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import Booleans, OperandRow
from pipelines.geometry.rays import EPSILON, NEVER, Crossing, Interval
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import Layout, Primitive, Shape, TextureCoordinates, Transform
from pipelines.geometry.shapes.solid import Solid, closest_approach
from pipelines.scene.affine import Affine, axes_of
from vecfix import Fix, Int32, Vec3, add, branch, maximum, mul, sub, where
from vecfix.lazy import cached_property

T = TypeVar("T")

_ZERO = Vec3(0, 0, 0)
_UPRIGHT = q30.Basis(*(q30.vectors(axis) for axis in (exact.X, exact.Y, exact.Z)))
_ROUNDING = Fix.from_raw(2)


@dataclass(frozen=True)
class Operand(Shape[Any]):
    shape: Solid[Any] | Plane
    placement: Affine
    pattern: Affine | None = None  # from the axes of its checker to the world, unless they are its own

    def transformed(self, by: Affine) -> Self:
        return replace(self, placement=by.after(self.placement), pattern=self.pattern and by.after(self.pattern))

    @property
    def is_stretched(self) -> bool:
        return not (self.placement.is_similarity or isinstance(self.shape, Plane))

    @cached_property
    def unstretched(self) -> Solid[Any] | Plane:
        """The shape that a kernel tests. If it is stretched, this has only its least scale, and is not in place."""
        by = Affine.scaling(self.placement.least_stretch) if self.is_stretched else self.placement
        return self.shape.transformed(by)

    @cached_property
    def own_space(self) -> Affine:
        """From its own axes to the world. A plane's y points into its solid, so its cubes match a plane's squares."""
        origin, (x, y, z), *_ = self.shape.layout()
        return self.placement.after(Affine((x, exact.scaled(y, -1) if isinstance(self.shape, Plane) else y, z), origin))

    @cached_property
    def reach(self) -> tuple[float, exact.Triple]:
        """From its centre: in any direction, and along each of the world's axes. It must not be a plane."""
        _, _, radius, half, _ = self.shape.layout()
        space = self.own_space
        signs = itertools.product((1,), (1, -1), (1, -1))
        corner = max(exact.length(space.vector([a * b for a, b in zip(half, each, strict=True)])) for each in signs)
        x, y, z = (
            min(radius * exact.length(row), exact.dot(half, [abs(each) for each in row]))
            for row in zip(*space.axes, strict=True)
        )
        return min(corner, radius * self.placement.most_stretch), (x, y, z)

    def feature_size(self) -> float:
        return self.unstretched.feature_size()

    def extent(self) -> float:
        return max(0 if isinstance(self.shape, Plane) else self.reach[0], *map(abs, self.own_space.origin))

    def pattern_unit(self) -> float:
        """The length along the axes of `layout` that a checker or a texture calls 1."""
        return exact.length(self.layout().axes[0]) / exact.length((self.pattern or self.own_space).inverse_rows[0])

    def layout(self) -> Layout:
        """Its origin and axes are those of its checker or texture. Its geometry is in the tables of booleans."""
        own, space = self.unstretched.layout(), self.pattern or self.own_space
        if self.pattern:
            return own._replace(origin=space.origin, axes=space.turned((exact.X, exact.Y, exact.Z)))
        if isinstance(self.shape, Plane):
            return own._replace(axes=axes_of(map(exact.scaled, own.axes, (1, -1, 1))))
        return own._replace(origin=space.origin, axes=self.placement.turned(self.shape.layout().axes))

    def bounds(self) -> np.ndarray:
        return np.empty((0, 6))

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        booleans, number = _found(primitive)
        row, place = booleans.operands[number], booleans.places[number]
        offset = q30.clamp_abs(mul(position - place.boolean_center, 1 << place.bits, overflow="saturate"), 16000)
        vectors = offset - place.center, where(place.is_subtracted, -outward, outward)
        if booleans.has_stretch:
            vectors = row.stretch.to_local(vectors[0]), q30.normalize(row.stretch.to_local(vectors[1]))
        inner, offset = _as_primitive(row), q30.clamp_abs(vectors[0], 8192)
        normal = _dispatch(booleans, row, lambda shape: shape.normal(inner, offset, vectors[1]))
        if booleans.has_stretch:
            normal = q30.normalize(row.stretch.to_world(normal))
        return where(place.is_subtracted, -normal, normal)

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        """After a stretch, `normal` is only a direction that leaves the surface."""
        booleans, number = _found(primitive)
        upright = primitive._replace(center=_ZERO, transform=Transform(_ZERO, _UPRIGHT))
        outward = q30.normalize(where(booleans.places[number].is_subtracted, -normal, normal))

        def of_shape(shape: type[Shape[Any]]) -> TextureCoordinates:
            return shape.uv(upright, position, shape.normal(upright, q30.clamp_abs(position, 8192), outward))

        return _dispatch(booleans, booleans.operands[number], of_shape)


def boolean_of(operand: Primitive) -> Int32:
    """The number of the boolean's primitive."""
    booleans, number = _found(operand)
    return booleans.places[number].boolean


def crossing(booleans: Booleans, number: Int32, start: Vec3, direction: Vec3, window: Interval) -> Crossing:
    """As `Shape.crossing`, in the boolean's space."""
    row = booleans.operands[number]

    def of_shape(start: Vec3, direction: Vec3, window: Interval) -> Crossing:
        return _dispatch(booleans, row, lambda shape: shape.crossing(_as_primitive(row), start, direction, window))

    if not booleans.has_stretch:
        return of_shape(start, direction, window)

    def unstretched() -> tuple[tuple[Vec3, Vec3, Interval], Fix, Fix]:
        velocity = row.stretch.to_local(direction)
        heading = q30.normalize(velocity)
        speed = maximum(q30.clamp_abs(q30.dot(velocity, heading)), EPSILON)
        shift, closest = closest_approach(-q30.clamp_abs(row.stretch.to_local(start), 8192), heading)
        before, after = (q30.mul(q30.clamp_abs(end, 16000), speed) - shift for end in window)
        return (closest, heading, Interval(before - _ROUNDING, after + _ROUNDING)), shift, speed

    line, shift, speed = branch(row.is_stretched, unstretched, ((start, direction, window), Fix(0), q30.ONE))
    found = of_shape(*line)

    def stretched() -> Fix:
        return q30.clamp_abs(q30.div(add(found.next, shift, overflow="saturate"), speed), 16000)

    return found._replace(next=branch(row.is_stretched & (found.next != NEVER), stretched, found.next))


def _found(operand: Primitive) -> tuple[Booleans, Int32]:
    assert operand.booleans
    return operand.booleans, sub(operand.number, operand.booleans.first_operand, overflow="wrap")


def _as_primitive(row: OperandRow) -> Primitive:
    """Centred on the origin, with only what `crossing` and `normal` read."""
    known = {"transform": Transform(_ZERO, row.basis), "center": _ZERO, "half": row.half, "parameters": row.parameters}
    return Primitive._make(known.get(name) for name in Primitive._fields)


def _dispatch(booleans: Booleans, row: OperandRow, case: Callable[[type[Shape[Any]]], T], kind: int = 0) -> T:
    if kind == len(booleans.kinds) - 1:
        return case(booleans.kinds[kind])
    shape = booleans.kinds[kind]
    return branch(row.kind == kind, lambda: case(shape), lambda: _dispatch(booleans, row, case, kind + 1))
