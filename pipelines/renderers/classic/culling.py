"""Conservative culling before the `classic` sphere test. It changes no pixel.

That test takes a direction to be of unit length. One whose squared length is 1 + e makes a sphere at distance d look as
if its squared radius were e·d² larger, and its truncations add up to 0.02 more. These tests leave room for both, and
pass anything that might overflow it, so that the fault is still found.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pipelines import exact
from vecfix import Fix, Int32, Mask, Vec3, add, mul, sub, where
from vecfix.tables import Between

# Inside all three of these, the sphere test cannot overflow.
_SAFE_DISTANCE, _SAFE_RADIUS, _SAFE_EXCESS = 178, 30, 0.03
_CAMERA_EXCESS = 0.0022  # the root of 1 or more is short by at most one part in 1024
_TRUNCATION = 0.02
_ANY_SLOPE = 32767
_SLOPE_STEPS = 1024
_INSIDE_A_SPHERE = 0.577  # the half side of a cube in a sphere of radius 1


class SphereBounds(NamedTuple):
    center: Vec3
    distance: Fix  # from the camera
    loose_radius: Fix  # with room for truncation
    grazing: Fix  # it cannot shadow a point of its own that faces the light by more than this cosine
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
        sizes = Fix(distance), Fix(loose), Fix(_grazing(radii, seen, distance))
        return cls(Vec3(x, y, z), *sizes, _slopes(x, z, seen), _slopes(y, z, seen))


SPHERE_RANGES = Between(-256, 256), Between(0, 512), Between(0, 513), Between(0, 8), None, None


def _grazing(radii: np.ndarray, seen: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Returns the cosine past which a sphere cannot shadow its own point, as the ray starts outside and leaves.

    A hit point's squared distance from the centre is short of the squared radius by less than `error`: for a direction
    that is short, a half chord that is rounded down, and truncation. A bias b then adds b² + 2b × radius × cosine.
    """
    far = distance + seen
    error = 6e-5 * far * far + seen / 512 + (8 * far + 16 * seen + 32) / 65536
    least_radius = np.sqrt(np.maximum(radii * radii - error, 0)) - 1 / 256
    cosine = np.maximum(error - 0.002, 0) / (0.098 * np.maximum(least_radius, 0.01)) + 1 / 256
    return np.where(least_radius > 0.01, np.minimum(cosine, 8), 8)


def is_between(slope: Fix, bounds: tuple[Fix, Fix]) -> Mask:
    return (slope > bounds[0]) & (slope < bounds[1])


def _slopes(sideways: np.ndarray, depth: np.ndarray, radius: np.ndarray) -> tuple[Fix, Fix]:
    """Returns the slopes of a circle's two tangents through the camera."""
    clearance = depth * depth - radius * radius
    is_clear = clearance > 0.01
    half_width = radius * np.sqrt(np.maximum(sideways * sideways + clearance, 0))
    ends = (
        (-sideways * depth + side * half_width) / np.where(is_clear, clearance, 1) + side / 1024 for side in (-1, 1)
    )
    low, high = (np.where(is_clear, end, side * _ANY_SLOPE) for end, side in zip(ends, (-1, 1), strict=True))
    return Fix(low.clip(-_ANY_SLOPE, _ANY_SLOPE)), Fix(high.clip(-_ANY_SLOPE, _ANY_SLOPE))


class LightSpace(NamedTuple):
    """A projection along a light's direction, onto the plane across the axis that is nearest to it.

    Each of its `axes` has a component of 1 and at most one other, so a coordinate takes one product at most.
    """

    axes: tuple[Vec3, Vec3]
    major_axis: Vec3  # toward the light
    gains: tuple[Fix, Fix]  # along each axis, a sphere's shadow reaches at most its radius times this,
    spread_bits: Int32  # and its distance along the major axis over 2^this

    @classmethod
    def of(cls, towards: np.ndarray) -> "LightSpace":
        excess = _excess(towards).clip(2**-20, _SAFE_EXCESS)
        major_axis, *others = (np.eye(3)[(abs(towards).argmax(1) + turn) % 3] for turn in range(3))
        major, *minors = ((towards * axis).sum(1, keepdims=True) for axis in (major_axis, *others))
        ratios = [minor / major for minor in minors]
        slopes = [np.rint(ratio * _SLOPE_STEPS) / _SLOPE_STEPS for ratio in ratios]
        swelling = np.sqrt(excess * (1 + excess))[:, None] / abs(major)
        gains = np.sqrt(1 + np.square(ratios)) / (1 - swelling)
        spread = swelling * gains.max(0) + np.maximum(*abs(np.subtract(ratios, slopes)))
        across, up = (Vec3.of(axis - slope * major_axis) for axis, slope in zip(others, slopes, strict=True))
        return cls(
            (across, up),
            Vec3.of(major_axis * np.sign(major)),
            (Fix(gains[0, :, 0] + 2**-10), Fix(gains[1, :, 0] + 2**-10)),
            Int32(-np.frexp(spread[:, 0])[1]),
        )

    def spread(self, major: Fix) -> Fix:
        """Returns at least the size of a point's major coordinate over 2^spread_bits, if that is under 256."""
        whole = major.to_int()
        return Fix.from_raw((where(whole < 0, ~whole, whole) & 255) + 1 << 16 - self.spread_bits)


LIGHT_SPACE_RANGES = Between(-1, 1), Between(-1, 1), Between(1, 3), Between(0, 16)


def safe_extent(spheres: np.ndarray, towards: np.ndarray) -> Int32:
    """Returns how far out a point may lie before a shadow test can overflow. `spheres` are their distances."""
    is_safe = (_excess(towards) < _SAFE_EXCESS).all()
    return Int32(int((_SAFE_DISTANCE - 1 - spheres.max(initial=0)) * _INSIDE_A_SPHERE) * int(is_safe))


def is_outside(point: Vec3, extent: Int32) -> Mask:
    x, y, z = ((each.to_int() >= extent) | (each.to_int() < -extent) for each in point)
    return x | y | z


def _excess(towards: np.ndarray) -> np.ndarray:
    return np.array([exact.dot(each, each) - 1 for each in towards.tolist()])


class ShadowRay(NamedTuple):
    """A ray toward a light, as a small square in the light's space."""

    light_space: LightSpace
    sides: list[tuple[Fix, Fix]]  # along each axis
    major: Fix
    may_overflow: Mask

    @classmethod
    def of(cls, origin: Vec3, space: LightSpace, may_overflow: Mask) -> "ShadowRay":
        major = _along(origin, space.major_axis)
        spread, middles = space.spread(major), (_along(origin, axis) for axis in space.axes)
        sides = [(sub(each, spread, overflow="wrap"), add(each, spread, overflow="wrap")) for each in middles]
        return cls(space, sides, major, may_overflow)

    def is_in_line(self, sphere: SphereBounds, axis: int) -> Mask:
        space, (low, high) = self.light_space, self.sides[axis]
        spread = abs(_along(sphere.center, space.major_axis)) >> space.spread_bits
        reach = mul(sphere.loose_radius, space.gains[axis], rounding="floor") + spread
        center = _along(sphere.center, space.axes[axis])
        return (low < center + reach) & (high > center - reach)

    def is_ahead(self, sphere: SphereBounds) -> Mask:
        return self.major < _along(sphere.center, self.light_space.major_axis) + sphere.loose_radius

    def tests(self, sphere: SphereBounds, is_exempt: Mask) -> list[Callable[[], Mask]]:
        """Returns tests that the ray must pass, each in turn, to meet the sphere."""
        return [
            lambda: self.is_in_line(sphere, 0) & ~is_exempt | self.may_overflow,
            lambda: self.is_in_line(sphere, 1) & self.is_ahead(sphere) | self.may_overflow,
        ]


def _along(point: Vec3, axis: Vec3) -> Fix:
    return point.wide_dot(axis).narrow(rounding="floor", overflow="wrap")
