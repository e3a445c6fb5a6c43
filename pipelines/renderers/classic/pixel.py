"""The per-pixel program of `classic`, and the tables that it reads."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pipelines.renderers.classic.arithmetic import PI, cross, dot, sqrt, truncated, unit, whole
from pipelines.renderers.classic.culling import BEAM_BOUNDS, OUTLINE_BOUNDS, Beam, Outline, Shadow, is_between
from pipelines.renderers.planes import MISSED, Planes, selected
from pipelines.scene import classic as model
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, div, for_each, kernel, maximum, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

T = TypeVar("T")
Crossing = tuple[Mask, Fix]  # whether a ray hits, and how far along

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
    outline: Outline


class Lights(NamedTuple):
    towards: Vec3
    intensity: Fix
    beam: Beam


class Stage(NamedTuple):
    objects: Table[Objects]
    lights: Table[Lights]
    furthest_sphere: Fix


_SHORT = Between(-_UNIT, _UNIT)
_OBJECT_BOUNDS = None, None, None, _SHORT, None, _SHORT, None, OUTLINE_BOUNDS
_LIGHT_BOUNDS = _SHORT, None, BEAM_BOUNDS


@kernel
def trace_pixel(x: Int32, y: Int32, width: Fix, height: Fix, stage: Stage, planes: tuple[str, ...] = ()) -> Planes:
    across, up, direction = camera_ray(x, y, width, height)

    def keep_nearer(index: Int32, nearest: tuple[Int32, Fix]) -> tuple[Int32, Fix]:
        thing = stage.objects[index]

        def nearer(crossing: Crossing) -> tuple[Int32, Fix]:
            hits, distance = crossing
            return where(hits & (distance <= nearest[1]), (index, distance), nearest)

        def sphere() -> tuple[Int32, Fix]:
            tests = (lambda: is_between(up, thing.outline.up)), (lambda: is_between(across, thing.outline.across))
            return _if_all(tests, lambda: nearer(cross_sphere(thing, Vec3(0, 0, 0), direction)), nearest)

        return branch(thing.is_plane, lambda: cross_plane(thing, Vec3(0, 0, 0), direction, nearer, nearest), sphere)

    index, distance = for_each(count(stage.objects), keep_nearer, (Int32(-1), LARGEST))

    def on_surface() -> Planes:
        thing, point = stage.objects[index], direction * distance
        normal = normal_at(thing, point)
        hit = {"alpha": Fix(1), "depth": distance, "normal": normal, "object": index}
        return {"light": _shade(color_at(thing, point), point, normal, stage), **selected(hit, planes)}

    return branch(index >= 0, on_surface, {"light": 0, **selected(MISSED, planes)})


def camera_ray(x: Int32, y: Int32, width: Fix, height: Fix) -> tuple[Fix, Fix, Vec3]:
    """Its slopes across and up, and its direction."""
    across, up = (2 * ((Fix(x) + 0.5) / width) - 1) * (width / height), 1 - 2 * ((Fix(y) + 0.5) / height)
    return across, up, _bounded(unit(Vec3(across, up, -1)), _UNIT)


def _if_all(tests: Sequence[Callable[[], Mask]], then: Callable[[], T], otherwise: T) -> T:
    """Each test is made only where those before it have passed."""
    return branch(tests[0](), lambda: _if_all(tests[1:], then, otherwise), otherwise) if tests else then()


def _bounded(vector: Vec3, bound: float) -> Vec3:
    """One check on each component spares the checks on many of their products."""
    return vector.map(lambda component: component.within(-bound, bound))


def cross_plane(plane: Objects, origin: Vec3, direction: Vec3, outcome: Callable[[Crossing], T], miss: T) -> T:
    inward = -plane.normal
    facing = dot(inward, direction)

    def from_the_front() -> T:
        distance = div(dot(plane.position - origin, inward), facing, overflow="saturate")
        return outcome((distance >= 0, distance))

    return branch(facing > 0, from_the_front, miss)


def cross_sphere(sphere: Objects, origin: Vec3, direction: Vec3) -> Crossing:
    offset = _bounded(sphere.position - origin, _SQUARABLE)
    along = dot(offset, direction)
    room = sphere.radius * sphere.radius - (dot(offset, offset) - along * along)
    half_chord = sqrt(maximum(room, 0))
    return (room >= 0) & (along + half_chord >= 0), along - half_chord


def normal_at(thing: Objects, point: Vec3) -> Vec3:
    return _bounded(branch(thing.is_plane, lambda: thing.normal, lambda: unit(point - thing.position)), _UNIT)


def color_at(thing: Objects, point: Vec3) -> Fix:
    return branch(thing.is_checker, lambda: _checker(thing, point), thing.colors[0])


def lifted(point: Vec3, light: Lights) -> Vec3:
    """Where a shadow ray starts."""
    return point + light.towards * _SHADOW_BIAS


def _shade(color: Fix, point: Vec3, normal: Vec3, stage: Stage) -> Fix:
    def add_light(index: Int32, total: Fix) -> Fix:
        light = stage.lights[index]
        facing = dot(normal, light.towards)

        def unless_shadowed() -> Fix:
            lit = ~_is_shadowed(lifted(point, light), light, stage)
            return branch(lit, lambda: total + light.intensity * facing / PI * color, total)

        return branch(facing > 0, unless_shadowed, total)

    return for_each(count(stage.lights), add_light, Fix(0))


def _is_shadowed(origin: Vec3, light: Lights, stage: Stage) -> Mask:
    shadow = Shadow.of(origin, light.beam, stage.furthest_sphere)

    def test(index: Int32, blocked: Mask) -> Mask:
        thing = stage.objects[index]

        def plane() -> Mask:
            return cross_plane(thing, origin, light.towards, lambda crossing: blocked | crossing[0], blocked)

        def sphere() -> Mask:
            outline = thing.outline
            tests = (lambda: shadow.is_in_line(outline)), (lambda: shadow.may_meet(outline, light.towards))
            return _if_all(tests, lambda: blocked | cross_sphere(thing, origin, light.towards)[0], blocked)

        return branch(thing.is_plane, plane, sphere)

    return for_each(count(stage.objects), test, Mask(False))


def _checker(plane: Objects, point: Vec3) -> Fix:
    column, row = (whole(dot(point, axis) + _CHECKER_OFFSET) for axis in plane.checker_axes)
    return where((column + row) & 1 == 0, *plane.colors)


def build_tables(scene: model.ClassicScene) -> Stage:
    objects, towards = _columns(scene.objects), _towards(_vectors([light.direction for light in scene.lights]))
    lights = Lights(towards, truncated([light.intensity for light in scene.lights]), Beam.of(towards.to_float()))
    furthest = objects.outline.distance.raw[~objects.is_plane.to_bool()].max(initial=0)
    return Stage(Table.of(objects, _OBJECT_BOUNDS), Table.of(lights, _LIGHT_BOUNDS), Fix.from_raw(furthest))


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
        outline=Outline.of(positions, radii),
    )


def _vectors(rows: Any) -> Vec3:
    return Vec3(*map(truncated, np.reshape(rows, (-1, 3)).T))
