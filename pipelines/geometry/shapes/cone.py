"""A cone, or a frustum of one, with flat caps. Its own y axis runs from base to top.

In a section through the axis the wall is a line with unit normal (across, up), so a point at distance r from the axis
is inside where `across × r ≤ reach - up × y`. With those two sides as coordinates, every cone is a right-angled one.
"""

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, Interval
from pipelines.geometry.sampling import sample_circle_precisely, signed
from pipelines.geometry.shapes import solid
from pipelines.geometry.shapes.shape import Primitive, ShapeSample, TextureCoordinates
from pipelines.geometry.shapes.solid import ConvexSolid, with_sign_of
from vecfix import Fix, Int32, Mask, Vec3, branch, length, maximum, product, where
from vecfix.numbers import LARGEST

_WALL, _BASE = 0, 1  # the third part is the top


class Cone(ConvexSolid):
    @classmethod
    def interval(cls, primitive: Primitive, start: Vec3, direction: Vec3) -> Interval:
        basis, (across, up, *_) = primitive.basis, primitive.parameters
        start, slope = q30.clamp_abs(basis.to_local(start), 8192), q30.clamp_abs(basis.to_local(direction))
        point = Vec3(q30.mul(start.x, across), _reach(primitive) - q30.mul(start.y, up), q30.mul(start.z, across))
        velocity = q30.clamp_abs(Vec3(q30.mul(slope.x, across), -q30.mul(slope.y, up), q30.mul(slope.z, across)))
        velocity = where(velocity == 0, Vec3(EPSILON, 0, 0), velocity)
        heading = q30.normalize(velocity)
        speed = maximum(q30.dot(velocity, heading), EPSILON)
        wall = Interval(*(q30.div(end, speed) for end in _right_angled(point, heading)))
        return wall.overlap(solid.slab(primitive.half.y, start.y, slope.y))

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        basis, (across, up, *_) = primitive.basis, primitive.parameters
        x, y, z = q30.clamp_abs(basis.to_local(position - primitive.center), 8192)
        radial, slope = q30.normalize(Vec3(x, 0, z)), q30.dot(outward, basis.y)
        wall = q30.normalize(basis.to_world(q30.shift_right(q30.mul(radial, across) + Vec3(0, up, 0))))
        above_wall = q30.mul(length(x, z), across) + q30.mul(y, up) - _reach(primitive)
        is_nearer_wall = above_wall > with_sign_of(y, slope) - primitive.half.y
        is_wall = (slope == 0) | (is_nearer_wall & (q30.dot(wall, outward) >= -(q30.ONE >> 8)))
        return where(is_wall, wall, with_sign_of(basis.y, slope))

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        half, (*_, lower, upper) = primitive.half, primitive.parameters
        wall = TextureCoordinates(solid.longitude(position), 1 - solid.fraction(position.y, half.y), Mask(True))
        radius = q30.mul(half.x, where(normal.y < 0, lower, upper))
        is_cap = maximum(abs(normal.x), abs(normal.z)) < Fix.from_raw(64)
        return where(is_cap, solid.face_uv(Vec3(radius, half.y, radius), position, normal), wall)

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        (x, z), half, (across, up, lower, upper) = (
            sample_circle_precisely(v, q30.ONE),
            primitive.half,
            primitive.parameters,
        )
        # Area grows as the square of the radius, on the wall as on a cap.
        radius = q30.sqrt(q30.mul(q30.mul(lower, lower), q30.ONE - u) + q30.mul(q30.mul(upper, upper), u))
        share = q30.div(q30.mul((lower >> 1) + (upper >> 1), u), maximum((lower >> 1) + (radius >> 1), EPSILON))
        wall = radius, signed(maximum(q30.clamp_abs(share, 16384), 0)), across, up
        side = where(part == _BASE, -q30.ONE, q30.ONE)
        cap = q30.mul(where(part == _BASE, lower, upper), q30.sqrt(u)), side, Fix(0), side
        radius, height, across, up = where(part == _WALL, wall, cap)
        point = q30.mul(Vec3(x, 0, z), q30.mul(half.x, radius)) + Vec3(0, q30.mul(half.y, height), 0)
        normal = q30.mul(Vec3(x, 0, z), across) + Vec3(0, up, 0)
        return solid.sample_at(primitive, reference, point, normal, mirrors=False)


def _reach(cone: Primitive) -> Fix:
    """Returns the wall's distance from the centre."""
    across, _, lower, upper = cone.parameters
    return q30.mul(cone.half.x, q30.mul(across, (lower >> 1) + (upper >> 1)))


def _right_angled(point: Vec3, heading: Vec3) -> Interval:
    """Returns where a line is inside x² + z² ≤ y². If it is inside both nappes, that is the part with y > 0.

    The quadratic is a t² + 2b t + c. Its discriminant comes from a cross product, which cancels far less than b² - ac.
    """
    mirrored = Vec3(point.x, -point.y, point.z)
    a, b = q30.dot(Vec3(heading.x, -heading.y, heading.z), heading), q30.clamp_abs(q30.dot(mirrored, heading), 16000)
    x, y, z = map(q30.narrow, point.wide_cross(heading))
    discriminant = product(x, x) + product(z, z) - product(y, y)
    root = q30.clamp_abs(branch(~discriminant.is_negative(), lambda: discriminant.sqrt(saturate=True), 0), 16000)
    divisor, q = where(a == 0, EPSILON, a), -b - with_sign_of(root, b)
    far = q30.div(q, divisor)
    # As `a` nears 0, the usual form of the second root becomes 0 / 0.
    stable = mirrored.wide_dot(point).over(where(q == 0, EPSILON, q), saturate=True)
    near = where(abs(a) < q30.ONE >> 3, stable, q30.div(with_sign_of(root, b) - b, divisor))
    enter, exit = where(b < 0, (near, far), (far, near))
    steep = where(heading.y > 0, Interval(enter, LARGEST), Interval(-LARGEST, exit))
    return where(a < 0, steep, where(discriminant.is_negative(), solid.EMPTY, Interval(enter, exit)))
