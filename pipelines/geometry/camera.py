"""Perspective and orthographic cameras, and a thin lens to put on either."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from pipelines import exact, world
from pipelines.geometry import q30
from pipelines.geometry.flags import Flag
from pipelines.geometry.rays import WORLD, Ray
from vecfix import Fix, Int32, Mask, Vec3, add, branch, minimum

_SHORT = 16383  # just under 1 in Q2.30, so that a sum of two such vectors cannot overflow
_ROUNDING = Fix.from_raw(8)  # more than rounding can move the start of an orthographic ray

# Whether any ray through one column or row of pixels may meet a sphere, given its centre and radius.
StripTest: TypeAlias = Callable[[Vec3, Fix], Mask]


class PerspectiveCamera(NamedTuple):
    """The film's vectors are Q2.30, scaled so that the vector to its corner is just under unit length."""

    position: Vec3
    forward: Vec3  # to the film's centre
    right: Vec3  # from its centre to its edge
    down: Vec3
    basis: q30.Basis  # right, down and forward
    half_size: tuple[Fix, Fix]  # in pixels

    @classmethod
    def of(cls, camera: world.Camera, zoom: int) -> "PerspectiveCamera":
        (right, up, forward), size = camera.axes, camera.size
        cos, sin = exact.cos_sin(camera.fov / 2)
        across, down, ahead = exact.scaled(exact.unit((sin * size[0] / size[1], -sin, cos)), 0.999)
        edges = map(exact.scaled, (forward, right, up, right, up, forward), (ahead, across, down, 1, -1, 1))
        # One conversion for all: this is done for every frame in which the camera moves.
        numbers = [*exact.scaled(camera.position, zoom), *(each * 16384 for edge in edges for each in edge)]
        *components, half_width, half_height = Fix([*numbers, size[0] / 2, size[1] / 2])
        position, forward_, right_, down_, *axes = (Vec3(*components[start : start + 3]) for start in range(0, 21, 3))
        return cls(position, forward_, right_, down_, q30.Basis(*axes), (half_width, half_height))

    def generate_ray(self, x: Fix, y: Fix) -> Ray:
        """The ray goes through a point of the film, in pixels from its top left corner."""
        # The first term depends only on the column and the second only on the row, so both are hoisted.
        sideways = q30.clamp_abs(q30.mul(self.right, _screen(x, self.half_size[0])), _SHORT)
        onward = q30.clamp_abs(self.forward + q30.mul(self.down, _screen(y, self.half_size[1])), _SHORT)

        def from_squares() -> Vec3:
            a, b = (part.wide_dot(part).narrow(31, rounding="floor") for part in (sideways, onward))
            square = minimum(add(a, b, overflow="saturate"), 16384) + Fix.from_raw(8)
            return q30.divide_by_length(sideways + onward, square)

        # Under a very wide lens the sum can be too short for that.
        direction = branch(self.forward.length() > 2048, from_squares, lambda: q30.normalize(sideways + onward))
        return Ray(q30.clamp_abs(self.position, WORLD), direction)

    def strip_test(self, axis: int, at: Int32) -> StripTest:
        """Returns the test for a column (axis 0) or a row (axis 1)."""
        low, high = (self._frustum_normal(axis, Fix(at) + side) for side in (0, 1))

        def may_see(center: Vec3, radius: Fix) -> Mask:
            offset = center - q30.clamp_abs(self.position, WORLD)
            return (q30.dot(offset, low) > -radius) & (q30.dot(offset, high) < radius)

        return may_see

    def _frustum_normal(self, axis: int, at: Fix) -> Vec3:
        """All rays through one x (axis 0) or one y (axis 1) lie in a plane. Its normal points to larger values."""
        ahead, edge = (q30.clamp_abs(each.length()) for each in (self.forward, (self.right, self.down)[axis]))
        # Both can be only a few steps long, so they are normalised before their products are rounded.
        cosine, sine, _ = q30.normalize(Vec3(ahead, q30.mul(edge, _screen(at, self.half_size[axis])), 0))
        return q30.clamp_abs(q30.mul(self.basis[axis], cosine) - q30.mul(self.basis.z, sine))


class OrthographicCamera(NamedTuple):
    """Its rays are parallel, and start on a film through `position`. What lies behind the film is not seen."""

    position: Vec3
    basis: q30.Basis  # right, down and forward
    half_film: tuple[Fix, Fix]  # in scene units
    half_size: tuple[Fix, Fix]  # in pixels

    @classmethod
    def of(cls, camera: world.Camera, zoom: int) -> "OrthographicCamera":
        (right, up, forward), size = camera.axes, camera.size
        # Like every ray's direction, forward is no longer than 1.
        axes = right, exact.scaled(up, -1), exact.scaled(forward, 1 - 2**-29)
        numbers = [*exact.scaled(camera.position, zoom), *(each * 16384 for axis in axes for each in axis)]
        halves = [*(half * zoom for half in camera.half_film), size[0] / 2, size[1] / 2]
        *components, width, height, columns, rows = Fix(numbers + halves)
        position, *basis = (Vec3(*components[start : start + 3]) for start in range(0, 12, 3))
        return cls(position, q30.Basis(*basis), (width, height), (columns, rows))

    def generate_ray(self, x: Fix, y: Fix) -> Ray:
        """The ray starts at a point of the film, in pixels from its top left corner."""
        across, down = (
            q30.clamp_abs(q30.mul(self.basis[axis], self._offset(axis, at)), WORLD) for axis, at in enumerate((x, y))
        )
        origin = across + (down + q30.clamp_abs(self.position, WORLD))
        return Ray(q30.clamp_abs(origin, WORLD), q30.clamp_abs(self.basis.z))

    def strip_test(self, axis: int, at: Int32) -> StripTest:
        """Returns the test for a column (axis 0) or a row (axis 1)."""
        low, high = self._offset(axis, Fix(at)) - _ROUNDING, self._offset(axis, Fix(at) + 1) + _ROUNDING

        def may_see(center: Vec3, radius: Fix) -> Mask:
            offset = q30.dot(center - q30.clamp_abs(self.position, WORLD), self.basis[axis])
            return (offset > low - radius) & (offset < high + radius)

        return may_see

    def _offset(self, axis: int, at: Fix) -> Fix:
        """Converts pixels to scene units from the film's centre."""
        return q30.clamp_abs(q30.mul(self.half_film[axis], _screen(at, self.half_size[axis])), 2 * WORLD)


class EitherCamera(NamedTuple):
    """The general kernel has both."""

    perspective: PerspectiveCamera
    orthographic: OrthographicCamera
    is_orthographic: Mask

    def generate_ray(self, x: Fix, y: Fix) -> Ray:
        from_point, parallel = (partial(each.generate_ray, x, y) for each in self[:2])
        return branch(self.is_orthographic, parallel, from_point)


Camera: TypeAlias = PerspectiveCamera | OrthographicCamera | EitherCamera


def camera_of(camera: world.Camera, zoom: int, is_general: bool = False) -> Camera:
    if is_general:
        both = PerspectiveCamera.of(camera, zoom), OrthographicCamera.of(camera, zoom)
        return EitherCamera(*both, Mask(camera.is_orthographic))
    return (OrthographicCamera if camera.is_orthographic else PerspectiveCamera).of(camera, zoom)


def _screen(at: Fix, half_size: Fix) -> Fix:
    """Converts pixels to screen space, which runs from -1 to 1 in Q2.30."""
    return q30.clamp_abs(q30.div(at - half_size, half_size))


class Lens(NamedTuple):
    basis: q30.Basis  # right, up and forward
    radius: Fix
    proportions: tuple[Fix, Fix]  # the radius and the focal distance over twice their sum, in Q2.30
    is_used: Flag

    @classmethod
    def of(cls, camera: world.Camera, zoom: int, is_used: Flag) -> "Lens":
        radius, focus = camera.aperture, camera.focus
        proportions = q30.of(radius / (2 * (radius + focus))), q30.of(focus / (2 * (radius + focus)))
        return cls(q30.Basis(*map(q30.vectors, camera.axes)), Fix(radius * zoom), proportions, is_used)

    def refract(self, ray: Ray, x: Fix, y: Fix) -> Ray:
        """Returns the ray from a Q2.30 point of the unit disc to where the pinhole's ray meets the plane of focus."""
        (right, up, forward), (radius, focus) = self.basis, self.proportions
        spot = q30.clamp_abs(q30.mul(right, x) + q30.mul(up, y))
        aside = q30.mul(spot, q30.mul(radius, q30.dot(ray.direction, forward)))
        origin = q30.clamp_abs(ray.origin + q30.mul(spot, self.radius), WORLD)
        return Ray(origin, q30.normalize(q30.mul(ray.direction, focus) - aside))
