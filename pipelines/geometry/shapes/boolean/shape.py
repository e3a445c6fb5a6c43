"""A boolean as one solid among the scene's primitives."""

from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import UNLIMITED
from pipelines.geometry.rays import EPSILON, Hit, Interval, Ray
from pipelines.geometry.shapes.boolean.march import Line, Surface
from pipelines.geometry.shapes.shape import Primitive
from pipelines.geometry.shapes.solid import Solid, closest_approach
from vecfix import Fix, Int32, Mask, add, maximum, minimum, mul, sub, where


class Boolean(Solid):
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
