"""The `classic` renderer: bit for bit, the pictures of Alex Quach's ray tracer for the Hack computer."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pipelines.program import Program
from pipelines.renderers.classic_arithmetic import PI, cross, dot, sqrt, truncated, unit, whole
from pipelines.scene import classic as model
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, clamp, count, for_each, kernel, maximum, product, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

T = TypeVar("T")

_SHADOW_BIAS = Fix.from_raw(3276)
_CHECKER_OFFSET = 1000
_UNIT = 2  # a short vector's rough length can leave its unit vector well over 1
_SQUARABLE = 181.0193  # the largest number whose square fits


class Objects(NamedTuple):
    """A table of spheres and planes, or one row of it."""

    is_plane: Mask
    position: Vec3
    radius: Fix
    normal: Vec3
    is_checker: Mask
    checker_axes: tuple[Vec3, Vec3]
    colors: tuple[Fix, Fix]
    rough_position: Vec3  # these two are for `_may_cross`
    reach: Fix


_SHORT = Between(-_UNIT, _UNIT)
_BOUNDS = None, None, None, _SHORT, None, _SHORT, None, Between(-512, 512), Between(0, 183)


class Lights(NamedTuple):
    towards: Vec3
    intensity: Fix


class _Ray(NamedTuple):
    origin: Vec3
    direction: Vec3
    rough_origin: Vec3  # the same, unless it is so far away that every sphere overflows

    @classmethod
    def of(cls, origin: Vec3, direction: Vec3) -> "_Ray":
        return cls(origin, direction, clamp(origin, -1024, 1024))


@kernel
def trace_pixel(x: Int32, y: Int32, width: Fix, height: Fix, objects: Table[Objects], lights: Table[Lights]) -> Fix:
    across = (2 * ((Fix(x) + 0.5) / width) - 1) * (width / height)
    direction = _bounded(unit(Vec3(across, 1 - 2 * ((Fix(y) + 0.5) / height), -1)), _UNIT)

    def keep_nearer(index: Int32, nearest: tuple[Int32, Fix]) -> tuple[Int32, Fix]:
        def if_nearer(hits: Mask, distance: Fix) -> tuple[Int32, Fix]:
            return where(hits & (distance <= nearest[1]), (index, distance), nearest)

        return _cross(objects[index], _Ray.of(Vec3(0, 0, 0), direction), if_nearer, nearest)

    index, distance = for_each(count(objects), keep_nearer, (Int32(-1), LARGEST))
    return branch(index >= 0, lambda: _shade(objects[index], direction * distance, objects, lights), 0)


def _bounded(vector: Vec3, bound: float) -> Vec3:
    """One check on each component spares the checks on many of their products."""
    return vector.map(lambda component: component.within(-bound, bound))


def _cross(thing: Objects, ray: _Ray, outcome: Callable[[Mask, Fix], T], miss: T) -> T:
    """`outcome(hits, distance)`, or `miss` where the ray is nowhere near."""

    def plane() -> T:
        inward = -thing.normal
        facing = dot(inward, ray.direction)

        def from_the_front() -> T:
            distance = dot(thing.position - ray.origin, inward) / facing
            return outcome(distance >= 0, distance)

        return branch(facing > 0, from_the_front, miss)

    def sphere() -> T:
        offset = _bounded(thing.position - ray.origin, _SQUARABLE)
        along = dot(offset, ray.direction)
        room = thing.radius * thing.radius - (dot(offset, offset) - along * along)
        half_chord = sqrt(maximum(room, 0))
        return outcome((room >= 0) & (along + half_chord >= 0), along - half_chord)

    return branch(thing.is_plane, plane, lambda: branch(_may_cross(thing, ray), sphere, miss))


def _may_cross(sphere: Objects, ray: _Ray) -> Mask:
    """A cheap test with room for all of the true one's rounding. It passes whatever is far enough to overflow that."""
    offset = sphere.rough_position - ray.rough_origin
    ahead = maximum(offset.wide_dot(ray.direction).narrow(rounding="floor"), 0) + Fix.from_raw(4)
    far, allowed = (
        total.narrow(rounding="floor", overflow="saturate")
        for total in (offset.wide_dot(offset), product(sphere.reach, sphere.reach) + product(ahead, ahead))
    )
    return (far <= allowed) | (far == LARGEST)


def _shade(thing: Objects, point: Vec3, objects: Table[Objects], lights: Table[Lights]) -> Fix:
    normal = branch(thing.is_plane, lambda: thing.normal, lambda: unit(point - thing.position))
    normal = _bounded(normal, _UNIT)
    color = branch(thing.is_checker, lambda: _checker(thing, point), thing.colors[0])

    def add_light(index: Int32, total: Fix) -> Fix:
        light = lights[index]
        facing = dot(normal, light.towards)

        def unless_shadowed() -> Fix:
            ray = _Ray.of(point + light.towards * _SHADOW_BIAS, light.towards)

            def test(index: Int32, blocked: Mask) -> Mask:
                return _cross(objects[index], ray, lambda hits, _: blocked | hits, blocked)

            lit = ~for_each(count(objects), test, Mask(False))
            return branch(lit, lambda: total + light.intensity * facing / PI * color, total)

        return branch(facing > 0, unless_shadowed, total)

    return for_each(count(lights), add_light, Fix(0))


def _checker(plane: Objects, point: Vec3) -> Fix:
    column, row = (whole(dot(point, axis) + _CHECKER_OFFSET) for axis in plane.checker_axes)
    return where((column + row) & 1 == 0, *plane.colors)


def program(scene: model.ClassicScene) -> Program:
    objects = scene.memo.get("objects", (scene.objects,), lambda: Table.of(_columns(scene.objects), _BOUNDS))
    lights = scene.memo.get("lights", (scene.lights,), lambda: Table.of(_lights(scene.lights), (_SHORT, None)))
    return Program.of(trace_pixel.bind, scene.size, *map(Fix, scene.size), objects, lights)


def _lights(lights: tuple[model.DirectionalLight, ...]) -> Lights:
    directions = _vectors([light.direction for light in lights])
    return Lights(_towards(directions), truncated([light.intensity for light in lights]))


@kernel
def _towards(direction: Vec3) -> Vec3:
    return -unit(direction)


@kernel
def _normal_and_checker_axes(normal: Vec3) -> tuple[Vec3, tuple[Vec3, Vec3]]:
    normal = unit(normal)
    across = cross(-normal, Vec3(0, 0, 1))
    across = where(across == 0, cross(-normal, Vec3(0, 1, 0)), across)
    return normal, (across, cross(-normal, across))


def _columns(things: tuple[model.Sphere | model.Plane, ...]) -> Objects:
    checkers = [getattr(thing, "checker", None) for thing in things]
    colors = [each.colors if each else (thing.color,) * 2 for thing, each in zip(things, checkers, strict=True)]
    first, second = np.reshape(colors, (-1, 2)).T
    normal, axes = _normal_and_checker_axes(_vectors([getattr(thing, "normal", (0, 1, 0)) for thing in things]))
    positions = np.reshape([thing.point if thing.type == "plane" else thing.center for thing in things], (-1, 3))
    radii = np.array([getattr(thing, "radius", 0) for thing in things])
    return Objects(
        is_plane=Mask([thing.type == "plane" for thing in things]),
        position=_vectors(positions),
        radius=truncated(radii),
        normal=normal,
        is_checker=Mask([checker is not None for checker in checkers]),
        checker_axes=axes,
        colors=(truncated(first), truncated(second)),
        rough_position=_vectors(positions.clip(-512, 512)),
        reach=Fix(radii.clip(0, 182) + 0.02),
    )


def _vectors(rows: Any) -> Vec3:
    return Vec3(*map(truncated, np.reshape(rows, (-1, 3)).T))
