"""Normals, soft shadows and ambient occlusion. Each is a loop, so that the shape is traced into the graph once."""

from typing import Any

from pipelines.sdf.arithmetic import NEARBY, STEP, Shape, as_limit, as_size, mul_floor, unit_or_up
from pipelines.sdf.marching import Ray, checked_direction
from vecfix import Fix, Int32, Vec3, add, clamp, div, for_each, loop, maximum, minimum

_SHORTEST_STEP = 1 / 32
_DARK = 1 / 256
_PROBES = 4


def normal(shape: Shape, p: Vec3, reach: Any = 1 / 256) -> Vec3:
    """Returns the outward unit normal, by finite differences on a tetrahedron `reach` from `p` on each axis."""
    reach = as_size(reach)

    def probe(corner: Int32, slope: Vec3) -> Vec3:
        x, y = (corner & 1) * 2 - 1, (corner & 2) - 1
        signs = x, y, x * y
        distance = shape(p + Vec3(*(reach * sign for sign in signs)))
        return slope + Vec3(*(distance * sign for sign in signs))

    return unit_or_up(for_each(4, probe, Vec3(0, 0, 0)))


def soft_shadow(shape: Shape, p: Vec3, toward_light: Any, sharpness: Any = 8, far: Any = 20, steps: int = 64) -> Fix:
    """Returns 0 in full shadow, up to 1 in full light. A ray that only just clears a surface is in the penumbra."""
    ray, widening = Ray(p, checked_direction(toward_light)), div(Fix(1), sharpness)
    far = as_limit(far)

    def step(state: tuple[Fix, Fix]) -> tuple[Fix, Fix]:
        travelled = clamp(state[0], _SHORTEST_STEP, far)
        clearance = clamp(shape(ray.at(travelled)), 0, far)
        penumbra = clamp(mul_floor(travelled, widening), _DARK, NEARBY)
        light = minimum(clearance, penumbra) / penumbra
        return add(travelled, maximum(clearance, _SHORTEST_STEP), overflow="saturate"), minimum(state[1], light)

    start = Fix(_SHORTEST_STEP), Fix(1)
    _, light = loop(lambda state: (state[0] < far) & (state[1] > _DARK), step, start, limit=steps, on_limit="stop")
    return clamp(light)


def ambient_occlusion(shape: Shape, p: Vec3, normal: Vec3, reach: Any = NEARBY) -> Fix:
    """Returns 1 in the open and toward 0 in a crevice, from the distances at four points along the normal."""
    ray, reach = Ray(p, checked_direction(normal)), maximum(STEP * _PROBES, reach)

    def probe(index: Int32, total: Fix) -> Fix:
        height = reach * ((index & (_PROBES - 1)) + 1) / _PROBES  # the mask only shows the kernel a range
        return total + clamp(shape(ray.at(height)), 0, height) / height

    return clamp(for_each(_PROBES, probe, Fix(0)) / _PROBES)
