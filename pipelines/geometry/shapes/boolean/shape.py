"""A boolean as one solid among the scene's primitives."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, Hit, Interval, Ray
from pipelines.geometry.shapes.boolean.march import Line, Surface
from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.boolean.tree import Tree, bounds_of, operands_of
from pipelines.geometry.shapes.shape import Layout, Primitive
from pipelines.geometry.shapes.solid import Solid, closest_approach
from pipelines.limits import MAX_COORDINATE, MIN_LENGTH
from pipelines.scene.affine import IDENTITY, Affine
from vecfix import Fix, Int32, Mask, add, maximum, minimum, mul, sub, where
from vecfix.lazy import cached_property

UNLIMITED = 32400  # a reach or a radius that holds every distance in a boolean's space

# An endless boolean's bounds hold every camera, light and other solid. Its hits may lie beyond them.
_ENDLESS_RADIUS, _ENDLESS_HALF = 8191, 4096
_MAGNIFIED_REACH = 4096
_LEAST_STEPS, _MOST_STEPS = 64, 2048  # of the tolerance


class Space(NamedTuple):
    """As `BooleanRow`, with the centre in the world."""

    center: exact.Triple
    bits: int
    reach: float
    tolerance: float
    grace: float

    def point(self, point: exact.Triple) -> exact.Triple:
        return exact.scaled(exact.moved(point, self.center, -1), 1 << self.bits)


@dataclass(frozen=True)
class Boolean(Solid[Any]):
    tree: Tree

    def transformed(self, by: Affine) -> Self:
        return type(self)(self.tree.transformed(by))

    @cached_property
    def operands(self) -> list[Operand]:
        return operands_of(self.tree)

    def feature_size(self) -> float:
        """Its operands give their own. What is left of them can be smaller than any."""
        return bounds_of(self.tree).radius or math.inf

    def extent(self) -> float:
        return 0

    def layout(self) -> Layout:
        bounds = bounds_of(self.tree)
        x, y, z = (round(max(-MAX_COORDINATE, min(each, MAX_COORDINATE)) * 65536) / 65536 for each in bounds.center)
        return Layout((x, y, z), IDENTITY.axes, min(max(bounds.reach_from((x, y, z)), MIN_LENGTH), _ENDLESS_RADIUS))

    def bounds(self) -> np.ndarray:
        bounds = bounds_of(self.tree)
        limit = _ENDLESS_HALF if bounds.is_endless else 2 * _ENDLESS_HALF
        return np.rint(np.array([[*bounds.low, *bounds.high]]).clip(-limit, limit) * 65536)

    def space(self) -> Space:
        center, _, radius, *_ = self.layout()
        reaches = [each.reach_from(center) for each in map(bounds_of, self.operands) if not each.is_endless]
        is_endless = radius == _ENDLESS_RADIUS
        bits = max(math.frexp(_MAGNIFIED_REACH / max([radius, *reaches]))[1] - 1, 0)
        gain, size = 1 << bits, max(reaches, default=1.0) if is_endless else radius
        feature = min(size, *(each.feature_size() for each in self.operands))
        tolerance = max(_LEAST_STEPS, min(feature * gain * 64, _MOST_STEPS)) / 65536
        reach = UNLIMITED if is_endless else radius * gain * (1 + 2**-10) + 2 * tolerance
        return Space(center, bits, reach, tolerance, max(size, 1) * gain / 1024)

    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        booleans = primitive.booleans
        assert booleans
        row = booleans.rows[sub(primitive.number, booleans.first_boolean, overflow="wrap")]
        # A direction is a little short of unit length, which a second pass makes up for.
        distance, closest = closest_approach(primitive.center - ray.origin, ray.direction)
        rest, closest = closest_approach(-closest, ray.direction)
        distance = distance + q30.clamp_abs(rest, 1)
        start, origin, limit = (
            mul(each, 1 << row.bits, overflow="saturate")
            for each in (closest, -distance, sub(best.distance, distance - EPSILON, overflow="saturate"))
        )
        # A ray that was spawned here knows its side better than the rounded origin does.
        left = sub(ray.side >> 1, booleans.first_operand, overflow="wrap")
        is_own, is_enclosed = (left >= row.first_operand) & (left < row.stop_operand), ray.side & 1 != 0

        def is_spurious(surface: Surface) -> Mask:
            is_near = surface.distance < add(origin, row.grace, overflow="saturate")
            return is_own & is_near & (surface.is_exit != is_enclosed)

        span = Interval(q30.clamp_abs(maximum(origin, -row.reach), UNLIMITED), minimum(limit, row.reach))
        surface = Line(booleans, row, q30.clamp_abs(start, 8192), ray.direction).first_surface(span, is_spurious)
        number = add(surface.operand, booleans.first_operand, overflow="wrap") & (2**29 - 1)
        along = minimum(maximum(add(distance, surface.distance >> row.bits, overflow="saturate"), 0), UNLIMITED)
        hit = Hit(2 * number + Int32(surface.is_exit), along)
        # One that was spawned on the inside must come out, whatever rounding in a corner would say.
        is_found, must_exit = surface.operand >= 0, is_own & is_enclosed & (limit > row.reach) & (row.reach < UNLIMITED)
        hit = where(is_found, hit, Hit(ray.side, Fix(0)))
        return where((is_found | must_exit) & hit.is_before(best), hit, best)
