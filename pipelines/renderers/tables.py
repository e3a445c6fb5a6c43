"""Flattens a `raytrace` or `pathtrace` scene to the tables that its kernel reads."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pipelines import exact
from pipelines.assets.meshes.surface import Surface
from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate
from pipelines.geometry.placing import Contents
from pipelines.geometry.primitives import primitive_order
from pipelines.geometry.shapes import KINDS
from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.boolean.shape import Boolean
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape
from pipelines.limits import MAX_LIGHT
from pipelines.renderers.zoom import zoom_for
from pipelines.scene import PathtraceScene, RaytraceScene
from pipelines.scene.affine import Affine
from pipelines.scene.face_materials import FaceMaterial
from pipelines.scene.lights import PointLight
from pipelines.shading.area_lights import AreaLights
from pipelines.shading.light_distribution import LightDistribution
from pipelines.shading.lights import Lights
from pipelines.shading.material import Features
from pipelines.shading.materials import Materials
from pipelines.shading.mipmaps import Footprint
from pipelines.shading.model_materials import ModelMaterials, rows_of
from pipelines.shading.spectrum import SampleWeight, Spectrum, as_spectrum, filled
from vecfix import Int32

MATTE_METAL = 0.25  # under `raytrace`, a model's own metal mirrors nothing once it is this rough
_MAX_GAIN = 256
_NEVER_SAMPLED = {Plane, Boolean, Operand}  # paths meet their glow by chance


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
    expanded = scene.expanded
    contents = scene.memo.get("contents", (expanded,), lambda: Contents.of(expanded))
    zoom = zoom_for(scene, contents)
    inputs = expanded, scene.lights, scene.ambient, scene.background, scene.bounces, scene.samples, zoom
    tables = scene.memo.get("tables", inputs, lambda: _tables(scene, contents, zoom))
    if (models := tables.materials.models) and models.faces.has_mipmaps:
        view = scene.fitted_camera, scene.size, scene.samples, zoom
        models = replace(models, footprint=scene.memo.get("footprint", view, lambda: Footprint.of(*view)))
        tables = replace(tables, materials=replace(tables.materials, models=models))
    return tables, zoom


def _tables(scene: RaytraceScene, contents: Contents, zoom: int) -> SceneTables:
    contents = contents.transformed(Affine.scaling(zoom)) if zoom > 1 else contents
    (shapes, owners, models), is_color, memo = contents, scene.is_color, scene.memo
    faces = [each.face_materials for each in models]
    rows, is_path = rows_of(faces), isinstance(scene, PathtraceScene)
    gain, has = _gain(scene, rows) if is_path else 1, _features(scene, rows, is_path)

    def has_glass(is_kind: Callable[[type[AnyShape]], bool]) -> bool:
        numbers = {owner.material for shape, owner in zip(shapes, owners, strict=True) if is_kind(type(shape))}
        own = [face.keys for number in numbers for face in faces[number]]
        return bool(own) and any(scene.values_of(own, "glass"))

    has_planes = any(isinstance(shape, Plane) for shape in shapes)
    has_flush_glass = has_planes and has_glass(lambda kind: kind.has_flat_faces and kind is not Plane)
    aggregate = memo.get("aggregate", (shapes,), lambda: Aggregate.of(shapes, owners, is_incoherent=is_path))
    aggregate = aggregate.with_flush_glass() if has_flush_glass else aggregate
    primitives = [(owners[n].material, _surface_at_rest(shapes[n])) for n in primitive_order(shapes)]

    def make_materials() -> Materials:
        models = ModelMaterials.of(primitives, faces, is_color, memo)
        return replace(Materials.of(rows, has, is_color, zoom, gain, memo), models=models)

    looks = [each.values for each in rows], primitives, is_color, zoom, gain
    materials = memo.get("materials", looks, make_materials)
    alpha_test = materials.models.cutouts if materials.models else None
    return SceneTables(
        aggregate=replace(aggregate, alpha_test=alpha_test) if alpha_test else aggregate,
        materials=materials,
        lights=memo.get("lights", (scene.lights, zoom, gain), lambda: Lights.of(scene.lights, is_color, zoom, gain)),
        area_lights=_area_lights(scene, contents, faces) if is_path else None,
        ambient=as_spectrum(exact.scaled(scene.ambient, gain), is_color),
        background=as_spectrum(exact.scaled(scene.background, gain), is_color),
        bounces=Int32(scene.bounces),
        sample_weight=SampleWeight(Int32(scene.samples * gain), q30.of(1 / math.sqrt(scene.samples * gain))),
        may_overflow=_may_overflow(scene, rows, has, is_path),
        has_glass_planes=has_glass(lambda kind: kind is Plane),
    )


def _surface_at_rest(shape: AnyShape) -> Surface | None:
    return shape.instance.surface.rest or shape.instance.surface if isinstance(shape, Mesh) else None


def _features(scene: RaytraceScene, rows: Sequence[FaceMaterial], is_path: bool) -> Features:
    def uses(key: str, among: Sequence[FaceMaterial] = rows) -> bool:
        return any(scene.values_of([each.keys for each in among], key))

    def may_mirror(row: FaceMaterial) -> bool:
        if is_path or not row.has_file_metal:
            return True
        return bool(row.file.finish_map) or min(scene.values_of([row.keys], "roughness")) < MATTE_METAL

    metal, file_metal = uses("metal", list(filter(may_mirror, rows))), any(each.has_file_metal for each in rows)
    mirrors, blending = metal or uses("reflect"), any(each.file.is_blended for each in rows)
    rough, glass = mirrors and uses("roughness"), blending or uses("glass")
    return Features(uses("checker"), mirrors, metal, rough, glass, file_metal and not is_path, file_metal, blending)


def _area_lights(
    scene: RaytraceScene, contents: Contents, faces: Sequence[Sequence[FaceMaterial]]
) -> AreaLights | None:
    lights = [[each.keys for each in own if each.is_light] for own in faces]
    may_glow = [any(map(any, scene.values_of(own, "emit"))) for own in lights]
    pairs = [(contents.shapes[n], contents.owners[n].material) for n in primitive_order(contents.shapes)]
    if not (glowing := {type(shape) for shape, n in pairs if may_glow[n]} - _NEVER_SAMPLED):
        return None
    emission = [max((each.emit for each in own), key=math.fsum) for own in lights]
    is_lit = [tuple(each.is_light and any(each.keys.emit) for each in own) for own in faces]
    shapes = [replace(shape, is_lit=is_lit[n]) if isinstance(shape, Mesh) else shape for shape, n in pairs]
    sources = shapes, [emission[n] for _, n in pairs]
    distribution = scene.memo.get("light distribution", sources, lambda: LightDistribution.of(*sources))
    return AreaLights(distribution, tuple(shape for shape in KINDS if shape in glowing))


def _gain(scene: RaytraceScene, rows: Sequence[FaceMaterial]) -> int:
    """A dim scene's light is multiplied by this power of two while it is traced, which keeps its precision."""
    if any(each.file.is_unlit for each in rows):
        return 1
    sources = [*(each.keys.emit for each in rows), *(light.intensity for light in scene.lights)]
    brightest, gain = max(map(max, [scene.background, scene.ambient, *sources])), 1
    while brightest * gain * 2 <= 1 and gain < _MAX_GAIN:
        gain *= 2
    return gain


def _may_overflow(scene: RaytraceScene, rows: Sequence[FaceMaterial], has: Features, is_path: bool) -> bool:
    """In any frame. Near a point light, and at the peak of a lobe, light has no bound."""
    if any((is_path and has.rough) or isinstance(light, PointLight) for light in scene.lights):
        return True
    sources = [*scene.values_of([scene], "ambient", "background"), *scene.values_of(scene.lights, "intensity")]
    brightest_glow = max(map(max, scene.values_of([each.keys for each in rows], "emit")), default=0)
    brightest_glow += any(each.file.is_unlit for each in rows)
    return (sum(map(max, sources)) + brightest_glow) * (scene.bounces + 1) >= MAX_LIGHT
