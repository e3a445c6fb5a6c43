"""A cylinder with flat caps. Its own y axis runs from base to top."""

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, Interval
from pipelines.geometry.sampling import sample_circle_precisely, signed
from pipelines.geometry.shapes import solid
from pipelines.geometry.shapes.shape import Primitive, ShapeSample, TextureCoordinates
from pipelines.geometry.shapes.solid import ConvexSolid, with_sign_of
from vecfix import Fix, Int32, Mask, Vec3, branch, maximum, product, where

_WALL = 0  # the other part is both caps
_LEAST_SLOPE = Fix.from_raw(64)  # Q2.30: it replaces a smaller one, to divide by


class Cylinder(ConvexSolid):
    @classmethod
    def interval(cls, primitive: Primitive, start: Vec3, direction: Vec3) -> Interval:
        basis, half = primitive.basis, primitive.half
        start, slope = basis.to_local(start), q30.clamp_abs(basis.to_local(direction))
        # Seen along the axis, this is a line and a circle.
        is_axial = (abs(slope.x) < _LEAST_SLOPE) & (abs(slope.z) < _LEAST_SLOPE)
        projected = Vec3(where(is_axial, _LEAST_SLOPE, slope.x), 0, where(is_axial, 0, slope.z))
        heading = q30.normalize(projected)
        speed = maximum(q30.dot(projected, heading), EPSILON)
        middle, miss = -q30.clamp_abs(q30.dot(start, heading), 8192), q30.dot(start, Vec3(heading.z, 0, -heading.x))
        square = product(half.x, half.x) - product(miss, miss)

        def between_caps() -> Interval:
            tube = Interval(q30.div(middle - square.sqrt(), speed), q30.div(middle + square.sqrt(), speed))
            return tube.overlap(solid.slab(half.y, start.y, slope.y))

        return branch(~square.is_negative(), between_caps, solid.EMPTY)

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        axis, half, offset = primitive.basis.y, primitive.half, position - primitive.center
        height, slope = q30.clamp_abs(q30.dot(offset, axis), 8192), q30.dot(outward, axis)
        radial = q30.clamp_abs(offset - q30.mul(axis, height), 8192)
        is_nearer_wall = radial.length() - half.x > with_sign_of(height, slope) - half.y
        is_wall = (slope == 0) | (is_nearer_wall & (q30.dot(radial, outward) >= -(half.x >> 8)))
        return where(is_wall, q30.normalize(radial), with_sign_of(axis, slope))

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        v = 1 - solid.fraction(position.y, primitive.half.y)
        wall = TextureCoordinates(solid.longitude(position), v, Mask(True))
        return where(abs(normal.y) > 8192, solid.face_uv(primitive.half, position, normal), wall)

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        (x, z), half = sample_circle_precisely(v, q30.ONE), primitive.half
        radial = Vec3(x, 0, z)
        out, up = where(part == _WALL, (q30.ONE, signed(u)), (q30.sqrt(u), q30.ONE))
        point = q30.mul(radial, q30.mul(half.x, out)) + Vec3(0, q30.mul(half.y, up), 0)
        normal = where(part == _WALL, radial, Vec3(0, q30.ONE, 0))
        return solid.sample_at(primitive, reference, point, normal, mirrors=True)
