"""An infinite plane, which a ray can meet further away than Q16.16 can count. Its own y axis is its normal."""

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, when
from pipelines.geometry.rays import EPSILON, NEVER, WORLD, Crossing, Hit, Interval, Ray
from pipelines.geometry.shapes.shape import Primitive, Shape, TextureCoordinates
from vecfix import Fix, Int32, Mask, Vec3, branch, maximum, minimum, product, where
from vecfix.numbers import LARGEST

FAR = 16384  # distances past this are compressed into the rest of Q16.16, and keep only their order
FAR_UNIT_BITS = 8  # a far hit is located in units of 2^8
SPAWN_OFFSET = Fix.from_raw(2)  # covers the rounding in a hit point, yet barely moves the shadow of a tiny shape

_PARALLEL = Fix.from_raw(4)  # the Q2.30 slope that rounding alone can give to light that runs along a plane


class Plane(Shape):
    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        height, speed = _approach(primitive, ray)

        def crossing() -> Hit:
            gap = (ray.origin - primitive.center).wide_dot(primitive.basis.y)
            distance = abs(maximum(gap.over(maximum(speed, EPSILON), saturate=True), -LARGEST))
            distance = branch(distance > FAR, lambda: LARGEST - EPSILON - q30.div(speed, abs(height)), distance)
            return where(distance < best.distance, Hit(2 * primitive.number + Int32(height < 0), distance), best)

        return branch(_is_crossed(primitive, ray, best.distance, 0), crossing, best)

    @classmethod
    def crossing(cls, primitive: Primitive, start: Vec3, direction: Vec3, window: Interval) -> Crossing:
        """The plane stands for the half-space behind it."""
        height, slope = q30.dot(start, primitive.basis.y), q30.cosine(direction, primitive.basis.y)
        is_parallel, is_rising = abs(slope) <= _PARALLEL, slope > 0
        distance = -q30.clamp_abs(q30.div(height, where(is_parallel, q30.ONE, slope)), 16000)
        was_inside, is_inside = (where(is_parallel, height < 0, (each < distance) == is_rising) for each in window)
        return Crossing(was_inside, is_inside, where(~is_parallel & (window.exit < distance), distance, NEVER))

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        return primitive.basis.y

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        return TextureCoordinates(position.x, position.z, Mask(True), Mask(True))


def _height(plane: Primitive, point: Vec3) -> Fix:
    return q30.dot(point - plane.center, plane.basis.y)


def _approach(plane: Primitive, ray: Ray) -> tuple[Fix, Fix]:
    """Returns the origin's signed height above the plane, and the Q2.30 rate at which the ray nears it."""
    height, cosine = _height(plane, ray.origin), q30.cosine(ray.direction, plane.basis.y)
    return height, where(height < 0, cosine, -cosine)


def _is_crossed(plane: Primitive, ray: Ray, max_distance: Fix, least_speed: Fix | int) -> Mask:
    height, speed = _approach(plane, ray)
    in_reach = (max_distance >= FAR) | (q30.mul(q30.clamp_abs(max_distance, FAR), speed) >= abs(height))
    return (speed > least_speed) & (height != 0) & (ray.side >> 1 != plane.number) & in_reach


def occludes(plane: Primitive, ray: Ray, max_distance: Fix) -> Mask:
    """True if the plane stops a shadow ray. A distance of `FAR` or more counts as infinite."""
    return _is_crossed(plane, ray, max_distance, _PARALLEL)


def separates(plane: Primitive, point: Vec3, light: Vec3, is_distant: Flag) -> tuple[Mask, Mask]:
    """Returns whether the plane lies between a point and a light, and whether the point is on it."""
    height, normal = _height(plane, point), plane.basis.y
    other, slack = when(
        is_distant, lambda: (q30.dot(light, normal), _PARALLEL), lambda: (_height(plane, light), 8 * SPAWN_OFFSET)
    )
    return where(height < 0, other > slack, other < -slack), height == 0


def is_behind(plane: Primitive, point: Vec3) -> Mask:
    return _height(plane, point) < 0


def push_to_ray_side(plane: Primitive, point: Vec3, ray: Ray, applies: Mask) -> Vec3:
    """Where another surface meets a plane, rounding could leave its hit point behind the plane, and leak light."""
    height, normal = _height(plane, point), plane.basis.y

    def pushed() -> Vec3:
        side = _height(plane, ray.origin)
        sign = where(where(side == 0, q30.dot(ray.direction, normal), side) < 0, Int32(-1), 1)
        shortfall = maximum(SPAWN_OFFSET - q30.clamp_abs(height, 1) * sign, 0)
        return q30.clamp_abs(point + q30.mul(normal, shortfall * sign), WORLD)

    return branch(applies & (abs(height) < 3 * SPAWN_OFFSET), pushed, point)


def true_distance(distance: Fix, scale: Fix) -> Fix:
    """Returns a hit's distance times a Q2.30 scale. Past `FAR`, it is held as the largest less 2^44 / distance."""

    def far() -> Fix:
        shortfall = maximum(LARGEST - EPSILON - distance, EPSILON)
        return minimum(product(q30.ONE, scale).over(shortfall, saturate=True), LARGEST - EPSILON)

    return branch(distance > FAR, far, q30.mul(distance, scale))


def world_exit(ray: Ray) -> Vec3:
    """Returns where a ray leaves the world. That stands for a far hit, as it is on the same side of every plane."""
    gaps = ray.origin.map(lambda start, slope: WORLD + where(slope < 0, start, -start), ray.direction)
    x, y, z = gaps.map(lambda gap, slope: q30.div(gap, maximum(abs(slope), EPSILON)), ray.direction)
    return ray.at(q30.clamp_abs(minimum(minimum(x, y), z), FAR))


def far_offset(plane: Primitive, ray: Ray) -> Vec3:
    """Returns the offset from the plane's point to a far hit, in units of 2^FAR_UNIT_BITS."""
    height, speed = _approach(plane, ray)
    distance = product(abs(height), Int32(1 << (30 - FAR_UNIT_BITS))).over(maximum(speed, EPSILON), saturate=True)
    start = q30.shift_right(ray.origin - plane.center, FAR_UNIT_BITS)
    return start + q30.mul(ray.direction, q30.clamp_abs(distance, FAR))
