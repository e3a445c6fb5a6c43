"""The `raytrace` renderer: hard shadows, mirrors and glass, in the manner of Whitted."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.geometry import optics
from pipelines.geometry.camera import Camera
from pipelines.geometry.culling import seen_in_pixel
from pipelines.geometry.rays import Hit, Ray
from pipelines.geometry.surfaces import Surface, departure, passage, surface_at
from pipelines.geometry.world import EVERY_SOLID, World, in_order
from pipelines.geometry.zoom import zoomed
from pipelines.program import Program
from pipelines.scene import RaytraceScene
from pipelines.shading.lamps import Lamps
from pipelines.shading.light import Light, Tally, as_light, filled, peak, plus, times
from pipelines.shading.materials import Material, Materials
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, for_each, kernel, loop, maximum, minimum, where
from vecfix.primitives import MAX

# Where glass splits a ray, a part that carries less than this of the pixel is dropped. That bounds a pixel's work.
_FAINTEST_FORK = 1 / 4096


@dataclass(frozen=True)
class Stage:
    world: World
    materials: Materials
    lamps: Lamps
    ambient: Light
    background: Light
    bounces: Int32
    has_mirrors: bool
    has_glass: bool
    has_glass_planes: bool
    has_flat_glass: bool


class _Path(NamedTuple):
    ray: Ray
    weight: Light  # the share of what the ray sees that reaches the pixel; 0 when the path has ended
    depth: Int32


class _Forks(NamedTuple):
    """Glass makes a tree of paths. With no stack, each is traced again from the camera; bit n is about depth n."""

    taken: Int32  # where this path goes through the glass
    waiting: Int32  # where a path through the glass is still to be traced
    fresh_from: Int32  # the first depth that no earlier path has counted


@kernel
def trace_pixel(x: Int32, y: Int32, camera: Camera, stage: Stage, samples: Table[tuple[Fix, Fix]] | None) -> Light:
    suspects = seen_in_pixel(stage.world, camera, x, y)
    if samples is None:
        return _seen_along(camera.ray(Fix(x) + 0.5, Fix(y) + 0.5), suspects, stage)

    def add_sample(index: Int32, tally: Tally) -> Tally:
        across, down = samples[index]
        return tally.plus(_seen_along(camera.ray(Fix(x) + across, Fix(y) + down), suspects, stage))

    return for_each(count(samples), add_sample, Tally.empty(stage.ambient)).mean(count(samples))


def _seen_along(ray: Ray, suspects: Int32, stage: Stage) -> Light:
    if not stage.world.kinds:
        return stage.background
    witness = None if stage.has_glass_planes else ray.origin  # a path gets past a plane only through glass
    if not (stage.has_mirrors or stage.has_glass):
        hit = stage.world.nearest(ray, suspects)

        def on_surface() -> Light:
            surface = surface_at(stage.world, ray, hit)
            material = stage.materials.at(stage.world, surface)
            return plus(material.emit, _matt(material.color, surface, witness, stage))

        return branch(hit.found, on_surface, stage.background)
    first = _Path(ray, filled(stage.ambient, 1), Int32(0))
    state = first, _Forks(Int32(0), Int32(0), Int32(0)), filled(stage.ambient, 0)

    def step(state: tuple[_Path, _Forks, Light]) -> tuple[_Path, _Forks, Light]:
        path, forks, total = state
        path = path._replace(ray=path.ray.in_range())
        hit = stage.world.nearest(path.ray, where(path.depth == 0, suspects, EVERY_SOLID))
        if stage.has_flat_glass:
            hit = stage.world.preferring_planes(path.ray, hit)
        path, forks, total = _follow(path, hit, forks, total, witness, stage)
        if not stage.has_glass:
            return path, forks, total
        restarts = (peak(path.weight) == 0) & (forks.waiting != 0)
        return *branch(restarts, lambda: (first, _next_fork(forks)), (path, forks)), total

    return loop(lambda state: peak(state[0].weight) > 0, step, state, limit=MAX)[2]


def _next_fork(forks: _Forks) -> _Forks:
    depth = forks.waiting.bit_length()
    bit = 1 << (depth - 1)
    return _Forks(forks.taken & (bit - 1) | bit, forks.waiting ^ bit, depth)


def _matt(color: Light, surface: Surface, witness: Vec3 | None, stage: Stage) -> Light:
    return times(color, stage.lamps.shining_on(stage.world, surface, stage.ambient, witness))


def _follow(
    path: _Path, hit: Hit, forks: _Forks, total: Light, witness: Vec3 | None, stage: Stage
) -> tuple[_Path, _Forks, Light]:
    """Add what one ray sees, and find the next."""
    is_fresh = path.depth >= forks.fresh_from if stage.has_glass else Mask(True)

    def on_surface() -> tuple[Light, _Path, _Forks]:
        surface = surface_at(stage.world, path.ray, hit)
        material = stage.materials.at(stage.world, surface)
        color = times(material.color, times(1 - material.reflect, 1 - material.glass))
        matt = branch(is_fresh & (peak(color) > 0), lambda: _matt(color, surface, witness, stage), 0)
        goes_on = (path.depth < stage.bounces) & ((material.reflect > 0) | (material.glass > 0))
        onward = branch(goes_on, lambda: _bounce(path, forks, surface, material, stage), (ended, forks))
        return plus(material.emit, matt), *onward

    ended = path._replace(weight=filled(path.weight, 0))
    seen, next_path, forks = branch(hit.found, on_surface, (stage.background, ended, forks))
    return next_path, forks, plus(total, where(is_fresh, times(path.weight, seen), 0))


def _bounce(path: _Path, forks: _Forks, surface: Surface, material: Material, stage: Stage) -> tuple[_Path, _Forks]:
    direction, depth = path.ray.direction, minimum(path.depth, 30)
    mirrored = _Path(
        departure(stage.world, surface)._replace(direction=optics.reflected(direction, surface.normal)),
        times(path.weight, material.reflect),
        depth + 1,
    )

    def at_glass() -> tuple[_Path, _Forks]:
        indices = where(surface.hit.is_behind, (material.ior, Fix(1)), (1, material.ior))
        onward, reflectance = optics.refracted(direction, surface.normal, *indices)
        clear = times(path.weight, times(1 - material.reflect, material.glass))
        back = mirrored._replace(weight=plus(mirrored.weight, times(clear, reflectance)))
        through = _Path(
            passage(stage.world, surface, onward), times(clear, maximum(1 - reflectance, 0), material.color), depth + 1
        )
        splits, bit = minimum(peak(back.weight), peak(through.weight)) >= _FAINTEST_FORK, 1 << depth
        passes = where(splits, forks.taken & bit != 0, peak(through.weight) > peak(back.weight))
        waiting = forks.waiting | where(splits & (depth >= forks.fresh_from), bit, 0)
        return where(passes, through, back), forks._replace(waiting=waiting)

    return branch(material.glass > 0, at_glass, (mirrored, forks)) if stage.has_glass else (mirrored, forks)


def program(scene: RaytraceScene) -> Program:
    scene = zoomed(scene)
    memo, contents = scene.memo, (scene.objects, scene.lights, scene.ambient, scene.background, scene.bounces)
    stage = memo.get("stage", contents, lambda: _stage(scene))
    camera = memo.get("camera", (scene.camera, scene.size), lambda: Camera.of(scene.camera, scene.size))
    samples = memo.get("samples", (scene.samples,), lambda: _sample_places(scene.samples))
    return Program.of(trace_pixel.bind, scene.size, camera, stage, samples if scene.samples > 1 else None)


def _stage(scene: RaytraceScene) -> Stage:
    things, is_color, memo = in_order(scene.objects), scene.is_color, scene.memo
    return Stage(
        world=memo.get("world", (things,), lambda: World.of(things)),
        materials=Materials.of(things, is_color, memo),
        lamps=memo.get("lamps", (scene.lights, is_color), lambda: Lamps.of(scene.lights, is_color)),
        ambient=as_light(scene.ambient, is_color),
        background=as_light(scene.background, is_color),
        bounces=Int32(scene.bounces),
        has_mirrors=any(scene.values_of(things, "reflect")),
        has_glass=any(scene.values_of(things, "glass")),
        has_flat_glass=scene.has_flat_glass,
        has_glass_planes=any(scene.values_of([thing for thing in things if thing.type == "plane"], "glass")),
    )


def _sample_places(samples: int) -> Table[tuple[Fix, Fix]]:
    """One in each column and each row of a grid over the pixel, spread by the golden ratio."""
    columns = np.arange(samples)
    rows = np.argsort(np.argsort((5 * 10**9 + columns * 6180339887) % 10**10))
    return Table.of((Fix((columns + 0.5) / samples), Fix((rows + 0.5) / samples)))
