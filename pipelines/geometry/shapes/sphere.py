"""A sphere."""

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, Interval
from pipelines.geometry.sampling import in_tangent_plane, sample_circle_precisely
from pipelines.geometry.shapes.shape import Primitive, ShapeSample, TextureCoordinates, View, shadow_distance
from pipelines.geometry.shapes.solid import ConvexSolid, longitude
from vecfix import PI, Fix, Int32, Mask, Vec3, atan2, branch, length, maximum, mul, product, where


class Sphere(ConvexSolid):
    @classmethod
    def interval(cls, primitive: Primitive, start: Vec3, direction: Vec3) -> Interval:
        square = product(primitive.half.x, primitive.half.x) - start.wide_dot(start)
        half_chord = branch(~square.is_negative(), square.sqrt, -1)
        return Interval(-half_chord, half_chord)

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        power, mantissa, *_ = primitive.parameters

        def over_radius(offset: Fix) -> Fix:
            shifted = mul(offset, power.steps, overflow="wrap")
            return product(shifted, mantissa).narrow(29, rounding="floor", overflow="saturate")

        return q30.clamp_abs((position - primitive.center).map(over_radius))

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        direction = q30.normalize(position)
        latitude = atan2(length(direction.x, direction.z), direction.y) / PI
        return TextureCoordinates(longitude(direction), latitude, Mask(True))

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        """Samples uniformly over the cone that the sphere subtends."""
        (view, sin_max, cos_max), axis = _cone(primitive, reference), q30.normalize(primitive.center - reference)
        cosine = q30.ONE - q30.mul(u, q30.ONE - cos_max)
        # How far from the centre the ray passes, in radii. Unlike the cosine, it stays precise for a far, small sphere.
        half_square = q30.mul(q30.mul(u, view.cosine), q30.HALF + (cosine >> 1))
        miss = q30.sqrt(q30.clamp_abs(half_square, 8192) * 2)
        sideways = in_tangent_plane(axis, *sample_circle_precisely(v, q30.mul(miss, sin_max)))
        direction = q30.normalize(q30.mul(axis, cosine >> 1) + q30.shift_right(sideways))
        cos_surface = q30.sin_from_cos(miss)
        distance = q30.mul(view.distance, cosine) - q30.mul(primitive.half.x, cos_surface)
        return ShapeSample(direction, shadow_distance(distance, cos_surface), view)

    @classmethod
    def view(cls, primitive: Primitive, reference: Vec3, position: Vec3, by_area: View) -> View:
        return _cone(primitive, reference)[0]


def _cone(sphere: Primitive, reference: Vec3) -> tuple[View, Fix, Fix]:
    """Returns the view of the whole sphere, and the sine and cosine of its angular radius."""
    distance = maximum((sphere.center - reference).length(), EPSILON)
    sine = q30.clamp_abs(q30.div(sphere.half.x, distance), 16384)
    cosine = q30.sin_from_cos(sine)
    effective = q30.div(q30.HALF, q30.HALF + (cosine >> 1))  # 2π(1 - cos) is 2π sin² / (1 + cos)
    return View(distance, where(distance > sphere.half.x, effective, 0)), sine, cosine
