"""Flattens a `raytrace` or `pathtrace` scene to the tables that its kernel reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate
from pipelines.geometry.primitives import primitive_order
from pipelines.geometry.shapes import SHAPES
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape
from pipelines.limits import MAX_LIGHT
from pipelines.renderers.zoom import zoom_for
from pipelines.scene import PathtraceScene, RaytraceScene
from pipelines.scene.lights import PointLight
from pipelines.scene.materials import Material
from pipelines.scene.shapes import SceneObject
from pipelines.shading.area_lights import AreaLights
from pipelines.shading.light_distribution import LightDistribution
from pipelines.shading.lights import Lights
from pipelines.shading.materials import Features, Materials
from pipelines.shading.spectrum import SampleWeight, Spectrum, as_spectrum, filled
from vecfix import Int32

_MAX_GAIN = 256


@dataclass(frozen=True)
class SceneTables:
    aggregate: Aggregate
    materials: Materials
    lights: Lights
    area_lights: AreaLights | None
    ambient: Spectrum
    background: Spectrum
    bounces: Int32
    sample_weight: SampleWeight
    may_overflow: bool  # whether light can pass the end of Q16.16 before it is weighted
    has_glass_planes: bool

    @property
    def is_empty(self) -> bool:
        return not self.aggregate.primitives.shapes

    @property
    def black(self) -> Spectrum:
        return filled(self.ambient, 0)

    @property
    def no_excess(self) -> Spectrum | None:
        """The `excess` that a `Radiance` starts with."""
        return self.black if self.may_overflow else None


def flatten(scene: RaytraceScene) -> tuple[SceneTables, int]:
    """The tables, and the zoom that they are built at. What holds still is the same object from frame to frame."""
    shapes = scene.memo.get("shapes", (scene.objects,), lambda: _shapes(scene))
    zoom = zoom_for(scene, shapes)
    contents = scene.objects, scene.lights, scene.ambient, scene.background, scene.bounces, scene.samples, zoom
    return scene.memo.get("tables", contents, lambda: _tables(scene, shapes, zoom)), zoom


def _shapes(scene: RaytraceScene) -> list[AnyShape]:
    shapes = [SHAPES[each.type].of(each) for each in scene.objects]
    for table, number, key, *_ in (path for path in scene.keyed_paths if len(path) > 2):
        if table == "objects" and key not in Material.model_fields and isinstance(mesh := shapes[int(number)], Mesh):
            shapes[int(number)] = replace(mesh, is_still=False)
    return shapes


def _tables(scene: RaytraceScene, shapes: Sequence[AnyShape], zoom: int) -> SceneTables:
    objects, is_color, memo = scene.objects, scene.is_color, scene.memo
    shapes = [shape.scaled(zoom) for shape in shapes] if zoom > 1 else shapes
    is_path = isinstance(scene, PathtraceScene)
    gain = _gain(scene) if is_path else 1

    def uses(*keys: str, among: Sequence[SceneObject] = objects) -> bool:
        return any(scene.values_of(among, *keys))

    planes = [each for each in objects if SHAPES[each.type] is Plane]
    flat = [each for each in objects if SHAPES[each.type].has_flat_faces and SHAPES[each.type] is not Plane]
    has_flush_glass = bool(planes and flat) and uses("glass", among=flat)
    mirrors, materials = uses("reflect", "metal"), [each.material_keys() for each in objects]
    has = Features(uses("checker"), mirrors, uses("metal"), mirrors and uses("roughness"), uses("glass"))
    aggregate = memo.get("aggregate", (shapes,), lambda: Aggregate.of(shapes, is_incoherent=is_path))
    return SceneTables(
        aggregate=aggregate.with_flush_glass() if has_flush_glass else aggregate,
        materials=memo.get(
            "materials",
            (materials, is_color, zoom, gain),
            lambda: Materials.of(objects, has, is_color, zoom, gain, memo),
        ),
        lights=memo.get("lights", (scene.lights, zoom, gain), lambda: Lights.of(scene.lights, is_color, zoom, gain)),
        area_lights=_area_lights(scene, shapes) if is_path else None,
        ambient=as_spectrum(exact.scaled(scene.ambient, gain), is_color),
        background=as_spectrum(exact.scaled(scene.background, gain), is_color),
        bounces=Int32(scene.bounces),
        sample_weight=SampleWeight(Int32(scene.samples * gain), q30.of(1 / math.sqrt(scene.samples * gain))),
        may_overflow=_may_overflow(scene, is_path and has.rough),
        has_glass_planes=uses("glass", among=planes),
    )


def _area_lights(scene: RaytraceScene, shapes: Sequence[AnyShape]) -> AreaLights | None:
    glowing = {SHAPES[each.type] for each in scene.objects if any(map(any, scene.values_of([each], "emit")))} - {Plane}
    if not glowing:
        return None
    order = primitive_order(shapes)
    sources = [shapes[number] for number in order], [scene.objects[number].emit for number in order]
    distribution = scene.memo.get("light distribution", sources, lambda: LightDistribution.of(*sources))
    return AreaLights(distribution, tuple(shape for shape in SHAPES.values() if shape in glowing))


def _gain(scene: RaytraceScene) -> int:
    """A dim scene's light is multiplied by this power of two while it is traced, which keeps its precision."""
    sources = [*(each.emit for each in scene.objects), *(light.intensity for light in scene.lights)]
    brightest, gain = max(map(max, [scene.background, scene.ambient, *sources])), 1
    while brightest * gain * 2 <= 1 and gain < _MAX_GAIN:
        gain *= 2
    return gain


def _may_overflow(scene: RaytraceScene, has_glossy_lobes: bool) -> bool:
    """In any frame. Near a point light, and at the peak of a lobe, light has no bound."""
    if any(has_glossy_lobes or isinstance(light, PointLight) for light in scene.lights):
        return True
    sources = [*scene.values_of([scene], "ambient", "background"), *scene.values_of(scene.lights, "intensity")]
    brightest_glow = max(map(max, scene.values_of(scene.objects, "emit")), default=0)
    return (sum(map(max, sources)) + brightest_glow) * (scene.bounces + 1) >= MAX_LIGHT
