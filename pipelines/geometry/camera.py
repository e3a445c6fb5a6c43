"""A pinhole camera, and a lens to put on it."""

from typing import NamedTuple

from pipelines import exact
from pipelines.geometry.directions import (
    along,
    bounded,
    fine,
    fine_vectors,
    limited,
    normalized,
    over,
    over_length,
    stretched,
    times,
)
from pipelines.geometry.rays import WORLD, Ray
from pipelines.scene import raytrace as model
from pipelines.scene.camera import LensCamera
from vecfix import Fix, Vec3, add, branch, minimum

_SHORT = 16383  # the corner of the picture is a little nearer than a direction is long, so no sum can overflow


class Camera(NamedTuple):
    position: Vec3
    forward: Vec3  # to the middle of the picture, on a scale where its corner is about a direction
    right: Vec3  # from the middle to the edge
    down: Vec3
    axes: tuple[Vec3, Vec3, Vec3]  # the directions of right, down and forward
    half_size: tuple[Fix, Fix]  # in pixels

    @classmethod
    def of(cls, camera: model.Camera, size: tuple[int, int]) -> "Camera":
        right, up, forward = view_axes(camera)
        cos, sin = exact.cos_sin(camera.fov / 2)
        extents = sin * size[0] / size[1], -sin, cos
        across, down, ahead = exact.scaled(exact.unit(extents), 0.999)
        edges: tuple[exact.Triple, ...] = (
            exact.scaled(forward, ahead),
            exact.scaled(right, across),
            exact.scaled(up, down),
        )
        edges += right, exact.scaled(up, -1), forward
        # One conversion for all: this is done for every frame in which the camera moves.
        numbers = [*camera.position, *(each * 16384 for edge in edges for each in edge), size[0] / 2, size[1] / 2]
        *components, half_width, half_height = Fix(numbers)
        position, forward_, right_, down_, *axes = (Vec3(*components[start : start + 3]) for start in range(0, 21, 3))
        return cls(position, forward_, right_, down_, (axes[0], axes[1], axes[2]), (half_width, half_height))

    def ray(self, x: Fix, y: Fix) -> Ray:
        """Through a point of the picture, in pixels from its top left corner."""
        across, down = self._share(0, x), self._share(1, y)
        # Bounding these two lets them add up unchecked. The first belongs to the column, and the second to the row.
        sideways = bounded(stretched(self.right, across), _SHORT)
        onward = bounded(self.forward + stretched(self.down, down), _SHORT)

        def through_an_ordinary_lens() -> Vec3:
            squares = (part.wide_dot(part).narrow(31, rounding="floor") for part in (sideways, onward))
            return over_length(sideways + onward, minimum(add(*squares, overflow="saturate"), 16384) + Fix.from_raw(8))

        direction = branch(
            self.forward.length() > 2048, through_an_ordinary_lens, lambda: normalized(sideways + onward)
        )
        return Ray(bounded(self.position, WORLD), direction)

    def edge_normal(self, axis: int, at: Fix) -> Vec3:
        """Of the plane that holds all rays through one x (axis 0) or one y (axis 1). It points to larger values."""
        edge = (self.right, self.down)[axis]
        ahead, aside = limited(self.forward.length()), times(limited(edge.length()), self._share(axis, at))
        # Both can be only a few steps long, so they are lengthened before their products are rounded.
        cosine, sine, _ = normalized(Vec3(ahead, aside, 0))
        return bounded(stretched(self.axes[axis], cosine) - stretched(self.axes[2], sine))

    def _share(self, axis: int, at: Fix) -> Fix:
        return limited(over(at - self.half_size[axis], self.half_size[axis]))


class Lens(NamedTuple):
    right: Vec3
    up: Vec3
    forward: Vec3
    radius: Fix
    proportions: tuple[Fix, Fix]  # the radius and the distance in focus, as fine shares of twice their sum

    @classmethod
    def of(cls, camera: LensCamera) -> "Lens":
        focus = camera.focus_distance
        right, up, forward = map(fine_vectors, view_axes(camera))
        whole = 2 * (camera.aperture + focus)
        return cls(right, up, forward, Fix(camera.aperture), (fine(camera.aperture / whole), fine(focus / whole)))

    def bent(self, ray: Ray, x: Fix, y: Fix) -> Ray:
        """From a fine point of the unit disc, to where the pinhole's ray meets the plane in focus."""
        spot, (radius, focus) = bounded(stretched(self.right, x) + stretched(self.up, y)), self.proportions
        aside = stretched(spot, times(radius, along(ray.direction, self.forward)))
        origin = bounded(ray.origin + stretched(spot, self.radius), WORLD)
        return Ray(origin, normalized(stretched(ray.direction, focus) - aside))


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
