"""All of a scene's geometry, which answers two questions: a ray's nearest hit, and whether it has any."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from pipelines.geometry import accel, q30
from pipelines.geometry.accel.linear import ALL, Linear
from pipelines.geometry.camera import Camera
from pipelines.geometry.primitives import Owner, Primitives, primitive_order
from pipelines.geometry.rays import Hit, Ray
from pipelines.geometry.shapes import dispatch, plane
from pipelines.geometry.shapes.mesh import AlphaTest, Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape, Primitive
from pipelines.geometry.weak_cache import WeakCache
from vecfix import Fix, Int32, Mask, Vec3, branch, maximum, minimum, product, sub, where

_BUILT: "WeakCache[Aggregate]" = WeakCache()


@dataclass(frozen=True)
class Aggregate:
    primitives: Primitives
    accelerator: accel.Accelerator
    has_flush_glass: bool = False
    alpha_test: AlphaTest | None = None

    @classmethod
    def of(
        cls, shapes: Sequence[AnyShape], owners: Sequence[Owner] = (), *, is_incoherent: bool = False
    ) -> "Aggregate":
        """By default, each shape's owner has the shape's own number. Equal ones share one, while it is in use."""

        def build() -> Aggregate:
            primitives = Primitives.of(shapes, owners or [Owner(n, n) for n in range(len(shapes))])
            boxes = [
                np.empty((0, 6), np.int32),
                *(shapes[n].bounds().astype(np.int32) for n in primitive_order(shapes)),
            ]
            return cls(primitives, accel.build(np.concatenate(boxes), int(primitives.first_solid), is_incoherent))

        return _BUILT.get((tuple(shapes), tuple(owners), is_incoherent), build)

    def with_flush_glass(self) -> "Aggregate":
        """Where a ray leaves a shape that rests on a plane, it will hit the plane, and so cannot get behind it."""
        return replace(self, has_flush_glass=True)

    def intersect(self, ray: Ray) -> Hit:
        """The nearest hit."""
        each_plane = self.primitives.for_each_plane
        hit = each_plane(lambda each, best: Plane.intersect(each, ray, best), self._search(ray, Hit(), any_hit=False))
        if self.primitives.triangles:
            hit = Mesh.intersect(self._first_mesh, ray, hit, self.alpha_test)
        if not self.has_flush_glass:
            return hit
        is_exit = hit.is_back & (hit.primitive >= self.primitives.first_solid)
        return branch(is_exit, lambda: each_plane(lambda each, hit: plane.flush_hit(each, ray, hit), hit), hit)

    def is_occluded(self, ray: Ray, max_distance: Fix, tests_planes: Mask | bool = True) -> Mask:
        """Whether the ray has any hit before that distance."""

        def test(each: Primitive, occluded: Mask) -> Mask:
            return occluded | plane.occludes(each, ray, max_distance)

        occluded = self._search(ray, Hit(distance=max_distance), any_hit=True).found
        occluded = branch(tests_planes, lambda: self.primitives.for_each_plane(test, occluded), occluded)
        if not self.primitives.triangles:
            return occluded
        return occluded | Mesh.occludes(self._first_mesh, ray, where(occluded, Fix(0), max_distance), self.alpha_test)

    @property
    def _first_mesh(self) -> Primitive:
        return self.primitives[self.primitives.first_mesh]

    def planes_separate(self, point: Vec3, light: Vec3, *, is_distant: bool) -> tuple[Mask, Mask]:
        """Whether a plane surely lies between a point and a light, and whether the point is on a plane."""

        def test(each: Primitive, so_far: tuple[Mask, Mask]) -> tuple[Mask, Mask]:
            is_between, is_on = plane.separates(each, point, light, is_distant)
            return so_far[0] | (is_between & ~is_on), so_far[1] | is_on

        return self.primitives.for_each_plane(test, (Mask(False), Mask(False)))

    def culled_to_pixel(self, camera: Camera, x: Int32, y: Int32) -> "Aggregate":
        """For camera rays through one pixel. The column and the row are culled apart, so that both are hoisted."""

        def between(axis: int, at: Int32) -> Int32 | None:
            may_see = camera.strip_test(axis, at)
            return self._candidates(lambda solid: may_see(solid.center, solid.radius))

        column, row = between(0, x), between(1, y)
        return self if column is None else self._with_candidates(column & row)

    def culled_to_beam(self, ray: Ray, axes: tuple[Vec3, Vec3]) -> "Aggregate":
        """For one of a beam of parallel rays. The axes are at right angles to the beam."""
        # Halved and rounded term by term, which is quicker. The radius has a margin for that.
        places = [
            reduce(
                operator.add,
                (product(a, b).narrow(31, rounding="floor") for a, b in zip(ray.origin, axis, strict=True)),
            )
            for axis in axes
        ]

        def is_in_line(solid: Primitive) -> Mask:
            centers = (solid.center.wide_dot(axis).narrow(31, rounding="floor") for axis in axes)
            a, b = (maximum(*pair) - minimum(*pair) for pair in zip(places, centers, strict=True))
            outside = where(self.primitives.is_convex(solid.number), 2 * solid.number, -1)
            return (maximum(a, b) < solid.radius >> 1) & (ray.side != outside)

        return self._with_candidates(self._candidates(is_in_line))

    def unculled_where(self, mask: Mask) -> "Aggregate":
        candidates = self.accelerator.candidates if isinstance(self.accelerator, Linear) else None
        return self if candidates is None else self._with_candidates(where(mask, ALL, candidates))

    def _candidates(self, may_be_hit: Callable[[Primitive], Mask]) -> Int32 | None:
        """None unless the accelerator is a list, which alone gains by culling."""
        if isinstance(self.accelerator, Linear) and self.primitives.solids:
            return self.accelerator.cull(lambda index: may_be_hit(self.primitives[index]))
        return None

    def _with_candidates(self, candidates: Int32 | None) -> "Aggregate":
        if not isinstance(self.accelerator, Linear):
            return self
        return replace(self, accelerator=replace(self.accelerator, candidates=candidates))

    def _search(self, ray: Ray, best: Hit, *, any_hit: bool) -> Hit:
        """Among the solids."""
        primitives, left = self.primitives, ray.side >> 1
        skip = where((ray.side & 1 == 0) & primitives.is_convex(left), left, -1)  # it cannot come back to that

        def test_solid(index: Int32, best: Hit) -> Hit:
            solid = primitives[index]

            def test() -> Hit:
                return dispatch(solid.kind, primitives.solids, lambda shape: shape.intersect(solid, ray, best))

            return branch(_meets_bounding_sphere(solid, ray, best.distance) & (index != skip), test, best)

        return self.accelerator.search(ray, skip, best, test_solid, any_hit) if primitives.solids else best


def _meets_bounding_sphere(solid: Primitive, ray: Ray, max_distance: Fix) -> Mask:
    offset = solid.center - ray.origin
    middle = q30.dot(offset, ray.direction)
    ahead = maximum(middle, 0)
    ahead += (ahead >> 19) + Fix.from_raw(3)  # a direction is a little short of unit length
    misses = (product(solid.radius, solid.radius) + product(ahead, ahead) - offset.wide_dot(offset)).is_negative()
    return ~misses & (sub(middle, solid.radius, overflow="saturate") <= max_distance)
