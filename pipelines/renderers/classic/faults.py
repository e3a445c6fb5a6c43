"""Finds what in a scene made a `classic` pixel fault, by retracing that pixel one step at a time."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pipelines.renderers.classic import pixel
from pipelines.renderers.classic.pixel import Objects, Tables
from vecfix import Fix, FixError, Int32, Mask, Vec3, branch, count
from vecfix.numbers import LARGEST

T = TypeVar("T")

_OTHERWISE = 'or use renderer = "raytrace"'
_REACH = "the classic renderer's arithmetic overflows beyond about 180 units"
_ROOT_REACH = 45  # the root takes squares under 2048


class _Cause(Exception):
    """Carries a fault's cause, in the scene's terms."""


def cause(x: int, y: int, size: tuple[int, int], tables: Tables) -> str:
    try:
        _retrace(x, y, size, tables)
    except _Cause as found:
        return f"{found}, {_OTHERWISE}"
    return f"the light on this surface overflows; lower the lights' intensity or the object's color, {_OTHERWISE}"


def _retrace(x: int, y: int, size: tuple[int, int], tables: Tables) -> None:
    too_wide = "the frame is too wide for the classic renderer's arithmetic; keep its width under 45 times its height"
    direction = _step(lambda: pixel.camera_ray(Int32(x), Int32(y), Fix(size[0]), Fix(size[1]))[2], lambda _: too_wide)
    shapes = tables.objects[Int32(np.arange(int(count(tables.objects))))]
    origin = Vec3(0, 0, 0)
    hits, distances = _step(lambda: _intersect(shapes, origin, direction), lambda at: _too_far(shapes, at, origin))
    seen = np.flatnonzero(hits.to_bool())[::-1]  # on a tie, the later object
    index = int(seen[distances.raw[seen].argmin()])
    shape, distance = tables.objects[index], distances[index]

    if shape.is_plane:
        how_far = "at the horizon" if distance == LARGEST else f"{float(distance):,.0f} units away"
        too_far = (
            f"object[{index}], a plane, is seen {how_far}, and {_REACH}; "
            "close the view with a nearer plane, such as a wall at z = -20"
        )
    else:
        too_far = f"object[{index}], a sphere, is seen too far away: {_REACH}; move it nearer"
    point = _step(lambda: direction * distance, lambda _: too_far)
    normal = _step(lambda: pixel.normal_at(shape, point), lambda _: _no_normal(shape, index))
    _step(lambda: pixel.color_at(shape, point), lambda _: too_far)

    def in_shadow_test(at: int) -> str:
        is_further = np.linalg.norm(point.to_float()) > np.linalg.norm(shapes.position.to_float()[at])
        is_near = np.linalg.norm(point.to_float() - shapes.position.to_float()[at]) < 170
        return too_far if is_further and not is_near else _too_far(shapes, at, point, f"object[{index}]")

    for number in range(int(count(tables.lights))):
        light = tables.lights[number]
        if pixel.dot(normal, light.towards) > 0:
            _step(
                lambda light=light: _intersect(shapes, pixel.shadow_origin(point, light), light.towards), in_shadow_test
            )


def _step(work: Callable[..., T], explain: Callable[[int], str]) -> T:
    """Runs one step. If it faults, `explain` is given the index of the object at fault, and words the cause."""
    try:
        return work()
    except FixError as error:
        raise _Cause(explain(error.element[0] if error.element else 0)) from None


def _intersect(shapes: Objects, origin: Vec3, direction: Vec3) -> tuple[Mask, Fix]:
    return branch(
        shapes.is_plane,
        lambda: pixel.intersect_plane(
            shapes, origin, direction, lambda intersection: intersection, (Mask(False), LARGEST)
        ),
        lambda: pixel.intersect_sphere(shapes, origin, direction),
    )


def _too_far(shapes: Objects, index: int, origin: Vec3, source: str = "the camera") -> str:
    distance = np.linalg.norm(shapes.position.to_float()[index] - origin.to_float())
    radius = float(shapes.radius[index])
    if shapes.is_plane[index]:
        return f"object[{index}], a plane, has its point so far from {source} that it overflows; give it a nearer point"
    if radius >= _ROOT_REACH - 2 and distance < 170 + radius:
        return (
            f"object[{index}], a sphere of radius {radius:.4g}, overflows the classic renderer's arithmetic; "
            "keep radii under about 45, with a plane for a floor"
        )
    return f"object[{index}], a sphere, is {distance:,.0f} units from {source}, and {_REACH}; move it nearer"


def _no_normal(sphere: Objects, index: int) -> str:
    radius = float(sphere.radius)
    size, remedy = ("small", "larger") if radius < 1 else ("large", "smaller")
    return f"object[{index}], a sphere of radius {radius:.4g}, is too {size} to find its normal; make it {remedy}"
