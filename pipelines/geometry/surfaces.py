"""The surface at a hit, and how a ray leaves it without meeting it again."""

from typing import NamedTuple

from pipelines.geometry import planes, solids
from pipelines.geometry.directions import bounded, halved, limited, rounded_steps
from pipelines.geometry.meshes import CLEARANCE, Patch
from pipelines.geometry.rays import WORLD, Hit, Ray
from pipelines.geometry.world import World
from vecfix import Int32, Mask, Vec3, branch, for_each, maximum, where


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
        """Good for meeting solids; `departure` also keeps to the right side of every plane."""
        return Ray(bounded(self.point + self.lift, WORLD), self.normal, self.hit.side)


def surface_at(world: World, ray: Ray, hit: Hit) -> Surface:
    def on_triangle() -> tuple[Mask, Patch]:
        assert world.meshes
        return Mask(False), world.meshes.patch(hit.primitive - world.first_triangle, ray, hit)

    if not world.meshes:
        is_far, patch = _on_shape(world, ray, hit)
    elif world.kinds == {"mesh"}:
        is_far, patch = on_triangle()
    else:
        is_far, patch = branch(hit.primitive < world.first_triangle, lambda: _on_shape(world, ray, hit), on_triangle)
    return Surface(ray, hit, is_far, *patch)


def _on_shape(world: World, ray: Ray, hit: Hit) -> tuple[Mask, Patch]:
    shape, point = world.shapes[hit.primitive], ray.at(limited(hit.distance, planes.FAR))
    is_far = (maximum(maximum(abs(point.x), abs(point.y)), abs(point.z)) > WORLD) | (hit.distance >= planes.FAR)
    point = bounded(branch(is_far, lambda: planes.world_exit(ray), point), WORLD)

    def solid_normal() -> Vec3:
        leaving = where(hit.is_behind, ray.direction, -ray.direction)
        return solids.outward_normal(shape, point, leaving, world.solid_kinds)

    if not world.solid_kinds:
        outward = shape.axes.y
    elif "plane" in world.kinds:
        outward = branch(hit.primitive >= world.plane_count, solid_normal, shape.axes.y)
    else:
        outward = solid_normal()
    normal = where(hit.is_behind, -outward, outward)
    away = normal - halved(ray.direction)
    return is_far, Patch(hit.primitive, point, normal, normal, rounded_steps(away, _clearance(world)))


def _clearance(world: World) -> int:
    """In steps. A mesh needs more, and may lie flush with any other shape."""
    return int((CLEARANCE if world.meshes else planes.CLEARANCE).raw)


def departure(world: World, surface: Surface) -> Ray:
    """The start of any ray that goes back out on the side that was hit; its direction is the normal."""

    def keep_clear(index: Int32, origin: Vec3) -> Vec3:
        return planes.kept_clear(world.shapes[index], bounded(origin, WORLD), surface.ray, index != surface.shape)

    origin = surface.start.origin
    if "plane" in world.kinds:
        origin = bounded(for_each(world.plane_count, keep_clear, origin), WORLD)
    return Ray(origin, surface.normal, surface.hit.side)


def passage(world: World, surface: Surface, direction: Vec3) -> Ray:
    """A ray that goes on through the surface."""
    return Ray(surface.point - rounded_steps(surface.face, _clearance(world)), direction, surface.hit.side ^ 1)


def local_point(world: World, surface: Surface) -> tuple[Vec3, Int32]:
    """The hit in its shape's own axes, and the size of its units, which is 1 unless the hit is far."""
    shape = world.shapes[surface.shape]
    offset = branch(surface.is_far, lambda: planes.coarse_offset(shape, surface.ray), surface.point - shape.center)
    return shape.axes.to_local(offset), where(surface.is_far, Int32(1 << planes.COARSE_BITS), 1)


def is_plane(world: World, surface: Surface) -> Mask:
    return surface.shape < world.plane_count
