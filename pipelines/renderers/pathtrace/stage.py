"""Turns a `pathtrace` scene into the tables that its kernel reads."""

from dataclasses import dataclass

from pipelines import exact
from pipelines.geometry.camera import Camera, Lens
from pipelines.geometry.world import World, in_order
from pipelines.geometry.zoom import zoomed
from pipelines.scene import PathtraceScene
from pipelines.shading.emitters import Emitters
from pipelines.shading.finishes import Features, Finish, emit_table, finish_table
from pipelines.shading.lamps import Lamps
from pipelines.shading.light import Light, as_light
from pipelines.shading.materials import Materials
from vecfix import Int32, Table

_AMPLE_LIGHT = 1
_MOST_GAIN = 256


@dataclass(frozen=True)
class Stage:
    world: World
    materials: Materials
    finishes: Table[Finish]
    has: Features
    has_flat_glass: bool
    emits: Table[Light]
    emitters: Emitters | None
    lamps: Lamps
    ambient: Light
    background: Light
    gain: Int32  # a dim scene's lights are all this much brighter here, which keeps their precision
    bounces: Int32
    samples: Int32
    seed: Int32


def staged(scene: PathtraceScene) -> tuple[Camera, Lens | None, Stage]:
    has_lens = any(scene.values_of([scene.camera], "aperture"))
    scene = zoomed(scene)
    contents = scene.objects, scene.lights, scene.ambient, scene.background, scene.bounces, scene.samples, scene.seed
    stage = scene.memo.get("stage", contents, lambda: _stage(scene))
    return Camera.of(scene.camera, scene.size), Lens.of(scene.camera) if has_lens else None, stage


def _stage(scene: PathtraceScene) -> Stage:
    things, is_color, memo, gain = in_order(scene.objects), scene.is_color, scene.memo, _gain(scene)
    lights = [light.model_copy(update={"intensity": exact.scaled(light.intensity, gain)}) for light in scene.lights]
    glowing = frozenset(thing.type for thing in things if any(map(any, scene.values_of([thing], "emit")))) - {"plane"}
    mirrors, rough = any(scene.values_of(things, "reflect", "metal")), any(scene.values_of(things, "roughness"))
    return Stage(
        world=memo.get("world", (things,), lambda: World.of(things, rays_scatter=True)),
        materials=Materials.of(things, is_color, memo),
        finishes=finish_table(things),
        has=Features(mirrors, mirrors and rough, any(scene.values_of(things, "glass"))),
        has_flat_glass=scene.has_flat_glass,
        emits=emit_table(things, is_color, gain),
        emitters=memo.get("emitters", (things,), lambda: Emitters.of(things, glowing)) if glowing else None,
        lamps=Lamps.of(lights, is_color),
        ambient=as_light(exact.scaled(scene.ambient, gain), is_color),
        background=as_light(exact.scaled(scene.background, gain), is_color),
        gain=Int32(gain),
        bounces=Int32(scene.bounces),
        samples=Int32(scene.samples),
        seed=Int32(scene.seed),
    )


def _gain(scene: PathtraceScene) -> int:
    sources = [*(thing.emit for thing in scene.objects), *(light.intensity for light in scene.lights)]
    brightest, gain = max(map(max, [scene.background, scene.ambient, *sources])), 1
    while brightest * gain * 2 <= _AMPLE_LIGHT and gain < _MOST_GAIN:
        gain *= 2
    return gain
