"""Conservative culling before the `classic` sphere test. It changes no pixel.

That test takes a direction to be of unit length. One whose squared length is 1 + e makes a sphere at distance d look as
if its squared radius were e·d² larger, and its truncations add up to 0.02 more. These tests leave room for both, and
pass anything that might overflow it, so that the fault is still found.
"""

from typing import NamedTuple

import numpy as np

from pipelines import exact
from vecfix import Fix, Int32, Mask, Vec3, clamp, maximum, product, where
from vecfix.tables import Between

# Inside all three of these, the sphere test cannot overflow.
_SAFE_DISTANCE, _SAFE_RADIUS, _SAFE_EXCESS = 178, 30, 0.03
_CAMERA_EXCESS = 0.0022  # the root of 1 or more is short by at most one part in 1024
_TRUNCATION = 0.02
_ANY_SLOPE = 32767


class SphereBounds(NamedTuple):
    """Conservative bounds of a sphere."""

    center: Vec3
    distance: Fix  # from the camera
    radius: Fix
    loose_radius: Fix  # with room for truncation
    across: tuple[Fix, Fix]  # the slopes of the camera's rays that may meet it
    up: tuple[Fix, Fix]

    @classmethod
    def of(cls, centers: np.ndarray, radii: np.ndarray) -> "SphereBounds":
        x, y, z = centers.clip(-256, 256).T
        is_safe = (x * x + y * y + z * z < _SAFE_DISTANCE**2) & (radii < _SAFE_RADIUS)
        squared, radii = x * x + y * y + z * z, np.where(is_safe, radii, 512)
        loose = np.sqrt(radii * radii + _TRUNCATION) + _TRUNCATION
        seen = np.sqrt(loose * loose + _CAMERA_EXCESS * squared)
        distance = np.where(is_safe, np.sqrt(squared) + 0.01, _SAFE_DISTANCE)
        sizes = Fix(distance), Fix(radii + _TRUNCATION), Fix(loose)
        return cls(Vec3(x, y, z), *sizes, _slopes(x, z, seen), _slopes(y, z, seen))


SPHERE_RANGES = Between(-256, 256), Between(0, 512), Between(0, 513), Between(0, 513), None, None


def is_between(slope: Fix, bounds: tuple[Fix, Fix]) -> Mask:
    return (slope > bounds[0]) & (slope < bounds[1])


def _slopes(sideways: np.ndarray, depth: np.ndarray, radius: np.ndarray) -> tuple[Fix, Fix]:
    """The slopes of a circle's two tangents through the camera."""
    clearance = depth * depth - radius * radius
    is_clear = clearance > 0.01
    half_width = radius * np.sqrt(np.maximum(sideways * sideways + clearance, 0))
    ends = (
        (-sideways * depth + side * half_width) / np.where(is_clear, clearance, 1) + side / 1024 for side in (-1, 1)
    )
    low, high = (np.where(is_clear, end, side * _ANY_SLOPE) for end, side in zip(ends, (-1, 1), strict=True))
    return Fix(low.clip(-_ANY_SLOPE, _ANY_SLOPE)), Fix(high.clip(-_ANY_SLOPE, _ANY_SLOPE))


class LightSpace(NamedTuple):
    """A projection along a light's direction, onto two axes at right angles to it."""

    axes: tuple[Vec3, Vec3]
    spread_bits: Int32  # a sphere swells by at most its distance over 2^this
    safe_distance: Fix

    @classmethod
    def of(cls, towards: np.ndarray) -> "LightSpace":
        excess = np.array([exact.dot(each, each) - 1 for each in towards.tolist()])
        axes = np.reshape([exact.axes_around(each) for each in towards.tolist()], (-1, 3, 3))
        bits = -np.frexp(np.sqrt(excess.clip(2**-20, _SAFE_EXCESS)))[1]
        safe_distance = Fix(np.where(excess < _SAFE_EXCESS, _SAFE_DISTANCE, 0))
        return cls((Vec3.of(axes[:, 0]), Vec3.of(axes[:, 2])), Int32(bits), safe_distance)


LIGHT_SPACE_RANGES = Between(-1, 1), Between(0, 31), Between(0, _SAFE_DISTANCE)


class ShadowRay(NamedTuple):
    """A ray toward a light, with its origin projected into the light's space."""

    light_space: LightSpace
    origin: Vec3
    projection: tuple[Fix, Fix]
    spread: Fix
    may_overflow: Mask

    @classmethod
    def of(cls, origin: Vec3, light_space: LightSpace, furthest_sphere: Fix) -> "ShadowRay":
        origin = clamp(origin, -256, 256)
        distance = abs(origin.x) + abs(origin.y) + abs(origin.z)
        may_overflow = distance >= light_space.safe_distance - furthest_sphere
        spread = where(may_overflow, Fix(8192), distance >> light_space.spread_bits)
        return cls(light_space, origin, _project(origin, light_space), spread, may_overflow)

    def is_in_line(self, sphere: SphereBounds) -> Mask:
        across, up = (
            abs(a - b) for a, b in zip(self.projection, _project(sphere.center, self.light_space), strict=True)
        )
        return maximum(across, up) - self.spread < sphere.loose_radius + (
            sphere.distance >> self.light_space.spread_bits
        )

    def may_meet(self, sphere: SphereBounds, towards: Vec3) -> Mask:
        """A closer test, which also rules out a sphere behind the ray."""
        offset = sphere.center - self.origin
        ahead = maximum(offset.wide_dot(towards).narrow(rounding="floor"), 0) + Fix.from_raw(4)
        discriminant = product(sphere.radius, sphere.radius) + product(ahead, ahead) - offset.wide_dot(offset)
        return ~discriminant.is_negative() | self.may_overflow


def _project(point: Vec3, light_space: LightSpace) -> tuple[Fix, Fix]:
    across, up = (point.wide_dot(axis).narrow(rounding="floor") for axis in light_space.axes)
    return across, up
