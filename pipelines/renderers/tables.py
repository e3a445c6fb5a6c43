"""Flattens a `raytrace` or `pathtrace` scene to the tables that its kernel reads."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.surface import Surface
from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate, Shadowless, Visibility
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.placing import Contents
from pipelines.geometry.primitives import primitive_order
from pipelines.geometry.rays import Hit, Ray
from pipelines.geometry.shapes import KINDS
from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.boolean.shape import Boolean
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape
from pipelines.limits import MAX_CLEAR_FACES, MAX_LIGHT
from pipelines.renderers.glass_solids import glass_of, may_hold
from pipelines.renderers.zoom import zoom_for
from pipelines.scene import PathtraceScene, RaytraceScene
from pipelines.scene.affine import Affine
from pipelines.scene.face_materials import FaceMaterial
from pipelines.scene.lights import PointLight
from pipelines.shading.area_lights import AreaLights
from pipelines.shading.atmosphere import Background, Fog
from pipelines.shading.glass import Glass, Passage
from pipelines.shading.light_distribution import LightDistribution
from pipelines.shading.lights import Lights, Transmittance
from pipelines.shading.material import PATTERNS, Features, Material
from pipelines.shading.materials import Materials, pattern_of
from pipelines.shading.media import Media
from pipelines.shading.mipmaps import Footprint
from pipelines.shading.model_materials import ModelMaterials, rows_of
from pipelines.shading.spectrum import SampleWeight, Spectrum, as_spectrum, filled
from vecfix import Int32, Vec3

MATTE_METAL = 0.25  # under `raytrace`, a model's own metal mirrors nothing once it is this rough
_MAX_GAIN = 256
_NEVER_SAMPLED = {Plane, Boolean, Operand}  # paths meet their glow by chance


Shown = tuple[SurfaceInteraction, Material, Passage | None]


@dataclass(frozen=True)
class SceneTables:
    aggregate: Aggregate
    materials: Materials
    lights: Lights
    area_lights: AreaLights | None
    ambient: Spectrum
    background: Background
    fog: Fog | None
    bounces: Int32
    sample_weight: SampleWeight
    may_overflow: bool  # whether light can pass the end of Q16.16 before it is weighted
    glass: Glass | None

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

    def media_at(self, point: Vec3) -> Media | None:
        return self.glass.media_at(point, self.aggregate, self.materials) if self.glass else None

    def intersect(self, ray: Ray, media: Media | None, aggregate: Aggregate) -> tuple[Hit, Callable[[], Shown]]:
        """The nearest hit in an aggregate, and a function for what shows there if there is one."""
        if self.glass and media:
            boundary = self.glass.boundary(ray, media, aggregate, self.materials)
            return boundary.hit, partial(self.glass.surface, ray, boundary, media, aggregate, self.materials)
        hit = aggregate.intersect(ray)

        def surface() -> Shown:
            interaction = SurfaceInteraction.of(aggregate.primitives, ray, hit)
            return interaction, self.materials.at(interaction), None

        return hit, surface

    def transmittance_from(self, media: Media | None) -> Transmittance | None:
        if not (self.glass and media):
            return None
        return partial(self.glass.transmittance, media=media, materials=self.materials)


def flatten(scene: RaytraceScene) -> tuple[SceneTables, int]:
    """The tables, and the zoom that they are built at. What holds still is the same object from frame to frame."""
    expanded = scene.expanded
    contents = scene.memo.get("contents", (expanded,), lambda: Contents.of(expanded))
    zoom = zoom_for(scene, contents)
    inputs = expanded, scene.lights, scene.ambient, scene.background, scene.bounces, scene.samples, zoom
    tables, boxes = scene.memo.get("tables", (*inputs, scene.sky, scene.fog), lambda: _tables(scene, contents, zoom))
    if tables.glass and may_hold(boxes, scene.fitted_camera, scene.size, zoom):
        tables = replace(tables, glass=replace(tables.glass, may_hold_camera=True))
    materials = tables.materials
    if (materials.models and materials.models.faces.has_mipmaps) or "faded checker" in materials.has.patterns:
        view = scene.fitted_camera, scene.size, scene.samples, zoom
        footprint = scene.memo.get("footprint", view, lambda: Footprint.of(*view))
        tables = replace(tables, materials=replace(materials, footprint=footprint))
    return tables, zoom


def _tables(scene: RaytraceScene, contents: Contents, zoom: int) -> tuple[SceneTables, np.ndarray]:
    """And the boxes of the glass solids."""
    contents = contents.transformed(Affine.scaling(zoom)) if zoom > 1 else contents
    (shapes, owners, models), is_color, memo = contents, scene.is_color, scene.memo
    faces = [each.face_materials for each in models]
    rows, is_path = rows_of(faces), isinstance(scene, PathtraceScene)
    gain, has = _gain(scene, rows) if is_path else 1, _features(scene, rows, is_path)

    aggregate = memo.get("aggregate", (shapes,), lambda: Aggregate.of(shapes, owners, is_incoherent=is_path))
    primitives = [(owners[n].material, _surface_at_rest(shapes[n])) for n in primitive_order(shapes)]

    def make_materials() -> Materials:
        models = ModelMaterials.of(primitives, faces, is_color, memo)
        return replace(Materials.of(rows, has, is_color, zoom, gain, memo), models=models)

    looks = [each.values for each in rows], primitives, is_color, zoom, gain
    materials = memo.get("materials", looks, make_materials)
    alpha_test = materials.models.cutouts if materials.models else None
    if (shadowless := _shadowless(contents, faces)) or alpha_test:
        aggregate = replace(aggregate, alpha_test=alpha_test, shadowless=shadowless)
    is_glass_keyed = any(path[-1] == "glass" for path in scene.keyed_paths)
    glass, boxes = glass_of(contents, faces, is_glass_keyed) if has.glass and shapes else (None, np.empty((0, 6)))
    tables = SceneTables(
        aggregate=aggregate,
        materials=materials,
        lights=memo.get("lights", (scene.lights, zoom, gain), lambda: Lights.of(scene.lights, is_color, zoom, gain)),
        area_lights=_area_lights(scene, contents, faces) if is_path else None,
        ambient=as_spectrum(exact.scaled(scene.ambient, gain), is_color),
        background=Background.of(scene, gain),
        fog=Fog.of(scene.fog, is_color, zoom, gain) if scene.fog else None,
        bounces=Int32(scene.bounces),
        sample_weight=SampleWeight(Int32(scene.samples * gain), q30.of(1 / math.sqrt(scene.samples * gain))),
        may_overflow=_may_overflow(scene, rows, has, is_path),
        glass=glass,
    )
    return tables, boxes


def _shadowless(contents: Contents, faces: Sequence[Sequence[FaceMaterial]]) -> Shadowless | None:
    def visibility(own: Sequence[FaceMaterial]) -> Visibility:
        if own[-1].keys.shadow:
            return Visibility.CASTING
        return Visibility.GLOWING if any(any(each.keys.emit) for each in own) else Visibility.SHADOWLESS

    if all(each.shadow for each in contents.models):
        return None
    levels: list[int] = []
    for shape, owner in zip(contents.shapes, contents.owners, strict=True):  # a boolean's operands follow it
        levels.append(levels[-1] if isinstance(shape, Operand) else visibility(faces[owner.material]).value)
    pairs = zip(contents.shapes, levels, strict=True)
    has_meshes = any(isinstance(shape, Mesh) and level < Visibility.CASTING for shape, level in pairs)
    return Shadowless(Int32([levels[n] for n in primitive_order(contents.shapes)]), has_meshes)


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
    file_highlights, names = not is_path and any(each.has_file_highlight for each in rows), set(map(pattern_of, rows))
    patterns, highlights = tuple(name for name in PATTERNS if name in names), file_highlights or uses("highlight")
    return Features(patterns, mirrors, metal, rough, glass, highlights, file_highlights, file_metal, blending)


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
    brightest, gain = max(map(max, [scene.background, scene.ambient, *scene.atmosphere_colors, *sources])), 1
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
    brightest = sum(map(max, [*sources, *scene.atmosphere_colors])) * (1 + has.highlights) + brightest_glow
    return brightest * (scene.bounces + 1 + MAX_CLEAR_FACES * has.glass) >= MAX_LIGHT
