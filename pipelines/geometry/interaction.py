"""The surface at a hit, and the rays that are spawned from it."""

from dataclasses import dataclass

from pipelines.geometry import q30
from pipelines.geometry.primitives import Primitives
from pipelines.geometry.rays import WORLD, Hit, Ray
from pipelines.geometry.shapes import dispatch, mesh, plane
from pipelines.geometry.shapes.mesh import Patch
from pipelines.geometry.shapes.shape import Primitive, TextureCoordinates
from vecfix import Int32, Mask, Vec3, branch, maximum, where


@dataclass(frozen=True)
class SurfaceInteraction:
    """Normals are on the side that the ray came from. A property is traced where it is used, and else costs nothing."""

    primitives: Primitives
    ray: Ray
    hit: Hit
    is_far: Mask  # on a plane outside the world; `position` is then where the ray leaves the world
    index: Int32  # of the primitive
    position: Vec3
    geometric_normal: Vec3
    shading_normal: Vec3
    spawn_offset: Vec3  # from `position` to the origin of a ray that leaves on the same side

    @classmethod
    def of(cls, primitives: Primitives, ray: Ray, hit: Hit) -> "SurfaceInteraction":
        def on_triangle() -> tuple[Mask, Patch]:
            assert primitives.triangles
            return Mask(False), primitives.triangles.patch(hit.primitive - primitives.first_mesh, ray, hit)

        def on_analytic_shape() -> tuple[Mask, Patch]:
            return _analytic_patch(primitives, ray, hit)

        if primitives.triangles and len(primitives.shapes) > 1:
            is_far, patch = branch(hit.primitive < primitives.first_mesh, on_analytic_shape, on_triangle)
        else:
            is_far, patch = on_triangle() if primitives.triangles else on_analytic_shape()
        return cls(primitives, ray, hit, is_far, *patch)

    @property
    def primitive(self) -> Primitive:
        return self.primitives[self.index]

    @property
    def material(self) -> Int32:
        return self.primitive.material

    @property
    def object(self) -> Int32:
        return self.primitive.object

    @property
    def is_plane(self) -> Mask:
        return self.index < self.primitives.first_solid

    @property
    def unit(self) -> Int32:
        """The length that 1 stands for in `local_position` and in a tiled `uv`: 1, unless the hit is far."""
        return where(self.is_far, Int32(1 << plane.FAR_UNIT_BITS), 1)

    @property
    def local_position(self) -> Vec3:
        """In the shape's own axes."""
        primitive = self.primitive
        offset = branch(self.is_far, lambda: plane.far_offset(primitive, self.ray), self.position - primitive.center)
        return primitive.transform.basis.to_local(offset)

    @property
    def local_normal(self) -> Vec3:
        """The outward geometric normal, in the shape's own axes."""
        outward = where(self.hit.is_back, -self.geometric_normal, self.geometric_normal)
        return q30.clamp_abs(self.primitive.transform.basis.to_local(outward))

    @property
    def uv(self) -> TextureCoordinates:
        primitive, position, normal = self.primitive, self.local_position, self.local_normal
        return dispatch(primitive.kind, self.primitives.shapes, lambda shape: shape.uv(primitive, position, normal))

    def spawn_ray(self, *, clears_planes: bool = True) -> Ray:
        """Along the shading normal. Without `clears_planes`, it is good only for tests against bounded shapes."""

        def clear(each: Primitive, origin: Vec3) -> Vec3:
            return plane.push_to_ray_side(each, q30.clamp_abs(origin, WORLD), self.ray, each.number != self.index)

        origin = q30.clamp_abs(self.position + self.spawn_offset, WORLD)
        if clears_planes:
            origin = q30.clamp_abs(self.primitives.for_each_plane(clear, origin), WORLD)
        return Ray(origin, self.shading_normal, self.hit.side)

    def spawn_refracted_ray(self, direction: Vec3) -> Ray:
        offset = q30.to_steps(self.geometric_normal, _spawn_steps(self.primitives))
        return Ray(self.position - offset, direction, self.hit.side ^ 1)


def _analytic_patch(primitives: Primitives, ray: Ray, hit: Hit) -> tuple[Mask, Patch]:
    primitive, position = primitives[hit.primitive], ray.at(q30.clamp_abs(hit.distance, plane.FAR))
    x, y, z = abs(position)
    is_far = (maximum(maximum(x, y), z) > WORLD) | (hit.distance >= plane.FAR)
    position = q30.clamp_abs(branch(is_far, lambda: plane.world_exit(ray), position), WORLD)
    outward = where(hit.is_back, ray.direction, -ray.direction)
    shapes = [shape for shape in primitives.shapes if shape is not mesh.Mesh]
    normal = dispatch(primitive.kind, shapes, lambda shape: shape.normal(primitive, position, outward))
    normal = where(hit.is_back, -normal, normal)
    offset = q30.to_steps(normal - q30.shift_right(ray.direction), _spawn_steps(primitives))
    return is_far, Patch(hit.primitive, position, normal, normal, offset)


def _spawn_steps(primitives: Primitives) -> int:
    """A mesh needs the larger offset, and may lie flush with any other shape."""
    return int((mesh.SPAWN_OFFSET if primitives.triangles else plane.SPAWN_OFFSET).raw)
