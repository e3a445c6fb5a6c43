"""All of a scene's shapes: what a ray hits first, whether anything is in its way, and the surface at a hit.

Shapes are numbered planes first, then solids, then meshes. Primitives are the planes and solids under the same
numbers, and then every triangle.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pipelines.geometry import planes, solids, triangles
from pipelines.geometry.bvh import Bvh
from pipelines.geometry.directions import bounded, limited, rounded_steps
from pipelines.geometry.meshes import CLEARANCE, Meshes, Patch
from pipelines.geometry.rays import WORLD, Hit, Ray
from pipelines.geometry.recent import Recent
from pipelines.geometry.shapes import Shape, geometry_of, shape_boxes, shape_table
from pipelines.geometry.shortlist import Shortlist
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, for_each, maximum, minimum, where

# Up to this many solids, all lanes testing each in step beats each lane finding its own way through a tree.
FEW_SOLIDS = 24

EVERY_SOLID = Int32(-1)

_WORLDS: "Recent[World]" = Recent()


class Surface(NamedTuple):
    """Normals are on the side that the ray came from."""

    ray: Ray
    hit: Hit
    is_far: Mask  # outside the world, so `point` only stands in for it
    shape: Int32
    point: Vec3
    face: Vec3  # the true normal
    normal: Vec3  # for shading: on a smooth mesh, blended from the corners
    lift: Vec3  # from the point to where a ray may leave

    @property
    def start(self) -> Ray:
        """Good for meeting solids; `World.departure` also keeps to the right side of every plane."""
        return Ray(bounded(self.point + self.lift, WORLD), self.normal, self.hit.side)


@dataclass(frozen=True)
class World:
    shapes: Table[Shape]
    plane_count: Int32
    first_triangle: Int32  # among primitives
    kinds: frozenset[str]
    meshes: Meshes | None
    bvh: Bvh | Shortlist | None

    @classmethod
    def of(cls, things: Sequence[Any]) -> "World":
        """From objects in the order that `in_order` gives. Objects of the same geometry get the very same world."""
        return _WORLDS.get(tuple(map(geometry_of, things)), lambda: cls._built(things))

    @classmethod
    def _built(cls, things: Sequence[Any]) -> "World":
        kinds = [thing.type for thing in things]
        first_solid, first_mesh = kinds.count("plane"), len(kinds) - kinds.count("mesh")
        meshes = Meshes.of([thing.placed() for thing in things[first_mesh:]], first_mesh) if "mesh" in kinds else None
        bvh = None
        if meshes or first_mesh - first_solid > FEW_SOLIDS:
            boxes = [shape_boxes(things[first_solid:first_mesh]), *([meshes.boxes()] if meshes else [])]
            bvh = Bvh.of(np.concatenate(boxes), first_solid)
        return cls(shape_table(things), Int32(first_solid), Int32(first_mesh), frozenset(kinds), meshes, bvh)

    @property
    def _solid_kinds(self) -> frozenset[str]:
        return self.kinds - {"plane", "mesh"}

    def suspects(self, may_be_hit: Callable[[Int32, Shape], Mask]) -> Int32:
        """A bit for each solid that passes a rough test, to spare `nearest` and `blocks` the others."""

        def note(index: Int32, bits: Int32) -> Int32:
            return bits | where(may_be_hit(_number(index), self.shapes[index]), self._bit(index), 0)

        if self.bvh or not self._solid_kinds:
            return EVERY_SOLID
        return for_each(self.first_triangle, note, Int32(0), start=self.plane_count)

    def _bit(self, solid: Int32) -> Int32:
        return 1 << minimum((_number(solid) - _number(self.plane_count)) & 31, 30)

    def nearest(self, ray: Ray, suspects: Int32 | None = None) -> Hit:
        def test_plane(index: Int32, best: Hit) -> Hit:
            return planes.nearer_hit(_number(index), self.shapes[index], ray, best)

        best = self._bounded_hit(ray, Hit(), suspects, any_hit=False)
        return for_each(self.plane_count, test_plane, best) if "plane" in self.kinds else best

    def blocks(self, ray: Ray, limit: Fix) -> Mask:
        """Whether anything lies on the ray before `limit`."""
        return self.solids_block(ray, limit) | self.planes_block(ray, limit)

    def solids_block(self, ray: Ray, limit: Fix, suspects: Int32 | None = None) -> Mask:
        return self._bounded_hit(ray, Hit(distance=limit), suspects, any_hit=True).found

    def planes_block(self, ray: Ray, limit: Fix) -> Mask:
        def test(index: Int32, blocked: Mask) -> Mask:
            return blocked | planes.is_crossed(index, self.shapes[index], ray, limit)

        return for_each(self.plane_count, test, Mask(False)) if "plane" in self.kinds else Mask(False)

    def planes_hide(self, witness: Vec3, lamp: Vec3, *, is_distant: bool) -> tuple[Mask, Mask]:
        """`planes.hides`, for any plane: its answer holds for all points that no plane parts from the witness."""

        def test(index: Int32, so_far: tuple[Mask, Mask]) -> tuple[Mask, Mask]:
            hidden, unsure = planes.hides(self.shapes[index], witness, lamp, is_distant)
            return so_far[0] | (hidden & ~unsure), so_far[1] | unsure

        neither = Mask(False), Mask(False)
        return for_each(self.plane_count, test, neither) if "plane" in self.kinds else neither

    def _bounded_hit(self, ray: Ray, best: Hit, suspects: Int32 | None, *, any_hit: bool) -> Hit:
        meshes, shear = self.meshes, triangles.Shear.of(ray)

        def test_solid(index: Int32, best: Hit) -> Hit:
            return solids.nearer_hit(_number(index), self.shapes[index], ray, best, self._solid_kinds)

        def test_suspect(index: Int32, best: Hit) -> Hit:
            return branch(self._bit(index) & suspects != 0, lambda: test_solid(index, best), best)

        def test_either(index: Int32, best: Hit) -> Hit:
            def test_triangle() -> Hit:
                assert meshes
                return triangles.nearer_hit(
                    _number(index), meshes.corners[_number(index) - self.first_triangle], shear, best
                )

            if not self._solid_kinds:
                return test_triangle()
            return branch(index < self.first_triangle, lambda: test_solid(index, best), test_triangle)

        if self.bvh:
            return self.bvh.search(ray, best, test_either if meshes else test_solid, any_hit=any_hit)
        if not self._solid_kinds:
            return best
        if suspects is None:
            return for_each(self.first_triangle, test_solid, best, start=self.plane_count)
        return branch(
            suspects != 0, lambda: for_each(self.first_triangle, test_suspect, best, start=self.plane_count), best
        )

    def surface(self, ray: Ray, hit: Hit) -> Surface:
        def on_triangle() -> tuple[Mask, Patch]:
            assert self.meshes
            return Mask(False), self.meshes.patch(hit.primitive - self.first_triangle, ray, hit)

        if not self.meshes:
            is_far, patch = self._on_shape(ray, hit)
        elif self.kinds == {"mesh"}:
            is_far, patch = on_triangle()
        else:
            is_far, patch = branch(hit.primitive < self.first_triangle, lambda: self._on_shape(ray, hit), on_triangle)
        return Surface(ray, hit, is_far, *patch)

    def _on_shape(self, ray: Ray, hit: Hit) -> tuple[Mask, Patch]:
        shape, point = self.shapes[hit.primitive], ray.at(limited(hit.distance, planes.FAR))
        is_far = (maximum(maximum(abs(point.x), abs(point.y)), abs(point.z)) > WORLD) | (hit.distance >= planes.FAR)
        point = bounded(branch(is_far, lambda: planes.world_exit(ray), point), WORLD)

        def solid_normal() -> Vec3:
            leaving = where(hit.is_behind, ray.direction, -ray.direction)
            return solids.outward_normal(shape, point, leaving, self._solid_kinds)

        if not self._solid_kinds:
            outward = shape.axes.y
        elif "plane" in self.kinds:
            outward = branch(hit.primitive >= self.plane_count, solid_normal, shape.axes.y)
        else:
            outward = solid_normal()
        normal = where(hit.is_behind, -outward, outward)
        away = normal - ray.direction.map(lambda each: each >> 1)
        return is_far, Patch(hit.primitive, point, normal, normal, rounded_steps(away, self._clearance))

    @property
    def _clearance(self) -> int:
        """In steps. A mesh needs more, and may lie flush with any other shape."""
        return int((CLEARANCE if self.meshes else planes.CLEARANCE).raw)

    def departure(self, surface: Surface) -> Ray:
        """The start of any ray that goes back out on the side that was hit; its direction is the normal."""

        def keep_clear(index: Int32, origin: Vec3) -> Vec3:
            return planes.kept_clear(self.shapes[index], bounded(origin, WORLD), surface.ray, index != surface.shape)

        origin = surface.start.origin
        if "plane" in self.kinds:
            origin = bounded(for_each(self.plane_count, keep_clear, origin), WORLD)
        return Ray(origin, surface.normal, surface.hit.side)

    def passage(self, surface: Surface, direction: Vec3) -> Ray:
        """A ray that goes on through the surface."""
        return Ray(surface.point - rounded_steps(surface.face, self._clearance), direction, surface.hit.side ^ 1)

    def local_point(self, surface: Surface) -> tuple[Vec3, Int32]:
        """The hit in its shape's own axes, and the size of its units, which is 1 unless the hit is far."""
        shape = self.shapes[surface.shape]
        offset = branch(surface.is_far, lambda: planes.coarse_offset(shape, surface.ray), surface.point - shape.center)
        return shape.axes.to_local(offset), where(surface.is_far, Int32(1 << planes.COARSE_BITS), 1)

    def is_plane(self, surface: Surface) -> Mask:
        return surface.shape < self.plane_count


def in_order(things: Sequence[Any]) -> list[Any]:
    return sorted(things, key=lambda thing: (thing.type == "mesh", thing.type != "plane"))


def _number(index: Int32) -> Int32:
    """A primitive's number, with a range that shows that its sides' numbers fit."""
    return index & (2**29 - 1)
