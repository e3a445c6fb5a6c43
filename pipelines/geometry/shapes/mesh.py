"""An instance of a triangle mesh. All of a scene's instances are searched together, by the graph's `search`."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.posing import Instances
from pipelines.assets.meshes.transforms import IDENTITY, composed
from pipelines.geometry import q30
from pipelines.geometry.rays import Hit, Ray, TriangleHit
from pipelines.geometry.shapes.shape import Layout, Primitive, Shape, ShapeSample, TextureCoordinates
from pipelines.geometry.triangle_areas import Areas, triangle_areas
from pipelines.geometry.triangles import MeshInstance
from pipelines.scene import shapes
from pipelines.scene.affine import Affine
from vecfix import Fix, Int32, Mask, Vec3, add, branch, loop, maximum, where
from vecfix.search import triangle
from vecfix.search.instances import Key, Query

_MOST_HOLES = 4096  # along one ray; the next triangle then stops it


class AlphaTest(Protocol):
    """Lets rays through parts of triangles."""

    @property
    def cuts_shadows(self) -> bool: ...

    def is_hole(self, hit: Hit) -> Mask: ...


@dataclass(frozen=True)
class Mesh(Shape[shapes.Mesh]):
    instance: MeshInstance
    frame: Layout  # of its whole object, through which a checker runs
    size: float  # of that object
    reach: float  # from the frame's origin
    is_lit: tuple[bool, ...] | None = None  # by material number, the faces that `sample` chooses from; else all

    @classmethod
    def of(cls, model: shapes.Mesh) -> Self:
        """All of it as one surface."""
        return cls._placed(model, [Instances(model.figure.joined(model.time), IDENTITY[None], False)])[0]

    @classmethod
    def all_of(cls, model: shapes.Mesh) -> list[Self]:
        return cls._placed(model, model.figure.instances(model.time))

    @classmethod
    def _placed(cls, model: shapes.Mesh, parts: list[Instances]) -> list[Self]:
        placement = model.placement
        (axes, origin), frame = placement.affine(), Layout(model.position, exact.rotated_axes(model.rotate))
        outer, size, reach = np.array([*axes, origin], np.float64), placement.size, placement.reach
        return [
            cls(MeshInstance.of(surface, affine, model.smooth, is_still), frame, size, reach)
            for surface, maps, is_still in parts
            for affine in composed(maps, outer)
        ]

    def moving(self) -> Self:
        return replace(self, instance=self.instance._replace(is_still=False))

    def transformed(self, by: Affine) -> Self:
        placed, stretch = by.after(Affine(self.instance.axes, self.instance.origin)), by.most_stretch
        instance = self.instance._replace(axes=placed.axes, origin=placed.origin)
        frame = Layout(by.point(self.frame.origin), by.turned(self.frame.axes))
        return replace(self, instance=instance, frame=frame, size=self.size * stretch, reach=self.reach * stretch)

    def feature_size(self) -> float:
        return self.size

    def extent(self) -> float:
        return max(self.reach, *map(abs, self.frame.origin))

    def layout(self) -> Layout:
        return self.frame

    def bounds(self) -> np.ndarray:
        """None, as the search has its own trees."""
        return np.empty((0, 6))

    def areas(self) -> np.ndarray:
        return np.array([self.triangle_areas()[0]])

    def triangle_areas(self) -> tuple[float, Areas]:
        return triangle_areas(self.instance, self.is_lit)

    @classmethod
    def intersect(
        cls, primitive: Primitive, ray: Ray, best: Hit, alpha_test: AlphaTest | None = None, after: Key | None = None
    ) -> Hit:
        """The first mesh answers for all. A mesh wins a tie with a plane, and loses one with a solid."""
        assert primitive.triangles
        wins_tie = best.found & (best.primitive < primitive.triangles.first_solid)
        limit = add(best.distance, Fix.from_raw(Int32(wins_tie)), overflow="saturate")
        instance, number = _nearest(primitive, ray, limit, alpha_test, after)
        return branch(
            instance >= 0, lambda: _hit(primitive, ray, instance, number), best._replace(triangle=TriangleHit())
        )

    @classmethod
    def occludes(cls, primitive: Primitive, ray: Ray, max_distance: Fix, alpha_test: AlphaTest | None = None) -> Mask:
        """`intersect` for a shadow ray."""
        assert primitive.triangles
        if alpha_test and alpha_test.cuts_shadows:
            return _nearest(primitive, ray, max_distance, alpha_test)[0] >= 0
        return primitive.triangles.instances.is_occluded(_query(primitive, ray, max_distance))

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


def _nearest(
    first: Primitive, ray: Ray, max_distance: Fix, alpha_test: AlphaTest | None, after: Key | None = None
) -> tuple[Int32, Int32]:
    """The instance and the triangle of the first hit that is no hole, or -1 for both."""
    assert first.triangles
    instances, query = first.triangles.instances, _query(first, ray, max_distance)
    query = query._replace(after=after) if after else query
    if not alpha_test:
        return instances.nearest(query)

    def next_hit(state: tuple[Key, Mask]) -> tuple[Key, Mask]:
        instance, number = instances.nearest(query._replace(after=state[0]))

        def test() -> tuple[Fix, Mask]:
            hit = _hit(first, ray, instance, number)
            return maximum(hit.distance, 0), alpha_test.is_hole(hit)

        distance, is_hole = branch(instance >= 0, test, (Fix(0), Mask(False)))
        return Key(distance, instance, number), is_hole

    last, _ = loop(lambda state: state[1], next_hit, (query.after, Mask(True)), limit=_MOST_HOLES, on_limit="stop")
    return last.instance, last.triangle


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
