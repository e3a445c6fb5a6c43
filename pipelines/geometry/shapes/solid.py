"""What closed, bounded shapes share."""

from abc import abstractmethod

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, Crossing, Hit, Interval, Ray
from pipelines.geometry.shapes.shape import Primitive, Shape, ShapeSample, TextureCoordinates
from vecfix import TAU, Fix, Int32, Vec3, atan2, div, maximum, where

EMPTY = Interval(Fix(1), Fix(-1))


class Solid(Shape):
    """A solid has an inside. `intersect` is called only for rays that meet its bounding sphere."""


class ConvexSolid(Solid):
    """A line is inside it for one interval."""

    is_convex = True

    @classmethod
    @abstractmethod
    def interval(cls, primitive: Primitive, start: Vec3, direction: Vec3) -> Interval:
        """The line goes through `start`, which is an offset from the centre along the world's axes."""

    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        distance, closest = closest_approach(primitive.center - ray.origin, ray.direction)
        interval = cls.interval(primitive, closest, ray.direction)
        enter, exit = (distance + q30.clamp_abs(end, 8192) for end in interval)
        # A ray that was spawned on the inside must come out, whatever rounding in a corner would say.
        is_enclosed = ray.side == 2 * primitive.number + 1
        is_inside = (enter <= 0) | is_enclosed
        hit = Hit(2 * primitive.number + Int32(is_inside), where(is_inside, maximum(exit, 0), enter))
        return where(((interval.enter <= interval.exit) & (exit > 0) | is_enclosed) & hit.is_before(best), hit, best)

    @classmethod
    def crossing(cls, primitive: Primitive, start: Vec3, direction: Vec3, window: Interval) -> Crossing:
        interval = cls.interval(primitive, q30.clamp_abs(start, 8192), direction)
        return Crossing.of(Interval(*(q30.clamp_abs(end, 8192) for end in interval)), window)


def closest_approach(offset: Vec3, direction: Vec3) -> tuple[Fix, Vec3]:
    """Returns how far a ray goes to pass a centre that is `offset` from its origin, and its offset from it there.

    Measured from that point, nothing cancels however far away the ray began.
    """
    distance = q30.clamp_abs(q30.dot(offset, direction), 16000)
    return distance, q30.clamp_abs(q30.mul(direction, distance) - offset, 8192)


def slab(half: Fix, start: Fix, slope: Fix) -> Interval:
    """Returns where `start + t × slope` lies within ±half. The slope is Q2.30."""
    start, speed = where(slope < 0, start, -start), maximum(abs(q30.clamp_abs(slope)), EPSILON)
    return Interval(q30.div(start - half, speed), q30.div(start + half, speed))


def with_sign_of(value: q30.T, sign: Fix) -> q30.T:
    """Negates the value where `sign` is negative."""
    return where(sign < 0, -value, value)


def fraction(coordinate: Fix, half: Fix) -> Fix:
    """Runs from 0 at `-half` to 1 at `half`."""
    return (q30.clamp_abs(div(coordinate, maximum(half, EPSILON), overflow="saturate"), 1) + 1) >> 1


def longitude(position: Vec3) -> Fix:
    """Runs from 0 to 1 around y, with 0.5 at +z."""
    return 0.5 + atan2(position.x, position.z) / TAU


def face_uv(half: Vec3, position: Vec3, normal: Vec3) -> TextureCoordinates:
    """Lays the whole picture on the face of a box that has this normal, as seen from outside."""
    x, y, z = position.map(fraction, half)
    u = where(normal.x > 8192, 1 - z, where(normal.x < -8192, z, where(normal.z < -8192, 1 - x, x)))
    return TextureCoordinates(u, where(normal.y > 8192, z, where(normal.y < -8192, 1 - z, 1 - y)))


def sample_at(primitive: Primitive, reference: Vec3, point: Vec3, normal: Vec3, *, mirrors: bool) -> ShapeSample:
    """The point and the normal are in the shape's own axes.

    With `mirrors`, the opposite point through the centre is taken if it faces the reference point. A shape that is
    symmetric in that way wastes no samples, and gives half its area in its `areas`.
    """
    basis, offset = primitive.basis, primitive.center - reference
    point, normal = q30.clamp_abs(basis.to_world(point), 4096), q30.clamp_abs(basis.to_world(normal))
    if mirrors:
        point, normal = where(q30.dot(offset, normal) > 0, (-point, -normal), (point, normal))
    return ShapeSample.of_point(offset + point, normal)
