"""All of a scene's shapes: what a ray hits first, whether anything is in its way, and the surface at a hit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipelines.geometry import planes, solids
from pipelines.geometry.directions import FINE_BITS, bounded, limited, stretched
from pipelines.geometry.rays import WORLD, Hit, Ray
from pipelines.geometry.shapes import KINDS, Shape, shape_table
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, for_each, maximum, product, where


class Surface(NamedTuple):
    ray: Ray
    hit: Hit
    point: Vec3
    normal: Vec3  # on the side that the ray came from
    is_far: Mask  # outside the world, so `point` only stands in for it


@dataclass(frozen=True)
class World:
    shapes: Table[Shape]  # planes first
    plane_count: Int32
    kinds: frozenset[str]

    @classmethod
    def of(cls, things: Sequence[Any]) -> "World":
        """From objects in the order that `planes_first` gives, which numbers them."""
        kinds = [thing.type for thing in things]
        return cls(shape_table(things), Int32(kinds.count("plane")), frozenset(kinds))

    @property
    def _solid_kinds(self) -> frozenset[str]:
        return self.kinds - {"plane"}

    def nearest(self, ray: Ray) -> Hit:
        best = self._solid_hit(ray, Hit(), any_hit=False)
        if "plane" not in self.kinds:
            return best
        return for_each(
            self.plane_count, lambda i, best: planes.nearer_hit(_number(i), self.shapes[i], ray, best), best
        )

    def blocks(self, ray: Ray, limit: Fix) -> Mask:
        """Whether anything lies on the ray before `limit`."""
        blocked = self._solid_hit(ray, Hit(distance=limit), any_hit=True).found
        if "plane" not in self.kinds:
            return blocked
        return for_each(
            self.plane_count, lambda i, so_far: so_far | planes.is_crossed(i, self.shapes[i], ray, limit), blocked
        )

    def _solid_hit(self, ray: Ray, best: Hit, *, any_hit: bool) -> Hit:
        def test(index: Int32, best: Hit) -> Hit:
            return solids.nearer_hit(_number(index), self.shapes[index], ray, best, self._solid_kinds)

        if not self._solid_kinds:
            return best
        return for_each(count(self.shapes), test, best, start=self.plane_count)

    def surface(self, ray: Ray, hit: Hit) -> Surface:
        shape, point = self.shapes[hit.shape], ray.at(limited(hit.distance, planes.FAR))
        is_far = maximum(maximum(abs(point.x), abs(point.y)), abs(point.z)) > WORLD
        is_far |= hit.distance >= planes.FAR
        point = bounded(branch(is_far, lambda: planes.world_exit(ray), point), WORLD)

        def solid_normal() -> Vec3:
            leaving = where(hit.is_behind, ray.direction, -ray.direction)
            return solids.outward_normal(shape, point, leaving, self._solid_kinds)

        if not self._solid_kinds:
            outward = shape.axes.y
        elif "plane" in self.kinds:
            outward = branch(hit.shape >= self.plane_count, solid_normal, shape.axes.y)
        else:
            outward = solid_normal()
        return Surface(ray, hit, point, where(hit.is_behind, -outward, outward), is_far)

    def departure(self, surface: Surface) -> Ray:
        """The start of any ray that goes back out on the side that was hit; its direction is the normal."""
        away = surface.normal - surface.ray.direction.map(lambda each: each >> 1)
        clear = away.map(lambda each: product(each, planes.CLEARANCE).narrow(FINE_BITS, rounding="nearest"))
        origin = bounded(surface.point + clear, WORLD)
        if "plane" in self.kinds:

            def keep_clear(index: Int32, origin: Vec3) -> Vec3:
                return planes.kept_clear(
                    self.shapes[index], bounded(origin, WORLD), surface.ray, index != surface.hit.shape
                )

            origin = bounded(for_each(self.plane_count, keep_clear, origin), WORLD)
        return Ray(origin, surface.normal, surface.hit.side)

    def passage(self, surface: Surface, direction: Vec3) -> Ray:
        """A ray that goes on through the surface."""
        return Ray(surface.point - stretched(surface.normal, planes.CLEARANCE), direction, surface.hit.side ^ 1)

    def local_point(self, surface: Surface) -> tuple[Vec3, Int32]:
        """The hit in its shape's own axes, and the size of its units, which is 1 unless the hit is far."""
        shape = self.shapes[surface.hit.shape]
        offset = branch(surface.is_far, lambda: planes.coarse_offset(shape, surface.ray), surface.point - shape.center)
        return shape.axes.to_local(offset), where(surface.is_far, Int32(1 << planes.COARSE_BITS), 1)

    def is_plane(self, surface: Surface) -> Mask:
        return surface.hit.shape < self.plane_count


def planes_first(things: Sequence[Any]) -> list[Any]:
    return sorted(things, key=lambda thing: thing.type != KINDS[0])


def _number(index: Int32) -> Int32:
    """A shape's number, with a range that shows that its sides' numbers fit."""
    return index & (2**29 - 1)
