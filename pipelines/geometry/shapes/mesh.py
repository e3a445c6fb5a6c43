"""An instance of a triangle mesh. All of a scene's instances are searched together, by the graph's `search`."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.placing import Placement
from pipelines.geometry import q30
from pipelines.geometry.rays import Hit, Ray, TriangleHit
from pipelines.geometry.shapes.shape import Layout, Primitive, Shape, ShapeSample, TextureCoordinates
from pipelines.geometry.triangle_areas import triangle_areas
from pipelines.geometry.triangles import MeshInstance
from pipelines.scene import shapes
from vecfix import Fix, Int32, Mask, Vec3, add, branch, where
from vecfix.search import triangle
from vecfix.search.instances import Query


@dataclass(frozen=True)
class Mesh(Shape[shapes.Mesh]):
    placement: Placement
    is_smooth: bool
    is_still: bool = True

    @classmethod
    def of(cls, model: shapes.Mesh) -> Self:
        return cls(model.placement, model.smooth)

    def scaled(self, factor: int) -> Self:
        scale, position = (exact.scaled(each, factor) for each in (self.placement.scale, self.placement.position))
        return replace(self, placement=self.placement._replace(scale=scale, position=position))

    def feature_size(self) -> float:
        return self.placement.size

    def extent(self) -> float:
        return max(self.placement.reach, *map(abs, self.placement.position))

    def layout(self) -> Layout:
        return Layout(self.placement.position, exact.rotated_axes(self.placement.rotate))

    def instance(self) -> MeshInstance:
        return MeshInstance(self.placement.model, *self.placement.affine(), self.is_smooth, self.is_still)

    def bounds(self) -> np.ndarray:
        """None, as the search has its own trees."""
        return np.empty((0, 6))

    def areas(self) -> np.ndarray:
        return np.array([triangle_areas(self.instance())[0]])

    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        """The first mesh answers for all. A mesh wins a tie with a plane, and loses one with a solid."""
        assert primitive.triangles
        instances, wins_tie = (
            primitive.triangles.instances,
            best.found & (best.primitive < primitive.triangles.first_solid),
        )
        limit = add(best.distance, Fix.from_raw(Int32(wins_tie)), overflow="saturate")
        instance, number = instances.nearest(_query(primitive, ray, limit))

        def on_triangle() -> Hit:
            assert primitive.triangles
            corners = instances.corners(instance, number)
            crossing = triangle.crossing(corners, triangle.Shear.of(ray.origin, ray.direction))
            is_back = crossing.is_back ^ primitive.triangles.maps[instance].is_mirrored
            side = 2 * (primitive.number + instance) + Int32(is_back)
            return Hit(side, crossing.distance, TriangleHit(number, corners, crossing.barycentrics))

        return branch(instance >= 0, on_triangle, best._replace(triangle=TriangleHit()))

    @classmethod
    def occludes(cls, primitive: Primitive, ray: Ray, max_distance: Fix) -> Mask:
        """`intersect` for a shadow ray."""
        assert primitive.triangles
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


def _query(first: Primitive, ray: Ray, max_distance: Fix) -> Query:
    """A ray never hits the triangle that it has left."""
    left = where(ray.triangle < 0, Int32(-1), (ray.side >> 1) - first.number)
    return Query(ray.origin, ray.direction, max_distance, (left, ray.triangle))
