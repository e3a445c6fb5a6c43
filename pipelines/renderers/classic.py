"""The `classic` renderer: bit for bit, the pictures of Alex Quach's ray tracer for the Hack computer."""

from typing import Any, NamedTuple

import numpy as np

from pipelines.program import Program
from pipelines.renderers.classic_arithmetic import PI, cross, dot, sqrt, truncated, unit, whole
from pipelines.scene import classic as model
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, for_each, kernel, where
from vecfix.numbers import LARGEST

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


class Lights(NamedTuple):
    towards: Vec3
    intensity: Fix


class Crossing(NamedTuple):
    hits: Mask
    distance: Fix


_MISS = Crossing(Mask(False), Fix(0))


@kernel
def trace_pixel(x: Int32, y: Int32, width: Fix, height: Fix, objects: Table[Objects], lights: Table[Lights]) -> Fix:
    across = (2 * ((Fix(x) + 0.5) / width) - 1) * (width / height)
    direction = _bounded(unit(Vec3(across, 1 - 2 * ((Fix(y) + 0.5) / height), -1)), _UNIT)

    def keep_nearer(index: Int32, nearest: tuple[Int32, Fix]) -> tuple[Int32, Fix]:
        hits, distance = _crossing(objects[index], Vec3(0, 0, 0), direction)
        return where(hits & (distance <= nearest[1]), (index, distance), nearest)

    index, distance = for_each(count(objects), keep_nearer, (Int32(-1), LARGEST))
    return branch(index >= 0, lambda: _shade(objects[index], direction * distance, objects, lights), 0)


def _bounded(vector: Vec3, bound: float) -> Vec3:
    """One check on each component spares the checks on many of their products."""
    return vector.map(lambda component: component.within(-bound, bound))


def _crossing(thing: Objects, origin: Vec3, direction: Vec3) -> Crossing:
    def plane() -> Crossing:
        inward = -_bounded(thing.normal, _UNIT)
        facing = dot(inward, direction)

        def from_the_front() -> Crossing:
            distance = dot(thing.position - origin, inward) / facing
            return Crossing(distance >= 0, distance)

        return branch(facing > 0, from_the_front, _MISS)

    def sphere() -> Crossing:
        offset = _bounded(thing.position - origin, _SQUARABLE)
        along = dot(offset, direction)
        room = thing.radius * thing.radius - (dot(offset, offset) - along * along)

        def through() -> Crossing:
            half_chord = sqrt(room)
            return Crossing(along + half_chord >= 0, along - half_chord)

        return branch(room >= 0, through, _MISS)

    return branch(thing.is_plane, plane, sphere)


def _shade(thing: Objects, point: Vec3, objects: Table[Objects], lights: Table[Lights]) -> Fix:
    normal = branch(thing.is_plane, lambda: thing.normal, lambda: unit(point - thing.position))
    normal = _bounded(normal, _UNIT)
    color = branch(thing.is_checker, lambda: _checker(thing, point), thing.colors[0])

    def add_light(index: Int32, total: Fix) -> Fix:
        light = lights[index]
        light = light._replace(towards=_bounded(light.towards, _UNIT))
        facing = dot(normal, light.towards)

        def is_lit() -> Mask:
            origin = point + light.towards * _SHADOW_BIAS
            return ~for_each(
                count(objects),
                lambda index, _: _crossing(objects[index], origin, light.towards).hits,
                Mask(False),
                until=lambda blocked: blocked,
            )

        return branch(branch(facing > 0, is_lit, False), lambda: total + light.intensity * facing / PI * color, total)

    return for_each(count(lights), add_light, Fix(0))


def _checker(plane: Objects, point: Vec3) -> Fix:
    column, row = (whole(dot(point, axis) + _CHECKER_OFFSET) for axis in plane.checker_axes)
    return where((column + row) & 1 == 0, *plane.colors)


def program(scene: model.ClassicScene) -> Program:
    objects = scene.memo.get("objects", (scene.objects,), lambda: Table.of(_columns(scene.objects)))
    lights = scene.memo.get("lights", (scene.lights,), lambda: Table.of(_lights(scene.lights)))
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
    return Objects(
        is_plane=Mask([thing.type == "plane" for thing in things]),
        position=_vectors([thing.point if thing.type == "plane" else thing.center for thing in things]),
        radius=truncated([getattr(thing, "radius", 0) for thing in things]),
        normal=normal,
        is_checker=Mask([checker is not None for checker in checkers]),
        checker_axes=axes,
        colors=(truncated(first), truncated(second)),
    )


def _vectors(rows: list[Any]) -> Vec3:
    return Vec3(*map(truncated, np.reshape(rows, (-1, 3)).T))
