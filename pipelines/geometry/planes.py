"""Infinite planes, which a ray can meet further away than Q16.16 can count."""

from pipelines.geometry.directions import along, bounded, cosine_of, limited, over, stretched, times
from pipelines.geometry.rays import WORLD, Hit, Ray
from pipelines.geometry.shapes import Shape
from vecfix import Fix, Int32, Mask, Vec3, branch, maximum, minimum, product, where
from vecfix.numbers import LARGEST

# Past this, a hit's distance is only an order: FAR stays FAR, and infinity becomes the largest number.
FAR = 16384
# Far hits are located in units of this size.
COARSE_BITS = 8

CLEARANCE = Fix.from_raw(2)  # covers the rounding in a hit point, and yet barely moves the shadow of a tiny thing

_LEVEL = Fix.from_raw(4)  # a fine slope that rounding alone can give to light that runs along a plane
_FLUSH = Fix.from_raw(6)  # and a height that it can put between two faces in the same place


def _height(plane: Shape, point: Vec3) -> Fix:
    return along(point - plane.center, plane.axes.y)


def _approach(plane: Shape, ray: Ray) -> tuple[Fix, Fix]:
    """The ray's signed height above the plane, and the fine rate at which it closes in."""
    height, climb = _height(plane, ray.origin), cosine_of(ray.direction, plane.axes.y)
    return height, where(height < 0, climb, -climb)


def is_crossed(index: Int32, plane: Shape, ray: Ray, limit: Fix, least_slope: Fix | int = 0) -> Mask:
    """Whether the ray meets the plane before `limit`; any limit from `FAR` on counts as none."""
    height, closing = _approach(plane, ray)
    in_reach = (limit >= FAR) | (times(limited(limit, FAR), closing) >= abs(height))
    return (closing > least_slope) & (height != 0) & (ray.side >> 1 != index) & in_reach


def shades(index: Int32, plane: Shape, ray: Ray, limit: Fix) -> Mask:
    """`is_crossed` for a ray to a light."""
    return is_crossed(index, plane, ray, limit, _LEVEL)


def hides(plane: Shape, witness: Vec3, lamp: Vec3, is_distant: bool) -> tuple[Mask, Mask]:
    """Whether the plane lies between a point and a lamp's place or direction, and whether that point cannot tell."""
    height = _height(plane, witness)
    beyond, slack = (along(lamp, plane.axes.y), _LEVEL) if is_distant else (_height(plane, lamp), 8 * CLEARANCE)
    return where(height < 0, beyond > slack, beyond < -slack), height == 0


def nearer_hit(index: Int32, plane: Shape, ray: Ray, best: Hit) -> Hit:
    height, closing = _approach(plane, ray)

    def crossing() -> Hit:
        gap = (ray.origin - plane.center).wide_dot(plane.axes.y)
        distance = abs(maximum(gap.over(maximum(closing, Fix.from_raw(1)), saturate=True), -LARGEST))
        distance = branch(distance > FAR, lambda: LARGEST - Fix.from_raw(1) - over(closing, abs(height)), distance)
        hit = Hit(2 * index + Int32(height < 0), distance)
        return where(distance < best.distance, hit, best)

    return branch(is_crossed(index, plane, ray, best.distance), crossing, best)


def flush_hit(index: Int32, plane: Shape, ray: Ray, exit: Hit) -> Hit:
    """The hit on the plane, if the ray comes out of a solid right there, and otherwise `exit`."""
    height, closing = _approach(plane, ray)
    is_flush = times(limited(exit.distance, FAR), closing) >= abs(height) - _FLUSH
    is_met = is_flush & (closing > 0) & (height != 0) & (ray.side >> 1 != index)
    return where(is_met, Hit(2 * index + Int32(height < 0), exit.distance), exit)


def kept_clear(plane: Shape, point: Vec3, ray: Ray, is_other: Mask) -> Vec3:
    """Where two surfaces meet, rounding could leave a hit point behind a plane, and light would leak there."""
    height = _height(plane, point)

    def pushed() -> Vec3:
        side = _height(plane, ray.origin)
        side = where(side == 0, along(ray.direction, plane.axes.y), side)
        sign = where(side < 0, Int32(-1), 1)
        shortfall = maximum(CLEARANCE - limited(height, 1) * sign, 0)
        return bounded(point + stretched(plane.axes.y, shortfall * sign), WORLD)

    return branch(is_other & (abs(height) < 3 * CLEARANCE), pushed, point)


def world_exit(ray: Ray) -> Vec3:
    """Stands in for a hit point outside the world: it lies on the same side of every plane as the true one."""
    room = ray.origin.map(lambda start, slope: WORLD + where(slope < 0, start, -start), ray.direction)
    x, y, z = room.map(lambda gap, slope: over(gap, maximum(abs(slope), Fix.from_raw(1))), ray.direction)
    return ray.at(limited(minimum(minimum(x, y), z), FAR))


def coarse_offset(plane: Shape, ray: Ray) -> Vec3:
    """From the plane's point to a far hit, in units of 2^COARSE_BITS."""
    height, closing = _approach(plane, ray)
    distance = product(abs(height), Int32(1 << (30 - COARSE_BITS))).over(
        maximum(closing, Fix.from_raw(1)), saturate=True
    )
    start = (ray.origin - plane.center).map(lambda component: component >> COARSE_BITS)
    return start + stretched(ray.direction, limited(distance, FAR))
