"""A box, turned any way."""

from functools import reduce

from pipelines.geometry import q30
from pipelines.geometry.rays import Interval
from pipelines.geometry.sampling import signed
from pipelines.geometry.shapes.shape import Primitive, ShapeSample, TextureCoordinates
from pipelines.geometry.shapes.solid import ConvexSolid, face_uv, sample_at, slab, with_sign_of
from vecfix import Fix, Int32, Vec3, where


class Box(ConvexSolid):
    @classmethod
    def interval(cls, primitive: Primitive, start: Vec3, direction: Vec3) -> Interval:
        basis = primitive.basis
        return reduce(Interval.overlap, map(slab, primitive.half, basis.to_local(start), basis.to_local(direction)))

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        def height(local: Fix, half: Fix, slope: Fix) -> Fix:
            """Returns the height above the face that `outward` could leave by."""
            return where(slope == 0, Fix(-16384), q30.clamp_abs(with_sign_of(local, slope), 8192) - half)

        basis = primitive.basis
        slopes = basis.to_local(outward)
        a, b, c = basis.to_local(position - primitive.center).map(height, primitive.half, slopes)
        x, y, z = (with_sign_of(axis, slope) for axis, slope in zip(basis, slopes, strict=True))
        return where((a >= b) & (a >= c), x, where(b >= c, y, z))

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        return face_uv(primitive.half, position, normal)

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        a, b = signed(u), signed(v)
        point = where(part == 0, Vec3(q30.ONE, a, b), where(part == 1, Vec3(a, q30.ONE, b), Vec3(a, b, q30.ONE)))
        normal = Vec3(*(where(part == axis, q30.ONE, 0) for axis in range(3)))
        return sample_at(primitive, reference, primitive.half.map(q30.mul, point), normal, mirrors=True)
