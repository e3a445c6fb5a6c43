"""All of a scene's shapes: what a ray hits first, and whether anything is in its way.

Shapes are numbered planes first, then solids, then meshes. Primitives are the planes and solids under the same
numbers, and then every triangle.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from pipelines.geometry import planes, solids, triangles
from pipelines.geometry.bvh import Bvh
from pipelines.geometry.meshes import Meshes
from pipelines.geometry.rays import Hit, Ray
from pipelines.geometry.recent import Recent
from pipelines.geometry.shapes import Shape, geometry_of, shape_boxes, shape_table
from pipelines.geometry.shortlist import Shortlist
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, for_each, minimum, where

T = TypeVar("T")

# Up to this many solids, all lanes testing each in step beats each lane finding its own way through a tree.
FEW_SOLIDS = 24
# For scattered rays, the numbers of solids and triangles at which a shortlist beats both.
_SHORTLISTED = range(4, 125)

EVERY_SOLID = Int32(-1)

_WORLDS: "Recent[World]" = Recent()


class Finder(Protocol):
    """Spares a ray the solids and triangles that are nowhere near it: a `Bvh` or a `Shortlist`."""

    def search(self, ray: Ray, best: Hit, nearer_hit: Callable[[Int32, Hit], Hit], *, any_hit: bool) -> Hit: ...


@dataclass(frozen=True)
class World:
    shapes: Table[Shape]
    plane_count: Int32
    first_triangle: Int32  # among primitives
    kinds: frozenset[str]
    meshes: Meshes | None
    finder: Finder | None  # without one, every solid is tested in turn

    @classmethod
    def of(cls, things: Sequence[Any], *, rays_scatter: bool = False) -> "World":
        """From objects in the order that `in_order` gives. Objects of the same geometry get the very same world."""
        return _WORLDS.get((tuple(map(geometry_of, things)), rays_scatter), lambda: cls._built(things, rays_scatter))

    @classmethod
    def _built(cls, things: Sequence[Any], rays_scatter: bool) -> "World":
        kinds = [thing.type for thing in things]
        first_solid, first_mesh = kinds.count("plane"), len(kinds) - kinds.count("mesh")
        meshes = Meshes.of([thing.placed() for thing in things[first_mesh:]], first_mesh) if "mesh" in kinds else None
        finder = _finder(things[first_solid:first_mesh], meshes, first_solid, rays_scatter)
        return cls(shape_table(things), Int32(first_solid), Int32(first_mesh), frozenset(kinds), meshes, finder)

    @property
    def solid_kinds(self) -> frozenset[str]:
        return self.kinds - {"plane", "mesh"}

    def suspects(self, may_be_hit: Callable[[Int32, Shape], Mask]) -> Int32:
        """A bit for each solid that passes a rough test, to spare `nearest` and `blocks` the others."""

        def note(index: Int32, bits: Int32) -> Int32:
            return bits | where(may_be_hit(_number(index), self.shapes[index]), self._bit(index), 0)

        if self.finder or not self.solid_kinds:
            return EVERY_SOLID
        return self._over_solids(note, Int32(0))

    def _bit(self, solid: Int32) -> Int32:
        return 1 << minimum((_number(solid) - _number(self.plane_count)) & 31, 30)

    def nearest(self, ray: Ray, suspects: Int32 | None = None) -> Hit:
        def test_plane(index: Int32, best: Hit) -> Hit:
            return planes.nearer_hit(_number(index), self.shapes[index], ray, best)

        return self._over_planes(test_plane, self._bounded_hit(ray, Hit(), suspects, any_hit=False))

    def preferring_planes(self, ray: Ray, hit: Hit) -> Hit:
        """Where glass stands on a plane, a ray inside must meet the plane: through the glass it would get behind it."""

        def test(index: Int32, hit: Hit) -> Hit:
            return planes.flush_hit(_number(index), self.shapes[index], ray, hit)

        is_exit = hit.is_behind & (hit.primitive >= self.plane_count)
        return branch(is_exit, lambda: self._over_planes(test, hit), hit)

    def blocks(self, ray: Ray, limit: Fix) -> Mask:
        """Whether anything lies on the ray before `limit`."""
        return self.solids_block(ray, limit) | self.planes_block(ray, limit)

    def solids_block(self, ray: Ray, limit: Fix, suspects: Int32 | None = None) -> Mask:
        return self._bounded_hit(ray, Hit(distance=limit), suspects, any_hit=True).found

    def planes_block(self, ray: Ray, limit: Fix) -> Mask:
        def test(index: Int32, blocked: Mask) -> Mask:
            return blocked | planes.shades(index, self.shapes[index], ray, limit)

        return self._over_planes(test, Mask(False))

    def planes_hide(self, witness: Vec3, lamp: Vec3, *, is_distant: bool) -> tuple[Mask, Mask]:
        """`planes.hides`, for any plane: its answer holds for all points that no plane parts from the witness."""

        def test(index: Int32, so_far: tuple[Mask, Mask]) -> tuple[Mask, Mask]:
            hidden, unsure = planes.hides(self.shapes[index], witness, lamp, is_distant)
            return so_far[0] | (hidden & ~unsure), so_far[1] | unsure

        return self._over_planes(test, (Mask(False), Mask(False)))

    def _bounded_hit(self, ray: Ray, best: Hit, suspects: Int32 | None, *, any_hit: bool) -> Hit:
        meshes, shear = self.meshes, triangles.Shear.of(ray)

        def test_solid(index: Int32, best: Hit) -> Hit:
            return solids.nearer_hit(_number(index), self.shapes[index], ray, best, self.solid_kinds)

        def test_suspect(index: Int32, best: Hit) -> Hit:
            return branch(self._bit(index) & suspects != 0, lambda: test_solid(index, best), best)

        def test_either(index: Int32, best: Hit) -> Hit:
            def test_triangle() -> Hit:
                assert meshes
                corners = meshes.corners[_number(index) - self.first_triangle]
                return triangles.nearer_hit(_number(index), corners, shear, best)

            if not self.solid_kinds:
                return test_triangle()
            return branch(index < self.first_triangle, lambda: test_solid(index, best), test_triangle)

        if self.finder:
            return self.finder.search(ray, best, test_either if meshes else test_solid, any_hit=any_hit)
        if not self.solid_kinds:
            return best
        if suspects is None:
            return self._over_solids(test_solid, best)
        return branch(suspects != 0, lambda: self._over_solids(test_suspect, best), best)

    def _over_solids(self, step: Callable[[Int32, T], T], state: T) -> T:
        return for_each(self.first_triangle, step, state, start=self.plane_count)

    def _over_planes(self, step: Callable[[Int32, T], T], state: T) -> T:
        """`for_each` plane. A world without any adds no code."""
        return for_each(self.plane_count, step, state) if "plane" in self.kinds else state


def _finder(things: Sequence[Any], meshes: Meshes | None, first: int, rays_scatter: bool) -> Finder | None:
    """The quickest way to search these solids and meshes, whose primitives are numbered from `first`."""
    is_shortlisted = rays_scatter and len(things) + (int(count(meshes.corners)) if meshes else 0) in _SHORTLISTED
    if not (is_shortlisted or meshes or len(things) > FEW_SOLIDS):
        return None
    boxes = np.concatenate([shape_boxes(things), *([meshes.boxes()] if meshes else [])])
    return Shortlist.of(boxes, Int32(first), Int32(len(things))) if is_shortlisted else Bvh.of(boxes, first)


def in_order(things: Sequence[Any]) -> list[Any]:
    return sorted(things, key=lambda thing: (thing.type == "mesh", thing.type != "plane"))


def _number(index: Int32) -> Int32:
    """A primitive's number, with a range that shows that its sides' numbers fit."""
    return index & (2**29 - 1)
