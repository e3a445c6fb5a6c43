"""An instance of a triangle mesh. All of a scene's instances are searched together, by the graph's `search`."""

from enum import IntEnum
from functools import reduce
from typing import NamedTuple, Protocol

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, may, when
from pipelines.geometry.rays import EPSILON, Hit, Ray, Shadow, TriangleHit
from pipelines.geometry.shapes.shape import Primitive, Shape, ShapeSample, TextureCoordinates
from vecfix import Fix, Int32, Mask, Vec3, add, branch, clamp, loop, maximum, minimum, where
from vecfix.primitives import MAX
from vecfix.search import triangle
from vecfix.search.instances import Key, Query

_ROUNDING = Fix.from_raw(2)
_DECAL_DEPTH = Fix.from_raw(3)  # rounding may put a decal this far under its face
_MOST_SLACK = Fix.from_raw(256)  # and that is at most this far along a ray

START = Key(Fix(0), Int32(MAX), Int32(MAX))  # it comes before every hit


class Purpose(IntEnum):
    """What a ray is for decides which sides of a single-sided face stop it."""

    VIEW = 0  # it comes from the camera, by way of any mirrors and glass
    GATHER = 1  # it finds the light that reaches a surface
    LAMP = 2  # it is the shadow ray of a light that has no size


class Cover(NamedTuple):
    opacity: Fix
    rank: Int32  # 2 if its material is blended, 1 if it is cut out, and else 0


class AlphaTest(Protocol):
    """This tells how much of a triangle is there at a hit."""

    @property
    def cuts_shadows(self) -> Flag: ...

    @property
    def has_blending(self) -> bool: ...

    @property
    def has_decals(self) -> Flag: ...

    def serving(self, purpose: Int32) -> "AlphaTest": ...

    def cover(self, ray: Ray, hit: Hit) -> Cover: ...


class Layers(NamedTuple):
    """These tell a search which faces to pass through, as the layers that a ray goes on behind."""

    after: Key = START
    least_clear: Fix = q30.ONE  # a face stops the ray once it and those before it leave less than this Q2.30 share
    finds_decals: Mask = Mask(False)  # one comes before the face that it lies on


UNLESS_OPAQUE = Layers(least_clear=EPSILON)


class Mesh(Shape):
    """The first mesh answers for all."""

    @classmethod
    def nearest(cls, first: Primitive, alpha_test: AlphaTest | None, ray: Ray, best: Hit, layers: Layers) -> Hit:
        """This is `intersect` for meshes. A mesh wins a tie with a plane, and loses one with a solid."""
        assert first.triangles
        wins_tie = best.found & (best.primitive < first.triangles.first_solid)
        limit = add(best.distance, Fix.from_raw(Int32(wins_tie)), overflow="saturate")
        best = best._replace(triangle=TriangleHit())
        if alpha_test:
            return _walk(first, ray, best, limit, alpha_test, layers)
        instance, number = first.triangles.instances.nearest(_query(first, ray, limit)._replace(after=layers.after))
        return branch(instance >= 0, lambda: _hit(first, ray, instance, number), best)

    @classmethod
    def shadow(cls, first: Primitive, alpha_test: AlphaTest | None, ray: Ray, max_distance: Fix) -> Shadow:
        has_blending = alpha_test and alpha_test.has_blending

        def at_any_face() -> Shadow:
            assert first.triangles
            is_occluded = first.triangles.instances.is_occluded(_query(first, ray, max_distance))
            return Shadow(is_occluded, q30.ONE if has_blending else None)

        def through_faces() -> Shadow:
            assert alpha_test
            hit = _walk(first, ray, Hit(triangle=TriangleHit()), max_distance, alpha_test, None)
            return Shadow(hit.found, hit.triangle.clear if hit.triangle and has_blending else None)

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


class _Walk(NamedTuple):
    last: Key
    layer: Key  # the last hit on a blended face
    hit: Hit  # that stops the ray, or else what lies behind the meshes
    rank: Int32  # of that hit
    reach: Fix  # only a decal counts from this distance on
    clear: Fix  # the Q2.30 share that the faces so far leave
    goes_on: Mask


def _walk(first: Primitive, ray: Ray, best: Hit, reach: Fix, alpha_test: AlphaTest, layers: Layers | None) -> Hit:
    """Returns the hit on the face that stops the ray, or else `best`. A shadow ray has no `layers`.

    Each hit comes after the last, so the walk ends. Rounding may put a decal just behind what it lies on, so the walk
    looks a little past an opaque face, and when it goes on behind a decal it starts a little before that.
    Of faces in one place, that of the highest rank is the decal, or among cut-outs and blended ones the last listed.
    """
    assert first.triangles
    triangles, query = first.triangles, _query(first, ray, reach)
    after, least_clear, finds_decals = layers or UNLESS_OPAQUE
    has_decals = alpha_test.has_decals if layers else False
    finds_decals &= has_decals

    def advance(walk: _Walk) -> _Walk:
        limit = add(walk.reach, where(finds_decals, _MOST_SLACK, 0), overflow="saturate")
        instance, number = triangles.instances.nearest(query._replace(after=walk.last, max_distance=limit))

        def test() -> _Walk:
            hit, layer, clear = _hit(first, ray, instance, number), walk.layer, clamp(walk.clear, 0, 16384)
            assert hit.triangle
            key, (opacity, rank) = Key(maximum(hit.distance, 0), instance, number), alpha_test.cover(ray, hit)
            # A ray through an edge hits the triangles on both its sides, but they are one layer.
            is_on_edge = reduce(minimum, hit.triangle.barycentrics) <= _ROUNDING
            is_again = is_on_edge & (instance == layer.instance) & (key.distance - _ROUNDING <= layer.distance)
            is_blended = (opacity > 0) & (opacity < 1) & alpha_test.has_blending
            is_void, layer = is_again & is_blended, where(is_blended, key, layer)

            def slack() -> Fix:
                cosine = abs(q30.cosine(triangles.normals(instance, number)[0], ray.direction))
                return clamp(q30.div(_DECAL_DEPTH, maximum(cosine, EPSILON)), 0, _MOST_SLACK)

            if may(has_decals):
                assert walk.hit.triangle
                is_beyond, under = key.distance >= walk.reach, walk.hit.primitive
                is_later = where(hit.primitive == under, number > walk.hit.triangle.number, hit.primitive > under)
                is_decal = (rank > 0) & (rank + Int32(is_later) > walk.rank)
                is_void |= branch(is_beyond & is_decal, lambda: key.distance - slack() >= walk.reach, is_beyond)
                is_void |= is_blended & ~after.is_before(key)
            opacity = where(is_void, Fix(0), clamp(opacity))
            passes = clear * (1 - opacity) >= least_clear
            hit = hit._replace(triangle=hit.triangle._replace(opacity=opacity))
            stopped = _Walk(key, layer, hit, rank, key.distance, clear, finds_decals & ~is_blended)
            return where(passes, walk._replace(last=key, layer=layer, clear=clear * (1 - opacity)), stopped)

        return branch(instance >= 0, test, walk._replace(goes_on=Mask(False)))

    rewound = START._replace(distance=maximum(after.distance, 2 * _MOST_SLACK) - 2 * _MOST_SLACK)
    last = where(finds_decals, rewound, after)
    start = _Walk(last, last, best, Int32(0), reach, q30.ONE, Mask(True))
    end = loop(lambda walk: walk.goes_on, advance, start, limit=MAX, on_limit="stop")
    assert end.hit.triangle
    return end.hit._replace(triangle=end.hit.triangle._replace(clear=end.clear))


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
