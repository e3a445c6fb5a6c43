"""An instance of a triangle mesh. All of a scene's instances are searched together, by the graph's `search`."""

from functools import reduce
from typing import NamedTuple, Protocol

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, when
from pipelines.geometry.rays import EPSILON, Hit, Ray, Shadow, TriangleHit
from pipelines.geometry.shapes.shape import Primitive, Shape, ShapeSample, TextureCoordinates
from vecfix import Fix, Int32, Mask, Vec3, add, branch, clamp, loop, maximum, minimum, where
from vecfix.primitives import MAX
from vecfix.search import triangle
from vecfix.search.instances import Key, Query

_ROUNDING = Fix.from_raw(2)

START = Key(Fix(0), Int32(MAX), Int32(MAX))  # it comes before every hit


class AlphaTest(Protocol):
    """This tells how much of a triangle is there at a hit."""

    @property
    def cuts_shadows(self) -> Flag: ...

    @property
    def has_blending(self) -> bool: ...

    def opacity(self, ray: Ray, hit: Hit) -> Fix: ...


class Layers(NamedTuple):
    """These tell a search which faces to pass through, as the layers that a ray goes on behind."""

    after: Key = START
    least_clear: Fix = q30.ONE  # a face stops the ray once it and those before it leave less than this Q2.30 share


UNLESS_OPAQUE = Layers(least_clear=EPSILON)


class Mesh(Shape):
    """The first mesh answers for all."""

    @classmethod
    def nearest(cls, first: Primitive, alpha_test: AlphaTest | None, ray: Ray, best: Hit, layers: Layers) -> Hit:
        """This is `intersect` for meshes. A mesh wins a tie with a plane, and loses one with a solid."""
        assert first.triangles
        wins_tie = best.found & (best.primitive < first.triangles.first_solid)
        limit = add(best.distance, Fix.from_raw(Int32(wins_tie)), overflow="saturate")
        (_, instance, number), clear, opacity = _walk(first, ray, limit, alpha_test, layers)
        hit = branch(instance >= 0, lambda: _hit(first, ray, instance, number), best._replace(triangle=TriangleHit()))
        assert hit.triangle
        return hit._replace(triangle=hit.triangle._replace(clear=clear, opacity=opacity))

    @classmethod
    def shadow(cls, first: Primitive, alpha_test: AlphaTest | None, ray: Ray, max_distance: Fix) -> Shadow:
        has_blending = alpha_test and alpha_test.has_blending

        def at_any_face() -> Shadow:
            assert first.triangles
            is_occluded = first.triangles.instances.is_occluded(_query(first, ray, max_distance))
            return Shadow(is_occluded, q30.ONE if has_blending else None)

        def through_faces() -> Shadow:
            last, clear, _ = _walk(first, ray, max_distance, alpha_test, UNLESS_OPAQUE)
            return Shadow(last.instance >= 0, clear if has_blending else None)

        return when(alpha_test.cuts_shadows if alpha_test else False, through_faces, at_any_face)

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        assert primitive.triangles
        return primitive.triangles.normals(primitive.triangles.instance_of(primitive.number), primitive.triangle)[0]

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        return TextureCoordinates(Fix(0), Fix(0))

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        """`primitive.triangle` has been chosen by its area."""
        assert primitive.triangles
        a, b, c = primitive.triangles.instances.corners(
            primitive.triangles.instance_of(primitive.number), primitive.triangle
        )
        offset = a - reference + q30.mul(b - a + q30.mul(c - b, v), q30.sqrt(u))
        return ShapeSample.of_point(offset, cls.normal(primitive, a, offset), is_two_sided=True)


def _walk(
    first: Primitive, ray: Ray, max_distance: Fix, alpha_test: AlphaTest | None, layers: Layers
) -> tuple[Key, Fix, Fix]:
    """Returns the face that stops the ray, the Q2.30 share that the faces before it leave, and its opacity.

    The instance is -1 if no face does. Each hit comes after the last, so the walk ends.
    """
    assert first.triangles
    instances, query = first.triangles.instances, _query(first, ray, max_distance)
    if not alpha_test:
        return Key(Fix(0), *instances.nearest(query._replace(after=layers.after))), q30.ONE, Fix(1)

    def advance(state: tuple[Key, Fix, Fix, Mask]) -> tuple[Key, Fix, Fix, Mask]:
        last, clear = state[0], clamp(state[1], 0, 16384)
        instance, number = instances.nearest(query._replace(after=last))

        def test() -> tuple[Fix, Fix]:
            hit = _hit(first, ray, instance, number)
            distance, opacity = maximum(hit.distance, 0), clamp(alpha_test.opacity(ray, hit))
            # A ray through an edge hits the triangles on both its sides, but they are one layer.
            is_on_edge = reduce(minimum, (hit.triangle or TriangleHit()).barycentrics) <= _ROUNDING
            is_again = is_on_edge & (instance == last.instance) & (distance - _ROUNDING <= last.distance)
            return distance, where(is_again & (opacity < 1) & alpha_test.has_blending, Fix(0), opacity)

        distance, opacity = branch(instance >= 0, test, (Fix(0), Fix(1)))
        passes = clear * (1 - opacity) >= layers.least_clear
        return Key(distance, instance, number), where(passes, clear * (1 - opacity), clear), opacity, passes

    start = layers.after, q30.ONE, Fix(1), Mask(True)
    return loop(lambda state: state[3], advance, start, limit=MAX, on_limit="stop")[:3]


def _hit(first: Primitive, ray: Ray, instance: Int32, number: Int32) -> Hit:
    assert first.triangles
    corners = first.triangles.instances.corners(instance, number)
    crossing = triangle.crossing(corners, triangle.Shear.of(ray.origin, ray.direction))
    is_back = crossing.is_back ^ first.triangles.maps[instance].is_mirrored
    side = 2 * (first.number + instance) + Int32(is_back)
    return Hit(side, crossing.distance, TriangleHit(number, corners, crossing.barycentrics))


def _query(first: Primitive, ray: Ray, max_distance: Fix) -> Query:
    """A ray never hits the triangle that it has left."""
    left = where(ray.triangle < 0, Int32(-1), (ray.side >> 1) - first.number)
    return Query(ray.origin, ray.direction, max_distance, (left, ray.triangle))
