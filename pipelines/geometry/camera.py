"""A pinhole camera, and a lens to put on it."""

from typing import NamedTuple

from pipelines import exact
from pipelines.geometry.directions import (
    FINE_LIMIT,
    along,
    bounded,
    fine,
    fine_vectors,
    limited,
    normalized,
    over,
    stretched,
    times,
)
from pipelines.geometry.rays import WORLD, Ray
from pipelines.scene import raytrace as model
from pipelines.scene.camera import LensCamera
from vecfix import Fix, Vec3


class Camera(NamedTuple):
    position: Vec3
    forward: Vec3  # to the middle of the picture, on a scale where its corner is a direction
    right: Vec3  # from the middle to the edge
    down: Vec3
    half_size: tuple[Fix, Fix]  # in pixels

    @classmethod
    def of(cls, camera: model.Camera, size: tuple[int, int]) -> "Camera":
        right, up, forward = view_axes(camera)
        cos, sin = exact.cos_sin(camera.fov / 2)
        extents = sin * size[0] / size[1], -sin, cos
        across, down, ahead = exact.unit(extents)
        edges = exact.scaled(forward, ahead), exact.scaled(right, across), exact.scaled(up, down)
        # One conversion for all: this is done for every frame in which the camera moves.
        numbers = [*camera.position, *(each * 16384 for edge in edges for each in edge), size[0] / 2, size[1] / 2]
        *components, half_width, half_height = Fix(numbers)
        position, forward_, right_, down_ = (Vec3(*components[start : start + 3]) for start in range(0, 12, 3))
        return cls(position, forward_, right_, down_, (half_width, half_height))

    def ray(self, x: Fix, y: Fix) -> Ray:
        """Through a point of the picture, in pixels from its top left corner."""
        across, down = (limited(over(at - half, half)) for at, half in zip((x, y), self.half_size, strict=True))
        # Bounding the halves lets them add up unchecked. The first belongs to the column, and the second to the row.
        sideways = bounded(stretched(self.right, across >> 1), FINE_LIMIT / 2)
        onward = bounded(self.forward.map(lambda each: each >> 1) + stretched(self.down, down >> 1), FINE_LIMIT / 2)
        return Ray(bounded(self.position, WORLD), normalized(sideways + onward))


class Lens(NamedTuple):
    right: Vec3
    up: Vec3
    forward: Vec3
    radius: Fix
    proportions: tuple[Fix, Fix]  # the radius and the distance in focus, as fine shares of twice their sum

    @classmethod
    def of(cls, camera: LensCamera) -> "Lens":
        assert camera.focus
        right, up, forward = map(fine_vectors, view_axes(camera))
        whole = 2 * (camera.aperture + camera.focus)
        return cls(
            right, up, forward, Fix(camera.aperture), (fine(camera.aperture / whole), fine(camera.focus / whole))
        )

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
