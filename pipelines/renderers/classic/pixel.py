"""The per-pixel program of `classic`, and the tables that it reads."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pipelines.renderers.classic.arithmetic import PI, ROOT_LIMIT, cross, dot, if_all, sqrt, truncated, unit, whole
from pipelines.renderers.classic.culling import (
    LIGHT_SPACE_RANGES,
    SPHERE_RANGES,
    LightSpace,
    ShadowRay,
    SphereBounds,
    is_between,
    is_outside,
    safe_extent,
)
from pipelines.renderers.film import MISSED, Planes, selected
from pipelines.scene.tables import classic as model
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, div, for_each, kernel, maximum, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

T = TypeVar("T")
Intersection = tuple[Mask, Fix]  # whether a ray hits, and at what distance

_SHADOW_BIAS = Fix.from_raw(3276)
_CHECKER_OFFSET = 1000
_UNIT = 2  # a short vector's rough length can leave its unit vector well over 1
_MAX_SQUARABLE = 181.0193  # the largest number whose square fits


class Objects(NamedTuple):
    """A table of spheres and planes, or one row of it."""

    is_plane: Mask
    position: Vec3
    radius: Fix
    normal: Vec3
    is_checker: Mask
    checker_axes: tuple[Vec3, Vec3]
    colors: tuple[Fix, Fix]
    bounds: SphereBounds


class Lights(NamedTuple):
    towards: Vec3
    intensity: Fix
    light_space: LightSpace


class Tables(NamedTuple):
    objects: Table[Objects]
    lights: Table[Lights]
    safe_extent: Int32


_SHORT = Between(-_UNIT, _UNIT)
_OBJECT_RANGES = None, None, None, _SHORT, None, _SHORT, None, SPHERE_RANGES
_LIGHT_RANGES = _SHORT, None, LIGHT_SPACE_RANGES


@kernel
def trace_pixel(x: Int32, y: Int32, width: Fix, height: Fix, tables: Tables, planes: tuple[str, ...] = ()) -> Planes:
    across, up, direction = camera_ray(x, y, width, height)

    def keep_nearer(index: Int32, nearest: tuple[Int32, Fix]) -> tuple[Int32, Fix]:
        shape = tables.objects[index]

        def nearer(intersection: Intersection) -> tuple[Int32, Fix]:
            hits, distance = intersection
            return where(hits & (distance <= nearest[1]), (index, distance), nearest)

        def sphere() -> tuple[Int32, Fix]:
            tests = (lambda: is_between(up, shape.bounds.up)), (lambda: is_between(across, shape.bounds.across))
            return if_all(tests, lambda: nearer(intersect_sphere(shape, Vec3(0, 0, 0), direction)), nearest)

        return branch(shape.is_plane, lambda: intersect_plane(shape, Vec3(0, 0, 0), direction, nearer, nearest), sphere)

    index, distance = for_each(count(tables.objects), keep_nearer, (Int32(-1), LARGEST))

    def on_surface() -> Planes:
        shape, point = tables.objects[index], direction * distance
        normal = normal_at(shape, point)
        hit = {"alpha": Fix(1), "depth": distance, "normal": normal, "object": index}
        return {"light": _shade(index, color_at(shape, point), point, normal, tables), **selected(hit, planes)}

    return branch(index >= 0, on_surface, {"light": 0, **selected(MISSED, planes)})


def camera_ray(x: Int32, y: Int32, width: Fix, height: Fix) -> tuple[Fix, Fix, Vec3]:
    """Returns the ray's slopes dx/-dz and dy/-dz, and its unit direction."""
    across, up = (2 * ((Fix(x) + 0.5) / width) - 1) * (width / height), 1 - 2 * ((Fix(y) + 0.5) / height)
    return across, up, _bounded(unit(Vec3(across, up, -1)), _UNIT)


def _bounded(vector: Vec3, bound: float) -> Vec3:
    """Checks each component's range once, so that range analysis drops the checks on their products."""
    return vector.map(lambda component: component.within(-bound, bound))


def intersect_plane(plane: Objects, origin: Vec3, direction: Vec3, outcome: Callable[[Intersection], T], miss: T) -> T:
    inward = -plane.normal
    facing = dot(inward, direction)

    def from_the_front() -> T:
        distance = div(dot(plane.position - origin, inward), facing, overflow="saturate")
        return outcome((distance >= 0, distance))

    return branch(facing > 0, from_the_front, miss)


def intersect_sphere(sphere: Objects, origin: Vec3, direction: Vec3) -> Intersection:
    closest, discriminant, _ = _approach(sphere, origin, direction)
    half_chord = sqrt(maximum(discriminant, 0))
    return (discriminant >= 0) & (closest + half_chord >= 0), closest - half_chord


def _hits_sphere(sphere: Objects, origin: Vec3, direction: Vec3) -> Mask:
    """Returns the mask of `intersect_sphere`. It takes the root only for a ray from inside, or if that faults."""
    closest, discriminant, starts_outside = _approach(sphere, origin, direction)
    meets_line, is_ahead = discriminant >= 0, closest >= 0
    needs_root = meets_line & (~(is_ahead | starts_outside) | (discriminant >= ROOT_LIMIT))
    return branch(needs_root, lambda: closest + sqrt(discriminant) >= 0, meets_line & is_ahead)


def _approach(sphere: Objects, origin: Vec3, direction: Vec3) -> tuple[Fix, Fix, Mask]:
    """Returns the distance to the closest approach, the squared half chord, and whether the origin is outside."""
    offset = _bounded(sphere.position - origin, _MAX_SQUARABLE)
    closest, squared_radius, squared_distance = (
        dot(offset, direction),
        sphere.radius * sphere.radius,
        dot(offset, offset),
    )
    return closest, squared_radius - (squared_distance - closest * closest), squared_distance > squared_radius


def normal_at(shape: Objects, point: Vec3) -> Vec3:
    return _bounded(branch(shape.is_plane, lambda: shape.normal, lambda: unit(point - shape.position)), _UNIT)


def color_at(shape: Objects, point: Vec3) -> Fix:
    return branch(shape.is_checker, lambda: _checker(shape, point), shape.colors[0])


def shadow_origin(point: Vec3, light: Lights) -> Vec3:
    return point + light.towards * _SHADOW_BIAS


def _shade(hit: Int32, color: Fix, point: Vec3, normal: Vec3, tables: Tables) -> Fix:
    grazing, may_overflow = tables.objects[hit].bounds.grazing, is_outside(point, tables.safe_extent)

    def add_light(index: Int32, total: Fix) -> Fix:
        light = tables.lights[index]
        facing = dot(normal, light.towards)

        def unless_shadowed() -> Fix:
            shadow = ShadowRay.of(origin := shadow_origin(point, light), light.light_space, may_overflow)
            lit = ~_is_shadowed(origin, shadow, where(facing > grazing, hit, -1), light, tables)
            return branch(lit, lambda: total + light.intensity * facing / PI * color, total)

        return branch(facing > 0, unless_shadowed, total)

    return for_each(count(tables.lights), add_light, Fix(0))


def _is_shadowed(origin: Vec3, shadow: ShadowRay, exempt: Int32, light: Lights, tables: Tables) -> Mask:
    """True if an object blocks the light. The object `exempt`, if it is a sphere, is known not to."""

    def test(index: Int32, blocked: Mask) -> Mask:
        shape = tables.objects[index]

        def plane() -> Mask:
            return intersect_plane(
                shape, origin, light.towards, lambda intersection: blocked | intersection[0], blocked
            )

        def sphere() -> Mask:
            tests = shadow.tests(shape.bounds, index == exempt)
            return if_all(tests, lambda: blocked | _hits_sphere(shape, origin, light.towards), blocked)

        return branch(shape.is_plane, plane, sphere)

    return for_each(count(tables.objects), test, Mask(False))


def _checker(plane: Objects, point: Vec3) -> Fix:
    column, row = (whole(dot(point, axis) + _CHECKER_OFFSET) for axis in plane.checker_axes)
    return where((column + row) & 1 == 0, *plane.colors)


def build_tables(scene: model.ClassicScene) -> Tables:
    objects, towards = _columns(scene.objects), _towards(_vectors([light.direction for light in scene.lights]))
    lights = Lights(towards, truncated([light.intensity for light in scene.lights]), LightSpace.of(towards.to_float()))
    extent = safe_extent(objects.bounds.distance.to_float()[~objects.is_plane.to_bool()], towards.to_float())
    return Tables(Table.of(objects, _OBJECT_RANGES), Table.of(lights, _LIGHT_RANGES), extent)


@kernel
def _towards(direction: Vec3) -> Vec3:
    return -unit(direction)


@kernel
def _normal_and_checker_axes(normal: Vec3) -> tuple[Vec3, tuple[Vec3, Vec3]]:
    normal = unit(normal)
    across = cross(-normal, Vec3(0, 0, 1))
    across = where(across == 0, cross(-normal, Vec3(0, 1, 0)), across)
    return normal, (across, cross(-normal, across))


def _columns(shapes: tuple[model.Sphere | model.Plane, ...]) -> Objects:
    checkers = [getattr(shape, "checker", None) for shape in shapes]
    colors = [each.colors if each else (shape.color,) * 2 for shape, each in zip(shapes, checkers, strict=True)]
    first, second = np.reshape(colors, (-1, 2)).T
    normal, axes = _normal_and_checker_axes(_vectors([getattr(shape, "normal", (0, 1, 0)) for shape in shapes]))
    positions = np.reshape([shape.point if shape.type == "plane" else shape.center for shape in shapes], (-1, 3))
    radii = np.array([getattr(shape, "radius", 0) for shape in shapes])
    return Objects(
        is_plane=Mask([shape.type == "plane" for shape in shapes]),
        position=_vectors(positions),
        radius=truncated(radii),
        normal=normal,
        is_checker=Mask([checker is not None for checker in checkers]),
        checker_axes=axes,
        colors=(truncated(first), truncated(second)),
        bounds=SphereBounds.of(positions, radii),
    )


def _vectors(rows: Any) -> Vec3:
    return Vec3(*map(truncated, np.reshape(rows, (-1, 3)).T))
