"""The surface at a hit, and the rays that are spawned from it."""

from dataclasses import dataclass
from functools import partial

from pipelines.geometry import q30, triangles
from pipelines.geometry.flags import Flag, when
from pipelines.geometry.primitives import Primitives
from pipelines.geometry.rays import NO_TRIANGLE, WORLD, Hit, Ray, SurfacePoint
from pipelines.geometry.shapes import mesh, plane
from pipelines.geometry.shapes.boolean.operand import boolean_of
from pipelines.geometry.shapes.shape import Kinds, Primitive, TextureCoordinates, dispatch
from vecfix import Int32, Mask, Vec3, branch, maximum, where


@dataclass(frozen=True)
class SurfaceInteraction:
    """Normals are on the side that the ray came from. A property is traced where it is used, and else costs nothing."""

    primitives: Primitives
    ray: Ray
    hit: Hit
    is_far: Mask  # on a plane outside the world; `position` is then where the ray leaves the world
    position: Vec3
    geometric_normal: Vec3
    shading_normal: Vec3
    spawn_offset: Vec3  # from `position` to the origin of a ray that leaves on the same side

    @classmethod
    def of(cls, primitives: Primitives, ray: Ray, hit: Hit) -> "SurfaceInteraction":
        is_far, point = primitives.call(_surface, primitives, ray, hit)
        return cls(primitives, ray, hit, is_far, *point)

    @property
    def index(self) -> Int32:
        """This is the number of the primitive."""
        return self.hit.primitive

    @property
    def triangle(self) -> Int32:
        return (
            where(self.index < self.primitives.first_mesh, NO_TRIANGLE, self.hit.triangle.number)
            if self.hit.triangle
            else NO_TRIANGLE
        )

    @property
    def primitive(self) -> Primitive:
        return self.primitives[self.index]._replace(triangle=self.triangle)

    @property
    def material(self) -> Int32:
        return self.primitive.material

    @property
    def object(self) -> Int32:
        return self.primitive.object

    @property
    def solid(self) -> Int32:
        """This is the number of the primitive, or for an operand that of its boolean."""
        if not (booleans := self.primitives.booleans):
            return self.index
        is_operand = (self.index >= booleans.first_operand) & (self.index < self.primitives.first_mesh)
        return branch(is_operand, lambda: boolean_of(self.primitive), self.index)

    @property
    def is_plane(self) -> Mask:
        return self.index < self.primitives.first_solid

    @property
    def unit(self) -> Int32:
        """In `local_position` and in a tiled `uv`, 1 stands for this length. It is 1 unless the hit is far."""
        return where(self.is_far, Int32(1 << plane.FAR_UNIT_BITS), 1)

    @property
    def local_position(self) -> Vec3:
        """This is the position in the shape's own axes."""
        primitive = self.primitive
        offset = branch(self.is_far, lambda: plane.far_offset(primitive, self.ray), self.position - primitive.center)
        return primitive.basis.to_local(offset)

    @property
    def local_normal(self) -> Vec3:
        """This is the outward geometric normal, in the shape's own axes."""
        outward = where(self.hit.is_back, -self.geometric_normal, self.geometric_normal)
        return q30.clamp_abs(self.primitive.basis.to_local(outward))

    def uv(self, position: Vec3) -> TextureCoordinates:
        """Returns the shape's own texture coordinates at `local_position`, or at a point near that."""
        return self.primitives.call(_uv, self.primitives.surfaces, self.primitive, position, self.local_normal)

    @property
    def least_offset(self) -> Vec3:
        """This offset along the geometric normal is just clear of the rounding in `position`."""
        return _spawn_offset(self.primitives, self.geometric_normal)

    def spawn_origin(self, *, clears_planes: Flag = True) -> Vec3:
        """Returns where rays start that leave on the same side. Without `clears_planes`, they must skip planes."""

        def clear(each: Primitive, origin: Vec3) -> Vec3:
            return plane.push_to_ray_side(each, q30.clamp_abs(origin, WORLD), self.ray, each.number != self.index)

        origin = self.position + self.spawn_offset
        return when(
            clears_planes,
            lambda: q30.clamp_abs(self.primitives.for_each_plane(clear, origin), WORLD),
            lambda: when(self.primitives.has_meshes, lambda: q30.clamp_abs(origin, WORLD), origin),  # a long offset
        )

    def spawn_ray(self, origin: Vec3, direction: Vec3) -> Ray:
        """The ray starts at `spawn_origin`. If a shading normal sends it into its own triangle, that stops it."""
        leaves = q30.dot(direction, self.geometric_normal) > 0
        return Ray(origin, direction, self.hit.side, where(leaves, self.triangle, NO_TRIANGLE))

    def spawn_refracted_ray(self, origin: Vec3, direction: Vec3) -> Ray:
        """The ray starts at a point just beyond the surface."""
        return Ray(origin, direction, self.hit.side ^ 1, self.triangle)


def _uv(kinds: Kinds, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
    return dispatch(primitive.kind, kinds, lambda shape: shape.uv(primitive, position, normal))


def _surface(primitives: Primitives, ray: Ray, hit: Hit) -> tuple[Mask, SurfacePoint]:
    def on_triangle() -> tuple[Mask, SurfacePoint]:
        assert primitives.triangles
        return Mask(False), primitives.triangles.surface(ray, hit)

    is_analytic = hit.primitive < primitives.first_mesh if len(primitives.kinds) > 1 else False
    return when(not primitives.triangles or is_analytic, lambda: _analytic_surface(primitives, ray, hit), on_triangle)


def _analytic_surface(primitives: Primitives, ray: Ray, hit: Hit) -> tuple[Mask, SurfacePoint]:
    primitive, position = primitives[hit.primitive], ray.at(q30.clamp_abs(hit.distance, plane.FAR))
    x, y, z = abs(position)
    is_far = (maximum(maximum(x, y), z) > WORLD) | (hit.distance >= plane.FAR)
    position = q30.clamp_abs(branch(is_far, lambda: plane.world_exit(ray), position), WORLD)
    outward = where(hit.is_back, ray.direction, -ray.direction)
    kinds = {shape: kind for shape, kind in primitives.surfaces.items() if shape is not mesh.Mesh}
    normal = dispatch(primitive.kind, kinds, lambda shape: shape.normal(primitive, position, outward))
    normal = branch(hit.is_back, lambda: -normal, normal)
    offset = _spawn_offset(primitives, normal - q30.shift_right(ray.direction))
    return is_far, SurfacePoint(position, normal, normal, offset)


def _spawn_offset(primitives: Primitives, direction: Vec3) -> Vec3:
    """A mesh needs the larger offset, and may lie flush with any other shape."""
    longer, shorter = (partial(q30.to_steps, direction, int(each.SPAWN_OFFSET.raw)) for each in (triangles, plane))
    return when(primitives.has_meshes, longer, shorter)
