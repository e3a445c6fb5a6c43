"""Rays, and the sphere tracer that follows them."""

from typing import Any, NamedTuple

from pipelines.sdf.arithmetic import Shape, as_limit, mul_floor, unit_or_up
from vecfix import Fix, Mask, Vec3, add, clamp, loop, tan
from vecfix.numbers import factor

_TOLERANCE_BITS = 10  # a hit is within 1/1024 of the distance travelled, which is under a pixel


class Ray(NamedTuple):
    origin: Vec3
    direction: Vec3  # of length 1

    def at(self, distance: Any) -> Vec3:
        return self.direction.map(mul_floor, factor(distance)) + self.origin


class Hit(NamedTuple):
    found: Mask
    distance: Fix  # `far` where nothing was found
    point: Vec3


def camera_ray(pixel: Any, eye: Any, target: Any = (0, 0, 0), fov: Any = 40) -> Ray:
    """Returns the ray through a shader's pixel, with y up. `fov` is the angle from top to bottom, in degrees."""
    eye = Vec3.of(eye)
    forward = (target - eye).unit()
    # Looking straight up or down, any level direction would do for the right; x is taken.
    z, x, _ = unit_or_up(Vec3(forward.x, -forward.z, 0))
    right = Vec3(x, 0, z)
    spread = tan(Fix(fov) / 114.59156)
    across, upward = right * spread, right.cross(forward) * spread
    return Ray(eye, (forward + upward * pixel.py + across * pixel.px).unit())


def checked_direction(direction: Any) -> Vec3:
    """Checks that the components lie in ±1, so that range analysis drops the overflow checks along the ray."""
    reason = "a direction must have length 1; write direction.unit()"
    return Vec3.of(direction).map(lambda part: part.within(-1.01, 1.01, reason))


def march(shape: Shape, ray: Ray, far: Any = 50, steps: int = 128) -> Hit:
    """Steps along the ray by the distance to the nearest surface, until that is tiny or the ray has gone `far`.

    A ray that runs out of steps is creeping along a surface, and counts as a hit.
    """
    ray = Ray(Vec3.of(ray.origin), checked_direction(ray.direction))
    far = as_limit(far)

    def step(state: tuple[Fix, Mask]) -> tuple[Fix, Mask]:
        travelled = clamp(state[0], 0, far)
        clearance = shape(ray.at(travelled))
        onward = add(travelled, clearance, overflow="saturate")
        return onward, (clearance > travelled >> _TOLERANCE_BITS) & (onward < far)

    travelled, _ = loop(lambda state: state[1], step, (Fix(0), Mask(True)), limit=steps, on_limit="stop")
    distance = clamp(travelled, 0, far)
    return Hit(distance < far, distance, ray.at(distance))
