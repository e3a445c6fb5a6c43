"""A pinhole camera, and a thin lens to put on it."""

from typing import NamedTuple

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.rays import WORLD, Ray
from pipelines.scene import camera as model
from vecfix import Fix, Vec3, add, branch, minimum

_SHORT = 16383  # just under 1 in Q2.30, so that a sum of two such vectors cannot overflow


class Camera(NamedTuple):
    """The film's vectors are Q2.30, scaled so that the vector to its corner is just under unit length."""

    position: Vec3
    forward: Vec3  # to the film's centre
    right: Vec3  # from its centre to its edge
    down: Vec3
    basis: q30.Basis  # right, down and forward
    half_size: tuple[Fix, Fix]  # in pixels

    @classmethod
    def of(cls, camera: model.Camera, size: tuple[int, int], zoom: int) -> "Camera":
        right, up, forward = view_axes(camera)
        cos, sin = exact.cos_sin(camera.fov / 2)
        across, down, ahead = exact.scaled(exact.unit((sin * size[0] / size[1], -sin, cos)), 0.999)
        edges = map(exact.scaled, (forward, right, up, right, up, forward), (ahead, across, down, 1, -1, 1))
        # One conversion for all: this is done for every frame in which the camera moves.
        numbers = [*exact.scaled(camera.position, zoom), *(each * 16384 for edge in edges for each in edge)]
        *components, half_width, half_height = Fix([*numbers, size[0] / 2, size[1] / 2])
        position, forward_, right_, down_, *axes = (Vec3(*components[start : start + 3]) for start in range(0, 21, 3))
        return cls(position, forward_, right_, down_, q30.Basis(*axes), (half_width, half_height))

    def generate_ray(self, x: Fix, y: Fix) -> Ray:
        """Through a point of the film, in pixels from its top left corner."""
        # The first term depends only on the column and the second only on the row, so both are hoisted.
        sideways = q30.clamp_abs(q30.mul(self.right, self._screen(0, x)), _SHORT)
        onward = q30.clamp_abs(self.forward + q30.mul(self.down, self._screen(1, y)), _SHORT)

        def from_squares() -> Vec3:
            a, b = (part.wide_dot(part).narrow(31, rounding="floor") for part in (sideways, onward))
            square = minimum(add(a, b, overflow="saturate"), 16384) + Fix.from_raw(8)
            return q30.divide_by_length(sideways + onward, square)

        # Under a very wide lens the sum can be too short for that.
        direction = branch(self.forward.length() > 2048, from_squares, lambda: q30.normalize(sideways + onward))
        return Ray(q30.clamp_abs(self.position, WORLD), direction)

    def frustum_normal(self, axis: int, at: Fix) -> Vec3:
        """Of the plane that holds all rays through one x (axis 0) or one y (axis 1). It points to larger values."""
        ahead, edge = (q30.clamp_abs(each.length()) for each in (self.forward, (self.right, self.down)[axis]))
        # Both can be only a few steps long, so they are normalised before their products are rounded.
        cosine, sine, _ = q30.normalize(Vec3(ahead, q30.mul(edge, self._screen(axis, at)), 0))
        return q30.clamp_abs(q30.mul(self.basis[axis], cosine) - q30.mul(self.basis.z, sine))

    def _screen(self, axis: int, at: Fix) -> Fix:
        """From pixels to screen space: -1 to 1, in Q2.30."""
        return q30.clamp_abs(q30.div(at - self.half_size[axis], self.half_size[axis]))


class Lens(NamedTuple):
    basis: q30.Basis  # right, up and forward
    radius: Fix
    proportions: tuple[Fix, Fix]  # the radius and the focal distance over twice their sum, in Q2.30

    @classmethod
    def of(cls, camera: model.LensCamera, zoom: int) -> "Lens":
        radius, focus = camera.aperture, camera.focus_distance
        proportions = q30.of(radius / (2 * (radius + focus))), q30.of(focus / (2 * (radius + focus)))
        return cls(q30.Basis(*map(q30.vectors, view_axes(camera))), Fix(radius * zoom), proportions)

    def refract(self, ray: Ray, x: Fix, y: Fix) -> Ray:
        """The ray from a Q2.30 point of the unit disc to where the pinhole's ray meets the plane of focus."""
        (right, up, forward), (radius, focus) = self.basis, self.proportions
        spot = q30.clamp_abs(q30.mul(right, x) + q30.mul(up, y))
        aside = q30.mul(spot, q30.mul(radius, q30.dot(ray.direction, forward)))
        origin = q30.clamp_abs(ray.origin + q30.mul(spot, self.radius), WORLD)
        return Ray(origin, q30.normalize(q30.mul(ray.direction, focus) - aside))


def view_axes(camera: model.Camera) -> exact.Axes:
    """Right, up and forward."""
    forward = (
        (0.0, 0.0, -1.0) if camera.look_at is None else exact.unit(exact.moved(camera.look_at, camera.position, -1))
    )
    right = exact.cross(forward, exact.unit(camera.up))
    if exact.length(right) < 1e-6:  # as if the camera had tipped there from looking along -z
        is_vertical = exact.length(exact.cross(forward, exact.Y)) < 1e-3
        right = exact.cross(forward, exact.scaled(exact.Z, forward[1]) if is_vertical else exact.Y)
    right = exact.unit(right)
    return right, exact.cross(right, forward), forward
